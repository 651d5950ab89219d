#include "collsim/verify/provenance/explanation.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include <fmt/core.h>

namespace collsim::verify {
namespace {

class Explainer {
 public:
  Explainer(const Terms& terms, const CollectiveSpec& spec)
      : terms_{terms}, element_{std::max<Count>(spec.type.size().value, 1)}, ranks_{spec.ranks()} {}

  Count element_at(Count position) const { return position / element_; }

  std::string show(EndpointId rank, Count offset) const {
    if (offset % element_ == 0) return fmt::format("r{}[{}]", rank, offset / element_);
    return fmt::format("r{}[{}, byte {}]", rank, offset / element_, offset % element_);
  }

  std::string show(const ResultSegment& segment) const {
    const auto operand = [&](int index) { return show(segment.first + index, segment.offset); };
    constexpr int spelt_out = 4;
    if (segment.ranks > spelt_out) {
      return fmt::format("{} + ... + {}", operand(0), operand(segment.ranks - 1));
    }
    std::string text = operand(0);
    for (int i = 1; i < segment.ranks; ++i) text += " + " + operand(i);
    return text;
  }

  /// With its brackets. A large tree is cut short.
  std::string show(Value value, int depth = 0) const {
    constexpr int deepest = 4;
    const Term& term = terms_[value.term];
    if (term.is_leaf() && term.has_garbage) return term.has_unwritten ? "uninitialised" : "zeros";
    if (term.is_leaf()) return show(term.lowest, value.offset);
    if (depth == deepest) return fmt::format("({} operands)", term.operands);
    const std::string sum =
        fmt::format("{} + {}", show(Value{term.left, value.offset}, depth + 1),
                    show(Value{term.right, value.offset + term.shift}, depth + 1));
    return depth == 0 ? sum : "(" + sum + ")";
  }

  struct Cause {
    FaultKind kind;
    std::string message;
    Location where;
  };

  Cause cause_of(const Difference& difference) const {
    const Content& actual = difference.actual;
    const ResultSegment& expected = difference.expected;
    if (terms_[actual.id].has_unwritten) {
      const Location read = origin(actual.id, [&](TermId id) { return terms_[id].has_unwritten; });
      return {
          FaultKind::uninitialised_data,
          !read.is_known() ? "it is never written" : "it comes from memory that was never written",
          read};
    }
    if (terms_[actual.id].has_garbage) {
      return {FaultKind::uninitialised_data, "it comes from the zeros of comm.clear", actual.where};
    }

    const std::vector<Value> leaves = leaves_of(actual.id, actual.offset);
    const auto stray = std::ranges::find_if(leaves, [&](const Value& leaf) {
      const auto rank = static_cast<EndpointId>(leaf.term);
      return leaf.offset != expected.offset || rank < expected.first ||
             rank >= expected.first + expected.ranks;
    });
    if (stray != leaves.end()) {
      const auto is_skewed = [&](TermId id) { return !terms_[id].is_aligned; };
      return {FaultKind::misplaced_contribution, show(*stray) + " does not belong there",
              is_skewed(actual.id) ? origin(actual.id, is_skewed) : actual.where};
    }
    if (const std::optional<Value> twice = repeated(leaves)) {
      return {FaultKind::doubled_contribution, show(*twice) + " is in it more than once",
              origin(actual.id, [&](TermId id) { return repeated(leaves_of(id)).has_value(); })};
    }
    if (std::ssize(leaves) < expected.ranks) {
      return {FaultKind::missing_contribution,
              show(first_absent(leaves, expected.first), expected.offset) + " is missing",
              actual.where};
    }
    return {FaultKind::reordered_contribution,
            "the op does not commute, but the operands are out of rank order",
            origin(actual.id, [&](TermId id) { return !terms_[id].is_ordered; })};
  }

 private:
  /// One more than there are ranks is enough to show a repeat.
  std::vector<Value> leaves_of(TermId id, Count offset = 0) const {
    return terms_.leaves_of({id, offset}, ranks_ + 1);
  }

  static std::optional<Value> repeated(const std::vector<Value>& leaves) {
    std::set<TermId> seen;
    for (const Value& leaf : leaves) {
      if (!seen.insert(leaf.term).second) return leaf;
    }
    return std::nullopt;
  }

  static EndpointId first_absent(std::vector<Value> leaves, EndpointId rank) {
    std::ranges::sort(leaves, {}, &Value::term);
    for (const Value& leaf : leaves) rank += static_cast<EndpointId>(leaf.term) == rank ? 1 : 0;
    return rank;
  }

  /// The step that made a flawed term out of operands without the flaw.
  Location origin(TermId id, const std::function<bool(TermId)>& is_flawed) const {
    while (!terms_[id].is_leaf()) {
      const Term& term = terms_[id];
      if (is_flawed(term.left)) {
        id = term.left;
      } else if (is_flawed(term.right)) {
        id = term.right;
      } else {
        break;
      }
    }
    return terms_[id].where;
  }

  const Terms& terms_;
  Count element_;
  int ranks_;
};

}  // namespace

Failure explain(const Difference& difference, const Terms& terms, const CollectiveSpec& spec) {
  const Explainer explainer{terms, spec};
  auto [kind, message, where] = explainer.cause_of(difference);
  return {.kind = kind,
          .message = std::move(message),
          .element = explainer.element_at(difference.position),
          .expected = explainer.show(difference.expected),
          .actual = explainer.show(difference.actual.value()),
          .source = to_string(where)};
}

Failure explain_other_tree(EndpointId rank, std::span<const Content> before,
                           std::span<const Content> own, const Terms& terms,
                           const CollectiveSpec& spec) {
  // Both are right and their runs are merged, so they part where a tree or the end of a run does.
  Count position = 0;
  auto theirs = before.begin();
  auto ours = own.begin();
  while (theirs->id == ours->id) {
    const Count length = std::min(theirs->length, ours->length);
    position += length;
    const bool ours_ends = ours->length == length;
    if (theirs->length == length) ++theirs;
    if (ours_ends) ++ours;
  }
  const Explainer explainer{terms, spec};
  return {.kind = FaultKind::ranks_differ,
          .message = fmt::format("it is combined in another tree than on rank {}, so the bits can "
                                 "differ, though the algorithm promises same_bits",
                                 rank - 1),
          .rank = rank,
          .element = explainer.element_at(position),
          .expected = explainer.show(Value{theirs->id, position}),
          .actual = explainer.show(Value{ours->id, position}),
          .source = to_string(terms[ours->id].where)};
}

}  // namespace collsim::verify
