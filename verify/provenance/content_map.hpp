#pragma once

#include <map>
#include <memory_resource>
#include <optional>

#include "collsim/verify/provenance/ropes.hpp"

namespace collsim::verify {

/// What the written ranges of one buffer hold. Offsets are in bytes.
class ContentMap {
 public:
  explicit ContentMap(std::pmr::memory_resource* memory) : pieces_{memory} {}
  ContentMap(const ContentMap&) = delete;
  ContentMap& operator=(const ContentMap&) = delete;

  void write(Count start, const Content& content);

  /// What a range holds, if it lies in one piece.
  std::optional<Content> read_one(Count start, Count length) {
    const auto piece = first_ending_after(start);
    if (piece == pieces_.end() || piece->first > start || end_of(piece) < start + length)
      return std::nullopt;
    return piece->second.part(start - piece->first, length);
  }

  /// Calls `visit(content)` for each piece of a range in order, and `gap(length)` for each segment
  /// that was never written.
  template <class Visitor, class GapVisitor>
  void read(Count start, Count length, Visitor visit, GapVisitor gap) {
    const Count end = start + length;
    for (auto piece = first_ending_after(start); start < end; ++piece) {
      const Count next = piece == pieces_.end() ? end : std::min(piece->first, end);
      if (start < next) {
        gap(next - start);
        start = next;
      }
      if (start == end) break;
      const Count count = std::min(end_of(piece), end) - start;
      visit(piece->second.part(start - piece->first, count));
      start += count;
      if (start == end) break;
    }
  }

 private:
  using Pieces = std::pmr::map<Count, Content>;

  static Count end_of(Pieces::iterator piece) { return piece->first + piece->second.length; }
  Pieces::iterator first_ending_after(Count position);
  void join_to_previous();

  Pieces pieces_;
  /// The last piece used. Rings and pipelines work on its neighbours, and so need no search.
  Pieces::iterator finger_ = pieces_.end();
};

}  // namespace collsim::verify
