// LogGOPS (Hoefler, Schneider and Lumsdaine, 2010). For a message of s bytes, the sender's
// processor is busy for o + (s-1)O and its adapter for g + (s-1)G. The message arrives o + L after
// that starts, and occupies the receiver's processor for o + (s-1)max(O, G) and its adapter for g +
// (s-1)G, whether or not its receive is posted.

#include <algorithm>
#include <deque>
#include <limits>

#include "collsim/workloads/replay/handlers.hpp"

namespace collsim::workloads {
namespace {

constexpr Seconds no_wake_time{std::numeric_limits<double>::infinity()};

class LogGopsHandler final : public OperationHandler {
 public:
  LogGopsHandler(Scheduler& scheduler, MessageMatcher& matcher, const ReplaySettings& settings)
      : scheduler_{scheduler},
        matcher_{matcher},
        model_{settings.platform->loggops},
        noise_{settings.noise},
        hosts_(scheduler.get_processes().size()) {}

  void start_operation(OpenOperation& open) override {
    const Operation& operation = open.operation;
    if (operation.kind == OperationKind::receive) return post_receive(open);
    Host& host = hosts_[open.process];
    const Task task = operation.kind == OperationKind::send ? Task::send : Task::compute;
    enqueue(open.process, {task, operation.stream, operation.nic},
            {host.last_dispatch, open.index});
  }

  void handle_event(std::uint32_t value) override {
    const std::uint32_t index = value / event_type_count;
    const auto process = static_cast<Rank>(index);
    if (value % event_type_count == arrival_event) {
      const Packet& packet = packets_[index];
      enqueue(packet.envelope.key.receiver, packet.resources, {packet.sent_at, index});
    } else if (value % event_type_count == dispatch_event) {
      hosts_[process].has_pending_dispatch = false;
      dispatch_task(process);
    } else if (hosts_[process].wake_at <= scheduler_.now()) {
      hosts_[process].wake_at = no_wake_time;
      request_dispatch(process);
    }
  }

 private:
  /// In the order that breaks a tie.
  enum class Task : std::uint8_t { send, compute, arrival };
  struct Resources {
    Task task = Task::compute;
    std::uint8_t cpu = 0;
    std::uint8_t nic = 0;

    bool operator==(const Resources&) const = default;
  };
  struct Waiting {
    /// When its cause was dispatched; among tasks that can run, the earliest goes first.
    Seconds priority;
    std::uint32_t index = 0;  ///< Of an operation, or of a packet for an arrival.
  };
  struct TaskQueue {
    Resources resources;
    std::deque<Waiting> tasks;
  };
  /// When each resource with one number is next free.
  struct FreeTimes {
    Seconds cpu;
    Seconds ideal_cpu;
    Seconds sending_nic;
    Seconds receiving_nic;
  };
  struct Host {
    std::vector<TaskQueue> queues;
    std::vector<FreeTimes> free_times;
    Seconds last_dispatch;
    Seconds wake_at = no_wake_time;
    bool has_pending_dispatch = false;
  };
  struct Packet {
    Envelope envelope;
    Resources resources;
    Seconds sent_at;
  };

  static constexpr std::uint32_t arrival_event = 0;
  static constexpr std::uint32_t dispatch_event = 1;
  static constexpr std::uint32_t wake_event = 2;
  static constexpr std::uint32_t event_type_count = 4;

  void schedule(Seconds when, std::uint32_t type, std::uint32_t index) {
    scheduler_.schedule_event(when, OperationKind::send, index * event_type_count + type);
  }

  static Seconds get_free_time(const Host& host, Resources resources) {
    const Seconds cpu = host.free_times[resources.cpu].cpu;
    if (resources.task == Task::compute) return cpu;
    const FreeTimes& nic = host.free_times[resources.nic];
    return std::max(cpu, resources.task == Task::send ? nic.sending_nic : nic.receiving_nic);
  }

  void enqueue(Rank process, Resources resources, Waiting waiting) {
    Host& host = hosts_[process];
    auto queue = std::ranges::find(host.queues, resources, &TaskQueue::resources);
    if (queue == host.queues.end()) {
      queue = host.queues.insert(queue, {resources});
      host.free_times.resize(std::max<std::size_t>(host.free_times.size(),
                                                   std::max(resources.cpu, resources.nic) + 1));
    }
    queue->tasks.push_back(waiting);
    wake_at(process, get_free_time(host, resources));
  }

  void wake_at(Rank process, Seconds when) {
    if (when <= scheduler_.now()) return request_dispatch(process);
    if (when >= hosts_[process].wake_at) return;
    hosts_[process].wake_at = when;
    schedule(when, wake_event, process);
  }

  /// It follows the pending events, so that all tasks that become ready at one time compete.
  void request_dispatch(Rank process) {
    if (!std::exchange(hosts_[process].has_pending_dispatch, true))
      schedule({}, dispatch_event, process);
  }

  void dispatch_task(Rank process) {
    Host& host = hosts_[process];
    const auto get_order = [](const TaskQueue& queue) {
      return std::pair{queue.tasks.front().priority.value, queue.resources.task};
    };
    TaskQueue* first = nullptr;
    for (TaskQueue& queue : host.queues) {
      if (queue.tasks.empty() || get_free_time(host, queue.resources) > scheduler_.now()) continue;
      if (first == nullptr || get_order(queue) < get_order(*first)) first = &queue;
    }
    if (first != nullptr) {
      const std::uint32_t index = first->tasks.front().index;
      first->tasks.pop_front();
      host.last_dispatch = scheduler_.now();
      run_task(host, first->resources, index);
    }
    for (const TaskQueue& queue : host.queues) {
      if (!queue.tasks.empty()) wake_at(process, get_free_time(host, queue.resources));
    }
  }

  void run_task(Host& host, Resources resources, std::uint32_t index) {
    if (resources.task == Task::arrival) return receive_packet(host, index);
    OpenOperation& open = scheduler_.get_operation(index);
    if (resources.task == Task::send) {
      send_packet(host, open);
    } else {
      FreeTimes& times = host.free_times[resources.cpu];
      times.cpu = scheduler_.start_computation(open, times.ideal_cpu);
    }
    scheduler_.mark_started(open);
  }

  static double count_charged_bytes(Bytes size) {
    return static_cast<double>(std::max<Count>(size.value - 1, 0));
  }

  void send_packet(Host& host, OpenOperation& open) {
    const Operation& operation = open.operation;
    const Seconds now = scheduler_.now();
    const double bytes = count_charged_bytes(operation.get_size());
    const Seconds cpu_free_at = now + model_.overhead + model_.overhead_per_byte * bytes;
    host.free_times[operation.stream].cpu = cpu_free_at;
    host.free_times[operation.nic].sending_nic = now + model_.gap + model_.gap_per_byte * bytes;

    open.cause.path.take_if_later(scheduler_.get_states()[open.process].path);
    Packet packet{
        create_envelope(open, scheduler_), {Task::arrival, operation.stream, operation.nic}, now};
    packet.envelope.sent_at = cpu_free_at;
    if (operation.send_mode == SendMode::buffered ||
        (operation.send_mode == SendMode::standard && operation.get_size() <= model_.eager_limit)) {
      packet.envelope.operation = no_operation;
      scheduler_.finish_at(open, cpu_free_at);
    }
    if (free_packets_.empty()) {
      free_packets_.push_back(static_cast<std::uint32_t>(packets_.size()));
      packets_.emplace_back();
    }
    Seconds departure = now + model_.overhead;
    if (!noise_.is_silent()) {
      departure = noise_.departure(scheduler_.get_processes()[open.process].device.node, departure,
                                   sent_count_++);
    }
    packets_[free_packets_.back()] = std::move(packet);
    schedule(departure + model_.latency, arrival_event, free_packets_.back());
    free_packets_.pop_back();
  }

  void receive_packet(Host& host, std::uint32_t index) {
    Envelope send = std::move(packets_[index].envelope);
    const Resources resources = packets_[index].resources;
    free_packets_.push_back(index);
    const Seconds now = scheduler_.now();
    const double bytes = count_charged_bytes(send.size);
    const Seconds received_at =
        now + model_.overhead + std::max(model_.overhead_per_byte, model_.gap_per_byte) * bytes;
    host.free_times[resources.cpu].cpu = received_at;
    host.free_times[resources.nic].receiving_nic = now + model_.gap + model_.gap_per_byte * bytes;
    send.received_at = received_at;
    if (const auto receive = matcher_.match_send(send)) finish_pair(send, *receive);
  }

  void post_receive(OpenOperation& open) {
    const Envelope receive = create_envelope(open, scheduler_);
    if (const auto send = matcher_.match_receive(receive)) finish_pair(*send, receive);
    scheduler_.mark_started(open);
  }

  void finish_pair(const Envelope& send, const Envelope& receive) {
    link_causes(send, receive, send.received_at > scheduler_.now(), scheduler_);
    scheduler_.finish_at(scheduler_.get_operation(receive.operation), send.received_at);
    if (send.operation != no_operation)
      scheduler_.finish_at(scheduler_.get_operation(send.operation), send.sent_at);
  }

  Scheduler& scheduler_;
  MessageMatcher& matcher_;
  platform::LogGops model_;
  platform::Noise noise_;
  std::uint64_t sent_count_ = 0;
  std::vector<Host> hosts_;
  std::vector<Packet> packets_;
  std::vector<std::uint32_t> free_packets_;
};

}  // namespace

std::unique_ptr<OperationHandler> create_loggops_handler(Scheduler& scheduler,
                                                         MessageMatcher& matcher,
                                                         const ReplaySettings& settings) {
  return std::make_unique<LogGopsHandler>(scheduler, matcher, settings);
}

}  // namespace collsim::workloads
