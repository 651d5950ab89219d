#include "collsim/mpi/runner/trial.hpp"

#include <fmt/core.h>

namespace collsim::mpi {
namespace {

std::string get_library_version() {
  std::string version(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
  int length = 0;
  MPI_Get_library_version(version.data(), &length);
  return version.substr(0, version.find_first_of(std::string_view{",\n\0", 3}));
}

}  // namespace

Trial::Trial(Rig& rig, const RunRequest& order, RankCalls& calls, MPI_Comm native_comm)
    : rig_{rig},
      order_{order},
      spec_{order.test.spec},
      calls_{calls},
      definition_{spec_},
      call_{takes_part() ? calls.call_of(rig.team.rank()) : Call{}},
      native_comm_{native_comm} {}

void Trial::open(std::byte* phantom) {
  tally_ = {};
  wire_ = {.comm = rig_.comm,
           .costs = takes_part() ? order_.costs : order_.costs.protocol_only(),
           .phantom = phantom};
  if (takes_part()) {
    wire_.inner_costs = order_.inner_costs;
    wire_.limits_memory = order_.limits_memory;
  }
  if (order_.has_switch_ranks && spec_.chain && calls_.context().aggregators != nullptr) {
    if (rig_.team.is_leader() && !own_switch_ranks_)
      own_switch_ranks_ = std::make_unique<SwitchRankTable>(*calls_.context().aggregators);
    wire_.switch_ranks = static_cast<SwitchRankTable*>(rig_.team.share(own_switch_ranks_.get()));
  }
  if (!takes_part() || order_.is_native()) return;
  communicator_.emplace(rig_.engine, wire_, spec_.membership_of(rig_.team.rank()), spec_.nodes);
  if (spec_.chain)
    communicator_->use_chain(*spec_.chain, spec_.switch_tree ? &*spec_.switch_tree : nullptr);
  if (spec_.is_finalizing) communicator_->begin_finalizing();
}

void Trial::lay_out(verify::RankBuffers& buffers) {
  buffers.lay_out(call_, rig_.team.rank(), definition_, rig_.maps);
}

std::unique_ptr<CallInvoker> Trial::make_invoker(Buffers buffers) {
  if (order_.is_native())
    return std::make_unique<NativeInvoker>(spec_, call_, buffers, native_comm_, order_.test.mode,
                                           order_.test.native);
  return std::make_unique<AlgorithmInvoker>(*communicator_, spec_.selection, call_, buffers,
                                            order_.test.mode, tally_);
}

void Trial::close_switch_ranks() {
  if (wire_.switch_ranks == nullptr || rig_.team.rank() >= calls_.endpoints()) return;
  if (takes_part()) {
    wire_.switch_ranks->dismiss_aggregators_of(rig_.team.rank());
    return;
  }
  const CallContext& context = calls_.context();
  const Group all{calls_.endpoints()};
  Operation aggregator{wire_, {all, all, rig_.team.rank()}, *context.nodes};
  aggregator.use_chain(nullptr, context.aggregators, false);
  const Plan plan = calls_.aggregator_plan();
  while (std::optional<SwitchRankTable::Delivery> delivery =
             wire_.switch_ranks->take(rig_.team.rank())) {
    aggregator.prepare_aggregation_task(plan, std::move(delivery->aggregation_task), &tally_);
    aggregator.set_first_tag(delivery->first_tag);
    guarded([&] {
      rig_.engine.run(aggregator);
      aggregator.check();
    });
  }
}

void Trial::count_messages(Record& record) {
  record.messages = 0;
  if (order_.is_native()) {
    record.dispatch_result.served_by = native_name;
    record.library = get_library_version();
    return;
  }
  Count received = 0;
  for (const std::string& bytes :
       rig_.team.gather(to_bytes<Count>({tally_.sent, tally_.received}))) {
    const std::vector<Count> counts = from_bytes<Count>(bytes);
    record.messages += counts[0];
    received += counts[1];
  }
  if (record.messages != received) {
    rig_.listener.on_fault(
        {FaultKind::leftover_message,
         fmt::format("{} messages are sent, and only {} received", record.messages, received)});
  }
  gather_dispatch_results(record);
}

// Rank 0 may stand aside on an inter-communicator, and then it knows nothing.
void Trial::gather_dispatch_results(Record& record) const {
  const bool is_witness = rig_.team.rank() == (has_root(spec_.collective) ? spec_.root : 0);
  for (const std::string& line : rig_.team.gather(
           is_witness ? to_line(Record{.dispatch_result = tally_.log.get_result()}) : "")) {
    if (!line.empty()) record.dispatch_result = parse_record(line).dispatch_result;
  }
}

}  // namespace collsim::mpi
