#include "collsim/mpi/executor/operation.hpp"

#include <fmt/core.h>

#include "collsim/core/call/serve.hpp"
#include "collsim/core/nodes.hpp"
#include "collsim/mpi/executor/tagged_messages.hpp"
#include "collsim/mpi/executor/tags.hpp"
#include "collsim/support/error.hpp"

namespace collsim::mpi {

void Operation::prepare(const Selection& selection, const Call& call, Buffers buffers,
                        Tally* tally) {
  replay_ = nullptr;
  cuts_.clear();
  plan_ = plan_call(call, membership_, cuts_);
  if (has_payload()) memory_.bind(plan_, buffers);
  selection_ = selection;
  context_.describe_reduction(plan_.op, plan_.reduced_type);
  tally_ = tally;
}

void Operation::prepare_aggregation_task(const Plan& plan, AggregationTask aggregation_task,
                                         Tally* tally) {
  plan_ = plan;
  if (has_payload()) memory_.bind(plan_, {});
  aggregation_task_ = std::move(aggregation_task);
  tally_ = tally;
}

void Operation::use_chain(const Chain* chain, const AggregationEndpoints* aggregators,
                          bool is_finalizing) {
  context_.chain = chain;
  context_.aggregators = aggregators;
  context_.is_finalizing = is_finalizing;
}

void Operation::set_mode(Mode mode, CallSerializer* serializer) {
  context_.mode = mode;
  serializer_ = serializer;
  if (mode == Mode::persistent) init_state_ = {};
}

// A failure is kept for whoever waits for this call, who need not be the one that moves it.
template <class Step>
void Operation::guarded(Step step) {
  try {
    step();
  } catch (Fault& fault) {
    fault.blame(membership_.local[membership_.rank]);
    failure_ = std::current_exception();
  } catch (const std::exception&) {
    failure_ = std::current_exception();
  }
  // Not in the handler: SMPI's ranks share the state of exceptions, and this may switch ranks.
  if (failure_ && is_running_) [[unlikely]]
    abandon();
}

void Operation::begin() {
  is_running_ = true;
  failure_ = nullptr;
  forks_ = 0;
  phantom_buffers_ = 0;
  awaited_turn_ = serializer_ != nullptr ? serializer_->started++ : 0;
  take_turn();
}

bool Operation::take_turn() {
  if (!awaited_turn_ || (serializer_ != nullptr && serializer_->ended != *awaited_turn_))
    return false;
  awaited_turn_.reset();
  guarded([this] {
    if (has_payload()) memory_.begin();
    const Comm comm{*this, membership_};
    start(context_, [&] {
      return aggregation_task_ ? aggregation_task_->make_task(comm)
                               : serve(selection_, comm, plan_);
    });
    run_until_blocked();
  });
  return true;
}

void Operation::stop_running() {
  if (context_.aggregators != nullptr) hosted_aggregators_.clear();
  is_running_ = false;
  if (serializer_ != nullptr) ++serializer_->ended;
}

bool Operation::poll() {
  if (awaited_turn_) return take_turn();
  bool moved = false;
  guarded([&] {
    for (bool again = true; again && is_running_; moved |= again) {
      again = false;
      for_each_obstacle([&](Piece& piece) {
        int is_done = 0;
        MPI_Status status;
        const int error = PMPI_Test(&piece.request, &is_done, &status);
        if (is_done == 0 && error == MPI_SUCCESS) return;
        retire(piece, error, status);
        again = true;
      });
      if (can_advance()) run_until_blocked();
    }
  });
  return moved;
}

void Operation::resume(Piece& piece, int error, const MPI_Status& status) {
  guarded([&] {
    retire(piece, error, status);
    if (can_advance()) run_until_blocked();
  });
}

void Operation::retire(Piece& piece, int error, const MPI_Status& status) {
  auto& message = static_cast<Message&>(*std::exchange(piece.transfer, nullptr));
  while (first_awaited_ < awaited_.size() && awaited_[first_awaited_].transfer == nullptr)
    ++first_awaited_;
  if (message.envelope != nullptr) [[unlikely]] {
    record_tagged_delivery(message, first_tag_ + get_branch_tag(message.branch_id), error, status);
  } else {
    check_delivery(message, piece.bytes, error, status);
  }
  if (--message.pieces_left == 0) complete(message);
}

void Operation::run_until_blocked() {
  advance();
  std::erase_if(awaited_, [](const Piece& piece) { return piece.transfer == nullptr; });
  first_awaited_ = 0;
  if (is_finished() && hosted_aggregators_.are_idle()) {
    end();
    return;
  }
  std::size_t kept = 0;
  for (const Piece& piece : unawaited_) {
    if (piece.transfer->waiter != nullptr) {
      awaited_.push_back(piece);
    } else {
      unawaited_[kept++] = piece;
    }
  }
  unawaited_.resize(kept);
  if (awaited_.empty()) throw Fault{FaultKind::deadlock, "it waits, but not for a message"};
}

void Operation::end() {
  if (messages_.open_count() != 0) {
    messages_.for_each_open([](const Message& message) {
      throw Fault{FaultKind::leftover_request,
                  fmt::format("a request to or from rank {} is never waited for", message.peer),
                  message.where};
    });
  }
  if (has_ended_in_error()) {
    failure_ = std::make_exception_ptr(
        CallFailure{fmt::format("{}: a component of the chain answered with an error",
                                name_of(plan_.invocation.collective))});
  } else if (has_payload()) {
    memory_.finish();
  }
  stop_running();
}

void Operation::abandon() {
  for (std::vector<Piece>* pieces : {&awaited_, &unawaited_}) {
    for (Piece& piece : *pieces) {
      if (piece.transfer != nullptr) give_up(*piece.transfer, piece.request);
    }
    pieces->clear();
  }
  first_awaited_ = 0;
  messages_.for_each_open([this](Message& message) { messages_.close(message); });
  stop_running();
}

Transfer& Operation::post(const TransferDescriptor& descriptor) {
  Message& message = messages_.open(descriptor);
  const bool is_send = descriptor.direction == Direction::send;
  if (tally_ != nullptr) ++(is_send ? tally_->sent : tally_->received);
  if (is_send && !is_aggregator(descriptor.peer))
    spend(get_message_costs(descriptor.peer).send_overhead);

  if (!is_send && message.envelope != nullptr) message.envelope->size = {};

  std::byte* address = address_of(message);
  message.pieces_left = 0;
  Count bytes = message.size().value;
  // The last piece is always short, if need be empty, so that unequal sizes differ in some piece.
  for (const Count longest = wire_.longest_piece.value; bytes >= longest; bytes -= longest) {
    post_piece(message, address, longest);
    if (address != wire_.phantom) address += longest;
  }
  post_piece(message, address, bytes);
  if (replay_ != nullptr) {
    if (message.pieces_left > 1 || message.envelope != nullptr) replay_->abort_recording();
    replay_->on_post(message);
  }
  return message;
}

std::byte* Operation::address_of(Message& message) const {
  if (message.is_control) return reinterpret_cast<std::byte*>(&message.integer);
  if (message.envelope != nullptr && message.envelope->address != nullptr) {
    return message.envelope->address;
  }
  if (!has_payload()) return wire_.phantom;
  if (message.direction == Direction::receive)
    return memory_.write(message.slice, message.where).data();
  // MPI only reads what is sent.
  return const_cast<std::byte*>(memory_.read(message.slice, message.where).data());
}

Envelope Operation::envelope_of(const Message& message) const {
  if (message.envelope != nullptr) [[unlikely]] {
    return get_tagged_envelope(message, first_tag_ + get_branch_tag(message.branch_id), wire_.comm);
  }
  const AggregationEndpoints* aggregators = context_.aggregators;
  if (aggregators == nullptr)
    return {message.peer, first_tag_ + get_branch_tag(message.branch_id), wire_.comm};
  const EndpointId self = hosted_aggregators_.aggregator_in(message.branch_id)
                              .value_or(membership_.local[membership_.rank]);
  if (!is_aggregator(std::max(self, message.peer)))
    return {message.peer, first_tag_ + get_branch_tag(message.branch_id), wire_.comm};
  const bool is_hosted = is_aggregator(message.peer) && wire_.switch_ranks == nullptr;
  const bool is_send = message.direction == Direction::send;
  return {is_hosted ? (*aggregators)[message.peer].owner_rank : message.peer,
          first_tag_ + HostedAggregators::edge_tag(*aggregators, is_send ? self : message.peer,
                                                   is_send ? message.peer : self),
          wire_.comm};
}

void Operation::post_piece(Message& message, std::byte* address, Count bytes) {
  const int length = static_cast<int>(bytes);
  Piece piece{hand_over(message, address, length, envelope_of(message)), &message, length};
  // An eager send is done at once, and its branch runs on, as in the simulator.
  if (is_simulated && message.direction == Direction::send && is_sent_at_once(message.size())) {
    PMPI_Wait(&piece.request, MPI_STATUS_IGNORE);
    complete(message);
    return;
  }
  unawaited_.push_back(piece);
  ++message.pieces_left;
}

void Operation::release(Transfer& transfer) {
  if (transfer.direction == Direction::receive && !is_aggregator(transfer.peer))
    spend(get_message_costs(transfer.peer).receive_overhead);
  if (replay_ != nullptr) replay_->on_release(transfer);
  messages_.close(transfer);
}

void Operation::reduce(const Slice& left, const Slice& right, const Slice& result, Location where) {
  charge_work(wire_.costs.reduce_time(result.bytes()), result.bytes(),
              platform::HostCosts::reduction_traffic);
  if (has_payload()) memory_.reduce(left, right, result, where);
  if (replay_ != nullptr) replay_->on_reduce(left, right, result);
}

void Operation::copy(const Slice& from, const Slice& to, Location where) {
  charge_packing(to.bytes());
  if (has_payload()) memory_.copy(from, to, where);
  if (replay_ != nullptr) replay_->on_copy(from, to);
}

void Operation::on_fork(BranchId /*parent*/, int /*branches*/) {
  ++forks_;
  if (replay_ != nullptr) replay_->abort_recording();
}

BufferId Operation::allocate(Bytes size) {
  if (replay_ != nullptr) replay_->on_allocate(size);
  if (has_payload()) return memory_.allocate(size);
  return static_cast<BufferId>(static_cast<int>(BufferId::first_scratch) + phantom_buffers_++);
}

// The steps that an algorithm takes on its own pointers cannot be replayed.
std::byte* Operation::get_address(const Slice& slice) {
  if (replay_ != nullptr) replay_->abort_recording();
  return has_payload() ? const_cast<std::byte*>(memory_.read(slice, {}).data()) : nullptr;
}

BufferId Operation::attach(std::byte* address, Bytes size) {
  if (!has_payload()) return allocate(size);
  if (replay_ != nullptr) replay_->abort_recording();
  return memory_.attach({address, static_cast<std::size_t>(size.value)});
}

void Operation::spend(Seconds time) {
  if constexpr (is_simulated) mpi::spend(time);
}

void Operation::charge_work(Seconds time, Bytes size, double traffic_factor) {
  if (!is_simulated) return;
  const double bytes = static_cast<double>(size.value) * traffic_factor;
  const Seconds end = now() + time;
  if (wire_.limits_memory && bytes >= platform::HostCosts::min_memory_traffic) {
    pass_through_memory(Bytes{static_cast<Count>(bytes)});
    time = end - now();
  }
  spend(time);
}

const platform::HostCosts& Operation::get_message_costs(EndpointId peer) const {
  if (!is_simulated || !wire_.inner_costs || peer < 0) return wire_.costs;
  const NodeLayout& layout = context_.nodes->layout_of(Group{membership_.ranks()});
  const bool is_within_node =
      layout.node_of(peer) == layout.node_of(membership_.local[membership_.rank]);
  return is_within_node ? *wire_.inner_costs : wire_.costs;
}

void Operation::launch(const AggregationTask& aggregation_task) {
  if (wire_.switch_ranks != nullptr) {
    wire_.switch_ranks->give({aggregation_task, first_tag_});
  } else {
    hosted_aggregators_.give(*this, aggregation_task);
  }
}

void Operation::on_decision(const Decision& decision) {
  if (tally_ != nullptr) tally_->log.record(decision);
}

}  // namespace collsim::mpi
