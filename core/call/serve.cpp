#include "collsim/core/call/serve.hpp"

#include <algorithm>

#include "collsim/core/call/step_limiter.hpp"
#include "collsim/core/chain/chain.hpp"

namespace collsim {
namespace {

/// The bytes that a call packs before it begins, and unpacks when it has ended.
struct Packing {
  Bytes before;
  Bytes after;
};

template <class Predicate>
bool all_types(const Region& region, Predicate holds) {
  if (region.packed_size == Bytes{0}) return true;
  const Shape& shape = region.shape;
  if (shape.types.empty()) return holds(shape.type, shape.counts.empty() ? shape.count : 2);
  for (std::size_t i = 0; i < shape.types.size(); ++i) {
    if (shape.counts[i] > 0 && !holds(shape.types[i], shape.counts[i])) return false;
  }
  return true;
}

Packing packing_of(const Plan& plan) {
  const auto packed = [&](const Slice& slice) {
    const auto is_dense = [](const Datatype& type, Count count) { return type.is_dense(count); };
    return all_types(slice.buffer == BufferId::input ? plan.input : plan.output, is_dense)
               ? Bytes{0}
               : slice.bytes();
  };
  return {packed(plan.contribution), packed(plan.result)};
}

LocalFacts local_facts_of(const Plan& plan) {
  const auto is_predefined = [](const Datatype& type, Count) { return type.is_predefined(); };
  return {all_types(plan.input, is_predefined) && all_types(plan.output, is_predefined)};
}

bool overwrites_own_input(const Invocation& call) {
  if (const auto* alltoall = std::get_if<Alltoall>(&call.arguments)) {
    return alltoall->input.whole().buffer == BufferId::output;
  }
  const auto* scatter = std::get_if<ReduceScatter>(&call.arguments);
  return scatter != nullptr && scatter->input.whole().buffer == BufferId::output;
}

Task hand_over(const Selection& selection, const Comm& comm, const Invocation& call,
               LocalFacts local) {
  const Chain* chain = comm.endpoint().context().chain;
  return chain != nullptr ? chain->serve(comm, call, local) : run(selection, comm, call);
}

Task with_copies(Selection selection, Comm comm, Invocation call, LocalFacts local,
                 Packing packing) {
  comm.endpoint().charge_packing(packing.before);
  Slice result;
  Slice private_result;
  if (overwrites_own_input(call)) {
    if (auto* alltoall = std::get_if<Alltoall>(&call.arguments)) {
      alltoall->input = comm.scratch(alltoall->output);
      comm.copy(alltoall->output.whole(), alltoall->input.whole());
    } else if (auto* scatter = std::get_if<ReduceScatter>(&call.arguments)) {
      result = scatter->output;
      scatter->output = private_result = comm.scratch(result);
    }
  }
  co_await hand_over(selection, comm, call, local);
  comm.copy(private_result, result);
  comm.endpoint().charge_packing(packing.after);
}

}  // namespace

Task serve(const Selection& selection, const Comm& comm, const Plan& plan) {
  if (StepLimiter* limiter = comm.endpoint().context().step_limiter) {
    limiter->add_rank(plan.input.packed_size + plan.output.packed_size);
    comm.endpoint().reset_step_count();
  }
  const LocalFacts local =
      comm.endpoint().context().chain != nullptr ? local_facts_of(plan) : LocalFacts{};
  const Packing packing = packing_of(plan);
  if (packing.before + packing.after > Bytes{0} || overwrites_own_input(plan.invocation)) {
    return with_copies(selection, comm, plan.invocation, local, packing);
  }
  return hand_over(selection, comm, plan.invocation, local);
}

}  // namespace collsim
