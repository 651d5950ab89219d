#include "collsim/verify/provenance/ropes.hpp"

#include <algorithm>

namespace collsim::verify {
namespace {

void append(std::vector<Content>& contents, const Content& next) {
  if (!contents.empty() && contents.back().is_continued_by(next)) {
    contents.back().length += next.length;
  } else {
    contents.push_back(next);
  }
}

}  // namespace

Content Ropes::concatenate(std::span<const Content> contents) {
  if (contents.size() == 1) return contents[0];
  merged_.clear();
  for (const Content& content : contents) append(merged_, content);
  if (merged_.size() == 1) return merged_[0];

  Part* parts = std::pmr::polymorphic_allocator<Part>{memory_}.allocate(merged_.size());
  Count length = 0;
  for (std::size_t i = 0; i < merged_.size(); ++i) {
    std::construct_at(parts + i, Part{length, merged_[i]});
    length += merged_[i].length;
  }
  ropes_.emplace_back(parts, merged_.size());
  return {.length = length, .id = static_cast<std::uint32_t>(ropes_.size() - 1), .is_rope = true};
}

std::span<const Ropes::Part> Ropes::parts_in(const Content& window) const {
  const auto parts = ropes_[window.id];
  return {std::ranges::upper_bound(parts, window.offset, {}, &Part::start) - 1,
          std::ranges::lower_bound(parts, window.offset + window.length, {}, &Part::start)};
}

Content Ropes::clip(const Part& part, const Content& window) {
  const Count begin = std::max(part.start, window.offset);
  const Count end = std::min(part.start + part.content.length, window.offset + window.length);
  Content clipped = part.content.part(begin - part.start, end - begin);
  // A step that moved the whole rope came later than those that made its parts.
  if (window.where.is_known()) clipped.where = window.where;
  return clipped;
}

bool Ropes::is_whole(const Content& window) const {
  const Part& last = ropes_[window.id].back();
  return window.length == last.start + last.content.length;
}

Content Ropes::narrowed(Content content) const {
  while (content.is_rope) {
    const auto parts = parts_in(content);
    if (parts.size() > 1) break;
    content = clip(parts[0], content);
  }
  return content;
}

void Ropes::flatten(const Content& content, std::vector<Content>& values) {
  values.clear();
  for (pending_.assign(1, content); !pending_.empty();) {
    const Content next = pending_.back();
    pending_.pop_back();
    if (!next.is_rope) {
      append(values, next);
      continue;
    }
    const auto parts = parts_in(next);
    for (std::size_t i = parts.size(); i-- > 0;) pending_.push_back(clip(parts[i], next));
  }
}

}  // namespace collsim::verify
