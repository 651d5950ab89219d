#pragma once

#include <array>
#include <memory>
#include <vector>

#include "collsim/workloads/graph/paged_array.hpp"
#include "collsim/workloads/graph/program.hpp"

namespace collsim::workloads {

/// Both ends are indices among one rank's operations.
struct Dependency {
  std::uint32_t predecessor = 0;
  std::uint32_t successor = 0;
  /// Whether the successor waits only for the predecessor's start.
  bool is_on_start = false;
};

/// The ranks' operations, for the formats whose order in the file implies nothing. They are kept in
/// a temporary file, from which a program reads only those that are about to run.
class DependencyGraphs {
 public:
  static constexpr std::uint32_t max_operation_count = (1U << 30) - 1;

  /// These two add to the graph that is being built. Operations that become ready together are
  /// given out in the order in which they were added. A dependency may precede its operations.
  void add_operation(const Operation& operation) {
    nodes_[first_node_ + operation_count_++].operation = operation;
  }
  void add_dependency(const Dependency& dependency);
  std::uint32_t get_operation_count() const { return operation_count_; }
  /// Returns the number of the graph, and begins the next.
  std::size_t finish_graph();

  /// The program must not outlive this.
  std::unique_ptr<Program> open_program(std::size_t graph_number) const;

 private:
  class Traversal;

  /// Each edge is its successor's index plus one, times two, plus one if it waits only for the
  /// start. Unused ones are 0.
  template <std::size_t capacity>
  struct EdgeList {
    std::array<std::uint32_t, capacity> edges;
    std::uint32_t next_list;  ///< An index into `overflow_lists_`, or 0.
  };
  using OverflowList = EdgeList<15>;

  struct Node {
    Operation operation;
    std::uint32_t predecessor_count;
    EdgeList<2> successors;
  };
  struct Graph {
    std::size_t first_node;
    std::uint32_t operation_count;
    std::vector<std::uint32_t> roots;
  };

  PagedArray<Node> nodes_;
  PagedArray<OverflowList> overflow_lists_;
  std::uint32_t overflow_list_count_ = 0;
  std::vector<Graph> graphs_;
  std::size_t first_node_ = 0;
  std::uint32_t operation_count_ = 0;
  bool has_start_dependencies_ = false;
};

}  // namespace collsim::workloads
