#include "collsim/algorithms/patterns/direct.hpp"

#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::allgather_direct {
namespace {

// Every rank sends its own block to every other. These differ only in how many are in flight.
// Cost: (p - 1) * block / bandwidth, and a latency for each of ceil((p - 1) / in flight) steps.

const Registration at_once{
    linear_exchange<Allgather>,
    {.name = "linear",
     .serves = {{Collective::allgather, 8, "", "linear"}, {Collective::allgatherv}},
     .summary = "Every rank sends its block to all others at once."}};

const Registration windowed{
    windowed_exchange<Allgather>,
    {.name = "windowed",
     .serves = {{Collective::allgather, 0, "", "batched"}, {Collective::allgatherv}},
     .summary = "Every rank sends its block to a window of others at a time, awaited oldest first.",
     .parameters = {window_parameter}}};

const Registration shifted{pairwise_exchange<ShiftedPairing, Allgather>,
                           {.name = "pairwise_shifted",
                            .serves = {{Collective::allgather}, {Collective::allgatherv}},
                            .summary = "In step i a rank sends its block i ranks ahead."}};

const Registration by_xor{pairwise_exchange<XorPairing, Allgather>,
                          {.name = "pairwise_xor",
                           .serves = {{Collective::allgather}, {Collective::allgatherv}},
                           .summary = "In step i a rank swaps its block with its rank xor i."}};

const Registration pair{two_rank_exchange<Allgather>,
                        {.name = "two_ranks",
                         .serves = {{Collective::allgather, 6}, {Collective::allgatherv, 5}},
                         .summary = "One swap, during which a rank copies its own block.",
                         .needs = {two_ranks}}};

}  // namespace
}  // namespace collsim::algorithms::allgather_direct
