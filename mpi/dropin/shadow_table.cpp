#include "collsim/mpi/dropin/shadow_table.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <string_view>

#include "collsim/support/error.hpp"

namespace collsim::dropin {
namespace {

// A shadow takes context ids from the program. MPICH has 2,048 in all, and Open MPI's ob1 65,536.
#if defined(OPEN_MPI) || defined(SMPI_H)
constexpr int max_shadow_count = mpi::is_simulated ? INT_MAX : 1024;
#else
constexpr int max_shadow_count = 40;
#endif

/// A communicator that this thread is freeing. Delete callbacks can free others, so they form a
/// stack.
struct FreedCommunicator {
  MPI_Comm comm;
  Shadow* shadow;
  const FreedCommunicator* outer;
};
thread_local const FreedCommunicator* innermost_freed = nullptr;

int hash_to_int(std::string_view text) {
  return static_cast<int>(std::hash<std::string_view>{}(text) >> 33);
}

/// A hash collision merges two nodes, which affects only performance.
int compute_node_id() {
  std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
  int length = 0;
  PMPI_Get_processor_name(name.data(), &length);
  return hash_to_int(name.data());
}

using AgreedValues = std::array<int, 4>;

/// The element-wise maximum over both groups of `comm`.
AgreedValues reduce_maximum(AgreedValues values, MPI_Comm comm) {
  // On an inter-communicator each round returns the other group's maximum.
  for (int round = is_inter_communicator(comm) ? 2 : 1; round > 0; --round) {
    AgreedValues maxima{};
    PMPI_Allreduce(values.data(), maxima.data(), std::tuple_size_v<AgreedValues>, MPI_INT, MPI_MAX,
                   comm);
    std::ranges::transform(values, maxima, values.begin(), std::ranges::max);
  }
  return values;
}

int release_shadow(MPI_Comm /*comm*/, int /*keyval*/, void* attribute, void* /*state*/) {
  delete static_cast<std::shared_ptr<Shadow>*>(attribute);
  return MPI_SUCCESS;
}

}  // namespace

ShadowTable::ShadowTable(const Job& job, const Setup& setup, mpi::Engine& engine,
                         bool has_background_progress)
    : job_{job},
      setup_{setup},
      engine_{engine},
      has_background_progress_{has_background_progress},
      node_id_{compute_node_id()} {
  PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, release_shadow, &keyval_, nullptr);
}

ShadowTable::~ShadowTable() { PMPI_Comm_free_keyval(&keyval_); }

void ShadowTable::add(MPI_Comm comm, MPI_Comm parent) {
  const bool is_predefined = comm == MPI_COMM_WORLD || comm == MPI_COMM_SELF;
  if (!is_predefined) {
    if (comm == MPI_COMM_NULL || (setup_.is_all_native && setup_.report_path.empty())) return;
    if (!mpi::is_simulated && find(parent) == nullptr && !job_.contains(comm)) return;
  }
  const int settings = hash_to_int(setup_.summary());
  const auto [max_settings, negated_min_settings, shadow_count, lacks_progress] = reduce_maximum(
      {settings, -settings, Shadow::get_instance_count(), has_background_progress_ ? 0 : 1}, comm);
  if (max_settings != -negated_min_settings) {
    throw InputError{
        "the COLLSIM_ variables differ between ranks; have the launcher pass them to all"};
  }
  if (shadow_count >= max_shadow_count) return;

  if (comm != MPI_COMM_SELF && parent == MPI_COMM_NULL) mpi::read_tag_bound(comm);
  auto shadow = std::make_shared<Shadow>(comm, node_id_, engine_, setup_, lacks_progress == 0);
  if (shadow->ranks() == job_.size)
    std::call_once(job_shadow_assignment_, [&] { job_shadow_ = shadow; });
  if (is_predefined) {
    (comm == MPI_COMM_WORLD ? world_shadow_ : self_shadow_) = std::move(shadow);
  } else {
    PMPI_Comm_set_attr(comm, keyval_, new std::shared_ptr<Shadow>{std::move(shadow)});
  }
}

Shadow* ShadowTable::find(MPI_Comm comm) const {
  if (comm == MPI_COMM_WORLD) return world_shadow_.get();
  if (comm == MPI_COMM_SELF) return self_shadow_.get();
  if (comm == MPI_COMM_NULL) return nullptr;
  for (const auto* freed = innermost_freed; freed != nullptr; freed = freed->outer) {
    if (freed->comm == comm) return freed->shadow;
  }
  std::shared_ptr<Shadow>* attribute = nullptr;
  int is_set = 0;
  PMPI_Comm_get_attr(comm, keyval_, static_cast<void*>(&attribute), &is_set);
  return is_set != 0 ? attribute->get() : nullptr;
}

int ShadowTable::free_communicator(MPI_Comm* comm, int (*free_function)(MPI_Comm*)) const {
  // SMPI's ranks share thread-local variables.
  Shadow* const shadow = comm != nullptr && !mpi::is_simulated ? find(*comm) : nullptr;
  if (shadow == nullptr) return free_function(comm);
  const std::shared_ptr<Shadow> owner = shadow->shared_from_this();
  const FreedCommunicator freed{*comm, shadow, innermost_freed};
  innermost_freed = &freed;
  const int error = free_function(comm);
  innermost_freed = freed.outer;
  return error;
}

}  // namespace collsim::dropin
