#include "collsim/algorithms/patterns/bruck.hpp"

#include "collsim/core/algorithm.hpp"

namespace collsim::algorithms::alltoall_bruck {
namespace {

// Blocks travel in bundles, and make one hop for each digit of the distance that they must go
// (Bruck and others, 1997).
// Cost: ceil(log_k(p)) * (latency + p * (k - 1) / k * block / bandwidth), and the packing.
const Registration registration{
    bruck_alltoall,
    {.name = "bruck",
     .serves = {{Collective::alltoall, 3, "brucks", "bruck"}},
     .summary = "Bundles of blocks make one hop for each digit of their distance.",
     .parameters = {Parameter::radix(2)}}};

}  // namespace
}  // namespace collsim::algorithms::alltoall_bruck
