#include "collsim/libraries/mpi/host_work.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace collsim::libraries {
namespace {

using enum Collective;

/// glibc's malloc keeps a freed buffer below this size for the next call,
constexpr Bytes mmap_threshold = mebibytes(32);
/// but trims its heap when two buffers of this size are freed together.
constexpr Bytes trim_threshold = kibibytes(256);

/// In whole vectors, on the busiest rank.
struct HostWork {
  Collective collective;
  std::string_view algorithm;
  /// By MpiFamily, beyond the copies of our version. Read from Open MPI 4.1.4 and MPICH 4.0.2.
  std::array<int, 2> copies;
  /// Newly mapped in each call, from `min_faulted_size`. Counted as page faults on 8 ranks.
  double faulted = 0;
  Bytes min_faulted_size = mmap_threshold;
};

constexpr auto host_work_table = std::to_array<HostWork>({
    {gather, "binomial", {0, 0}, 0.5},
    {scatter, "binomial", {0, 0}, 0.5, mmap_threshold * 2},
    {allgather, "bruck", {0, 0}, 1},
    {alltoall, "bruck", {0, 0}, 1},
    {reduce, "linear", {0, 0}, 1},
    {reduce, "chain", {0, 0}, 1, trim_threshold},
    {reduce, "pipeline", {0, 0}, 1, trim_threshold},
    {reduce, "binary", {0, 0}, 2, trim_threshold},
    {reduce, "in_order_binary", {0, 0}, 2, trim_threshold},
    {reduce, "binomial", {0, 1}, 2, trim_threshold},
    {reduce, "rabenseifner", {1, 1}, 1.5, trim_threshold},
    {allreduce, "linear", {0, 0}, 1},
    {allreduce, "recursive_doubling", {2, 1}, 1},
    {allreduce, "rabenseifner", {1, 1}, 0.5},
    {allreduce, "ring", {1, 1}},
    {allreduce, "segmented_ring", {1, 1}},
    {reduce_scatter, "ring", {1, 1}, 1},
    {reduce_scatter, "recursive_halving", {1, 1}, 1.5, trim_threshold},
    {reduce_scatter, "butterfly", {1, 1}, 1.5, trim_threshold},
    {reduce_scatter, "permuted_halving", {0, 0}, 1.5, trim_threshold},
    {reduce_scatter, "recursive_doubling", {0, 0}, 2, trim_threshold},
});

bool is_segmented(const Selection& selection) {
  const auto& parameters = selection.algorithm->parameters;
  const auto segment = std::ranges::find(parameters, "segment", &Parameter::name);
  return segment != parameters.end() && selection.values.at(segment - parameters.begin()) > 0;
}

}  // namespace

void charge_host_work(MpiFamily family, const Selection& selection, const Comm& comm,
                      const Invocation& call) {
  const Collective collective =
      is_reduce_scatter(call.collective) ? reduce_scatter : call.collective;
  const auto* found = std::ranges::find_if(host_work_table, [&](const HostWork& work) {
    return work.collective == collective && work.algorithm == selection.name();
  });
  if (found == host_work_table.end() || comm.is_inter()) return;
  HostWork work = *found;
  // With segments, only the accumulator of a tree is as long as the vector.
  if (collective == reduce && is_segmented(selection)) {
    work.faulted = 1;
    work.min_faulted_size = mmap_threshold;
  }
  // In Open MPI's trees the root receives its first child's vector into the result buffer.
  if (collective == reduce && family == MpiFamily::open_mpi && comm.size() == 2 &&
      selection.name() != "rabenseifner")
    work.faulted = 0;
  int copies = work.copies.at(std::to_underlying(family));
  const auto* vectors = std::get_if<Allreduce>(&call.arguments);
  if (vectors != nullptr && vectors->input == vectors->output) copies = std::max(copies - 1, 0);

  const Bytes size = facts_of(call, comm).size * (has_one_vector(collective) ? 1 : comm.size());
  if (size >= work.min_faulted_size && work.faulted > 0) {
    comm.endpoint().charge_page_faults(
        Bytes{static_cast<Count>(work.faulted * static_cast<double>(size.value))});
  }
  if (copies > 0) comm.endpoint().charge_packing(size * copies);
}

}  // namespace collsim::libraries
