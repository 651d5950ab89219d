#include <array>
#include <span>

#include "collsim/libraries/mpi/open_mpi_rules.hpp"
#include "collsim/support/text.hpp"
#include "collsim/support/unit_text.hpp"

namespace collsim::libraries {
namespace {

using enum Collective;

struct FixedRule {
  Collective collective;
  int min_ranks;
  /// Pairs of a minimum size and an id. The size is a scenario's, but reduce_scatter's is the
  /// total.
  std::string_view steps;
};

// From Open MPI 4.1.4. A test logs which of its functions a call enters.
constexpr auto commutative_rules = std::to_array<FixedRule>({
    {barrier, 2, "0:3"},
    {barrier, 4, "0:1"},
    {barrier, 8, "0:3"},
    {barrier, 64, "0:4"},
    {barrier, 256, "0:6"},
    {barrier, 512, "0:4"},
    {barrier, 1024, "0:6"},
    {barrier, 4096, "0:4"},
    {bcast, 2, "0:3 32:5 256:3 512:7 1KiB:1 32KiB:5 128KiB:2 256KiB:1 512KiB:6 1MiB:5"},
    {bcast, 4, "0:5 64:6 128:5 2KiB:6 8KiB:1 1MiB:2"},
    {bcast, 8, "0:7 8:5 64:7 4KiB:5 16KiB:6 32KiB:1"},
    {bcast, 16, "0:7 4KiB:6 1MiB:8"},
    {bcast, 32, "0:6 2KiB:7"},
    {bcast, 64, "0:7"},
    {bcast, 128, "0:6 2:5 16KiB:1 32KiB:5 64KiB:7"},
    {bcast, 256, "0:7 16KiB:4 32KiB:7"},
    {bcast, 1024, "0:7 512KiB:8"},
    {bcast, 2048, "0:7 256KiB:8"},
    {bcast, 4096, "0:7 8KiB:5 16KiB:7 256KiB:8"},
    {reduce, 2, "0:7 8:4 16:3 32:1 256KiB:3 512KiB:2 1MiB:3"},
    {reduce, 4, "0:4 4KiB:2 64KiB:5 256KiB:1 512KiB:5 1MiB:1"},
    {reduce, 8, "0:4 8KiB:5"},
    {reduce, 16, "0:4 4KiB:5"},
    {reduce, 32, "0:5"},
    {reduce, 256, "0:5 8KiB:6 16KiB:5"},
    {reduce, 512, "0:5"},
    {reduce, 2048, "0:5 512:6 1KiB:5 8KiB:6 16KiB:5"},
    {reduce, 4096, "0:5 16:6 32:5 1KiB:6 2KiB:5 8KiB:6 16KiB:5"},
    {allreduce, 2, "0:4 8:3 4KiB:4 8KiB:3 16KiB:4 64KiB:5 256KiB:6"},
    {allreduce, 4, "0:4 16:3 8KiB:6"},
    {allreduce, 8, "0:3 8KiB:6"},
    {allreduce, 16, "0:5 64:3 4KiB:6"},
    {allreduce, 32, "0:5 128:6"},
    {allreduce, 64, "0:3 256KiB:6"},
    {allreduce, 128, "0:2 128KiB:3 256KiB:6"},
    {allreduce, 256, "0:2 4KiB:6"},
    {allreduce, 512, "0:2 2KiB:3 16KiB:6"},
    {allreduce, 2048, "0:2 2KiB:5 4KiB:3 16KiB:6"},
    {allreduce, 4096, "0:2 2KiB:5 16KiB:3 32KiB:6"},
    {allgather, 2, "0:6"},
    {allgather, 3, "0:3"},
    {allgather, 32, "0:3 1KiB:5 64KiB:4"},
    {allgather, 64, "0:3 512:5 64KiB:4"},
    {allgather, 128, "0:3 512:5 128KiB:4 512KiB:5 1MiB:4"},
    {allgather, 256, "0:3 32:2 128:3 1KiB:5 128KiB:4 512KiB:5 1MiB:4"},
    {allgather, 512, "0:3 64:2 256:3 2KiB:5"},
    {allgather, 1024, "0:3 4:2 8:3 16:2 32:3 256:2 512:3 4KiB:5"},
    {allgather, 2048, "0:2 32:3 128:2 512:3 4KiB:5"},
    {allgather, 4096, "0:3 2:2 8:3 16:2 512:3 4KiB:5"},
    {allgatherv, 2, "0:3 2KiB:5 4KiB:3 8KiB:5"},
    {allgatherv, 3, "0:1 256:4 4KiB:3 8KiB:4 16KiB:2 256KiB:4"},
    {allgatherv, 8, "0:1 1KiB:2"},
    {allgatherv, 16, "0:1 128:2 256KiB:3"},
    {allgatherv, 32, "0:1 256:2 8KiB:3"},
    {allgatherv, 64, "0:1 256:2 4KiB:3"},
    {allgatherv, 128, "0:2 1KiB:4 64KiB:3"},
    {allgatherv, 256, "0:2 1KiB:3"},
    {allgatherv, 512, "0:2 512:1 1KiB:2 4KiB:4 1MiB:3"},
    {allgatherv, 1024, "0:2 4KiB:4"},
    {reduce_scatter, 2, "0:3 64KiB:4 128KiB:3"},
    {reduce_scatter, 4, "0:1 8:2 256KiB:3"},
    {reduce_scatter, 8, "0:2 256KiB:3"},
    {reduce_scatter, 32, "0:1 64:2 2KiB:4 512KiB:3"},
    {reduce_scatter, 64, "0:1 256:2 512:4 2KiB:2 4KiB:4"},
    {reduce_scatter, 128, "0:1 256:2 512:4"},
    {reduce_scatter, 256, "0:1 256:2 1KiB:4"},
    {reduce_scatter, 512, "0:1 512:2 2KiB:4 8KiB:2 16KiB:4"},
    {reduce_scatter, 1024, "0:1 512:2 4KiB:4 16KiB:2 32KiB:4"},
    {reduce_scatter, 2048, "0:1 512:2 4KiB:4"},
    {reduce_scatter, 4096, "0:1 1KiB:2 8KiB:4"},
    {reduce_scatter_block, 2, "0:2 4:4 8:3 16:4 128:3 256:4 4KiB:3 8KiB:4 128KiB:1"},
    {reduce_scatter_block, 4, "0:3 8:2 32:4 256:3 8KiB:4 16KiB:3 1MiB:1"},
    {reduce_scatter_block, 8, "0:1 4:3 32:4 128:3 512KiB:1 4MiB:4"},
    {reduce_scatter_block, 16, "0:1 32:3 512KiB:1 2MiB:3 4MiB:4"},
    {reduce_scatter_block, 32, "0:3 4:1 16:4 64KiB:1 256KiB:4"},
    {alltoall, 2, "0:2 2:5 4:2 16:5 64:2 256:5 4KiB:2 32KiB:4 256KiB:5 1MiB:2"},
    {alltoall, 3, "0:4 8KiB:1 16KiB:4 64KiB:1 512KiB:2 1MiB:1"},
    {alltoall, 8, "0:4 256KiB:1"},
    {alltoall, 16, "0:4 4:3 512:4 8KiB:1 32KiB:4 256KiB:1 512KiB:4"},
    {alltoall, 32, "0:3 512:1 512KiB:4"},
    {alltoall, 64, "0:3 1KiB:1 2KiB:4 4KiB:1 256KiB:2"},
    {alltoall, 128, "0:3 1KiB:4 2KiB:1 256KiB:2"},
    {alltoall, 256, "0:3 1KiB:4 8KiB:1 32KiB:2"},
    {alltoall, 512, "0:3 512:4 8KiB:1 16KiB:4 128KiB:1 256KiB:2"},
    {alltoall, 1024, "0:3 512:4 1KiB:1 2KiB:4 16KiB:1 256KiB:4"},
    {alltoall, 2048, "0:3 1KiB:4 4KiB:1 8KiB:4 128KiB:1"},
    {alltoall, 4096, "0:3 2KiB:4 8KiB:1 16KiB:4 32KiB:1 64KiB:4"},
    {gather, 2, "0:3 2:1 4:2 32KiB:1 64KiB:2 128KiB:3"},
    {gather, 4, "0:2 1KiB:1 8KiB:2 32KiB:1 256KiB:3"},
    {gather, 8, "0:2"},
    {gather, 256, "0:2 2KiB:1 8KiB:2"},
    {gather, 512, "0:2"},
    {scatter, 2, "0:3 2:1 128KiB:3 256KiB:1"},
    {scatter, 4, "0:2 2KiB:1 4KiB:2 8KiB:1 32KiB:3 1MiB:1"},
    {scatter, 8, "0:2 16KiB:3 1MiB:1"},
    {scatter, 16, "0:2 16KiB:1 32KiB:3"},
    {scatter, 32, "0:2 512:3 8KiB:2 16KiB:3"},
    {scatter, 64, "0:2 512:3"},
    {alltoallv, 2, "0:2"},
    {alltoallv, 4, "0:1"},
    {alltoallv, 64, "0:2"},
    {alltoallv, 128, "0:1"},
    {alltoallv, 256, "0:2"},
    {alltoallv, 1024, "0:1"},
});

constexpr auto noncommutative_rules = std::to_array<FixedRule>({
    {reduce, 2, "0:6 8:1"},
    {reduce, 4, "0:1"},
    {reduce, 8, "0:6 1KiB:1 8KiB:6 16KiB:1 256KiB:6"},
    {reduce, 16, "0:6"},
    {reduce, 128, "0:6 512:1 1KiB:6"},
    {reduce, 256, "0:6"},
    {allreduce, 2, "0:3 128KiB:1"},
    {allreduce, 4, "0:3"},
    {allreduce, 8, "0:3 1MiB:2"},
    {allreduce, 16, "0:3"},
    {allreduce, 128, "0:2 128KiB:3 512KiB:2"},
    {allreduce, 256, "0:2 4KiB:3 512KiB:2"},
    {allreduce, 512, "0:2 2KiB:3"},
    {reduce_scatter, 2, "0:1"},
    {reduce_scatter_block, 2, "0:1"},
});

}  // namespace

int choose_open_mpi_4_1_id(const CallFeatures& call) {
  std::span<const FixedRule> rules = commutative_rules;
  if (!call.op_commutes) rules = noncommutative_rules;
  std::string_view steps;
  for (const FixedRule& rule : rules) {
    if (rule.collective == call.collective && rule.min_ranks <= call.ranks) steps = rule.steps;
  }
  const Bytes size = call.collective == reduce_scatter ? call.total_size : call.size;
  int id = 0;
  for (const std::string_view step : split(steps, ' ')) {
    const auto [min_size, step_id] = cut(step, ':');
    if (parse_size(min_size) > size) break;
    id = parse_int(step_id);
  }
  return id;
}

}  // namespace collsim::libraries
