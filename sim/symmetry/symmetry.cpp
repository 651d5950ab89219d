#include "collsim/sim/symmetry/symmetry.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "collsim/sim/symmetry/class_sums.hpp"
#include "collsim/sim/symmetry/rank_tracer.hpp"

namespace collsim::sim {
namespace {

/// Below these, the search would cost about as much as it could save.
constexpr int min_symmetric_ranks = 64;
constexpr double min_symmetric_messages = 4000;
/// A call with branches is not timed exactly, so it must save seconds.
constexpr double min_branching_messages = 1e6;
constexpr int min_class_size = 4;
constexpr std::size_t partner_sample_count = 3;
/// No further partition is tried after this much tracing.
constexpr double max_traces_per_rank = 1.5;
/// A rank that sends this many messages to each of its peers is in a ring or a pipeline.
constexpr std::size_t min_repeats_per_peer = 16;

using Partners = std::vector<std::pair<EndpointId, std::ptrdiff_t>>;

bool has_repeated_peers(const RankTrace& trace) {
  std::set<EndpointId> peers;
  std::size_t send_count = 0;
  for (const RankTrace::Transfer& transfer : trace.transfers) {
    if (transfer.direction != Direction::send || transfer.branch_id != main_branch_id) continue;
    peers.insert(transfer.peer);
    ++send_count;
  }
  return send_count > min_repeats_per_peer * peers.size();
}

/// The largest classes first. With one block, the job repeats itself from node to node or from
/// switch to switch. With a period of one, the ranks of each node or switch behave alike.
std::vector<RankClasses> list_partitions(int rank_count) {
  std::vector<RankClasses> partitions;
  for (int size = rank_count; size >= min_class_size; --size) {
    if (rank_count % size != 0) continue;
    partitions.push_back({rank_count / size, rank_count});
    if (size < rank_count) partitions.push_back({1, size});
  }
  return partitions;
}

class PartitionSearch {
 public:
  PartitionSearch(const CollectiveSpec& spec, Mode mode, const Machine& machine,
                  platform::Fabric& fabric, const std::function<void(Count)>& report_progress)
      : tracer_{spec, mode, fabric, machine.costs, machine.hosts},
        fabric_{fabric},
        report_progress_{report_progress},
        rank_count_{spec.ranks()},
        may_skip_steps_{machine.may_skip_steps} {}

  std::optional<Symmetry> find_symmetry() {
    const RankTrace& first = trace_rank(0);
    const double message_count = static_cast<double>(first.transfers.size()) / 2 * rank_count_;
    if (message_count < min_symmetric_messages || (may_skip_steps_ && has_repeated_peers(first)))
      return std::nullopt;
    const bool has_branches = std::ranges::any_of(
        first.transfers,
        [](const RankTrace::Transfer& transfer) { return transfer.branch_id != main_branch_id; });
    if (has_branches && message_count < min_branching_messages) return std::nullopt;
    signatures_[0] = first.signature;

    const std::vector<RankClasses> partitions = list_partitions(rank_count_);
    // Ranks differ most often at the ends of a node, a switch or a row of a grid.
    probes_ = {rank_count_ - 1, rank_count_ / 2 + 1, 1};
    for (const auto [period, block_size] : partitions) {
      if (period == 1 && block_size < rank_count_)
        probes_.insert(probes_.end(), {block_size, block_size - 1, rank_count_ - block_size});
    }
    for (const RankClasses classes : partitions) {
      if (traced_rank_count_ > max_traces_per_rank * rank_count_) break;
      if (!passes_probes(classes)) continue;
      if (auto symmetry = try_partition(classes)) {
        symmetry->has_branches = has_branches;
        return symmetry;
      }
    }
    return std::nullopt;
  }

 private:
  const RankTrace& trace_rank(EndpointId rank) {
    report_progress_(transfer_count_ / 2);
    const RankTrace& trace = tracer_.trace_rank(rank);
    ++traced_rank_count_;
    transfer_count_ += std::ssize(trace.transfers);
    return trace;
  }

  std::uint64_t get_signature(EndpointId rank) {
    const auto [entry, is_new] = signatures_.try_emplace(rank);
    if (is_new) entry->second = trace_rank(rank).signature;
    return entry->second;
  }

  /// The rank and the index of the other end of some of a rank's transfers.
  const Partners& get_partners(EndpointId rank) {
    const auto [entry, is_new] = partners_.try_emplace(rank);
    if (!is_new) return entry->second;
    const std::vector<RankTrace::Transfer> transfers = trace_rank(rank).transfers;
    for (std::size_t sample = 0; sample < partner_sample_count && !transfers.empty(); ++sample) {
      const RankTrace::Transfer& own =
          transfers[sample * (transfers.size() - 1) / (partner_sample_count - 1)];
      const std::vector<RankTrace::Transfer>& others = trace_rank(own.peer).transfers;
      const auto partner =
          std::ranges::find(others, own.message_hash, &RankTrace::Transfer::message_hash);
      entry->second.emplace_back(own.peer, partner - others.begin());
    }
    return entry->second;
  }

  /// Rules out most partitions by tracing a few ranks.
  bool passes_probes(RankClasses classes) {
    const auto has_equal_signature = [&](EndpointId rank) {
      return get_signature(rank) == get_signature(classes.get_representative(rank));
    };
    // Ranks with equal signatures may still address their peers in different orders.
    const auto has_equal_partners = [&](EndpointId rank) {
      const auto classify = [&](const Partners::value_type& partner) {
        return std::pair{classes.get_class_index(partner.first), partner.second};
      };
      return std::ranges::equal(get_partners(rank), get_partners(classes.get_representative(rank)),
                                {}, classify, classify);
    };
    return std::ranges::all_of(probes_, has_equal_signature) &&
           has_equal_partners(rank_count_ - 1) && has_equal_partners(classes.get_member(0, 1));
  }

  std::optional<Symmetry> try_partition(RankClasses classes) {
    ClassSums sums{fabric_, classes, rank_count_};
    for (int class_index = 0; class_index < rank_count_ / classes.get_class_size(); ++class_index) {
      std::uint64_t signature = 0;
      for (int member_index = 0; member_index < classes.get_class_size(); ++member_index) {
        const EndpointId rank = classes.get_member(class_index, member_index);
        const RankTrace& trace = trace_rank(rank);
        if (member_index == 0) {
          signature = trace.signature;
          sums.start_class(rank, trace);
        } else if (trace.signature != signature) {
          probes_.insert(probes_.begin(), rank);
          return std::nullopt;
        }
        sums.add_trace(trace);
      }
    }
    return sums.make_symmetry();
  }

  RankTracer tracer_;
  const platform::Fabric& fabric_;
  const std::function<void(Count)>& report_progress_;
  int rank_count_;
  bool may_skip_steps_;

  std::vector<EndpointId> probes_;
  std::map<EndpointId, std::uint64_t> signatures_;
  std::map<EndpointId, Partners> partners_;
  double traced_rank_count_ = 0;
  Count transfer_count_ = 0;
};

}  // namespace

std::optional<Symmetry> find_symmetry(const CollectiveSpec& spec, Mode mode, const Machine& machine,
                                      platform::Fabric& fabric,
                                      const std::function<void(Count)>& report_progress) {
  // An imported schedule has dependencies that a trace does not show. A chain's later calls may
  // differ from its first.
  const bool is_traceable = spec.selection.algorithm->body.get_argument_kinds().has_value() &&
                            (spec.calls == 1 || !spec.chain);
  const bool is_regular =
      machine.noise.is_silent() && fabric.streams().empty() && !fabric.has_path_choice() &&
      std::ranges::adjacent_find(machine.arrivals, std::not_equal_to{}) == machine.arrivals.end();
  if (spec.ranks() < min_symmetric_ranks || !is_traceable || !is_regular) return std::nullopt;
  try {
    return PartitionSearch{spec, mode, machine, fabric, report_progress}.find_symmetry();
  } catch (const std::exception&) {
    // If the error is real, the full run reports it.
    return std::nullopt;
  }
}

}  // namespace collsim::sim
