#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "collsim/support/error.hpp"
#include "collsim/support/text.hpp"
#include "collsim/workloads/readers/readers.hpp"
#include "collsim/workloads/readers/receive_outcomes.hpp"
#include "collsim/workloads/readers/request_allocator.hpp"
#include "collsim/workloads/trace_headers.hpp"

namespace collsim::workloads {
namespace {

constexpr auto max_trace_nanoseconds = static_cast<Count>(max_operation_duration.value * 1e9);
constexpr int recorded_this_root = -2;
constexpr int recorded_null_root = -3;

Seconds read_nanoseconds(LineReader& reader, std::string_view name) {
  return Seconds{static_cast<double>(reader.read_integer(name, 0, max_trace_nanoseconds)) / 1e9};
}

bool is_definition(std::string_view line) { return line.front() < '0' || line.front() > '9'; }

/// A communicator as one rank sees it.
struct CommunicatorView {
  CommunicatorId id = world_communicator;
  Rank own_index = 0;   ///< Among all members.
  Rank first_peer = 0;  ///< The index among all members of peer 0.
  int peer_count = 0;
  int local_count = 0;
};

class CollsimStream final : public InstructionStream {
 public:
  CollsimStream(Workload& workload, const std::string& path, Rank rank, bool has_cancellations)
      : workload_{workload},
        calls_{workload.get_calls()},
        reader_{path},
        rank_{rank},
        has_cancellations_{has_cancellations} {
    read_collsim_header(reader_);
    const int rank_count = workload.get_rank_count();
    communicators_[0] = {world_communicator, rank, 0, rank_count, rank_count};
  }

  bool read_batch(InstructionBatch& batch) override {
    if (!reader_.read_line()) return false;
    batch.set_position(reader_.get_line_number());
    if (is_definition(reader_.get_rest())) {
      read_definition();
    } else {
      batch.add_compute(read_nanoseconds(reader_, "the compute time"));
      read_call(read_nanoseconds(reader_, "the duration"), batch);
    }
    reader_.expect_line_end();
    return true;
  }

 private:
  void read_definition() {
    const std::string_view name = reader_.read_word("a call");
    if (name != "comm" && name != "intercomm" && name != "free") {
      reader_.fail_for_word(name, "a compute time, comm, intercomm or free");
    }
    const Count number = reader_.read_integer("a communicator", 1, max_trace_number);
    if (name == "free") {
      communicators_.erase(number);
      return;
    }
    const Count instance =
        reader_.read_integer("an instance", 0, std::numeric_limits<Count>::max());
    std::vector<Rank> local = read_group();
    std::vector<Rank> remote = name == "intercomm" ? read_group() : std::vector<Rank>{};
    communicators_[number] = create_view(std::move(local), std::move(remote), instance);
  }

  std::vector<Rank> read_group() {
    std::vector<Rank> group;
    do {
      group.push_back(reader_.read_int("a world rank", 0, workload_.get_rank_count() - 1));
    } while (reader_.has_word() && !reader_.get_rest().starts_with('/'));
    if (reader_.has_word()) reader_.skip_characters(1);
    return group;
  }

  CommunicatorView create_view(std::vector<Rank> local, std::vector<Rank> remote, Count instance) {
    const auto own = std::ranges::find(local, rank_);
    if (own == local.end()) reader_.fail(fmt::format("rank {} is not among the members", rank_));
    CommunicatorView view{.own_index = static_cast<Rank>(own - local.begin()),
                          .peer_count = static_cast<int>((remote.empty() ? local : remote).size()),
                          .local_count = static_cast<int>(local.size())};
    // Both groups must agree on which is the first.
    if (!remote.empty() && remote.front() < local.front()) {
      view.own_index += view.peer_count;
      std::swap(local, remote);
    } else if (!remote.empty()) {
      view.first_peer = view.local_count;
    }
    local.append_range(remote);
    if (std::set(local.begin(), local.end()).size() < local.size()) {
      reader_.fail("a rank is listed twice among the members");
    }
    view.id =
        calls_.intern_communicator(std::move(local), instance, static_cast<int>(remote.size()));
    return view;
  }

  const CommunicatorView& read_communicator() {
    const Count number = reader_.read_integer("a communicator", 0, max_trace_number);
    const auto found = communicators_.find(number);
    if (found == communicators_.end())
      reader_.fail(fmt::format("communicator {} is not defined", number));
    return found->second;
  }

  RequestId read_new_request() {
    const Count number = reader_.read_integer("a request", 0, max_trace_number);
    const auto [entry, is_new] = requests_.try_emplace(number);
    if (!is_new) reader_.fail(fmt::format("request {} is still active", number));
    return entry->second = allocator_.allocate();
  }

  void read_call(Seconds recorded_duration, InstructionBatch& batch) {
    const std::string_view name = reader_.read_word("a call");
    if (name == "wait" || name == "cancel" || name == "release") {
      read_completions(name == "wait", batch);
    } else if (name == "sendrecv") {
      read_sendrecv(batch);
    } else if (name.ends_with("send")) {
      read_send(name, batch);
    } else if (name == "recv") {
      batch.add_operation(read_message(OperationKind::receive, read_communicator()));
    } else if (name == "irecv") {
      read_nonblocking_receive(batch);
    } else if (name == "probe") {
      // The receive that follows it waits for the same message.
      reader_.skip_characters(reader_.get_rest().size());
    } else if (name == "unsupported") {
      workload_.get_report().notes.insert(
          fmt::format("{:.60} is replayed as computation of its recorded duration",
                      reader_.read_word("a name")));
      batch.add_compute(recorded_duration);
    } else if (name != "finalize") {
      read_collective(name, batch);
    }
  }

  void read_completions(bool waits, InstructionBatch& batch) {
    while (reader_.has_word()) {
      const Count number = read_completed_request(reader_).request;
      const auto request = requests_.extract(number);
      if (!request) reader_.fail(fmt::format("request {} is not active", number));
      if (waits) batch.add_wait(request.mapped());
      allocator_.release(request.mapped());
    }
  }

  Rank get_world_rank(const CommunicatorView& view, Rank peer) const {
    if (peer >= view.peer_count) {
      reader_.fail(
          fmt::format("the peer {} is not a rank from 0 to {}", peer, view.peer_count - 1));
    }
    return peer == any_source ? peer
                              : calls_.get_communicator(view.id).members[view.first_peer + peer];
  }

  Operation read_message(OperationKind kind, const CommunicatorView& view) {
    const int minimum = kind == OperationKind::send ? 0 : -1;
    const Rank peer = reader_.read_int("a peer", minimum, view.peer_count - 1);
    const int tag = reader_.read_int("a tag", minimum, max_trace_number);
    const Bytes size{reader_.read_integer("a size", 0, max_operation_size)};
    Operation operation = make_message(kind, get_world_rank(view, peer), tag, size);
    operation.communicator = view.id;
    return operation;
  }

  void read_send(std::string_view name, InstructionBatch& batch) {
    const bool has_request = name.starts_with('i');
    const std::string_view mode = name.substr(has_request ? 1 : 0);
    if (mode != "send" && mode != "ssend" && mode != "bsend") reader_.fail_for_word(name, "a call");
    const auto request = has_request ? std::optional{read_new_request()} : std::nullopt;
    Operation operation = read_message(OperationKind::send, read_communicator());
    if (mode == "ssend") operation.send_mode = SendMode::synchronous;
    if (mode == "bsend") operation.send_mode = SendMode::buffered;
    batch.add_operation(operation, request);
  }

  void read_sendrecv(InstructionBatch& batch) {
    const CommunicatorView& view = read_communicator();
    const Operation send = read_message(OperationKind::send, view);
    const RequestId request = allocator_.allocate();
    batch.add_operation(read_message(OperationKind::receive, view), request);
    batch.add_operation(send);
    batch.add_wait(request);
    allocator_.release(request);
  }

  void read_nonblocking_receive(InstructionBatch& batch) {
    const RequestId request = read_new_request();
    const CommunicatorView& view = read_communicator();
    Operation operation = read_message(OperationKind::receive, view);
    if (has_cancellations_ || operation.peer == any_source || operation.tag == any_tag) {
      if (!outcomes_) outcomes_.emplace(reader_.get_path());
      const ReceiveOutcome outcome = outcomes_->read_outcome(reader_.get_line_number());
      if (outcome.is_cancelled) return;
      if (operation.peer == any_source) operation.peer = get_world_rank(view, outcome.peer);
      if (operation.tag == any_tag) operation.tag = outcome.tag;
    }
    batch.add_operation(operation, request);
  }

  Rank read_root(const CommunicatorView& view) {
    const bool is_inter = calls_.get_communicator(view.id).second_group_size > 0;
    const int root =
        reader_.read_int("a root", is_inter ? recorded_null_root : 0, view.peer_count - 1);
    if (root == recorded_this_root) return view.own_index;
    return root < 0 ? CallArguments::unknown_root : view.first_peer + root;
  }

  /// A user's type or op is replaced by one of the same size and commutativity.
  ElementTypeId read_element_type(Collective collective) {
    std::string type{reader_.read_word("a type")};
    std::string_view op = reader_.read_word("an op");
    if (!is_reduction(collective)) return CallTable::byte_elements;
    try {
      const bool is_derived = type.starts_with("bytes:");
      if (is_derived || op.starts_with("user")) {
        const Count size =
            is_derived ? parse_count(cut(type, ':').second) : parse_datatype(type).size().value;
        type = fmt::format("contiguous({},uint8)", std::max<Count>(size, 1));
        op = op == "user_noncommutative" ? "affine" : "user_sum";
      }
      return calls_.intern_element_type(type, op);
    } catch (const InputError& error) {
      reader_.fail(error.what());
    }
  }

  void read_collective(std::string_view name, InstructionBatch& batch) {
    const auto all = list_dense_collectives();
    const auto named = std::ranges::find(all, name, [](Collective each) { return name_of(each); });
    if (named == all.end()) reader_.fail_for_word(name, "a call such as send, wait or allreduce");
    std::optional<RequestId> request;
    if (reader_.get_rest().starts_with('-')) {
      reader_.skip_characters(1);
    } else {
      request = read_new_request();
    }
    const CommunicatorView& view = read_communicator();
    CallArguments call{.collective = *named, .root = read_root(view)};
    if (!has_root(call.collective)) call.root = 0;
    call.element_type = read_element_type(call.collective);
    // In a rooted call only the root knows it.
    call.in_place = reader_.read_int("the in-place flag", 0, 1) == 1 && !has_root(call.collective);
    const Count element_size = calls_.get_element_type(call.element_type).type.size().value;
    const Count max_count = max_operation_size / std::max<Count>(element_size, 1);
    std::vector<Count> counts(get_count_list_length(call.collective, view));
    for (Count& count : counts) count = reader_.read_integer("a count", 0, max_count);
    if (counts.empty()) call.count = reader_.read_integer("a count", 0, max_count);
    batch.add_collective({view.id, view.own_index}, calls_.intern_call(call), request,
                         std::move(counts));
  }

  static int get_count_list_length(Collective collective, const CommunicatorView& view) {
    if (!has_counts(collective)) return 0;
    if (has_root(collective)) return 1;
    return collective == Collective::reduce_scatter ? view.local_count : view.peer_count;
  }

  Workload& workload_;
  CallTable& calls_;
  LineReader reader_;
  Rank rank_;
  bool has_cancellations_;
  std::map<Count, CommunicatorView> communicators_;
  std::map<Count, RequestId> requests_;
  RequestAllocator allocator_;
  std::optional<ReceiveOutcomeReader> outcomes_;
};

class CollsimWorkload final : public SequentialWorkload {
 public:
  explicit CollsimWorkload(std::vector<std::string> files)
      : SequentialWorkload{static_cast<int>(files.size())},
        files_{std::move(files)},
        has_cancellations_(files_.size()) {
    for (Rank rank = 0; rank < get_rank_count(); ++rank) scan_file(rank);
  }

  std::string describe_position(Rank rank, std::uint32_t position) const override {
    return fmt::format("{}:{}", files_[rank], position);
  }

 private:
  std::unique_ptr<InstructionStream> open_stream(Rank rank) override {
    return std::make_unique<CollsimStream>(*this, files_[rank], rank, has_cancellations_[rank]);
  }

  /// Refuses a truncated file before the replay starts, and sums the recorded times.
  void scan_file(Rank rank) {
    LineReader reader{files_[rank]};
    const CollsimTraceHeader header = read_collsim_header(reader);
    if (header.rank != rank || header.rank_count != get_rank_count()) {
      reader.fail(fmt::format("the header says rank {} of {}, but this file is rank {} of {}",
                              header.rank, header.rank_count, rank, get_rank_count()));
    }
    Seconds compute_time;
    Seconds call_time;
    bool is_finalized = false;
    while (reader.read_line()) {
      if (is_finalized) reader.fail("there is text after finalize");
      if (is_definition(reader.get_rest())) continue;
      compute_time += read_nanoseconds(reader, "the compute time");
      call_time += read_nanoseconds(reader, "the duration");
      const std::string_view name = reader.read_word("a call");
      is_finalized = name == "finalize";
      if (name == "cancel") has_cancellations_[rank] = true;
    }
    if (!is_finalized) reader.fail("the file ends without finalize; it is truncated");
    SourceReport& report = get_report();
    report.recorded_time = std::max(report.recorded_time, compute_time + call_time);
    report.recorded_communication_time += call_time * (1.0 / get_rank_count());
  }

  std::vector<std::string> files_;
  std::vector<bool> has_cancellations_;
};

}  // namespace

std::unique_ptr<Workload> open_collsim_trace(const TraceSource& trace) {
  return std::make_unique<CollsimWorkload>(list_trace_files(trace));
}

}  // namespace collsim::workloads
