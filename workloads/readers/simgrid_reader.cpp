#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <tuple>

#include <fmt/core.h>

#include "collsim/core/call/collective_spec.hpp"
#include "collsim/support/text.hpp"
#include "collsim/workloads/line_reader.hpp"
#include "collsim/workloads/readers/readers.hpp"
#include "collsim/workloads/readers/request_allocator.hpp"

namespace collsim::workloads {
namespace {

/// By SimGrid's number of the type, a type of the same size that can be summed.
constexpr auto simgrid_type_names = std::to_array<std::string_view>(
    {"float64",     "int32",  "int8",   "int16",  "int64",     "float32",   "uint8",
     "int64",       "int8",   "uint8",  "uint16", "uint32",    "uint64",    "uint64",
     "long_double", "int32",  "uint8",  "int8",   "int16",     "int32",     "int64",
     "uint8",       "uint16", "uint32", "uint64", "complex64", "complex128"});
constexpr int simgrid_byte_type = 6;
constexpr int simgrid_any_source = -333;
constexpr int simgrid_any_tag = -444;
constexpr int simgrid_null_rank = -666;
constexpr double max_simgrid_count = 1e14;
constexpr double default_flops_per_second = 1e9;

/// Consecutive lines of one rank in a file that holds all ranks.
struct LineRun {
  std::uint64_t offset = 0;
  std::uint32_t line_number = 0;
  std::uint32_t line_count = 0;
};

/// What all streams of a trace share.
struct SimgridTrace {
  Workload* workload = nullptr;
  std::vector<std::string> files;
  std::vector<std::vector<LineRun>> line_runs;  ///< By rank; empty if each has its own file.
  std::optional<double> flops_per_second;
  std::vector<ElementTypeId> element_types;  ///< By SimGrid's number of the type.

  const std::string& get_file(Rank rank) const { return files[files.size() > 1 ? rank : 0]; }
};

class SimgridStream final : public InstructionStream {
 public:
  SimgridStream(const SimgridTrace& trace, Rank rank)
      : trace_{trace},
        calls_{trace.workload->get_calls()},
        rank_{rank},
        rank_count_{trace.workload->get_rank_count()},
        reader_{trace.get_file(rank)} {}

  bool read_batch(InstructionBatch& batch) override {
    if (!read_own_line()) {
      if (has_init_)
        reader_.fail(fmt::format("rank {} has no finalize; the trace is truncated", rank_));
      return false;
    }
    batch.set_position(reader_.get_line_number());
    reader_.read_integer("the rank", rank_, rank_);
    const std::string_view action = reader_.read_word("an action");
    if (!read_local_action(action, batch) && !read_message_action(action, batch)) {
      read_collective(action, batch);
    }
    return true;
  }

 private:
  /// The source, destination and tag of a request, as the trace writes them.
  using RequestKey = std::tuple<int, int, int>;

  bool read_own_line() {
    if (trace_.line_runs.empty()) return reader_.read_line();
    if (remaining_line_count_ == 0) {
      if (next_run_index_ == trace_.line_runs[rank_].size()) return false;
      const LineRun& run = trace_.line_runs[rank_][next_run_index_++];
      reader_.seek_line(run.offset, run.line_number);
      remaining_line_count_ = run.line_count;
    }
    --remaining_line_count_;
    return reader_.read_line();
  }

  Count read_count() { return std::llround(reader_.read_real("a count", max_simgrid_count)); }

  std::vector<Count> read_counts() {
    std::vector<Count> counts(rank_count_);
    for (Count& count : counts) count = read_count();
    return counts;
  }

  ElementTypeId read_type() {
    constexpr int last_type = static_cast<int>(simgrid_type_names.size()) - 1;
    return trace_.element_types[reader_.has_word() ? reader_.read_int("a datatype", 0, last_type)
                                                   : default_type_];
  }
  Count read_type_size() { return calls_.get_element_type(read_type()).type.size().value; }
  Rank read_root() {
    return reader_.has_word() ? reader_.read_int("a root", 0, rank_count_ - 1) : 0;
  }
  int read_signed(std::string_view name) {
    return reader_.read_int(name, simgrid_null_rank, std::numeric_limits<int>::max());
  }

  Seconds read_flops() {
    const double rate = trace_.flops_per_second.value_or(default_flops_per_second);
    const double flops = reader_.read_real("flops", max_operation_duration.value * rate);
    if (flops > 0 && !trace_.flops_per_second && !std::exchange(has_noted_rate_, true)) {
      trace_.workload->get_report().notes.emplace(
          "computation runs at 1 Gflop/s; set workload.gigaflops to the speed of the hosts");
    }
    return Seconds{flops / rate};
  }

  bool read_local_action(std::string_view action, InstructionBatch& batch) {
    if (action == "compute") {
      batch.add_compute(read_flops());
    } else if (action == "sleep") {
      batch.add_compute(Seconds{reader_.read_real("seconds", max_operation_duration.value)});
    } else if (action == "init") {
      has_init_ = true;
      if (reader_.has_word()) default_type_ = 0;
    } else if (action == "finalize") {
      has_init_ = false;
    } else {
      return action == "test" || action == "comm_size" || action == "comm_split" ||
             action == "comm_dup" || action == "location";
    }
    return true;
  }

  bool read_message_action(std::string_view action, InstructionBatch& batch) {
    if (action == "send" || action == "isend" || action == "recv" || action == "irecv") {
      read_message(action.ends_with("send"), action.front() == 'i', batch);
    } else if (action == "wait") {
      read_wait(batch);
    } else if (action == "waitall") {
      for (const auto& [key, request] : std::exchange(requests_, {})) add_wait(request, batch);
    } else if (equal_ignoring_case(action, "sendrecv")) {
      read_sendrecv(batch);
    } else {
      return false;
    }
    return true;
  }

  void add_message(bool is_send, int peer, int tag, Bytes size, std::optional<RequestId> request,
                   InstructionBatch& batch) const {
    if (peer == simgrid_null_rank) return;
    if (!is_send && peer == simgrid_any_source) peer = any_source;
    if (!is_send && tag == simgrid_any_tag) tag = any_tag;
    if (peer >= rank_count_ || peer < (is_send ? 0 : any_source)) {
      reader_.fail(fmt::format("the peer {} is not a rank from 0 to {}", peer, rank_count_ - 1));
    }
    batch.add_operation(
        make_message(is_send ? OperationKind::send : OperationKind::receive, peer, tag, size),
        request);
  }

  void read_message(bool is_send, bool has_request, InstructionBatch& batch) {
    const int peer = read_signed("a peer");
    const int tag = read_signed("a tag");
    const Count count = read_count();
    std::optional<RequestId> request;
    if (has_request) {
      request = allocator_.allocate();
      requests_.emplace(RequestKey{is_send ? rank_ : peer, is_send ? peer : rank_, tag}, *request);
    }
    add_message(is_send, peer, tag, Bytes{count * read_type_size()}, request, batch);
  }

  void add_wait(RequestId request, InstructionBatch& batch) {
    batch.add_wait(request);
    allocator_.release(request);
  }

  void read_wait(InstructionBatch& batch) {
    const RequestKey key{read_signed("a source"), read_signed("a destination"),
                         read_signed("a tag")};
    const auto oldest = requests_.lower_bound(key);
    if (oldest == requests_.end() || oldest->first != key) {
      reader_.fail("no open request has this source, destination and tag");
    }
    add_wait(requests_.extract(oldest).mapped(), batch);
  }

  void read_sendrecv(InstructionBatch& batch) {
    const Count count = read_count();
    const int destination = read_signed("a destination");
    read_count();
    const int source = read_signed("a source");
    const RequestId request = allocator_.allocate();
    add_message(false, source, 0, {}, request, batch);
    add_message(true, destination, 0, Bytes{count * read_type_size()}, {}, batch);
    add_wait(request, batch);
  }

  void read_collective(std::string_view action, InstructionBatch& batch) {
    const auto all = list_dense_collectives();
    const auto named = std::ranges::find(all, action == "reducescatter" ? "reduce_scatter" : action,
                                         [](Collective collective) { return name_of(collective); });
    if (named == all.end() || *named == Collective::alltoallw ||
        *named == Collective::reduce_scatter_block) {
      reader_.fail_for_word(action, "an action such as compute, send or allreduce");
    }
    CallArguments call{.collective = *named};
    std::vector<Count> counts;
    Seconds reduction_time;
    if (is_reduction(call.collective)) {
      if (has_counts(call.collective)) {
        counts = read_counts();
      } else {
        call.count = read_count();
      }
      reduction_time = read_flops();
      if (has_root(call.collective)) call.root = read_root();
      call.element_type = read_type();
    } else if (call.collective != Collective::barrier) {
      counts = read_block_sizes(call);
    }
    batch.add_collective({world_communicator, rank_}, calls_.intern_call(call), {},
                         std::move(counts));
    batch.add_compute(reduction_time);
  }

  /// Sets the count and root of a call that is no reduction, and returns a v-form's counts. Both
  /// are in bytes, and are taken from the side that is significant on every rank.
  std::vector<Count> read_block_sizes(CallArguments& call) {
    using enum Collective;
    const Collective collective = call.collective;
    if (collective == alltoallv) read_count();
    const bool sends_list = collective == scatterv || collective == alltoallv;
    const bool receives_list = has_counts(collective) && collective != scatterv;
    std::vector<Count> sent = sends_list ? read_counts() : std::vector{read_count()};
    std::vector<Count> received;
    if (collective == alltoallv) read_count();
    if (collective != bcast) received = receives_list ? read_counts() : std::vector{read_count()};
    if (has_root(collective)) call.root = read_root();
    Count element_size = read_type_size();
    if (is_scatter(collective) || collective == allgatherv || collective == allgather) {
      sent = std::move(received);
      element_size = read_type_size();
    }
    for (Count& count : sent) count *= element_size;
    if (has_counts(collective)) return sent;
    call.count = sent.front();
    return {};
  }

  const SimgridTrace& trace_;
  CallTable& calls_;
  Rank rank_;
  int rank_count_;
  LineReader reader_;
  std::size_t next_run_index_ = 0;
  std::uint32_t remaining_line_count_ = 0;
  int default_type_ = simgrid_byte_type;
  bool has_init_ = false;
  bool has_noted_rate_ = false;
  RequestAllocator allocator_;
  std::multimap<RequestKey, RequestId> requests_;
};

class SimgridWorkload final : public SequentialWorkload {
 public:
  explicit SimgridWorkload(const TraceSource& source)
      : SequentialWorkload{count_trace_ranks(source)},
        trace_{this, list_trace_files(source), {}, source.flops_per_second} {
    for (const std::string_view type : simgrid_type_names) {
      trace_.element_types.push_back(get_calls().intern_element_type(type, "sum"));
    }
    if (trace_.files.size() == 1 && get_rank_count() > 1) index_lines();
  }

  std::string describe_position(Rank rank, std::uint32_t position) const override {
    return fmt::format("{}:{}", trace_.get_file(rank), position);
  }

 private:
  std::unique_ptr<InstructionStream> open_stream(Rank rank) override {
    return std::make_unique<SimgridStream>(trace_, rank);
  }

  void index_lines() {
    trace_.line_runs.resize(get_rank_count());
    LineReader reader{trace_.files.front()};
    for (Rank previous = -1; reader.read_line();) {
      const Rank rank = reader.read_int("a rank", 0, get_rank_count() - 1);
      if (std::exchange(previous, rank) != rank) {
        trace_.line_runs[rank].push_back({reader.get_line_offset(), reader.get_line_number()});
      }
      ++trace_.line_runs[rank].back().line_count;
    }
  }

  SimgridTrace trace_;
};

}  // namespace

std::unique_ptr<Workload> open_simgrid_trace(const TraceSource& trace) {
  return std::make_unique<SimgridWorkload>(trace);
}

}  // namespace collsim::workloads
