#include "collsim/sim/analysis/tracer.hpp"

#include <fmt/core.h>

#include "collsim/sim/executor/executor.hpp"

namespace collsim::sim {

using Activity = Trace::Activity;

bool Tracer::has_room() {
  trace_.is_cut_short = trace_.spans.size() + trace_.arrows.size() >= max_events_;
  return !trace_.is_cut_short;
}

void Tracer::close_span(Activity activity, Bytes size, EndpointId peer) {
  if (running_ == nullptr) return;
  const Seconds end = running_->clock();
  const Seconds begin = std::exchange(drawn_until_[running_->global_index()], end);
  if (end > begin && has_room()) {
    trace_.spans.push_back({running_->global_index(), activity, begin, end, size, peer});
  }
}

void Tracer::on_resume(const SimulatedEndpoint& rank) {
  if (next_ != nullptr) next_->on_resume(rank);
  running_ = &rank;
  if (std::ssize(drawn_until_) <= rank.global_index()) {
    drawn_until_.resize(rank.global_index() + 1);
    trace_.endpoints.resize(rank.global_index() + 1);
  }
  if (std::string& name = trace_.endpoints[rank.global_index()]; name.empty() && has_room()) {
    const std::string node = fabric_.node_name(rank.node());
    name = rank.is_aggregator() ? node : fmt::format("rank {} on {}", rank.id(), node);
    if (const EndpointId first = rank.global_index() - rank.id(); first > 0) {
      const auto job = first_indices_.insert(first).first;
      name += fmt::format(" (communicator {})", std::distance(first_indices_.begin(), job) + 1);
    }
  }
  close_span(Activity::wait);
}

void Tracer::on_pause(const SimulatedEndpoint& rank) {
  if (next_ != nullptr) next_->on_pause(rank);
  close_span(Activity::work);
  running_ = nullptr;
}

void Tracer::on_memory_stall(const SimulatedEndpoint& rank) {
  if (next_ != nullptr) next_->on_memory_stall(rank);
  if (std::ssize(drawn_until_) <= rank.global_index()) return;
  running_ = &rank;
  close_span(Activity::work);
  running_ = nullptr;
}

void Tracer::on_wire_wait(const SimulatedEndpoint& rank, Seconds time) {
  if (next_ != nullptr) next_->on_wire_wait(rank, time);
  close_span(Activity::work);
  const Seconds end = drawn_until_[rank.global_index()] = rank.clock() + time;
  if (time > Seconds{} && has_room())
    trace_.spans.push_back({rank.global_index(), Activity::wait, rank.clock(), end});
}

void Tracer::on_post(EndpointId rank, Message& message) {
  if (next_ != nullptr) next_->on_post(rank, message);
  if (message.direction == Direction::send)
    close_span(Activity::send, message.size(), message.peer);
}

void Tracer::on_launch(const Message& send, Seconds when) {
  if (next_ != nullptr) next_->on_launch(send, when);
}

void Tracer::on_deliver(const Message& send, const Message& receive) {
  if (next_ != nullptr) next_->on_deliver(send, receive);
  if (!has_room()) return;
  trace_.arrows.push_back({send.owner->global_index(), receive.owner->global_index(),
                           send.posted_at, receive.owner->network_time(), send.size()});
}

void Tracer::on_release(EndpointId /*rank*/, const Message& message) {
  if (message.direction == Direction::send) return;
  close_span(Activity::receive, message.size(), message.peer);
}

void Tracer::on_reduce(const Step& /*step*/, const Slice& /*left*/, const Slice& /*right*/,
                       const Slice& result) {
  close_span(Activity::reduce, result.bytes());
}

void Tracer::on_copy(const Step& /*step*/, const Slice& /*from*/, const Slice& to) {
  close_span(Activity::copy, to.bytes());
}

}  // namespace collsim::sim
