#include "collsim/sim/analysis/critical_path.hpp"

#include <algorithm>

#include "collsim/sim/executor/executor.hpp"

namespace collsim::sim {

void CriticalPath::Path::extend(Seconds until, Seconds TimeSplit::* part) {
  if (until <= end) return;
  split.*part += until - end;
  end = until;
}

void CriticalPath::on_resume(const SimulatedEndpoint& rank) {
  if (std::ssize(ranks_) <= rank.global_index()) ranks_.resize(rank.global_index() + 1);
  auto& [own, heard] = ranks_[rank.global_index()];
  if (heard.end > own.end) own = heard;
  own.extend(rank.clock(), &TimeSplit::waiting);
}

void CriticalPath::on_pause(const SimulatedEndpoint& rank) {
  Path& own = ranks_[rank.global_index()].own;
  own.extend(rank.clock(), &TimeSplit::host);
  if (!rank.is_aggregator() && own.end > longest_.end) longest_ = own;
}

void CriticalPath::on_memory_stall(const SimulatedEndpoint& rank) {
  if (std::ssize(ranks_) <= rank.global_index()) on_resume(rank);
  Path& own = ranks_[rank.global_index()].own;
  own.extend(rank.clock(), &TimeSplit::contention);
  if (own.end > longest_.end) longest_ = own;
}

void CriticalPath::on_wire_wait(const SimulatedEndpoint& rank, Seconds time) {
  Path& own = ranks_[rank.global_index()].own;
  own.extend(rank.clock(), &TimeSplit::host);
  own.extend(rank.clock() + time, &TimeSplit::transfer);
}

void CriticalPath::on_post(EndpointId /*rank*/, Message& message) {
  const EndpointId rank = message.owner->global_index();
  // Starting a task may post a transfer, or charge for packing, before the rank first runs.
  if (std::ssize(ranks_) <= rank) on_resume(*message.owner);
  Path& own = ranks_[rank].own;
  own.extend(message.posted_at, &TimeSplit::host);
  if (spare_notes_.empty()) {
    spare_notes_.push_back(static_cast<std::uint32_t>(in_flight_.size()));
    in_flight_.emplace_back();
  }
  message.note = spare_notes_.back();
  spare_notes_.pop_back();
  in_flight_[message.note] = own;
  used_aggregators_ = used_aggregators_ || message.owner->is_aggregator();
}

void CriticalPath::on_launch(const Message& send, Seconds when) {
  Path& path = in_flight_[send.note];
  if (!send.is_buffered && send.partner->posted_at > send.posted_at) {
    path = in_flight_[send.partner->note];
    path.extend(send.partner->posted_at, &TimeSplit::contention);
  }
  // A post is later than it was announced if earlier work waited for the node's memory.
  path.extend(send.posted_at, &TimeSplit::contention);
  path.extend(when, &TimeSplit::waiting);
}

void CriticalPath::on_deliver(const Message& send, const Message& receive) {
  const Seconds now = receive.owner->network_time();
  const auto alone = fabric_.uncontended(Executor::make_flow_key(send), send.size() + header_);
  Path path = in_flight_[send.note];
  path.extend(std::min(path.end + alone.latency, now), &TimeSplit::latency);
  // What is left of a lone message's time is rounding, and must not be called contention.
  const bool met_others = now - (path.end + alone.transfer) > now * 1e-12;
  path.extend(met_others ? path.end + alone.transfer : now, &TimeSplit::transfer);
  path.extend(now, &TimeSplit::contention);
  hear(receive, path);
  if (!send.is_buffered) hear(send, path);
  spare_notes_.insert(spare_notes_.end(), {send.note, receive.note});
}

void CriticalPath::hear(const Message& message, const Path& path) {
  Path& heard = ranks_[message.owner->global_index()].heard;
  if (path.end > heard.end || message.waiter != nullptr) heard = path;
}

}  // namespace collsim::sim
