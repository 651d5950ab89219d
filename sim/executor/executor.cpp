#include "collsim/sim/executor/executor.hpp"

#include <algorithm>

#include "collsim/core/call/rank_calls.hpp"
#include "collsim/core/call/serve.hpp"
#include "collsim/platform/node/node_model.hpp"
#include "collsim/sim/executor/diagnosis.hpp"
#include "collsim/sim/executor/rank_quotient.hpp"
#include "collsim/sim/executor/step_skipper.hpp"

namespace collsim::sim {
namespace {

/// A token is the address of a send. With this bit set it is due to start; without, it has arrived.
constexpr Token departure = 1;
/// With this bit set, the bits above it are the value of a driver's timer.
constexpr Token driver_timer = 2;
/// With both bits set, the bits above them are the address of a MemoryQueue.
constexpr Token memory_event = departure | driver_timer;
constexpr int token_flag_bits = 2;

Token token_of(Message& send) { return reinterpret_cast<std::uintptr_t>(&send); }

Message& send_of(Token token) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the network hands back what token_of made.
  return *reinterpret_cast<Message*>(token & ~departure);
}

MemoryQueue& get_memory_queue(Token token) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the network hands back what make_memory_token made.
  return *reinterpret_cast<MemoryQueue*>(token & ~memory_event);
}

/// More than fit in the processor's own caches.
constexpr std::size_t many_ranks = 1024;

// GCC would drop a call to a function that only prefetches.
[[gnu::always_inline]] inline void prefetch_frame(const void* frame) {
  constexpr int usual_size = 512;
  constexpr int cache_line = 64;
  for (int offset = 0; offset < usual_size; offset += cache_line) {
    __builtin_prefetch(static_cast<const char*>(frame) + offset);
  }
}

[[gnu::always_inline]] inline void prefetch_object(const auto* object) {
  constexpr std::size_t cache_line = 64;
  for (std::size_t offset = 0; offset < sizeof *object; offset += cache_line)
    __builtin_prefetch(reinterpret_cast<const char*>(object) + offset);
}

/// Each stage reads what the one before has fetched: a send, then its owner and its receive, and
/// then the receiver.
[[gnu::always_inline]] inline void prefetch_events(std::span<const Token> tokens) {
  constexpr std::size_t stage_length = 3;
  const auto find_send = [tokens](std::size_t stage) {
    const std::size_t index = stage * stage_length;
    return index < tokens.size() && (tokens[index] & driver_timer) == 0 ? &send_of(tokens[index])
                                                                        : nullptr;
  };
  if (const Message* send = find_send(3)) prefetch_object(send);
  if (const Message* send = find_send(2)) {
    prefetch_object(send->owner);
    if (send->partner != nullptr) prefetch_object(send->partner);
  }
  if (const Message* send = find_send(1); send != nullptr && send->partner != nullptr)
    prefetch_object(send->partner->owner);
}

}  // namespace

void SimulatedEndpoint::bind_process(Process& process) {
  process_ = &process;
  device_ = process.device;
  memory_queue_ = job_->executor->find_memory_queue(process);
}

inline const platform::HostCosts& SimulatedEndpoint::get_message_costs(EndpointId peer) const {
  if (is_in_kernel()) return job_->executor->kernel_costs_;
  const bool is_within_node =
      device_.local_count > 1 && peer >= 0 && job_->endpoints[peer].node() == node();
  return is_within_node ? job_->executor->inner_costs_ : *costs_;
}

Transfer& SimulatedEndpoint::post(const TransferDescriptor& descriptor) {
  return job_->executor->post(*this, descriptor);
}

void SimulatedEndpoint::release(Transfer& transfer) {
  Executor& executor = *job_->executor;
  if (transfer.direction == Direction::receive && transfer.peer < job_->ranks)
    clock_ += get_message_costs(transfer.peer).receive_overhead;
  if (job_->observer != nullptr) job_->observer->on_release(id_, static_cast<Message&>(transfer));
  --job_->open_transfer_count_;
  executor.pool_.close(transfer);
}

void SimulatedEndpoint::reduce(const Slice& left, const Slice& right, const Slice& result,
                               Location where) {
  charge_work(costs_->reduce_time(result.bytes()), result.bytes(),
              platform::HostCosts::reduction_traffic);
  if (job_->observer == nullptr) return;
  job_->observer->on_reduce({id_, current_stack().branch_id, where}, left, right, result);
}

void SimulatedEndpoint::copy(const Slice& from, const Slice& to, Location where) {
  charge_work(costs_->copy_time(to.bytes()), to.bytes(), 1);
  if (job_->observer == nullptr) return;
  job_->observer->on_copy({id_, current_stack().branch_id, where}, from, to);
}

void SimulatedEndpoint::wait_for_wire(Seconds time) {
  if (job_->observer != nullptr && job_->executor->network_ != nullptr)
    job_->observer->on_wire_wait(*this, time);
  clock_ += time;
}

BufferId SimulatedEndpoint::allocate(Bytes size) {
  const BufferId buffer = next_buffer_;
  next_buffer_ = static_cast<BufferId>(static_cast<int>(buffer) + 1);
  if (job_->observer != nullptr) job_->observer->on_allocate(id_, buffer, size);
  return buffer;
}

void SimulatedEndpoint::launch(const AggregationTask& aggregation_task) {
  job_->aggregation_tasks[aggregation_task.aggregator - job_->ranks].emplace_back(aggregation_task,
                                                                                  clock_);
  SimulatedEndpoint& aggregator = job_->endpoints[aggregation_task.aggregator];
  if (is_in_kernel()) attach_aggregator_to_kernel(aggregator);
  aggregator.take_aggregation_task();
  job_->executor->enqueue(aggregator);
}

void SimulatedEndpoint::take_aggregation_task() {
  auto& aggregation_tasks = job_->aggregation_tasks[id_ - job_->ranks];
  if (!is_finished() || aggregation_tasks.empty()) return;
  const auto [aggregation_task, given_at] = std::move(aggregation_tasks.front());
  aggregation_tasks.pop_front();
  clock_ = std::max(clock_, given_at);
  const CallContext& context = *job_->context;
  start(context, [&, &task = aggregation_task.make_task] {
    return task(context.aggregators->comm_of(*this, id_));
  });
}

bool SimulatedEndpoint::only_keeps_time() const { return job_->observer == nullptr; }

Seconds SimulatedEndpoint::network_time() const { return job_->executor->now(); }

EndpointId SimulatedEndpoint::global_index() const { return job_->first_global_index + id_; }

bool SimulatedEndpoint::is_aggregator() const { return id_ >= job_->ranks; }

ComponentInitState& SimulatedEndpoint::init_state() { return job_->init_states[id_]; }

void SimulatedEndpoint::on_decision(const Decision& decision) {
  job_->log.record(decision);
  if (job_->observer == nullptr) return;
  job_->observer->on_decision({id_, current_stack().branch_id, {}}, decision);
}

void SimulatedEndpoint::on_fork(BranchId parent, int branches) {
  if (job_->observer != nullptr) job_->observer->on_fork(id_, parent, branches);
}

void SimulatedEndpoint::on_join(BranchId parent, int branches) {
  if (job_->observer != nullptr) job_->observer->on_join(id_, parent, branches);
}

Seconds Job::end() const {
  const auto own = std::span{endpoints}.first(ranks);
  return std::ranges::max_element(own, {}, &SimulatedEndpoint::clock)->clock();
}

Executor::Executor(Network* network, const platform::HostCosts& costs, const platform::Noise& noise)
    : network_{network},
      node_model_{network != nullptr ? network->get_node_model() : nullptr},
      costs_{costs},
      inner_costs_{node_model_ != nullptr ? node_model_->get_inner_path().override_costs(costs)
                                          : costs} {
  if (!noise.is_silent()) noise_ = noise;
}

Token Executor::make_memory_token(MemoryQueue& queue) {
  return reinterpret_cast<std::uintptr_t>(&queue) | memory_event;
}

Job& Executor::add_job(int ranks, Observer* observer, int aggregators) {
  Job& job = jobs_.emplace_back(*this, ranks, aggregators, observer);
  job.position_ = std::prev(jobs_.end());
  endpoint_count_ += job.endpoints.size();
  if (observer != nullptr) {
    job.first_global_index = observed_endpoint_count_;
    observed_endpoint_count_ += ranks + aggregators;
  }
  for (EndpointId id = 0; id < ranks + aggregators; ++id) {
    job.endpoints[id].job_ = &job;
    job.endpoints[id].costs_ = id < ranks ? &costs_ : &switch_costs_;
    job.endpoints[id].id_ = id;
  }
  return job;
}

Job& Executor::add_job(RankCalls& calls, Observer* observer) {
  const int ranks = calls.spec().ranks();
  Job& job = add_job(ranks, observer, calls.endpoints() - ranks);
  job.init_states = calls.init_states();
  job.context = &calls.context();
  for (EndpointId id = ranks; id < calls.endpoints(); ++id) {
    job.endpoints[id].assign_node((*calls.context().aggregators)[id].switch_node, {});
  }
  return job;
}

void Executor::join(Job& job, EndpointId rank, RankCalls& calls) {
  const CollectiveSpec& spec = calls.spec();
  const Comm comm{job.endpoints[rank], spec.membership_of(rank)};
  join(job, rank, calls.context(),
       [&] { return serve(spec.selection, comm, calls.plan_of(rank)); });
}

Message& Executor::post_transfer(SimulatedEndpoint& owner, const TransferDescriptor& descriptor) {
  owner.load_clock(now_);
  Message& message = post(owner, descriptor);
  owner.store_clock();
  return message;
}

void Executor::release_transfer(Message& message) {
  SimulatedEndpoint& owner = *message.owner;
  owner.load_clock(now_);
  owner.release(message);
  owner.store_clock();
}

void Executor::set_timer(Seconds when, std::uint64_t value) {
  network_->set_timer(when, value << token_flag_bits | driver_timer);
}

void Executor::clear() {
  jobs_.clear();
  memory_queues_.clear();
  endpoint_count_ = 0;
  observed_endpoint_count_ = 0;
}

void Executor::run_until_idle() {
  for (Job& job : jobs_) {
    for (SimulatedEndpoint& endpoint : job.endpoints) enqueue(endpoint);
  }
  settle();
  if (network_ != nullptr) network_->run(*this);
  // In a check, a wildcard receive is matched only now that all its possible senders are known.
  for (bool has_matched = network_ == nullptr; std::exchange(has_matched, false); settle()) {
    for (Job& job : jobs_) {
      for (const SimulatedEndpoint& endpoint : job.endpoints) {
        TagQueues* queues = endpoint.inbox_.tag_queues.get();
        const auto messages = queues != nullptr ? queues->match_deferred() : std::nullopt;
        if (!messages) continue;
        pair(*messages->first, *messages->second);
        has_matched = true;
      }
    }
  }
}

void Executor::run() {
  run_until_idle();
  for (const Job& job : jobs_) check_ended_cleanly(job, pool_);
}

Message& Executor::post(SimulatedEndpoint& owner, const TransferDescriptor& descriptor) {
  Job& job = *owner.job_;
  Message& message = pool_.open(descriptor);
  ++job.open_transfer_count_;
  message.owner = &owner;
  message.partner = nullptr;
  message.is_buffered = false;
  MemoryQueue* const memory_queue = owner.memory_queue_;
  if (memory_queue != nullptr) flush_work(owner);
  bool is_eager = false;
  if (descriptor.direction == Direction::send) {
    ++job.messages;
    if (step_skipper_ != nullptr)
      step_skipper_->on_send(owner.device_.rank, descriptor.peer, message.size());
    const platform::HostCosts& costs = owner.get_message_costs(descriptor.peer);
    is_eager = costs.is_eager(message.size());
    // The overheads are those of MPI's software, which a switch's traffic bypasses.
    if (descriptor.peer < job.ranks) owner.clock_ += costs.send_overhead;
  }
  message.posted_at = owner.clock_;
  if (job.observer != nullptr) job.observer->on_post(owner.id_, message);

  Message& submitted = is_eager ? buffer(message) : message;
  // A message handler may cancel a receive, so its transfers are never held.
  if (memory_queue != nullptr && memory_queue->is_stalled() && job.message_handler == nullptr) {
    memory_queue->steps.emplace_back(&submitted);
  } else {
    submit(submitted);
  }
  return message;
}

/// Matches a posted transfer, and launches it if it is buffered.
void Executor::submit(Message& message) {
  SimulatedEndpoint& owner = *message.owner;
  Job& job = *owner.job_;
  if (message.direction == Direction::send) {
    if (message.is_buffered) launch(message, message.posted_at);
    Inbox& inbox = job.endpoints[message.peer].inbox_;
    if (Message* receive = match(job, inbox, owner.id_, message)) pair(message, *receive);
  } else if (Message* send = match(job, owner.inbox_, message.peer, message)) {
    pair(*send, message);
  }
}

inline Message* Executor::match(Job& job, Inbox& inbox, EndpointId source, Message& message) {
  if (job.message_handler != nullptr) [[unlikely]] {
    return job.message_handler->match_message(message);
  }
  if (job.rank_quotient != nullptr) {
    const auto& redirection = job.rank_quotient->redirect_transfer(message.owner->id_, message);
    return matcher_.match(job.endpoints[redirection.receiver].inbox_, redirection.channel, message);
  }
  return matcher_.match(inbox, source, message);
}

/// Completes an eager send at once, and gives the stand-in that travels for it.
Message& Executor::buffer(Message& send) {
  Message& buffered = pool_.open(send);
  ++send.owner->job_->open_transfer_count_;
  buffered.owner = send.owner;
  buffered.partner = nullptr;
  buffered.posted_at = send.posted_at;
  buffered.note = send.note;
  buffered.is_buffered = true;
  buffered.has_arrived = false;
  send.owner->complete(send);
  return buffered;
}

void Executor::pair(Message& send, Message& receive) {
  if (send.size() != receive.size() || send.is_control != receive.is_control) [[unlikely]] {
    throw_size_mismatch(send, receive);
  }
  send.partner = &receive;
  receive.partner = &send;
  if (!send.is_buffered) {
    launch(send, std::max(send.posted_at, receive.posted_at));
  } else if (send.has_arrived) {
    deliver(send, receive);
  }
}

void Executor::launch(Message& send, Seconds when) {
  if (network_ == nullptr) {
    arrive(send);
    return;
  }
  const SimulatedEndpoint& sender = *send.owner;
  if (noise_ && !sender.is_aggregator()) [[unlikely]] {
    when = noise_->departure(sender.node(), when, noisy_sends_++);
  }
  if (Observer* observer = sender.job_->observer) observer->on_launch(send, when);
  if (when > now_) {
    network_->set_timer(when, token_of(send) | departure);
  } else {
    transmit(send);
  }
}

platform::FlowKey Executor::make_flow_key(const Message& send) {
  using platform::Protocol;
  const GpuKernel kernel = send.owner->kernel_;
  return {.source = send.owner->device_,
          .destination = send.owner->job_->endpoints[send.peer].device_,
          // Each of NCCL's channels has connections of its own, where MPI has one for each peer.
          .channel = send.owner->is_in_kernel() ? send.branch_id : BranchId{},
          .protocol = send.is_buffered ? Protocol::eager : Protocol::rendezvous,
          .gpu_protocol = kernel.protocol,
          .thread_block_count = kernel.thread_block_count,
          .concurrent_message_count = kernel.concurrent_message_count};
}

void Executor::transmit(Message& send) {
  network_->transmit(make_flow_key(send), send.size() + costs_.header, token_of(send));
}

void Executor::arrive(Message& send) {
  send.has_arrived = true;
  if (send.partner != nullptr) deliver(send, *send.partner);
}

void Executor::deliver(Message& send, Message& receive) {
  receive.integer = send.integer;
  if (Observer* observer = receive.owner->job_->observer) observer->on_deliver(send, receive);
  complete(receive);
  if (send.is_buffered) {
    --send.owner->job_->open_transfer_count_;
    pool_.close(send);
  } else {
    complete(send);
  }
}

void Executor::complete(Message& message) {
  message.owner->complete(message);
  enqueue(*message.owner);
  if (MessageHandler* handler = message.owner->job_->message_handler) [[unlikely]] {
    handler->on_complete(message);
  }
}

void Executor::enqueue(SimulatedEndpoint& endpoint) {
  if (endpoint.is_queued_ || !endpoint.can_advance()) return;
  endpoint.is_queued_ = true;
  runnable_.push_back(&endpoint);
}

void Executor::advance(SimulatedEndpoint& endpoint) {
  MemoryQueue* const memory_queue = endpoint.memory_queue_;
  if (memory_queue != nullptr && memory_queue->is_stalled()) {
    memory_queue->add_endpoint(endpoint);
    endpoint.is_queued_ = false;
    return;
  }
  endpoint.load_clock(now_);
  Observer* observer = network_ != nullptr ? endpoint.job_->observer : nullptr;
  if (observer != nullptr) observer->on_resume(endpoint);
  if (step_skipper_ != nullptr) step_skipper_->on_resume(endpoint);
  try {
    endpoint.advance();
  } catch (Fault& fault) {
    fault.blame(endpoint.id_);
    throw;
  }
  if (observer != nullptr) observer->on_pause(endpoint);
  endpoint.store_clock();
  endpoint.is_queued_ = false;
  if (memory_queue != nullptr) {
    flush_work(endpoint);
    if (memory_queue->is_stalled()) return;
  }
  if (endpoint.is_aggregator()) {
    endpoint.take_aggregation_task();
    enqueue(endpoint);
  }
  if (endpoint.job_->listener != nullptr && endpoint.is_finished()) report_progress(endpoint);
}

/// Calls the job's listener for an endpoint that has finished, and marks a finished job for
/// freeing.
void Executor::report_progress(SimulatedEndpoint& endpoint) {
  Job& job = *endpoint.job_;
  if (std::exchange(endpoint.is_in_call_, false)) {
    ++job.finished_rank_count_;
    job.listener->on_rank_finished(job, endpoint.id_);
  }
  if (job.is_finished_ || job.finished_rank_count_ < job.ranks || job.open_transfer_count_ > 0)
    return;
  job.is_finished_ = std::ranges::all_of(std::span{job.endpoints}.subspan(job.ranks),
                                         &SimulatedEndpoint::is_finished);
  if (job.is_finished_) finished_jobs_.push_back(&job);
}

void Executor::advance_all() {
  while (!runnable_.empty()) {
    std::swap(runnable_, running_);
    for (SimulatedEndpoint* endpoint : running_) advance(*endpoint);
    running_.clear();
  }
}

/// Does all that can be done at the current time. Jobs are freed only while no endpoint is queued.
void Executor::settle() {
  advance_all();
  while (driver_ != nullptr || !finished_jobs_.empty()) {
    for (Job* job : finished_jobs_) {
      job->listener->on_job_finished(*job);
      endpoint_count_ -= job->endpoints.size();
      jobs_.erase(job->position_);
    }
    finished_jobs_.clear();
    if (driver_ != nullptr) driver_->on_idle();
    if (runnable_.empty()) return;
    advance_all();
  }
}

// The order in which ranks wake grows more scattered with each step, and a large job then waits for
// memory most of the time. Running them by number keeps every later access in order too.
void Executor::advance_by_number() {
  constexpr std::ptrdiff_t ahead = 6;
  runnable_.clear();
  for (Job& job : jobs_) {
    const auto end = job.endpoints.end();
    for (auto endpoint = job.endpoints.begin(); endpoint != end; ++endpoint) {
      if (end - endpoint > ahead && endpoint[ahead].is_queued_) {
        prefetch_frame(endpoint[ahead].top_frame());
      }
      if (endpoint->is_queued_) advance(*endpoint);
    }
  }
}

void Executor::on_events(Seconds now, std::span<const Token> tokens) {
  now_ = now;
  const bool is_large = tokens.size() > many_ranks;
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    const Token token = tokens[index];
    if (is_large) prefetch_events(tokens.subspan(index));
    if ((token & memory_event) == memory_event) {
      on_memory_event(get_memory_queue(token));
    } else if ((token & departure) != 0) {
      transmit(send_of(token));
    } else if ((token & driver_timer) != 0) {
      driver_->on_timer(token >> token_flag_bits);
    } else {
      arrive(send_of(token));
    }
  }
  if (runnable_.size() > many_ranks && runnable_.size() > endpoint_count_ / 8) advance_by_number();
  settle();
}

}  // namespace collsim::sim
