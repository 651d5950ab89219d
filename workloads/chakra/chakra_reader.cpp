#include "collsim/workloads/chakra/chakra_reader.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "collsim/support/error.hpp"
#include "collsim/workloads/chakra/chakra_node.hpp"
#include "collsim/workloads/graph/dependency_graph.hpp"
#include "collsim/workloads/graph/index_table.hpp"

namespace collsim::workloads {
namespace {

/// By Chakra's `comm_type`.
constexpr std::array chakra_collectives{Collective::allreduce,
                                        Collective::reduce,
                                        Collective::allgather,
                                        Collective::gather,
                                        Collective::scatter,
                                        Collective::bcast,
                                        Collective::alltoall,
                                        Collective::reduce_scatter_block,
                                        Collective::reduce_scatter_block,
                                        Collective::barrier};

void add_saturating(Count& total, Count value) {
  total += std::min(value, std::numeric_limits<Count>::max() - total);
}

std::string describe_node(const std::string& path, std::uint64_t id) {
  return fmt::format("{}: node {}", path, id);
}

/// Converts the nodes of one rank. It reads the file twice, since a node may refer to later ones.
class GraphBuilder {
 public:
  GraphBuilder(Workload& workload, const TraceSource& trace, const std::string& path, Rank rank,
               DependencyGraphs& graphs)
      : workload_{workload}, trace_{trace}, path_{path}, rank_{rank}, graphs_{graphs} {}

  void build_graph() {
    std::uint32_t node_count = 0;
    // From PyTorch, `ctrl_deps` names the caller and implies no order.
    bool obeys_control = true;
    for_each_chakra_node(path_, [&](const ChakraNode& node) {
      if (node_count == DependencyGraphs::max_operation_count)
        fail(node, "a rank exceeds the limit of 2^30 nodes");
      if (!indices_.add_index(node.id, node_count++)) fail(node, "its id is not unique");
      if (!node.group_definitions.empty()) add_group_definitions(node);
      obeys_control = obeys_control && !node.is_from_pytorch;
    });
    for_each_chakra_node(path_, [&](const ChakraNode& node) {
      add_to_totals(node);
      Operation operation = convert_node(node);
      operation.position = graphs_.get_operation_count();
      add_dependencies(node, node.data_dependencies);
      if (obeys_control) add_dependencies(node, node.control_dependencies);
      graphs_.add_operation(operation);
    });
    graphs_.finish_graph();
    for (const auto& [name, value] : totals_) {
      add_saturating(workload_.get_report().totals[name], value);
    }
  }

 private:
  [[noreturn]] void fail(const ChakraNode& node, std::string_view problem) const {
    throw InputError{fmt::format("{}: {}", describe_node(path_, node.id), problem)};
  }

  void add_note(std::string note) const { workload_.get_report().notes.insert(std::move(note)); }

  void add_to_totals(const ChakraNode& node) {
    constexpr auto type_names =
        std::to_array({"other", "metadata", "compute", "send", "recv", "collective"});
    if (node.comm_size < 0 || node.comm_size > max_operation_size / workload_.get_rank_count()) {
      fail(node, fmt::format("comm_size {} is negative or too large", node.comm_size));
    }
    if (static_cast<double>(node.duration_microseconds) / 1e6 > max_operation_duration.value) {
      fail(node, "duration_micros exceeds the limit of 1e9 s");
    }
    const auto add = [this](const char* name, auto value) {
      add_saturating(totals_[name], static_cast<Count>(value));
    };
    add("nodes", 1);
    add(type_names[std::to_underlying(node.type)], 1);
    add("sum_duration_us", node.duration_microseconds);
    add("sum_comm_size", node.comm_size);
    add("data_deps", node.data_dependencies.size());
    add("ctrl_deps", node.control_dependencies.size());
    add("dangling_ctrl_deps", std::ranges::count_if(node.control_dependencies, [this](auto id) {
          return !indices_.find_index(id);
        }));
  }

  void add_dependencies(const ChakraNode& node, std::span<const std::uint64_t> ids) {
    for (const std::uint64_t id : ids) {
      if (const auto index = indices_.find_index(id)) {
        graphs_.add_dependency({*index, graphs_.get_operation_count()});
      } else if (!node.is_from_pytorch) {
        fail(node, fmt::format("it depends on node {}, which is not in the file", id));
      } else {
        add_note("data_deps that name nodes outside the trace are ignored");
      }
    }
  }

  /// The JSON array is wrapped in a Python list and a string.
  void add_group_definitions(const ChakraNode& node) {
    const std::string& text = node.group_definitions;
    try {
      const auto groups =
          nlohmann::json::parse(text.size() > 4 ? text.substr(2, text.size() - 4) : "[]");
      for (const auto& group : groups) {
        defined_groups_[group.at("pg_name").get<std::string>()] =
            group.at("ranks").get<std::vector<Rank>>();
      }
    } catch (const nlohmann::json::exception&) {
      fail(node, "its inputs are not a JSON array of objects with pg_name and ranks");
    }
  }

  /// Empty for all ranks.
  std::vector<Rank> find_members(const ChakraNode& node) const {
    for (const ProcessGroups* groups : {&trace_.groups, &defined_groups_}) {
      if (const auto found = groups->find(node.group_name); found != groups->end())
        return found->second;
    }
    if (node.group_name.empty() || node.group_name == "0" || workload_.get_rank_count() == 1)
      return {};
    fail(node,
         fmt::format(R"(the group "{:.60}" is not defined; name a JSON file of groups in "groups")",
                     node.group_name));
  }

  /// The communicator, and this rank's index in it.
  std::pair<CommunicatorId, Rank> find_membership(const ChakraNode& node) {
    if (const auto known = memberships_.find(node.group_name); known != memberships_.end()) {
      return known->second;
    }
    CallTable& calls = workload_.get_calls();
    std::vector<Rank> members = find_members(node);
    if (members.empty()) members = calls.get_communicator(world_communicator).members;
    const auto index = static_cast<Rank>(std::ranges::find(members, rank_) - members.begin());
    const auto [lowest, highest] = std::ranges::minmax(members);
    if (index == std::ssize(members) || lowest < 0 || highest >= workload_.get_rank_count() ||
        std::set(members.begin(), members.end()).size() < members.size()) {
      fail(node,
           fmt::format(
               R"(the group "{:.60}" must list rank {}, and only distinct ranks from 0 to {})",
               node.group_name, rank_, workload_.get_rank_count() - 1));
    }
    const std::string name = node.group_name == "0" ? "" : node.group_name;
    const auto instance = static_cast<Count>(name.empty() ? 0 : std::hash<std::string>{}(name));
    return memberships_[node.group_name] = {calls.intern_communicator(std::move(members), instance),
                                            index};
  }

  Operation convert_node(const ChakraNode& node) {
    using enum ChakraNode::Type;
    if (node.type == collective && node.comm_type) return convert_collective(node);
    if (node.type == send || node.type == receive) {
      if (const auto peer = node.type == send ? node.comm_destination : node.comm_source) {
        return convert_message(node, *peer);
      }
      add_note("sends and receives that name no peer take their recorded duration");
    }
    return {.amount = get_compute_time(node).value,
            .stream = static_cast<std::uint8_t>(node.is_cpu_op ? 0 : 1)};
  }

  Seconds get_compute_time(const ChakraNode& node) const {
    if (node.duration_microseconds > 0 || (node.flop_count <= 0 && node.tensor_size <= 0)) {
      return Seconds{static_cast<double>(node.duration_microseconds) / 1e6};
    }
    Seconds time;
    if (trace_.memory_bandwidth) time = Bytes{node.tensor_size} / *trace_.memory_bandwidth;
    if (trace_.flops_per_second) {
      time =
          std::max(time, Seconds{static_cast<double>(node.flop_count) / *trace_.flops_per_second});
    } else if (node.flop_count > 0) {
      add_note("computation that has flops and no duration takes no time; set workload.teraflops");
    }
    return std::max(time, Seconds{});
  }

  /// Traces make a receive depend on the send before it, so a send cannot wait for its receiver.
  Operation convert_message(const ChakraNode& node, Count peer) const {
    if (peer < 0 || peer >= workload_.get_rank_count()) {
      fail(node, fmt::format("its peer {} is not a rank from 0 to {}", peer,
                             workload_.get_rank_count() - 1));
    }
    return {
        .amount = static_cast<double>(node.comm_size),
        .peer = static_cast<Rank>(peer),
        .tag = static_cast<std::int32_t>(node.comm_tag),
        .kind = node.type == ChakraNode::Type::send ? OperationKind::send : OperationKind::receive,
        .send_mode = SendMode::buffered};
  }

  /// `comm_size` is one rank's input. Chakra gives no datatype, so reductions sum 16-bit floats.
  Operation convert_collective(const ChakraNode& node) {
    const Count type = node.comm_type.value_or(-1);
    if (type < 0 || type >= std::ssize(chakra_collectives)) {
      fail(node, fmt::format("comm_type {} is not a collective from 0 to 9", type));
    }
    CallTable& calls = workload_.get_calls();
    const auto [communicator, index] = find_membership(node);
    CallArguments call{.collective = chakra_collectives[type], .count = node.comm_size};
    if (is_alltoall(call.collective) || is_reduce_scatter(call.collective) ||
        is_scatter(call.collective)) {
      const Count size = std::ssize(calls.get_communicator(communicator).members);
      call.count = (call.count + size - 1) / size;
    }
    if (call.collective == Collective::barrier) call.count = 0;
    if (is_reduction(call.collective)) {
      const bool is_even = call.count % 2 == 0;
      call.element_type = calls.intern_element_type(is_even ? "bfloat16" : "uint8", "sum");
      call.count /= is_even ? 2 : 1;
    }
    return {.peer = index,
            .tag = collective_counts_[communicator]++,
            .communicator = communicator,
            .call = calls.intern_call(call),
            .kind = OperationKind::collective};
  }

  Workload& workload_;
  const TraceSource& trace_;
  const std::string& path_;
  Rank rank_;
  DependencyGraphs& graphs_;
  IndexTable indices_;
  std::map<const char*, Count> totals_;  ///< By the address of the name, which is faster.
  ProcessGroups defined_groups_;
  std::map<std::string, std::pair<CommunicatorId, Rank>> memberships_;
  std::map<CommunicatorId, std::int32_t> collective_counts_;
};

class ChakraWorkload final : public Workload {
 public:
  ChakraWorkload(const TraceSource& trace, std::vector<std::string> files)
      : Workload{static_cast<int>(files.size())}, files_{std::move(files)} {
    for (Rank rank = 0; rank < get_rank_count(); ++rank) {
      GraphBuilder{*this, trace, files_[rank], rank, graphs_}.build_graph();
    }
  }

  std::unique_ptr<Program> open_program(Rank rank) override { return graphs_.open_program(rank); }
  std::string describe_position(Rank rank, std::uint32_t position) const override {
    std::uint32_t index = 0;
    std::uint64_t id = 0;
    for_each_chakra_node(files_[rank], [&](const ChakraNode& node) {
      if (index++ == position) id = node.id;
    });
    return describe_node(files_[rank], id);
  }

 private:
  std::vector<std::string> files_;
  DependencyGraphs graphs_;
};

}  // namespace

std::unique_ptr<Workload> open_chakra_trace(const TraceSource& trace) {
  return std::make_unique<ChakraWorkload>(trace, list_trace_files(trace));
}

}  // namespace collsim::workloads
