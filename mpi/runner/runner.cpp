#include "collsim/mpi/runner/runner.hpp"

#include <fmt/core.h>

#include "collsim/core/topology/text.hpp"
#include "collsim/mpi/runner/checking.hpp"
#include "collsim/mpi/runner/timing.hpp"

namespace collsim::mpi {

Runner::Runner(Team& team, Listener& listener) : rig_{team, listener} {
  PMPI_Comm_dup(MPI_COMM_WORLD, &rig_.comm);
  PMPI_Comm_set_errhandler(rig_.comm, MPI_ERRORS_RETURN);
}

Runner::~Runner() { PMPI_Comm_free(&rig_.comm); }

Runner::CommKey Runner::make_comm_key(const CollectiveSpec& spec) {
  return {spec.first_group, spec.second_group,
          is_neighborhood(spec.collective) ? to_string(*spec.get_topology()) : ""};
}

MPI_Comm Runner::native_comm(const CollectiveSpec& spec) {
  const CommKey key = make_comm_key(spec);
  // There can be more topologies than a library has communicators, so only the latest is kept.
  std::erase_if(native_comms_, [&](const auto& entry) {
    return entry.first != key && !std::get<std::string>(entry.first).empty();
  });
  return native_comms_.try_emplace(key, spec).first->second.get();
}

void Runner::follow_up_native(const RunRequest& order, Trial& trial, Record& record) {
  const CollectiveSpec& spec = order.test.spec;
  if (rig_.team.broadcast(record.failure ? "failed" : "").empty()) {
    if (spec.collective == Collective::barrier) check_waiting(trial);
    if (!order.test.has_sequel) return;
    record = carry_out({.test = verify::sequel_of(order.test),
                        .outlasts_wrong_result = order.outlasts_wrong_result});
    if (record.failure) record.failure->message.insert(0, "in the sequel, ");
    return;
  }
  // After one failure, a library's later calls on that communicator tend to fail too.
  constexpr std::size_t max_spoilt = 200;
  if (record.failure && (!order.outlasts_wrong_result || spoilt_comms_.size() == max_spoilt)) {
    rig_.listener.on_fault(*record.failure);
  }
  spoilt_comms_.push_back(native_comms_.extract(make_comm_key(spec)));
}

Record Runner::carry_out(const RunRequest& order) {
  const CollectiveSpec& spec = order.test.spec;
  if (spec.ranks() > rig_.team.size()) {
    return {.reason = fmt::format("it needs {} ranks, and the launch has {}", spec.ranks(),
                                  rig_.team.size())};
  }
  RankCalls calls{spec, order.test.mode};
  if (auto refusal = order.is_native() ? native_refusal(spec, order.test.mode, order.test.native)
                                       : calls.refusal()) {
    return Record::not_applicable(std::move(*refusal));
  }
  rig_.maps.trim();
  Trial trial{rig_, order, calls, order.is_native() ? native_comm(spec) : MPI_COMM_NULL};
  Record record;
  if (order.is_checked) check(trial, record);
  if (order.is_checked && order.is_native()) follow_up_native(order, trial, record);
  if (order.is_timed) measure(trial, record);
  if (order.renews_communicator) native_comms_.erase(make_comm_key(spec));
  return record;
}

}  // namespace collsim::mpi
