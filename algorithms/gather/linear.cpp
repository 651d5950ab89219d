#include "collsim/algorithms/patterns/rooted.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::gather_linear {
namespace {

// Every rank sends its block to the root, which has posted all its receives.
// Cost: latency + (p - 1) * block / bandwidth.
Task linear(Comm comm, Gather call) { return linear_gather(comm, call, comm.remote_size()); }

// The same, each receive after the one before.
// Cost: (p - 1) * (latency + block / bandwidth).
Task sequential(Comm comm, Gather call) { return linear_gather(comm, call, 1); }

const Registration at_once{
    linear,
    {.name = "linear",
     .serves = {{Collective::gather}, {Collective::gatherv, 0, "linear", "linear"}},
     .summary = "The root receives every rank's block, all at once."}};

const Registration in_turn{sequential,
                           {.name = "sequential",
                            .serves = {{Collective::gather, 1}},
                            .summary = "The root receives every rank's block, one after another."}};

const Registration between_groups{
    linear,
    {.name = "linear",
     .serves = {{Collective::gather, 0, "linear"}, {Collective::gatherv, 0, "linear"}},
     .communicator = CommunicatorKind::inter,
     .summary = "The root receives every remote rank's block, all at once."}};

}  // namespace
}  // namespace collsim::algorithms::gather_linear
