// On two ranks, times the drop-in's collectives beside the same algorithms written by hand, which
// on two ranks are one exchange or one message. Run it with the drop-in preloaded.

#include <algorithm>
#include <vector>

#include <fmt/core.h>
#include <mpi.h>

#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 5
#include <mpi-ext.h>
#define MPI_Allreduce_init MPIX_Allreduce_init
#endif

namespace {

struct Pair {
  MPI_Comm comm = MPI_COMM_NULL;
  int rank = 0;
  int count = 0;
  std::vector<double> in;
  std::vector<double> out;
  MPI_Request persistent = MPI_REQUEST_NULL;

  int peer() const { return 1 - rank; }
  void exchange(const double* from, double* into) const {
    PMPI_Sendrecv(from, count, MPI_DOUBLE, peer(), 0, into, count, MPI_DOUBLE, peer(), 0, comm,
                  MPI_STATUS_IGNORE);
  }
  const double* block_in(int owner) const { return in.data() + std::ptrdiff_t{owner} * count; }
  double* block_out(int owner) { return out.data() + std::ptrdiff_t{owner} * count; }
};

void allreduce_by_hand(Pair& pair) {
  pair.exchange(pair.in.data(), pair.out.data());
  PMPI_Reduce_local(pair.in.data(), pair.out.data(), pair.count, MPI_DOUBLE, MPI_SUM);
}

void allreduce(Pair& pair) {
  MPI_Allreduce(pair.in.data(), pair.out.data(), pair.count, MPI_DOUBLE, MPI_SUM, pair.comm);
}

void start_allreduce(Pair& pair) {
  MPI_Start(&pair.persistent);
  MPI_Wait(&pair.persistent, MPI_STATUS_IGNORE);
}

// The root alternates, or a root that never waits would measure only how fast a queue fills.
void bcasts_by_hand(Pair& pair) {
  for (const int root : {0, 1}) {
    if (pair.rank == root) {
      PMPI_Send(pair.out.data(), pair.count, MPI_DOUBLE, pair.peer(), 0, pair.comm);
    } else {
      PMPI_Recv(pair.out.data(), pair.count, MPI_DOUBLE, root, 0, pair.comm, MPI_STATUS_IGNORE);
    }
  }
}

void bcasts(Pair& pair) {
  for (const int root : {0, 1}) MPI_Bcast(pair.out.data(), pair.count, MPI_DOUBLE, root, pair.comm);
}

void allgather_by_hand(Pair& pair) {
  std::copy_n(pair.in.data(), pair.count, pair.block_out(pair.rank));
  pair.exchange(pair.block_out(pair.rank), pair.block_out(pair.peer()));
}

void allgather(Pair& pair) {
  MPI_Allgather(pair.in.data(), pair.count, MPI_DOUBLE, pair.out.data(), pair.count, MPI_DOUBLE,
                pair.comm);
}

void alltoall_by_hand(Pair& pair) {
  std::copy_n(pair.block_in(pair.rank), pair.count, pair.block_out(pair.rank));
  pair.exchange(pair.block_in(pair.peer()), pair.block_out(pair.peer()));
}

void alltoall(Pair& pair) {
  MPI_Alltoall(pair.in.data(), pair.count, MPI_DOUBLE, pair.out.data(), pair.count, MPI_DOUBLE,
               pair.comm);
}

using Call = void (*)(Pair&);

double seconds_per_call(Call call, Pair& pair) {
  const int calls = std::clamp(16384 / pair.count, 2, 100);
  call(pair);
  const double start = PMPI_Wtime();
  for (int i = 0; i < calls; ++i) call(pair);
  return (PMPI_Wtime() - start) / calls;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

// They take many short turns, so that both meet the same state of the machine.
void race(const char* name, Call ours, Call by_hand, Pair& pair) {
  constexpr int turns = 301;
  std::vector<double> hand_times(turns);
  std::vector<double> ratios(turns);
  for (int turn = 0; turn < turns; ++turn) {
    hand_times[turn] = seconds_per_call(by_hand, pair);
    ratios[turn] = seconds_per_call(ours, pair) / hand_times[turn];
  }
  if (pair.rank == 0)
    fmt::print("{:<10} {:>8} {:>12.3f} {:>6.2f}\n", name, 8 * pair.count, 1e6 * median(hand_times),
               median(ratios));
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  Pair pair;
  int size = 0;
  MPI_Comm_dup(MPI_COMM_WORLD, &pair.comm);
  MPI_Comm_rank(pair.comm, &pair.rank);
  MPI_Comm_size(pair.comm, &size);
  if (size != 2) {
    fmt::print(stderr, "run it on two ranks\n");
    MPI_Abort(MPI_COMM_WORLD, 2);
  }
  if (pair.rank == 0)
    fmt::print("{:<10} {:>8} {:>12} {:>6}\n", "collective", "bytes", "by hand, us", "ratio");
  for (const int bytes : {8, 4 << 10, 64 << 10, 1 << 20}) {
    pair.count = bytes / 8;
    pair.in.assign(std::size_t{2} * pair.count, 1);
    pair.out = pair.in;
    race("allreduce", allreduce, allreduce_by_hand, pair);
    race("2 bcasts", bcasts, bcasts_by_hand, pair);
    race("allgather", allgather, allgather_by_hand, pair);
    race("alltoall", alltoall, alltoall_by_hand, pair);
    // This row's baseline is the drop-in's blocking allreduce.
    MPI_Allreduce_init(pair.in.data(), pair.out.data(), pair.count, MPI_DOUBLE, MPI_SUM, pair.comm,
                       MPI_INFO_NULL, &pair.persistent);
    race("persistent", start_allreduce, allreduce, pair);
    MPI_Request_free(&pair.persistent);
  }
  MPI_Finalize();
}
