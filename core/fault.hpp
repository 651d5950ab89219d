#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "collsim/core/group.hpp"
#include "collsim/core/location.hpp"
#include "collsim/core/slice.hpp"

namespace collsim {

/// The ways in which a collective goes wrong.
enum class FaultKind : std::uint8_t {
  wrong_data,
  missing_contribution,
  doubled_contribution,
  misplaced_contribution,
  reordered_contribution,
  uninitialised_data,
  leaked_memory,
  ranks_differ,
  input_modified,
  out_of_bounds,
  touched_in_flight,
  overlapping_operands,
  branch_race,
  size_mismatch,
  bad_peer,
  deadlock,
  leftover_message,
  leftover_request,
  early_exit,
  divergent_paths,
  needless_error,
  error_return,
  leaked_allocation,
  shared_state,
  never_ends,
  misuse,
  crash,
};

std::string_view name_of(FaultKind kind);
/// Throws InputError.
FaultKind parse_fault_kind(std::string_view name);

/// Thrown at the first step that shows an algorithm to be wrong.
class Fault : public std::runtime_error {
 public:
  Fault(FaultKind kind, const std::string& message, Location where = {});

  FaultKind kind() const { return kind_; }
  Location where() const { return where_; }
  std::optional<EndpointId> rank() const { return rank_; }

  /// Names the rank at fault, unless one has been named.
  Fault& blame(EndpointId rank) {
    rank_ = rank_.value_or(rank);
    return *this;
  }

 private:
  FaultKind kind_;
  Location where_;
  std::optional<EndpointId> rank_;
};

/// Thrown by an imported algorithm that finds, once started, that it cannot serve the call.
class UnsupportedCall : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Such as `output[4..8)` or `scratch 1[0..2)`.
std::string to_string(const Slice& slice);

[[noreturn]] void throw_out_of_bounds(const Slice& slice, Bytes buffer_size, Location where);
[[noreturn]] void throw_input_modified(const Slice& slice, Location where);

inline void check_bounds(const Slice& slice, Bytes buffer_size, Location where) {
  Count end = 0;
  if (slice.offset < 0 || slice.length < 0 ||
      __builtin_add_overflow(slice.offset, slice.length, &end) ||
      __builtin_mul_overflow(end, slice.unit, &end) || end > buffer_size.value) {
    throw_out_of_bounds(slice, buffer_size, where);
  }
}

inline void check_writable(const Slice& slice, Location where) {
  if (slice.buffer == BufferId::input && !slice.empty()) throw_input_modified(slice, where);
}

}  // namespace collsim
