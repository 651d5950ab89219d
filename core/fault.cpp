#include "collsim/core/fault.hpp"

#include <array>

#include <fmt/core.h>

#include "collsim/support/spelling.hpp"

namespace collsim {
namespace {

constexpr auto kind_names = std::to_array<std::string_view>({
    "wrong_data",
    "missing_contribution",
    "doubled_contribution",
    "misplaced_contribution",
    "reordered_contribution",
    "uninitialised_data",
    "leaked_memory",
    "ranks_differ",
    "input_modified",
    "out_of_bounds",
    "touched_in_flight",
    "overlapping_operands",
    "branch_race",
    "size_mismatch",
    "bad_peer",
    "deadlock",
    "leftover_message",
    "leftover_request",
    "early_exit",
    "divergent_paths",
    "needless_error",
    "error_return",
    "leaked_allocation",
    "shared_state",
    "never_ends",
    "misuse",
    "crash",
});
static_assert(kind_names.size() == static_cast<std::size_t>(FaultKind::crash) + 1);

std::string name_of(BufferId buffer) {
  if (buffer == BufferId::zeros) return "zeros";
  if (buffer == BufferId::input) return "input";
  if (buffer == BufferId::output) return "output";
  return fmt::format("scratch {}",
                     static_cast<int>(buffer) - static_cast<int>(BufferId::first_scratch));
}

}  // namespace

std::string_view name_of(FaultKind kind) { return kind_names[static_cast<std::size_t>(kind)]; }

FaultKind parse_fault_kind(std::string_view name) {
  return static_cast<FaultKind>(index_of_name("kind of finding", name, kind_names));
}

Fault::Fault(FaultKind kind, const std::string& message, Location where)
    : std::runtime_error{message}, kind_{kind}, where_{where} {}

std::string to_string(const Slice& slice) {
  return fmt::format("{}[{}..{})", name_of(slice.buffer), slice.offset, slice.end());
}

void throw_out_of_bounds(const Slice& slice, Bytes buffer_size, Location where) {
  const Slice whole{slice.buffer, slice.unit, 0, buffer_size.value / std::max(slice.unit, 1)};
  throw Fault{FaultKind::out_of_bounds,
              slice.length < 0 ? to_string(slice) + " has a negative length"
                               : fmt::format("{} reaches outside its buffer, which is {}",
                                             to_string(slice), to_string(whole)),
              where};
}

void throw_input_modified(const Slice& slice, Location where) {
  throw Fault{FaultKind::input_modified,
              fmt::format("{} is written, but the input is read-only", to_string(slice)), where};
}

}  // namespace collsim
