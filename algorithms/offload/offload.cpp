#include "collsim/algorithms/offload/offload.hpp"

#include <array>
#include <utility>

#include "collsim/core/chain/agreement.hpp"
#include "collsim/core/chain/component_init_state.hpp"

namespace collsim::algorithms::offload {
namespace {

/// Why a rank cannot start. The ranks agree on the gravest.
enum class StartError : std::uint8_t { none, layout, post, init, use_mpi, error };

std::string_view describe_start_error(StartError error) {
  constexpr std::array stages{Stage::post, Stage::init, Stage::use_mpi, Stage::error};
  if (error == StartError::layout) return "a rank has a derived datatype, which it cannot map";
  return describe_failure(
      stages.at(std::to_underlying(error) - std::to_underlying(StartError::post)));
}

StartError find_start_error(const Attempt& attempt, bool needs_predefined_types) {
  if (attempt.meets(Stage::error)) return StartError::error;
  if (attempt.meets(Stage::use_mpi)) return StartError::use_mpi;
  if (attempt.meets(Stage::init)) return StartError::init;
  if (attempt.meets(Stage::post)) return StartError::post;
  if (needs_predefined_types && !attempt.local.has_predefined_types) return StartError::layout;
  return StartError::none;
}

Slice whole_of(Slice slice) { return slice; }
Slice whole_of(const Blocks& blocks) { return blocks.whole(); }

/// What a call may write on this rank, and the part of that which it also reads.
struct WriteSet {
  Slice written;
  Slice input;
};

WriteSet get_write_set(const Attempt& attempt) {
  return std::visit(
      [&]<class Call>(const Call& call) -> WriteSet {
        if constexpr (std::is_same_v<Call, Barrier>) {
          return {};
        } else if constexpr (std::is_same_v<Call, Bcast>) {
          return {call.data, call.root == attempt.comm.rank() ? call.data : Slice{}};
        } else {
          const Slice input = whole_of(call.input);
          const Slice output = whole_of(call.output);
          // At the root of a scatter in place, the output is a name for part of the input.
          if (output.buffer == BufferId::input) return {};
          if (!input.overlaps(output)) return {output};
          return {output, input.length < output.length ? input : output};
        }
      },
      attempt.call.arguments);
}

}  // namespace

std::string_view describe_failure(Stage stage) {
  switch (stage) {
    case Stage::context:
    case Stage::creation:
      return "it could not be created for this group";
    case Stage::init:
      return "initialising the call failed";
    case Stage::post:
      return "posting the call failed";
    case Stage::mid_flight:
      return "it failed in mid-flight";
    case Stage::use_mpi:
      return "its backend answered \"use MPI\"";
    case Stage::error:
      return "its backend answered with an error";
  }
  std::unreachable();
}

Task Offload::serve(Attempt& attempt) const {
  if (attempt.comm.endpoint().current_stack().branch_id != main_branch_id) {
    attempt.decline("the call runs beside another on the same ranks");
    co_return;
  }
  const bool is_guarded = is_resilient_ || attempt.may_fail();
  bool is_ready = true;
  co_await set_up(attempt, is_guarded, is_ready);
  if (!is_ready) {
    attempt.decline(describe_failure(Stage::creation));
    co_return;
  }

  co_await select_transport(attempt, is_ready);
  if (!is_ready) {
    attempt.decline("each transport that supports the call has failed");
    co_return;
  }

  // A nested call is on dense slices, whatever the program passed.
  const bool minds_types = attempt.comm.depth() == 1 && needs_predefined_types(attempt.facts);
  auto gravest = static_cast<Count>(find_start_error(attempt, minds_types));
  if (is_guarded || minds_types) co_await agree_on_largest(attempt.comm, gravest);
  if (gravest == static_cast<Count>(StartError::error)) {
    attempt.fail(describe_start_error(static_cast<StartError>(gravest)));
  } else if (gravest != static_cast<Count>(StartError::none)) {
    attempt.decline(describe_start_error(static_cast<StartError>(gravest)));
  } else if (is_guarded) {
    co_await carry_out_guarded(attempt);
  } else {
    std::string_view how;
    co_await carry_out(attempt, how);
    attempt.serve(how);
  }
}

Task Offload::set_up(const Attempt& attempt, bool is_guarded, bool& is_ready) const {
  const std::optional<SetUpCosts> costs = set_up_costs();
  if (!costs && !is_guarded) co_return;
  Endpoint& endpoint = attempt.comm.endpoint();
  ComponentInitState& init_state = endpoint.init_state();
  const Group group = attempt.comm.membership().local;
  if (const std::optional<bool> known = init_state.is_set_up(this, group)) {
    is_ready = *known;
    co_return;
  }
  if (costs)
    endpoint.spend(init_state.has_met(this) ? costs->group : costs->process + costs->group);
  Count has_failed = attempt.meets(Stage::context) || attempt.meets(Stage::creation) ? 1 : 0;
  co_await agree_on_largest(attempt.comm, has_failed);
  is_ready = has_failed == 0;
  init_state.remember(this, group, is_ready);
}

Task Offload::carry_out_guarded(Attempt& attempt) const {
  const Comm comm = attempt.comm;
  const WriteSet exposed = get_write_set(attempt);
  const Slice snapshot = comm.scratch(exposed.input);
  comm.copy(exposed.input, snapshot);

  std::string_view how;
  co_await carry_out(attempt, how);
  Count has_failed = attempt.meets(Stage::mid_flight) ? 1 : 0;
  // A failure that strikes while data is moving leaves the output damaged.
  if (has_failed != 0) comm.clear(exposed.written);

  co_await agree_on_largest(comm, has_failed);
  if (has_failed == 0) {
    attempt.serve(how);
  } else {
    comm.copy(snapshot, exposed.input);
    attempt.decline(describe_failure(Stage::mid_flight));
  }
}

}  // namespace collsim::algorithms::offload
