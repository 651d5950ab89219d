#include "collsim/algorithms/patterns/direct.hpp"

#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::alltoall_direct {
namespace {

// Every block goes straight to its destination. These differ only in how many are in flight.
// Open MPI's window replaces whichever transfer ends first; this one replaces the oldest.
// Cost: (p - 1) * block / bandwidth, and a latency for each of ceil((p - 1) / in flight) steps.

const Registration at_once{
    linear_exchange<Alltoall>,
    {.name = "linear",
     .serves = {{Collective::alltoall, 1}, {Collective::alltoallv, 1}, {Collective::alltoallw}},
     .summary = "Every send and receive is posted at once. Empty blocks are not sent."}};

const Registration windowed{
    windowed_exchange<Alltoall>,
    {.name = "windowed",
     .serves = {{Collective::alltoall, 4, "scattered"},
                {Collective::alltoallv, 0, "scattered"},
                {Collective::alltoallw, 0, "scattered"}},
     .summary = "A window of sends and receives is in flight, awaited oldest first.",
     .parameters = {window_parameter}}};

// The pairwise exchanges are p - 1 permutations, so no rank ever has two senders at once.
// Cost: (p - 1) * (latency + block / bandwidth).
const Registration shifted{
    pairwise_exchange<ShiftedPairing, Alltoall>,
    {.name = "pairwise_shifted",
     .serves = {{Collective::alltoall, 2, "", "pairwise"},
                {Collective::alltoallv, 2, "", "pairwise"},
                {Collective::alltoallw}},
     .summary = "In step i a rank sends i ranks ahead and receives from i ranks behind."}};

const Registration by_xor{
    pairwise_exchange<XorPairing, Alltoall>,
    {.name = "pairwise_xor",
     .serves = {{Collective::alltoall, 0, "pairwise"}, {Collective::alltoallv}},
     .summary = "In step i a rank swaps blocks with its rank xor i."}};

const Registration pair{two_rank_exchange<Alltoall>,
                        {.name = "two_ranks",
                         .serves = {{Collective::alltoall, 5}},
                         .summary = "One swap, during which a rank copies its own block.",
                         .needs = {two_ranks}}};

}  // namespace
}  // namespace collsim::algorithms::alltoall_direct
