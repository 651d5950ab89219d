#include "collsim/verify/provenance/content_map.hpp"

#include <utility>

namespace collsim::verify {

ContentMap::Pieces::iterator ContentMap::first_ending_after(Count position) {
  constexpr int nearby = 3;
  for (int step = 0; step < nearby && finger_ != pieces_.end(); ++step) {
    if (end_of(finger_) <= position) {
      ++finger_;
      if (finger_ == pieces_.end() || end_of(finger_) > position) return finger_;
    } else if (finger_->first <= position || finger_ == pieces_.begin() ||
               end_of(std::prev(finger_)) <= position) {
      return finger_;
    } else {
      --finger_;
    }
  }
  finger_ = pieces_.upper_bound(position);
  if (finger_ != pieces_.begin() && end_of(std::prev(finger_)) > position) --finger_;
  return finger_;
}

void ContentMap::write(Count start, const Content& content) {
  const Count end = start + content.length;
  auto next = first_ending_after(start);
  auto same_start = pieces_.end();
  while (next != pieces_.end() && next->first < end) {
    const auto piece = next++;
    const Count piece_end = end_of(piece);
    if (piece_end > end) {
      next =
          pieces_.emplace_hint(next, end, piece->second.part(end - piece->first, piece_end - end));
    }
    if (piece->first < start) {
      piece->second.length = start - piece->first;
    } else if (piece->first == start) {
      same_start = piece;
    } else {
      pieces_.erase(piece);
    }
    if (piece_end >= end) break;
  }
  if (same_start == pieces_.end()) {
    finger_ = pieces_.emplace_hint(next, start, content);
  } else {
    finger_ = same_start;
    finger_->second = content;
  }
  join_to_previous();
}

// So a pipeline leaves one piece, and not one for each segment.
void ContentMap::join_to_previous() {
  if (finger_->first == 0 || finger_ == pieces_.begin()) return;
  const auto previous = std::prev(finger_);
  const Content& last = finger_->second;
  if (end_of(previous) != finger_->first || !previous->second.is_continued_by(last) ||
      previous->second.where != last.where) {
    return;
  }
  previous->second.length += last.length;
  pieces_.erase(std::exchange(finger_, previous));
}

}  // namespace collsim::verify
