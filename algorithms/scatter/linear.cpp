#include "collsim/algorithms/patterns/rooted.hpp"
#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::scatter_linear {
namespace {

// The root sends each rank its block, all at once.
// Cost: latency + (p - 1) * block / bandwidth.
Task linear(Comm comm, Scatter call) { return linear_scatter(comm, call, comm.remote_size()); }

// The same, each send after the one before.
// Cost: (p - 1) * (latency + block / bandwidth).
Task sequential(Comm comm, Scatter call) { return linear_scatter(comm, call, 1); }

const Registration at_once{
    linear,
    {.name = "linear",
     .serves = {{Collective::scatter, 3}, {Collective::scatterv, 0, "linear", "linear"}},
     .summary = "The root sends each rank its block, all at once."}};

const Registration in_turn{sequential,
                           {.name = "sequential",
                            .serves = {{Collective::scatter, 1}},
                            .summary = "The root sends each rank its block, one after another."}};

const Registration between_groups{
    linear,
    {.name = "linear",
     .serves = {{Collective::scatter, 0, "linear"}, {Collective::scatterv, 0, "linear"}},
     .communicator = CommunicatorKind::inter,
     .summary = "The root sends each remote rank its block, all at once."}};

}  // namespace
}  // namespace collsim::algorithms::scatter_linear
