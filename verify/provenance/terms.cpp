#include "collsim/verify/provenance/terms.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "collsim/support/mix.hpp"

namespace collsim::verify {

Terms::Terms(int ranks, bool op_commutes, std::pmr::memory_resource* memory)
    : terms_{memory}, op_commutes_{op_commutes}, fingerprints_before_(ranks + 1, memory) {
  for (EndpointId rank = 0; rank < ranks; ++rank) {
    const std::uint64_t fingerprint = mix(rank, ranks);
    terms_.push_back({.fingerprint = fingerprint, .lowest = rank, .highest = rank});
    fingerprints_before_[rank + 1] = fingerprints_before_[rank] + fingerprint;
  }
}

TermId Terms::unwritten(Location where) {
  const TermId id = padding(where);
  terms_[id].has_unwritten = has_read_unwritten_ = true;
  return id;
}

TermId Terms::padding(Location where) {
  terms_.push_back({.where = where, .lowest = -1, .highest = -1, .has_garbage = true});
  return static_cast<TermId>(terms_.size() - 1);
}

Value Terms::combine(Value left, Value right, Location where) {
  // Either order of a commutative op gives the same bits, so both are one tree.
  if (op_commutes_ && terms_[right.term].lowest < terms_[left.term].lowest) std::swap(left, right);
  const Count shift = right.offset - left.offset;

  Term& newer = terms_[std::max(left.term, right.term)];
  for (TermId use = newer.first_use; use != Term::none; use = terms_[use].next_use) {
    const Term& known = terms_[use];
    if (known.left == left.term && known.right == right.term && known.shift == shift) {
      return {use, left.offset};
    }
  }

  const Term& a = terms_[left.term];
  const Term& b = terms_[right.term];
  constexpr std::uint32_t max_operands = std::numeric_limits<std::int32_t>::max();
  const auto id = static_cast<TermId>(terms_.size());
  terms_.push_back({.left = left.term,
                    .right = right.term,
                    .shift = shift,
                    .where = where,
                    .fingerprint = a.fingerprint + b.fingerprint,
                    .lowest = std::min(a.lowest, b.lowest),
                    .highest = std::max(a.highest, b.highest),
                    .next_use = std::exchange(newer.first_use, id),
                    .operands = std::min(a.operands + b.operands, max_operands),
                    .has_garbage = a.has_garbage || b.has_garbage,
                    .has_unwritten = a.has_unwritten || b.has_unwritten,
                    .is_aligned = a.is_aligned && b.is_aligned && shift == 0,
                    .is_ordered = a.is_ordered && b.is_ordered && a.highest + 1 == b.lowest});
  return {id, left.offset};
}

bool Terms::is_fold_of(TermId id, EndpointId first, int ranks) const {
  const Term& term = terms_[id];
  return !term.has_garbage && term.is_aligned && term.lowest == first &&
         term.highest == first + ranks - 1 && term.operands == static_cast<std::uint32_t>(ranks) &&
         (term.is_ordered ||
          (op_commutes_ &&
           term.fingerprint == fingerprints_before_[first + ranks] - fingerprints_before_[first]));
}

std::vector<Value> Terms::leaves_of(Value value, std::size_t limit) const {
  std::vector<Value> leaves;
  for (std::vector<Value> pending{value}; !pending.empty() && leaves.size() < limit;) {
    const Value next = pending.back();
    pending.pop_back();
    const Term& term = terms_[next.term];
    if (term.is_leaf()) {
      leaves.push_back(next);
    } else {
      pending.push_back({term.right, next.offset + term.shift});
      pending.push_back({term.left, next.offset});
    }
  }
  return leaves;
}

}  // namespace collsim::verify
