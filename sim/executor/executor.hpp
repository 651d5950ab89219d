#pragma once

#include <algorithm>
#include <list>
#include <unordered_map>
#include <vector>

#include "collsim/core/chain/aggregation_endpoints.hpp"
#include "collsim/core/endpoint.hpp"
#include "collsim/core/registry/dispatch_log.hpp"
#include "collsim/platform/host_costs.hpp"
#include "collsim/platform/noise.hpp"
#include "collsim/sim/executor/listeners.hpp"
#include "collsim/sim/executor/matcher.hpp"
#include "collsim/sim/executor/memory_queue.hpp"
#include "collsim/sim/executor/observer.hpp"
#include "collsim/sim/executor/process.hpp"
#include "collsim/sim/network/network.hpp"

namespace collsim {
class RankCalls;
}

namespace collsim::sim {

class Executor;     // NOLINT(cppcoreguidelines-virtual-class-destructor): it is final.
class StepSkipper;  // NOLINT(cppcoreguidelines-virtual-class-destructor): it is final.
class RankQuotient;
struct Job;

/// A process's part in one call, or an aggregator's.
///
/// Host work puts its clock ahead of the network's. So reducing and copying need no event: they
/// only delay the transfers that are posted after them. It loads its process's clock when it
/// resumes, and stores it when it pauses.
class SimulatedEndpoint final : public Endpoint {
 public:
  Transfer& post(const TransferDescriptor& descriptor) override;
  void release(Transfer& transfer) override;
  void reduce(const Slice& left, const Slice& right, const Slice& result, Location where) override;
  void copy(const Slice& from, const Slice& to, Location where) override;
  BufferId allocate(Bytes size) override;
  void spend(Seconds time) override { clock_ += time; }
  void wait_for_wire(Seconds time) override;
  void charge_packing(Bytes size) override {
    if (is_in_kernel()) return charge_kernel_copy(size);
    charge_work(costs_->copy_time(size), size, 1);
  }
  void charge_page_faults(Bytes size) override {
    // The kernel only writes the new pages, which is half of a copy's traffic.
    if (costs_->page_fault_rate != platform::HostCosts::instant)
      charge_work(size / costs_->page_fault_rate, size, 0.5);
  }
  bool launch_kernel(GpuKernel kernel) override;
  bool only_keeps_time() const override;
  void launch(const AggregationTask& aggregation_task) override;
  ComponentInitState& init_state() override;
  void on_decision(const Decision& decision) override;
  void on_fork(BranchId parent, int branches) override;
  void on_join(BranchId parent, int branches) override;

  /// Makes it the endpoint of `process`, which must outlive it. Bind all ranks of a job before
  /// any joins, since an eager message may leave before its receiver has joined.
  void bind_process(Process& process);
  /// For an endpoint with no process: puts it on a node, where it starts at `arrival`.
  void assign_node(platform::NodeId node, Seconds arrival) {
    device_ = {node};
    clock_ = arrival;
  }

  EndpointId id() const { return id_; }
  /// Unlike `id`, unique among all the jobs that have an observer.
  EndpointId global_index() const;
  platform::NodeId node() const { return device_.node; }
  const platform::Device& device() const { return device_; }
  Seconds clock() const { return clock_; }
  Seconds network_time() const;
  bool is_aggregator() const;
  bool is_in_main_branch() const { return current_stack().branch_id == main_branch_id; }

 private:
  friend class Executor;

  /// Starts an aggregator's next aggregation task, if it is idle and has one.
  void take_aggregation_task();

  bool is_in_kernel() const { return kernel_.protocol != GpuProtocol::none; }
  void charge_kernel_copy(Bytes size);
  /// Puts an aggregator of this rank's kernel at its NVSwitch, or at the switch on its adapter's
  /// rail.
  void attach_aggregator_to_kernel(SimulatedEndpoint& aggregator) const;

  /// Takes `time`, and passes `size` bytes `traffic_factor` times through the node's memory.
  void charge_work(Seconds time, Bytes size, double traffic_factor) {
    // A kernel copies and reduces data as it arrives.
    if (is_in_kernel()) return;
    if (memory_queue_ != nullptr) {
      memory_queue_->add_work(
          {clock_, clock_ + time, static_cast<double>(size.value) * traffic_factor});
    }
    clock_ += time;
  }
  /// What it pays for a message to or from `peer`.
  const platform::HostCosts& get_message_costs(EndpointId peer) const;

  void load_clock(Seconds now) {
    clock_ = std::max({clock_, now, process_ != nullptr ? process_->clock : now});
  }
  void store_clock() {
    if (process_ != nullptr) process_->clock = clock_;
  }

  Job* job_ = nullptr;
  Process* process_ = nullptr;
  MemoryQueue* memory_queue_ = nullptr;  ///< Null unless its node's memory can be saturated.
  const platform::HostCosts* costs_ = nullptr;
  Seconds clock_;
  EndpointId id_ = 0;
  platform::Device device_;
  BufferId next_buffer_ = BufferId::first_scratch;
  GpuKernel kernel_;
  bool is_queued_ = false;
  bool is_in_call_ = false;  ///< It has joined, and has not finished.
  Inbox inbox_;
};

/// The endpoints of one call. Their messages match only each other's.
struct Job {
  Job(Executor& runner, int rank_count, int aggregators, Observer* watcher)
      : executor{&runner},
        observer{watcher},
        ranks{rank_count},
        endpoints(rank_count + aggregators),
        aggregation_tasks(aggregators) {}

  /// When its last rank finished.
  Seconds end() const;

  Executor* executor;
  Observer* observer;
  int ranks;
  std::vector<SimulatedEndpoint> endpoints;  ///< The ranks, and then the aggregators.
  /// For each aggregator, the aggregation tasks that it has yet to start, and when each was given.
  std::vector<std::list<std::pair<AggregationTask, Seconds>>> aggregation_tasks;
  std::span<ComponentInitState> init_states;
  DispatchLog log;
  const CallContext* context = nullptr;  ///< For its aggregators.
  Count messages = 0;

  JobListener* listener = nullptr;
  MessageHandler* message_handler = nullptr;
  RankQuotient* rank_quotient = nullptr;  ///< Set if only its representatives join.
  EndpointId first_global_index = 0;

 private:
  friend class Executor;
  friend class SimulatedEndpoint;

  std::list<Job>::iterator position_;
  Count open_transfer_count_ = 0;
  int finished_rank_count_ = 0;
  bool is_finished_ = false;
};

/// Runs every rank of one or more calls in this process.
class Executor final : private Network::Listener {
 public:
  /// Without a network, a message is delivered as soon as both of its ends are posted.
  explicit Executor(Network* network = nullptr, const platform::HostCosts& costs = {},
                    const platform::Noise& noise = {});
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor() = default;

  /// Either start each of its ranks before `run`, or bind them to processes and `join` them.
  Job& add_job(int ranks, Observer* observer = nullptr, int aggregators = 0);
  /// With the aggregators and the histories of a spec's chain.
  Job& add_job(RankCalls& calls, Observer* observer);

  /// The process that is bound to `rank` enters the call, before or during `run`, at its own clock
  /// or at the current time if that is later. `make_task` is as for Endpoint::start.
  template <class MakeTask>
  void join(Job& job, EndpointId rank, const CallContext& context, MakeTask make_task) {
    SimulatedEndpoint& endpoint = job.endpoints[rank];
    endpoint.load_clock(now_);
    endpoint.start(context, make_task);
    if (endpoint.memory_queue_ != nullptr) flush_work(endpoint);
    endpoint.store_clock();
    endpoint.is_in_call_ = true;
    enqueue(endpoint);
  }
  /// The same for the call that `calls` describes, with which the job was added.
  void join(Job& job, EndpointId rank, RankCalls& calls);

  /// For a job with a MessageHandler: posts a transfer on the clock of the endpoint's process.
  Message& post_transfer(SimulatedEndpoint& owner, const TransferDescriptor& descriptor);
  /// Releases such a transfer, once it is complete or if it is a receive that was never matched.
  void release_transfer(Message& message);

  /// For jobs with no aggregators and no observer, in which each process has one endpoint.
  void set_step_skipper(StepSkipper& skipper) { step_skipper_ = &skipper; }

  void set_driver(Driver& driver) { driver_ = &driver; }
  /// The driver gets `value`, which is below 2^62, at `when`, which is not in the past.
  void set_timer(Seconds when, std::uint64_t value);

  /// As `run`, but does not check that the jobs have finished.
  void run_until_idle();

  /// Runs until nothing can move. Throws a Fault if an algorithm does, or on a deadlock, a size
  /// mismatch or a transfer left over; the executor is then of no further use.
  void run();

  /// Forgets the jobs, and keeps the memory of their transfers.
  void clear();

  Seconds now() const { return now_; }

  static platform::FlowKey make_flow_key(const Message& send);

 private:
  friend class SimulatedEndpoint;

  Message& post(SimulatedEndpoint& owner, const TransferDescriptor& descriptor);
  Message* match(Job& job, Inbox& inbox, EndpointId source, Message& message);
  Message& buffer(Message& send);
  void submit(Message& message);
  void pair(Message& send, Message& receive);
  void launch(Message& send, Seconds when);
  void transmit(Message& send);
  void arrive(Message& send);
  void deliver(Message& send, Message& receive);
  void complete(Message& message);
  void enqueue(SimulatedEndpoint& endpoint);
  void advance(SimulatedEndpoint& endpoint);
  void report_progress(SimulatedEndpoint& endpoint);
  void advance_all();
  void settle();
  void advance_by_number();
  void on_events(Seconds now, std::span<const Token> tokens) override;

  MemoryQueue* find_memory_queue(Process& process);
  void flush_work(SimulatedEndpoint& endpoint);
  void start_work(MemoryQueue& queue);
  void on_memory_event(MemoryQueue& queue);
  void end_stall(MemoryQueue& queue);
  static Token make_memory_token(MemoryQueue& queue);

  Network* network_;
  const platform::NodeModel* node_model_;
  platform::HostCosts costs_;
  platform::HostCosts inner_costs_;  ///< For messages within a node.
  platform::HostCosts switch_costs_ = costs_.protocol_only();
  /// A GPU kernel pays none of MPI's overheads. It writes a short message into its peer's buffer
  /// and continues; longer ones wait for their receive, which stands for the buffer's flow control.
  platform::HostCosts kernel_costs_{.eager_limit = Bytes{2048}};
  std::optional<platform::Noise> noise_;
  std::uint64_t noisy_sends_ = 0;
  Seconds now_;
  TransferPool<Message> pool_;
  Matcher matcher_;
  std::vector<SimulatedEndpoint*> runnable_;
  std::vector<SimulatedEndpoint*> running_;
  std::list<Job> jobs_;
  std::vector<Job*> finished_jobs_;
  std::size_t endpoint_count_ = 0;
  EndpointId observed_endpoint_count_ = 0;
  Driver* driver_ = nullptr;
  StepSkipper* step_skipper_ = nullptr;
  std::unordered_map<int, MemoryQueue> memory_queues_;  ///< By Device::rank.
  std::vector<SimulatedEndpoint*> resumed_endpoints_;
};

}  // namespace collsim::sim
