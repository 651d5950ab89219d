#include "collsim/algorithms/patterns/neighbors.hpp"

namespace collsim::algorithms::neighbor_direct {
namespace {

// One message for each edge, all posted at once.
// Cost with d neighbours: latency + d * block / bandwidth.
template <class Call>
Task exchange_directly(Comm comm, Call call) {
  Requests requests = comm.requests();
  start_edge_transfers(comm, call, requests, [](Rank /*neighbor*/) { return true; });
  co_await requests.wait_all();
}

constexpr std::string_view summary =
    "A message for each edge, all posted at once. Empty blocks are not sent.";

const Registration allgather{
    exchange_directly<NeighborAllgather>,
    {.name = "direct",
     .serves = {{Collective::neighbor_allgather}, {Collective::neighbor_allgatherv}},
     .summary = summary}};

const Registration alltoall{exchange_directly<NeighborAlltoall>,
                            {.name = "direct",
                             .serves = {{Collective::neighbor_alltoall},
                                        {Collective::neighbor_alltoallv},
                                        {Collective::neighbor_alltoallw}},
                             .summary = summary}};

}  // namespace
}  // namespace collsim::algorithms::neighbor_direct
