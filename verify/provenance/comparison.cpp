#include "collsim/verify/provenance/comparison.hpp"

#include <algorithm>

namespace collsim::verify {

void Comparison::expect(std::span<const ResultSegment> segments) {
  segments_.assign_range(segments);
  starts_.assign(1, 0);
  for (const ResultSegment& segment : segments) starts_.push_back(starts_.back() + segment.length);
  if (!passed_.empty()) passed_ = {};
}

std::optional<Difference> Comparison::compare(std::span<const Content> pieces) {
  trees_ = 0;
  Count position = 0;
  for (const Content& piece : pieces) {
    for (pending_.assign(1, {position, piece}); !pending_.empty();) {
      const Work work = pending_.back();
      pending_.pop_back();
      if (work.trees_before) {
        passed_.emplace(Placed{work.position, work.content.id}, trees_ - *work.trees_before);
      } else if (work.content.is_rope) {
        open_rope(work);
      } else if (auto difference = compare_value(work.position, work.content)) {
        return difference;
      }
    }
    position += piece.length;
  }
  return std::nullopt;
}

void Comparison::open_rope(const Work& work) {
  const Content& window = work.content;
  if (ropes_.is_whole(window)) {
    if (const auto known = passed_.find({work.position, window.id}); known != passed_.end()) {
      trees_ += known->second;
      return;
    }
    pending_.push_back({work.position, window, trees_});
  }
  const auto parts = ropes_.parts_in(window);
  for (std::size_t i = parts.size(); i-- > 0;) {
    pending_.push_back({work.position + std::max<Count>(parts[i].start - window.offset, 0),
                        Ropes::clip(parts[i], window)});
  }
}

std::optional<Difference> Comparison::compare_value(Count position, Content value) {
  // The sum telescopes, so it does not depend on where a run of one tree is cut.
  trees_ += mix(value.id, position + value.length) - mix(value.id, position);

  auto index = std::ranges::upper_bound(starts_, position) - starts_.begin() - 1;
  for (; value.length > 0; ++index) {
    ResultSegment expected = segments_[index];
    expected.offset += position - starts_[index];
    if (value.offset != expected.offset ||
        !terms_.is_fold_of(value.id, expected.first, expected.ranks)) {
      return Difference{position, expected, value};
    }
    const Count length = std::min(value.length, starts_[index + 1] - position);
    value = value.part(length, value.length - length);
    position += length;
  }
  return std::nullopt;
}

}  // namespace collsim::verify
