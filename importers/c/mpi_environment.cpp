// MPI's functions on memory, errors and the environment, for the running rank.

#include <fmt/format.h>

#include "collsim/core/nodes.hpp"
#include "collsim/importers/c/rank_runtime.hpp"

namespace collsim::importers {
namespace {

void write_string(RankRuntime& rank, const std::string& value, char* text, int* length) {
  for (std::size_t i = 0; i <= value.size(); ++i) rank.write_value(text + i, value[i]);
  rank.write_value(length, static_cast<int>(value.size()));
}

}  // namespace
}  // namespace collsim::importers

using collsim::FaultKind;

COLLSIM_DEFINE_MPI(Alloc_mem)(MPI_Aint size, MPI_Info /*info*/, void* result) {
  COLLSIM_SERVE(
      rank.write_value(static_cast<MPI_Aint*>(result), rank.get_storage().allocate(size)));
}

COLLSIM_DEFINE_MPI(Free_mem)(void* block) {
  COLLSIM_SERVE(rank.get_storage().deallocate(collsim::importers::from_pointer(block)));
}

COLLSIM_DEFINE_MPI(Error_string)(int code, char* text, int* length) {
  COLLSIM_SERVE(write_string(rank, describe_error_code(code), text, length));
}

COLLSIM_DEFINE_MPI(Error_class)(int code, int* error_class) {
  COLLSIM_SERVE(rank.write_value(error_class, code));
}

// An invalid call is a finding under any handler.
COLLSIM_DEFINE_MPI(Comm_set_errhandler)(MPI_Comm comm, MPI_Errhandler /*handler*/) {
  COLLSIM_SERVE(rank.get_handles().get_comm(comm, true));
}

COLLSIM_DEFINE_MPI(Get_processor_name)(char* name, int* length) {
  COLLSIM_SERVE({
    const int node = rank.get_comm().nodes().node_of(rank.get_comm().rank());
    write_string(rank, fmt::format("node{}", node), name, length);
  });
}

COLLSIM_DEFINE_MPI(Initialized)(int* flag) { COLLSIM_SERVE(rank.write_value(flag, 1)); }

COLLSIM_DEFINE_MPI(Finalized)(int* flag) { COLLSIM_SERVE(rank.write_value(flag, 0)); }

COLLSIM_DEFINE_MPI(Query_thread)(int* level) {
  COLLSIM_SERVE(rank.write_value<int>(level, MPI_THREAD_SINGLE));
}

COLLSIM_DEFINE_MPI(Abort)(MPI_Comm /*comm*/, int code) {
  COLLSIM_SERVE(
      rank.throw_fault(FaultKind::error_return,
                       fmt::format("it calls MPI_Abort with code {} in a valid call", code)));
}

COLLSIM_DEFINE_MPI(Init)(int* /*count*/, char*** /*arguments*/) {
  COLLSIM_SERVE(rank.throw_fault(FaultKind::misuse, "a collective calls MPI_Init"));
}

COLLSIM_DEFINE_MPI(Init_thread)
(int* /*count*/, char*** /*arguments*/, int /*required*/, int* /*provided*/) {
  COLLSIM_SERVE(rank.throw_fault(FaultKind::misuse, "a collective calls MPI_Init_thread"));
}

COLLSIM_DEFINE_MPI(Finalize)() {
  COLLSIM_SERVE(rank.throw_fault(FaultKind::misuse, "a collective calls MPI_Finalize"));
}

double PMPI_Wtime() { return 0; }
double MPI_Wtime() { return 0; }
double PMPI_Wtick() { return 1e-9; }
double MPI_Wtick() { return PMPI_Wtick(); }
