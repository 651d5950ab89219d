#pragma once

#include <cstddef>
#include <vector>

#include "collsim/core/transfer.hpp"

namespace collsim::sim {

/// A partition of the ranks into classes of equal size. They are cut into blocks of `block_size`,
/// and those of a block that are equal modulo `period` form a class. Its lowest rank represents it.
struct RankClasses {
  int period = 1;
  int block_size = 1;

  int get_class_size() const { return block_size / period; }
  /// Classes are numbered in the order of their representatives.
  int get_class_index(EndpointId rank) const { return rank / block_size * period + rank % period; }
  EndpointId get_member(int class_index, int member_index) const {
    return class_index / period * block_size + member_index * period + class_index % period;
  }
  EndpointId get_representative(EndpointId rank) const {
    return get_member(get_class_index(rank), 0);
  }
};

/// How the representatives of a symmetric call exchange messages without the other ranks. A message
/// takes its true route, and is then received by the representative of its destination.
class RankQuotient {
 public:
  /// What a representative's send or receive is matched by.
  struct Redirection {
    EndpointId peer = 0;  ///< As the algorithm names it.
    Direction direction = Direction::send;
    EndpointId receiver = 0;
    /// Equal for one send and one receive.
    int channel = 0;
  };

  RankQuotient(RankClasses classes, int rank_count)
      : classes_{classes}, branches_(rank_count / classes.get_class_size()) {}

  const RankClasses& get_classes() const { return classes_; }

  /// In the order in which each branch posts its transfers.
  void add_transfer(EndpointId rank, BranchId branch_id, const Redirection& redirection);

  /// For the next transfer that a representative posts. After its last transfer a branch starts
  /// again, as it does in a repeated call. Throws a Fault if this is not the transfer that was
  /// added.
  const Redirection& redirect_transfer(EndpointId rank, const TransferDescriptor& transfer);

 private:
  struct Branch {
    BranchId id = main_branch_id;
    std::size_t next_index = 0;
    std::vector<Redirection> redirections;
  };

  RankClasses classes_;
  std::vector<std::vector<Branch>> branches_;  ///< By class.
};

}  // namespace collsim::sim
