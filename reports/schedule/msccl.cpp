// A thread block has one peer each way, so a rank's steps are spread over a block for each
// connection and one for local work. Only steps that touch the same chunks stay ordered.

#include <algorithm>
#include <map>
#include <numeric>

#include <fmt/format.h>
#include <tinyxml2.h>

#include "collsim/reports/schedule/formats.hpp"
#include "collsim/support/error.hpp"

namespace collsim::reports {
namespace {

/// Chunks of the buffer `i`, `o` or `s`.
struct ChunkRange {
  char buffer = 'i';
  Count offset = -1;
  Count count = 0;
};

struct MscclStep {
  const char* type;
  ChunkRange source;
  ChunkRange target;
  std::optional<StepId> dependency;
  bool signals = false;
};

struct MscclBlock {
  int send_peer;
  int receive_peer;
  std::uint32_t channel;
  std::vector<MscclStep> steps;
};

class MscclGpuBuilder {
 public:
  /// `in_place_input_offset` is where `i` lies in `o`, in chunks, if it does.
  MscclGpuBuilder(const RankSchedule& rank, EndpointId id, Count chunk_size,
                  std::optional<Count> in_place_input_offset)
      : id_{id}, chunk_size_{chunk_size}, in_place_input_offset_{in_place_input_offset} {
    for (const Bytes size : rank.scratch_sizes) {
      scratch_offsets_.push_back(scratch_chunk_count_);
      scratch_chunk_count_ += (size.value + chunk_size - 1) / chunk_size;
    }
    for (const StepId step : rank.sort_topologically()) add_step(rank.get_step(step));
  }

  Count get_scratch_chunk_count() const { return scratch_chunk_count_; }
  const std::vector<MscclBlock>& get_blocks() const { return blocks_; }

 private:
  struct Accesses {
    std::optional<StepId> write;
    std::vector<StepId> later_reads;
  };
  /// For each block, the last of its steps that must have ended.
  using Dependencies = std::map<std::uint32_t, std::uint32_t>;

  ChunkRange to_chunks(const Slice& slice) const {
    const Count offset = slice.byte_offset() / chunk_size_;
    const Count count = slice.bytes().value / chunk_size_;
    if (slice.buffer == BufferId::output) return {'o', offset, count};
    if (slice.buffer == BufferId::input) return {'i', offset, count};
    const auto index =
        std::to_underlying(slice.buffer) - std::to_underlying(BufferId::first_scratch);
    return {'s', scratch_offsets_[index] + offset, count};
  }

  void add_step(const ScheduleStep& step) {
    using enum ScheduleStep::Kind;
    if (step.source.empty() && step.target.empty()) return;
    if (step.is_transfer() && step.peer == id_) {
      throw InputError{fmt::format("rank {} sends to itself, which MSCCL cannot express", id_)};
    }
    if (step.kind == send)
      append_step({step.peer, -1, step.channel}, {"s", to_chunks(step.source)});
    if (step.kind == receive)
      append_step({-1, step.peer, step.channel}, {"r", {}, to_chunks(step.target)});
    if (step.kind == copy) add_copy(step.source, to_chunks(step.target));
    if (step.kind != reduce) return;
    const bool is_right_result = step.right_operand == step.target;
    if (!is_right_result && step.source != step.target)
      add_copy(step.source, to_chunks(step.target));
    append_local_step("re", to_chunks(is_right_result ? step.source : step.right_operand),
                      to_chunks(step.target));
  }

  void add_copy(const Slice& source, const ChunkRange& target) {
    if (source.buffer == BufferId::zeros) {
      // Padding is never part of a result, so any initialised chunk will do.
      for (Count i = 0; i < target.count; ++i) {
        append_local_step("cpy", {'i', 0, 1}, {target.buffer, target.offset + i, 1});
      }
      return;
    }
    ChunkRange from = to_chunks(source);
    if (from.buffer == target.buffer && std::abs(from.offset - target.offset) < from.count) {
      const ChunkRange temporary{'s', scratch_chunk_count_, from.count};
      scratch_chunk_count_ += from.count;
      append_local_step("cpy", std::exchange(from, temporary), temporary);
    }
    append_local_step("cpy", from, target);
  }

  void append_local_step(const char* type, const ChunkRange& source, const ChunkRange& target) {
    append_step({-1, -1, 0}, {type, source, target});
  }

  void append_step(const std::tuple<int, int, std::uint32_t>& connection, MscclStep step) {
    const auto [entry, is_new] = block_indices_.try_emplace(connection, blocks_.size());
    if (is_new) blocks_.push_back(std::make_from_tuple<MscclBlock>(connection));
    const std::uint32_t thread = entry->second;

    Dependencies dependencies;
    const auto require = [&](StepId other) {
      if (other.thread != thread)
        dependencies[other.thread] = std::max(dependencies[other.thread], other.index);
    };
    for_each_access(step.source, [&](const Accesses& accesses) {
      if (accesses.write) require(*accesses.write);
    });
    for_each_access(step.target, [&](const Accesses& accesses) {
      if (accesses.write) require(*accesses.write);
      std::ranges::for_each(accesses.later_reads, require);
    });
    std::vector<MscclStep>& steps = blocks_[thread].steps;
    for (const auto& [other_thread, index] : dependencies) {
      blocks_[other_thread].steps[index].signals = true;
      if (step.dependency) steps.push_back({.type = "nop", .dependency = step.dependency});
      step.dependency = {other_thread, index};
    }

    const StepId id{thread, static_cast<std::uint32_t>(steps.size())};
    steps.push_back(step);
    for_each_access(step.source, [&](Accesses& accesses) { accesses.later_reads.push_back(id); });
    for_each_access(step.target, [&](Accesses& accesses) { accesses = {id}; });
  }

  template <class Visitor>
  void for_each_access(ChunkRange range, Visitor visit) {
    if (range.count == 0) return;
    if (range.buffer == 'i' && in_place_input_offset_) {
      range = {'o', range.offset + *in_place_input_offset_, range.count};
    }
    std::map<Count, Accesses>& ranges = accesses_[range.buffer];
    ranges.try_emplace(0);
    const auto split_at = [&](Count position) {
      return ranges.try_emplace(position, std::prev(ranges.upper_bound(position))->second).first;
    };
    const auto end = split_at(range.offset + range.count);
    for (auto part = split_at(range.offset); part != end; ++part) visit(part->second);
  }

  EndpointId id_;
  Count chunk_size_;
  std::optional<Count> in_place_input_offset_;
  std::vector<Count> scratch_offsets_;
  Count scratch_chunk_count_ = 0;
  std::vector<MscclBlock> blocks_;
  std::map<std::tuple<int, int, std::uint32_t>, std::uint32_t> block_indices_;
  /// By buffer, the accesses to ranges of chunks, each of which ends where the next begins.
  std::map<char, std::map<Count, Accesses>> accesses_;
};

std::string get_msccl_collective(const CollectiveSpec& spec) {
  using enum Collective;
  const Collective collective = spec.collective;
  if (spec.second_group > 0 || spec.chain) {
    throw InputError{"MSCCL has neither inter-communicators nor chains"};
  }
  if (const Algorithm* algorithm = spec.selection.algorithm;
      algorithm != nullptr && (algorithm->uses_nvswitch || algorithm->uses_rail_switches)) {
    throw InputError{fmt::format("{} runs on switches, which MSCCL lacks", algorithm->name)};
  }
  if (spec.in_place && (is_reduce_scatter(collective) || is_scatter(collective))) {
    throw InputError{
        fmt::format("MSCCL's in-place {} has another layout than MPI's; leave out in_place",
                    name_of(collective))};
  }
  if (collective == bcast) return "broadcast";
  if (collective == reduce_scatter_block) return "reduce_scatter";
  if (!std::ranges::contains(std::array{allreduce, allgather, alltoall, reduce, gather, scatter},
                             collective)) {
    throw InputError{
        fmt::format("MSCCL has no {}; it has allreduce, allgather, alltoall, bcast, "
                    "reduce, reduce_scatter_block, gather and scatter",
                    name_of(collective))};
  }
  return std::string{name_of(collective)};
}

/// The largest size of which every offset and length is a multiple.
Count find_chunk_size(const Schedule& schedule, Count block_size) {
  Count size = block_size;
  for (const RankSchedule& rank : schedule) {
    for (const auto& steps : rank.threads) {
      for (const ScheduleStep& step : steps) {
        for (const Slice& slice : {step.source, step.right_operand, step.target}) {
          if (!slice.empty())
            size = std::gcd(size, std::gcd(slice.byte_offset(), slice.bytes().value));
        }
      }
    }
  }
  return size;
}

void print_block(tinyxml2::XMLPrinter& printer, const MscclBlock& block, int id) {
  printer.OpenElement("tb");
  printer.PushAttribute("id", id);
  printer.PushAttribute("send", block.send_peer);
  printer.PushAttribute("recv", block.receive_peer);
  printer.PushAttribute("chan", block.channel);
  for (int index = 0; const MscclStep& step : block.steps) {
    // The runtimes check even an operand that the step does not use.
    const ChunkRange& source = step.source.count > 0 ? step.source : step.target;
    const ChunkRange& target = step.target.count > 0 ? step.target : step.source;
    printer.OpenElement("step");
    printer.PushAttribute("s", index++);
    printer.PushAttribute("type", step.type);
    printer.PushAttribute("srcbuf", std::string{source.buffer}.c_str());
    printer.PushAttribute("srcoff", source.offset);
    printer.PushAttribute("dstbuf", std::string{target.buffer}.c_str());
    printer.PushAttribute("dstoff", target.offset);
    printer.PushAttribute("cnt", source.count);
    printer.PushAttribute("depid", step.dependency ? Count{step.dependency->thread} : -1);
    printer.PushAttribute("deps", step.dependency ? Count{step.dependency->index} : -1);
    printer.PushAttribute("hasdep", step.signals ? 1 : 0);
    printer.CloseElement();
  }
  printer.CloseElement();
}

}  // namespace

std::string format_schedule_msccl(const Recording& recording, const CollectiveSpec& spec) {
  const std::string collective_name = get_msccl_collective(spec);
  const Count block_size = spec.count * spec.type.size().value;
  if (block_size == 0) throw InputError{"an MSCCL schedule needs a case whose count is not 0"};
  if (recording.has_control_messages) {
    throw InputError{
        fmt::format("{} sends integers, which MSCCL cannot express", spec.selection.name())};
  }
  using enum Collective;
  const Count chunk_size = find_chunk_size(recording.schedule, block_size);
  const Count block_chunk_count = block_size / chunk_size;
  const Count chunk_count =
      block_chunk_count * (has_one_vector(spec.collective) ? 1 : spec.ranks());
  const bool has_small_input = spec.collective == allgather || spec.collective == gather;
  const bool has_small_output =
      spec.collective == reduce_scatter_block || spec.collective == scatter;
  const bool is_in_place = spec.in_place || spec.collective == bcast;

  std::vector<MscclGpuBuilder> gpus;
  gpus.reserve(spec.ranks());
  std::uint32_t max_channel = 0;
  for (EndpointId rank = 0; rank < spec.ranks(); ++rank) {
    const std::optional input_offset{has_small_input ? rank * block_chunk_count : 0};
    gpus.emplace_back(recording.schedule[rank], rank, chunk_size,
                      is_in_place ? input_offset : std::nullopt);
    for (const MscclBlock& block : gpus.back().get_blocks())
      max_channel = std::max(max_channel, block.channel);
  }

  tinyxml2::XMLPrinter printer;
  printer.OpenElement("algo");
  printer.PushAttribute("name", std::string{spec.selection.name()}.c_str());
  printer.PushAttribute("proto", "Simple");
  printer.PushAttribute("nchannels", max_channel + 1);
  printer.PushAttribute("nchunksperloop", chunk_count);
  printer.PushAttribute("ngpus", spec.ranks());
  printer.PushAttribute("coll", collective_name.c_str());
  printer.PushAttribute("inplace", is_in_place ? 1 : 0);
  printer.PushAttribute("outofplace", is_in_place ? 0 : 1);
  printer.PushAttribute("minBytes", 0);
  printer.PushAttribute("maxBytes", gibibytes(1024).value);
  if (has_root(spec.collective)) printer.PushAttribute("root", spec.root);
  for (int rank = 0; const MscclGpuBuilder& gpu : gpus) {
    printer.OpenElement("gpu");
    printer.PushAttribute("id", rank++);
    printer.PushAttribute("i_chunks", has_small_input ? block_chunk_count : chunk_count);
    printer.PushAttribute("o_chunks", has_small_output ? block_chunk_count : chunk_count);
    printer.PushAttribute("s_chunks", gpu.get_scratch_chunk_count());
    for (int id = 0; const MscclBlock& block : gpu.get_blocks()) print_block(printer, block, id++);
    printer.CloseElement();
  }
  printer.CloseElement();
  return printer.CStr();
}

}  // namespace collsim::reports
