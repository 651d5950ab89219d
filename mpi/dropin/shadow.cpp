#include "collsim/mpi/dropin/shadow.hpp"

#include <atomic>
#include <numeric>

#include "collsim/mpi/native/topology.hpp"
#include "collsim/platform/tree_manager.hpp"

namespace collsim::dropin {
namespace {

std::atomic<int> shadow_count = 0;

/// We cannot see the real switches, so a rank plays one that joins all the nodes.
std::optional<SwitchTree> one_switch_over(const NodeLayout& nodes, int ranks) {
  const platform::Description star{.topology = platform::Star{nodes.node_count()},
                                   .link = {platform::HostCosts::instant},
                                   .sharp = platform::sharp_generation("quantum")};
  std::vector<platform::NodeId> hosts(ranks);
  for (Rank rank = 0; rank < ranks; ++rank) hosts[rank] = nodes.node_of(rank);
  return platform::TreeManager{star}.admit(hosts);
}

}  // namespace

Shadow::Shadow(MPI_Comm comm, int node, mpi::Engine& engine, const Setup& setup,
               bool serves_nonblocking)
    : serves_nonblocking_{serves_nonblocking}, chain_{setup.chain.get()} {
  ++shadow_count;
  int is_inter = 0;
  Membership membership;
  PMPI_Comm_test_inter(comm, &is_inter);
  PMPI_Comm_rank(comm, &membership.rank);
  PMPI_Comm_size(comm, &membership.local.size);
  membership.remote = membership.local;
  if (is_inter != 0) {
    PMPI_Comm_remote_size(comm, &membership.remote.size);
    PMPI_Intercomm_merge(comm, 0, &comm_);
    int merged_rank = 0;
    PMPI_Comm_rank(comm_, &merged_rank);
    membership.local.first = merged_rank - membership.rank;
    membership.remote.first = membership.local.first == 0 ? membership.local.size : 0;
  } else {
    // A duplicate would run the copy functions of the program's attributes.
    PMPI_Comm_split(comm, 0, membership.rank, &comm_);
  }
  PMPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);
  if (setup.is_checked) PMPI_Comm_split(comm_, 0, 0, &check_comm_);
  if (is_inter == 0) topology_ = mpi::gather_topology(comm, comm_);

  everyone_.resize(membership.ranks());
  std::ranges::iota(everyone_, 0);
  std::vector<int> nodes(everyone_.size());
  PMPI_Allgather(&node, 1, MPI_INT, nodes.data(), 1, MPI_INT, comm_);
  nodes_ = NodeMap{nodes};
  communicator_.emplace(engine, mpi::Wire{.comm = comm_}, membership, nodes);
  if (!setup.chain) return;
  if (setup.chain->traits().uses_switches)
    switches_ = one_switch_over(nodes_.layout_of({ranks()}), ranks());
  communicator_->use_chain(*setup.chain, switches_ ? &*switches_ : nullptr);
}

CallContext Shadow::context_of(const Plan& plan, Mode mode) const {
  CallContext context{.nodes = &nodes_, .aggregators = communicator_->aggregators(), .mode = mode};
  context.describe_reduction(plan.op, plan.reduced_type);
  return context;
}

bool Shadow::is_declined(const Call& call, Mode mode) {
  // The root's group would have to go where the rest do, and not all of it knows the size.
  if (membership().is_inter() && has_root(call.collective)) return false;
  cuts_.clear();
  const Plan plan = plan_call(call, membership(), cuts_);
  const CallContext context = context_of(plan, mode);
  return chain_->declines_outright(facts_of(plan.invocation, membership(), context), context);
}

int Shadow::get_instance_count() { return shadow_count; }

Shadow::~Shadow() {
  --shadow_count;
  if (check_comm_ != MPI_COMM_NULL) PMPI_Comm_free(&check_comm_);
  PMPI_Comm_free(&comm_);
}

}  // namespace collsim::dropin
