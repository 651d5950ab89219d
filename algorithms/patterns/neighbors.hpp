#pragma once

#include "collsim/core/algorithm.hpp"

// What the neighbourhood allgathers and all-to-alls have in common.
namespace collsim::algorithms {

/// The data for this rank's destination number `index`.
inline Slice get_send_block(const NeighborAllgather& call, int /*index*/) { return call.input; }
inline Slice get_send_block(const NeighborAlltoall& call, int index) { return call.input[index]; }

/// Starts a message for each edge with a rank that `is_selected`, and copies along self edges.
/// Empty blocks are not sent.
template <class Call, class Predicate>
void start_edge_transfers(const Comm& comm, const Call& call, Requests& requests,
                          Predicate is_selected) {
  const VirtualTopology& topology = *call.topology;
  const Rank rank = comm.rank();
  for (int position = 0; position < call.output.count(); ++position) {
    const int index = topology.get_receive_index(position);
    const Rank source = topology.get_source(rank, index).rank;
    if (source != rank && !call.output[index].empty() && is_selected(source))
      requests.add(comm.start_receive(call.output[index], source));
  }
  const int out_degree = topology.get_out_degree(rank);
  for (int index = 0; index < out_degree; ++index) {
    const Rank destination = topology.get_destination(rank, index).rank;
    if (destination == nobody || destination == rank) continue;
    const Slice block = get_send_block(call, index);
    if (!block.empty() && is_selected(destination))
      requests.add(comm.start_send(block, destination));
  }
  for (int index = 0; index < call.output.count(); ++index) {
    const Neighbor source = topology.get_source(rank, index);
    if (source.rank == rank) comm.copy(get_send_block(call, source.block), call.output[index]);
  }
}

}  // namespace collsim::algorithms
