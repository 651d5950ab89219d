#include "collsim/workloads/graph/dependency_graph.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace collsim::workloads {
namespace {

/// False if all are in use.
bool append_edge(std::span<std::uint32_t> edges, std::uint32_t edge) {
  const auto unused = std::ranges::find(edges, 0);
  if (unused == edges.end()) return false;
  *unused = edge;
  return true;
}

}  // namespace

/// It holds a chunk of nodes from when one of them is reached until all have finished.
class DependencyGraphs::Traversal final : public Program {
 public:
  Traversal(const DependencyGraphs& store, const Graph& graph)
      : has_start_dependencies_{store.has_start_dependencies_},
        ready_{graph.roots},
        store_{store},
        graph_{graph},
        is_chunk_finished_((graph.operation_count + chunk_length - 1) / chunk_length) {}

  bool take_ready(ReadyOperation& ready) override {
    if (taken_count_ == ready_.size()) {
      ready_.clear();
      taken_count_ = 0;
      return false;
    }
    const std::uint32_t index = ready_[taken_count_++];
    const NodeState& state = get_state(index);
    ready = {state.node.operation, index, state.ideal_time};
    // The successors are usually the next nodes.
    __builtin_prefetch(&state + 1);
    __builtin_prefetch(&state + 2);
    return true;
  }

  void mark_started(std::uint32_t handle, Seconds ideal_time) override {
    if (has_start_dependencies_) release_successors(get_state(handle), true, ideal_time);
  }

  void mark_finished(std::uint32_t handle, Seconds ideal_time) override {
    NodeState& state = get_state(handle);
    Chunk& chunk = *current_chunk_;
    state.node.predecessor_count = finished;
    release_successors(state, false, ideal_time);
    if (--chunk.unfinished_count > 0) return;
    is_chunk_finished_[handle / chunk_length] = true;
    chunks_.erase(handle / chunk_length);
    current_number_ = no_chunk;
  }

  std::optional<std::uint32_t> find_unfinished_position() const override {
    const Node* first = nullptr;
    for (const auto& [number, chunk] : chunks_) {
      for (const NodeState& state : chunk.states) {
        if (first == nullptr || state.node.predecessor_count < first->predecessor_count)
          first = &state.node;
      }
    }
    if (first != nullptr) return first->operation.position;
    const auto unread = std::ranges::find(is_chunk_finished_, false);
    if (unread == is_chunk_finished_.end()) return std::nullopt;
    return read_chunk(unread - is_chunk_finished_.begin()).states[0].node.operation.position;
  }

 private:
  static constexpr std::uint32_t chunk_length = 64;
  static constexpr std::uint32_t finished = ~0U;
  static constexpr std::uint32_t no_chunk = ~0U;

  /// One cache line, since a replay alternates between many graphs.
  struct alignas(64) NodeState {
    Node node;  ///< Its `predecessor_count` is of those that it still waits for, or `finished`.
    Seconds ideal_time;
  };
  struct Chunk {
    std::vector<NodeState> states;
    std::size_t unfinished_count = 0;
  };

  Chunk read_chunk(std::size_t number) const {
    const std::size_t first = number * chunk_length;
    std::array<Node, chunk_length> buffer;
    const std::span nodes{buffer.data(), std::min(buffer.size(), graph_.operation_count - first)};
    store_.nodes_.copy_values(graph_.first_node + first, nodes);
    Chunk chunk{.unfinished_count = nodes.size()};
    chunk.states.reserve(nodes.size());
    for (const Node& node : nodes) chunk.states.push_back({node});
    return chunk;
  }

  [[gnu::noinline]] void select_chunk(std::uint32_t number) {
    const auto [entry, is_new] = chunks_.try_emplace(number);
    if (is_new) entry->second = read_chunk(number);
    current_number_ = number;
    current_chunk_ = &entry->second;
    current_states_ = current_chunk_->states.data();
  }

  NodeState& get_state(std::uint32_t index) {
    if (index / chunk_length != current_number_) select_chunk(index / chunk_length);
    return current_states_[index % chunk_length];
  }

  void release_edges(std::span<const std::uint32_t> edges, bool is_start, Seconds ideal_time) {
    for (const std::uint32_t edge : edges) {
      if (edge == 0 || (edge % 2 == 1) != is_start) continue;
      NodeState& successor = get_state(edge / 2 - 1);
      successor.ideal_time = std::max(successor.ideal_time, ideal_time);
      if (--successor.node.predecessor_count == 0) ready_.push_back(edge / 2 - 1);
    }
  }

  void release_successors(const NodeState& state, bool is_start, Seconds ideal_time) {
    const std::ptrdiff_t earlier_count = std::ssize(ready_);
    release_edges(state.node.successors.edges, is_start, ideal_time);
    for (std::uint32_t next = state.node.successors.next_list; next != 0;) {
      OverflowList list{};
      store_.overflow_lists_.copy_values(next, {&list, 1});
      release_edges(list.edges, is_start, ideal_time);
      next = list.next_list;
    }
    const std::span released = std::span{ready_}.subspan(earlier_count);
    if (!std::ranges::is_sorted(released)) std::ranges::sort(released);
  }

  bool has_start_dependencies_;
  std::uint32_t current_number_ = no_chunk;
  NodeState* current_states_ = nullptr;
  Chunk* current_chunk_ = nullptr;
  std::size_t taken_count_ = 0;
  std::vector<std::uint32_t> ready_;
  const DependencyGraphs& store_;
  const Graph& graph_;
  std::map<std::uint32_t, Chunk> chunks_;
  std::vector<bool> is_chunk_finished_;
};

void DependencyGraphs::add_dependency(const Dependency& dependency) {
  has_start_dependencies_ = has_start_dependencies_ || dependency.is_on_start;
  ++nodes_[first_node_ + dependency.successor].predecessor_count;
  const std::uint32_t edge = (dependency.successor + 1) * 2 + (dependency.is_on_start ? 1 : 0);
  auto& [edges, next_list] = nodes_[first_node_ + dependency.predecessor].successors;
  if (append_edge(edges, edge)) return;
  if (next_list != 0 && append_edge(overflow_lists_[next_list].edges, edge)) return;
  overflow_lists_[++overflow_list_count_] = {{edge}, next_list};
  next_list = overflow_list_count_;
}

std::size_t DependencyGraphs::finish_graph() {
  Graph& graph = graphs_.emplace_back(first_node_, std::exchange(operation_count_, 0));
  for (std::uint32_t index = 0; index < graph.operation_count; ++index) {
    if (nodes_[first_node_ + index].predecessor_count == 0) graph.roots.push_back(index);
  }
  first_node_ += graph.operation_count;
  return graphs_.size() - 1;
}

std::unique_ptr<Program> DependencyGraphs::open_program(std::size_t graph_number) const {
  return std::make_unique<Traversal>(*this, graphs_[graph_number]);
}

}  // namespace collsim::workloads
