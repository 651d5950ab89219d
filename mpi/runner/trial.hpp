#pragma once

#include <memory>
#include <optional>
#include <string>

#include "collsim/core/call/rank_calls.hpp"
#include "collsim/mpi/job/job.hpp"
#include "collsim/mpi/runner/call_invoker.hpp"
#include "collsim/mpi/runner/listener.hpp"
#include "collsim/mpi/runner/team.hpp"
#include "collsim/verify/reference/rank_buffers.hpp"

namespace collsim::mpi {

/// What a rank keeps from one order to the next.
struct Rig {
  Team& team;
  Listener& listener;
  Engine engine;
  MPI_Comm comm = MPI_COMM_NULL;  ///< For our algorithms' messages.
  verify::TypeMaps maps;
};

/// One rank's means of making an order's call, for checking it and for timing it. All ranks of the
/// team go through the same steps: `open`, the calls, `close_switch_ranks` and `count_messages`.
class Trial {
 public:
  /// `native_comm` is for an order that the library serves. The rest must outlive this.
  Trial(Rig& rig, const RunRequest& order, RankCalls& calls, MPI_Comm native_comm);

  Rig& rig() const { return rig_; }
  const RunRequest& order() const { return order_; }
  verify::Definition& definition() { return definition_; }
  /// The launch may have more ranks than the call.
  bool takes_part() const { return rig_.team.rank() < spec_.ranks(); }

  /// Begins anew. With a `phantom`, calls move no data.
  void open(std::byte* phantom);
  void lay_out(verify::RankBuffers& buffers);
  std::unique_ptr<CallInvoker> make_invoker(Buffers buffers);
  /// A rank dismisses its aggregators. An aggregator at its switch does its aggregation tasks until
  /// it is dismissed.
  void close_switch_ranks();
  /// Also records who served. No message may be left to upset the next order.
  void count_messages(Record& record);

  /// Nothing may be unwound past a fault: a request's destructor would wait for its peers.
  template <class Step>
  void guarded(Step step) const {
    const int rank = rig_.team.rank();
    try {
      step();
    } catch (Fault& fault) {
      rig_.listener.on_fault(Failure::from(fault.blame(rank)));
    } catch (const std::bad_alloc&) {
      rig_.listener.on_fault({FaultKind::crash, "it runs out of memory", rank});
    } catch (const std::exception& error) {
      rig_.listener.on_fault({FaultKind::crash, std::string{"it throws: "} + error.what(), rank});
    }
  }

 private:
  void gather_dispatch_results(Record& record) const;

  Rig& rig_;
  const RunRequest& order_;
  const CollectiveSpec& spec_;
  RankCalls& calls_;
  verify::Definition definition_;
  Call call_;
  MPI_Comm native_comm_;
  std::unique_ptr<SwitchRankTable> own_switch_ranks_;
  Wire wire_;
  std::optional<Communicator> communicator_;
  Tally tally_;
};

}  // namespace collsim::mpi
