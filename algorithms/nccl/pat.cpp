#include "collsim/algorithms/nccl/kernel.hpp"
#include "collsim/core/registry/selection.hpp"

// The catalogue's parallel aggregated trees, in a GPU kernel.
namespace collsim::algorithms::nccl {
namespace {

Task run_pat(Comm comm, Invocation call) {
  comm.endpoint().launch_kernel({GpuProtocol::simple});
  Selection selection{find_algorithm(call.collective, CommunicatorKind::intra, "pat")};
  selection.set("buffer", mebibytes(4).value);
  co_await run(selection, comm, call);
}

const Registration pat_registration =
    register_kernel("nccl_pat", run_pat,
                    {.serves = {{Collective::allgather}},
                     .summary = "NCCL's parallel aggregated trees, with its buffer of 4 MiB."});

const Registration pat_reduce_scatter_registration =
    register_kernel("nccl_pat", run_pat,
                    {.serves = {{Collective::reduce_scatter_block}, {Collective::reduce_scatter}},
                     .summary = "NCCL's parallel aggregated trees, with its buffer of 4 MiB.",
                     .needs = {commutative_op}});

}  // namespace
}  // namespace collsim::algorithms::nccl
