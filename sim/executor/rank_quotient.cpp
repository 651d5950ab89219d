#include "collsim/sim/executor/rank_quotient.hpp"

#include <algorithm>

namespace collsim::sim {

void RankQuotient::add_transfer(EndpointId rank, BranchId branch_id,
                                const Redirection& redirection) {
  std::vector<Branch>& branches = branches_[classes_.get_class_index(rank)];
  auto branch = std::ranges::find(branches, branch_id, &Branch::id);
  if (branch == branches.end()) branch = branches.insert(branch, {.id = branch_id});
  branch->redirections.push_back(redirection);
}

const RankQuotient::Redirection& RankQuotient::redirect_transfer(
    EndpointId rank, const TransferDescriptor& transfer) {
  std::vector<Branch>& branches = branches_[classes_.get_class_index(rank)];
  if (const auto branch = std::ranges::find(branches, transfer.branch_id, &Branch::id);
      branch != branches.end()) {
    if (branch->next_index == branch->redirections.size()) branch->next_index = 0;
    const Redirection& next = branch->redirections[branch->next_index++];
    if (next.peer == transfer.peer && next.direction == transfer.direction) return next;
  }
  throw Fault{FaultKind::divergent_paths, "the rank's transfers differ between two runs",
              transfer.where};
}

}  // namespace collsim::sim
