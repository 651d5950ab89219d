#include "collsim/mpi/executor/communicator.hpp"

#include "collsim/core/chain/chain.hpp"

namespace collsim::mpi {
namespace {

/// A quarter of the library's tags, in whole calls. The upper half is for imported algorithms.
int get_tag_range_size() { return spare_tag() / (4 * get_tags_per_call()) * get_tags_per_call(); }

}  // namespace

Request& Request::operator=(Request&& other) noexcept {
  Request old{std::move(*this)};
  communicator_ = other.communicator_;
  operation_ = std::move(other.operation_);
  return *this;
}

Request::~Request() {
  if (!operation_) return;
  communicator_->engine_.wait(*operation_);
  const std::lock_guard lock{communicator_->spares_mutex_};
  communicator_->spares_.push_back(std::move(operation_));
}

void Request::start() {
  communicator_->engine_.start(*operation_, communicator_->wire_,
                               communicator_->persistent_tags_.has_wrapped);
}

bool Request::record_to(ScheduleReplay& replay, const Call& call) {
  if (!communicator_->can_replay(operation_->plan())) return false;
  replay.begin({}, call, operation_->plan());
  operation_->record_to(replay);
  return true;
}

bool Request::test() {
  if (!operation_) return true;
  if (!communicator_->engine_.test(*operation_)) return false;
  operation_->check();
  return true;
}

bool Request::has_ended() const {
  return !operation_ || communicator_->engine_.has_ended(*operation_);
}

void Request::wait() {
  if (!operation_) return;
  communicator_->engine_.wait(*operation_);
  operation_->check();
}

int Communicator::TagRange::take() {
  if (next == end) {
    next = first;
    has_wrapped = true;
  }
  return std::exchange(next, next + get_tags_per_call());
}

Communicator::Communicator(Engine& engine, const Wire& wire, const Membership& membership,
                           const std::vector<int>& nodes)
    : engine_{engine},
      wire_{wire},
      membership_{membership},
      call_tags_{.end = get_tag_range_size()},
      persistent_tags_{.first = call_tags_.end, .end = 2 * call_tags_.end},
      blocking_nodes_{nodes},
      background_nodes_{nodes} {}

void Communicator::call(const Selection& selection, const Call& call, Buffers buffers,
                        Tally* tally) {
  if (play_again(selection, call, buffers, tally)) return;
  blocking_.prepare(selection, call, buffers, tally);
  set_context(blocking_, Mode::blocking);
  blocking_.set_first_tag(take_tags());
  ScheduleReplay* const replay = start_recording(selection, call);
  engine_.run(blocking_);
  blocking_.check();
  if (replay != nullptr) replay->end();
}

bool Communicator::play_again(const Selection& selection, const Call& call, Buffers buffers,
                              Tally* tally) {
  if (tally != nullptr && tally->logs_every_call) return false;
  for (ScheduleReplay& replay : replays_) {
    if (!replay.matches(selection, call, buffers)) continue;
    replay.play(buffers, wire_.comm, take_tags(), engine_);
    if (tally != nullptr) {
      tally->sent += replay.messages(Direction::send);
      tally->received += replay.messages(Direction::receive);
    }
    return true;
  }
  return false;
}

bool Communicator::can_replay(const Plan& plan) const {
  const bool has_memory =
      chain_ != nullptr && (chain_->traits().has_state || chain_->traits().uses_switches);
  return !is_simulated && !has_memory && ScheduleReplay::can_record(plan);
}

ScheduleReplay* Communicator::start_recording(const Selection& selection, const Call& call) {
  constexpr std::size_t max_replays = 8;
  if (!can_replay(blocking_.plan())) return nullptr;
  if (replays_.size() < max_replays) replays_.emplace_back();
  ScheduleReplay& replay = replays_[recorded_replay_count_++ % max_replays];
  replay.begin(selection, call, blocking_.plan());
  blocking_.record_to(replay);
  return &replay;
}

Request Communicator::start(const Selection& selection, const Call& call, Buffers buffers,
                            Tally* tally) {
  Request request = new_request(selection, call, buffers, tally);
  set_context(*request.operation_, Mode::nonblocking);
  request.operation_->set_first_tag(call_tags_.take());
  engine_.start(*request.operation_, wire_, call_tags_.has_wrapped);
  return request;
}

Request Communicator::prepare(const Selection& selection, const Call& call, Buffers buffers,
                              Tally* tally) {
  Request request = new_request(selection, call, buffers, tally);
  set_context(*request.operation_, Mode::persistent);
  request.operation_->set_first_tag(persistent_tags_.take());
  return request;
}

Request Communicator::new_request(const Selection& selection, const Call& call, Buffers buffers,
                                  Tally* tally) {
  std::unique_ptr<Operation> operation;
  if (const std::lock_guard lock{spares_mutex_}; !spares_.empty()) {
    operation = std::move(spares_.back());
    spares_.pop_back();
  }
  if (!operation) operation = std::make_unique<Operation>(wire_, membership_, background_nodes_);
  operation->prepare(selection, call, buffers, tally);
  return {*this, std::move(operation)};
}

void Communicator::use_chain(const Chain& chain, const SwitchTree* switch_tree) {
  chain_ = &chain;
  if (switch_tree != nullptr && chain.traits().uses_switches)
    aggregators_.emplace(*switch_tree, membership_, blocking_nodes_);
}

void Communicator::set_context(Operation& operation, Mode mode) {
  if (chain_ == nullptr) return;
  operation.use_chain(chain_, aggregators(), is_finalizing_);
  // Persistent requests may be started in any order, so they cannot take turns.
  const bool takes_turns = chain_->traits().has_state && mode != Mode::persistent;
  operation.set_mode(mode, takes_turns ? &serializer_ : nullptr);
}

int Communicator::take_tags() {
  const int first_tag = call_tags_.take();
  if (call_tags_.has_wrapped) engine_.vacate(wire_, first_tag);
  return first_tag;
}

}  // namespace collsim::mpi
