#include "collsim/sim/executor/diagnosis.hpp"

#include <algorithm>
#include <string>

#include <fmt/core.h>

namespace collsim::sim {
namespace {

std::string contents(const Message& message) {
  return message.is_control ? "an integer" : to_string(message.slice);
}

std::string action(const Message& message) {
  const bool is_send = message.direction == Direction::send;
  if (const TaggedEnvelope* envelope = message.envelope) {
    return fmt::format("{} {} with {} at {}", is_send ? "send to" : "receive from",
                       envelope->has_any_source ? "any rank" : fmt::format("rank {}", message.peer),
                       envelope->has_any_tag ? "any tag" : fmt::format("tag {}", envelope->tag),
                       to_string(message.where));
  }
  return fmt::format("{} {} {} rank {}", is_send ? "send" : "receive", contents(message),
                     is_send ? "to" : "from", message.peer);
}

[[noreturn]] void blame(FaultKind kind, const std::string& text, const Message& message) {
  throw Fault{Fault{kind, text, message.where}.blame(message.owner->id())};
}

/// Follows the waits from `start` until they close a cycle or reach a rank that has finished.
[[noreturn]] void throw_deadlock(const std::vector<const Message*>& awaited, EndpointId start) {
  std::vector<const Message*> chain;
  std::vector<bool> visited(awaited.size());
  EndpointId rank = start;
  for (; awaited[rank] != nullptr && !visited[rank]; rank = awaited[rank]->peer) {
    visited[rank] = true;
    chain.push_back(awaited[rank]);
  }
  const bool is_cycle = visited[rank];
  // The ranks that only queue up behind the cause are left out.
  chain.erase(chain.begin(), is_cycle ? std::ranges::find(chain, awaited[rank]) : chain.end() - 1);

  constexpr std::size_t shown = 8;
  std::string text =
      is_cycle ? fmt::format("deadlock in a cycle of {}: ", chain.size()) : "deadlock: ";
  for (std::size_t i = 0; i < std::min(chain.size(), shown); ++i) {
    text += fmt::format("{}rank {} waits to {}", i == 0 ? "" : "; ", chain[i]->owner->id(),
                        action(*chain[i]));
  }
  if (chain.size() > shown) text += fmt::format("; and so on, back to rank {}", rank);
  const bool is_tagged = chain.front()->envelope != nullptr;
  if (!is_cycle) text += is_tagged ? ", but that rank has returned" : ", which has finished";
  const auto is_send = [](const Message* message) { return message->direction == Direction::send; };
  if (is_cycle && std::ranges::all_of(chain, is_send)) {
    text += fmt::format("; a send may wait for its receive, so use {}",
                        is_tagged ? "MPI_Sendrecv or MPI_Isend" : "exchange or start_send");
  }
  blame(FaultKind::deadlock, text, *chain.front());
}

[[noreturn]] void throw_leftover(const Message& message) {
  if (message.direction == Direction::send && message.partner == nullptr) {
    blame(FaultKind::leftover_message,
          fmt::format("rank {} never receives {}, which was sent to it", message.peer,
                      contents(message)),
          message);
  }
  blame(FaultKind::leftover_request,
        fmt::format("the request to {} is never waited for", action(message)), message);
}

}  // namespace

void check_ended_cleanly(const Job& job, TransferPool<Message>& pool) {
  const auto stuck = std::ranges::find(job.endpoints, false, &SimulatedEndpoint::is_finished);
  if (stuck == job.endpoints.end() && pool.open_count() == 0) return;

  std::vector<const Message*> awaited(job.endpoints.size());
  const Message* leftover = nullptr;
  pool.for_each_open([&](const Message& message) {
    const auto id = static_cast<std::size_t>(message.owner->id());
    if (id >= awaited.size() || message.owner != &job.endpoints[id]) return;
    if (message.waiter != nullptr && !message.is_complete) awaited[id] = &message;
    if (leftover == nullptr) leftover = &message;
  });

  if (stuck != job.endpoints.end()) {
    if (awaited[stuck->id()] != nullptr) throw_deadlock(awaited, stuck->id());
    throw Fault{Fault{FaultKind::deadlock, "it waits, but not for a message"}.blame(stuck->id())};
  }
  if (leftover != nullptr) throw_leftover(*leftover);
}

void throw_size_mismatch(const Message& send, const Message& receive) {
  blame(FaultKind::size_mismatch,
        fmt::format("it receives {} bytes into {}, but rank {} sends {} bytes from {} at {}",
                    receive.size().value, contents(receive), receive.peer, send.size().value,
                    contents(send), to_string(send.where)),
        receive);
}

}  // namespace collsim::sim
