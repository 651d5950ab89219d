#include <algorithm>
#include <map>
#include <type_traits>
#include <utility>
#include <vector>

#include "collsim/algorithms/patterns/neighbors.hpp"
#include "collsim/core/nodes.hpp"

namespace collsim::algorithms::neighbor_two_level {
namespace {

// Each rank sends its blocks for other nodes to its node's leader in one message, the leaders
// exchange one message for each pair of nodes, and each leader sends one message to each of its
// ranks. Edges within a node are served directly, while those messages are in flight. An
// allgather's block reaches a node once, however many ranks there need it. In the v- and w-forms,
// ranks first tell their leader the lengths of their blocks.
// Cost: three latencies, and all of a node's traffic passes through its leader.

/// A block's sender, and its index there. All edges of an allgather's sender share the index 0.
using BlockId = std::pair<Rank, int>;

/// An edge between nodes, at one of its ends.
struct RemoteEdge {
  BlockId block_id;
  int remote_node;
  int index;  ///< Among the destinations or the sources of the rank at this end.
  Count length;
};
using RemoteEdges = std::vector<RemoteEdge>;

struct RankEdges {
  RemoteEdges outgoing;
  RemoteEdges incoming;
};

/// Slices in the order in which a message holds them.
using BlockMap = std::map<BlockId, Slice>;

Slice allocate_message(const Comm& comm, const BlockMap& blocks) {
  Count length = 0;
  for (const auto& [id, block] : blocks) length += block.length;
  return length == 0 ? Slice{} : comm.scratch({}, length);
}

void start_packed_send(const Comm& comm, const BlockMap& blocks, Rank to, Requests& requests) {
  const Slice message =
      blocks.size() == 1 ? blocks.begin()->second : allocate_message(comm, blocks);
  Count offset = 0;
  for (const auto& [id, block] : blocks) {
    comm.copy(block, message.part(offset, block.length));
    offset += block.length;
  }
  if (!message.empty()) requests.add(comm.start_send(message, to));
}

/// Replaces each of `blocks`, of which only the length is read, with its part of the message.
void start_packed_receive(const Comm& comm, BlockMap& blocks, Rank from, Requests& requests) {
  const Slice message = allocate_message(comm, blocks);
  Count offset = 0;
  for (auto& [id, block] : blocks) {
    block = message.part(offset, block.length);
    offset += block.length;
  }
  if (!message.empty()) requests.add(comm.start_receive(message, from));
}

BlockMap make_unplaced_blocks(const RemoteEdges& edges) {
  BlockMap blocks;
  for (const RemoteEdge& edge : edges) blocks[edge.block_id].length = edge.length;
  return blocks;
}

template <class Call>
RankEdges list_remote_edges(const Comm& comm, const Call& call, Rank rank) {
  constexpr bool is_allgather = std::is_same_v<Call, NeighborAllgather>;
  const VirtualTopology& topology = *call.topology;
  const NodeLayout& nodes = comm.nodes();
  const auto is_remote = [&](Rank peer) {
    return peer != nobody && nodes.node_of(peer) != nodes.node_of(rank);
  };
  const bool is_own = rank == comm.rank();
  RankEdges edges;
  for (int index = 0; index < topology.get_out_degree(rank); ++index) {
    const Rank destination = topology.get_destination(rank, index).rank;
    if (!is_remote(destination)) continue;
    edges.outgoing.push_back({{rank, is_allgather ? 0 : index},
                              nodes.node_of(destination),
                              index,
                              is_own ? get_send_block(call, index).length : call.block_length});
  }
  for (int index = 0; index < topology.get_in_degree(rank); ++index) {
    const Neighbor source = topology.get_source(rank, index);
    if (!is_remote(source.rank)) continue;
    edges.incoming.push_back({{source.rank, is_allgather ? 0 : source.block},
                              nodes.node_of(source.rank),
                              index,
                              is_own ? call.output[index].length : call.block_length});
  }
  return edges;
}

/// In place of a length that all edges share, it announces a length for each.
constexpr Count unequal_lengths = -1;

Task send_lengths(Comm comm, const RemoteEdges& edges, Rank leader) {
  if (edges.empty()) co_return;
  const bool are_equal =
      std::ranges::count(edges, edges[0].length, &RemoteEdge::length) == std::ssize(edges);
  co_await comm.send_integer(are_equal ? edges[0].length : unequal_lengths, leader);
  if (are_equal) co_return;
  for (const RemoteEdge& edge : edges) co_await comm.send_integer(edge.length, leader);
}

Task receive_lengths(Comm comm, RemoteEdges& edges, Rank member) {
  if (edges.empty()) co_return;
  const Count common_length = co_await comm.receive_integer(member);
  for (RemoteEdge& edge : edges) {
    edge.length = common_length;
    if (common_length == unequal_lengths) edge.length = co_await comm.receive_integer(member);
  }
}

template <class Call>
void start_local_transfers(const Comm& comm, const Call& call, Requests& requests) {
  const NodeLayout& nodes = comm.nodes();
  start_edge_transfers(comm, call, requests, [&](Rank peer) {
    return nodes.node_of(peer) == nodes.node_of(comm.rank());
  });
}

/// `blocks` has the leader's own outgoing blocks, and ends with all that its node receives.
template <class Call>
Task forward_blocks(Comm comm, const Call& call, const std::vector<RankEdges>& members,
                    BlockMap& blocks) {
  const NodeLayout& nodes = comm.nodes();
  const int node = nodes.node_of(comm.rank());
  Requests requests = comm.requests();
  for (int position = 1; position < std::ssize(members); ++position) {
    BlockMap gathered = make_unplaced_blocks(members[position].outgoing);
    start_packed_receive(comm, gathered, nodes.rank_at(node, position), requests);
    blocks.merge(gathered);
  }
  std::map<int, BlockMap> sent_by_node;
  std::map<int, BlockMap> received_by_node;
  for (const RankEdges& member : members) {
    for (const RemoteEdge& edge : member.outgoing)
      sent_by_node[edge.remote_node][edge.block_id] = blocks.at(edge.block_id);
    for (const RemoteEdge& edge : member.incoming)
      received_by_node[edge.remote_node][edge.block_id].length = edge.length;
  }
  co_await requests.wait_all();

  for (auto& [source_node, received] : received_by_node) {
    start_packed_receive(comm, received, nodes.rank_at(source_node, 0), requests);
    blocks.merge(received);
  }
  for (const auto& [destination_node, sent] : sent_by_node)
    start_packed_send(comm, sent, nodes.rank_at(destination_node, 0), requests);
  Requests local_requests = comm.requests();
  start_local_transfers(comm, call, local_requests);
  co_await requests.wait_all();

  for (int position = 1; position < std::ssize(members); ++position) {
    BlockMap scattered;
    for (const RemoteEdge& edge : members[position].incoming)
      scattered[edge.block_id] = blocks.at(edge.block_id);
    start_packed_send(comm, scattered, nodes.rank_at(node, position), local_requests);
  }
  co_await local_requests.wait_all();
}

template <class Call>
Task exchange_through_leaders(Comm comm, Call call, bool has_unknown_lengths) {
  const NodeLayout& nodes = comm.nodes();
  const int node = nodes.node_of(comm.rank());
  const Rank leader = nodes.rank_at(node, 0);
  const RankEdges own = list_remote_edges(comm, call, comm.rank());
  BlockMap blocks;
  for (const RemoteEdge& edge : own.outgoing)
    blocks[edge.block_id] = get_send_block(call, edge.index);
  if (comm.rank() == leader) {
    std::vector<RankEdges> members(nodes.size_of(node));
    members[0] = own;
    for (int position = 1; position < std::ssize(members); ++position) {
      const Rank member = nodes.rank_at(node, position);
      members[position] = list_remote_edges(comm, call, member);
      if (!has_unknown_lengths) continue;
      co_await receive_lengths(comm, members[position].outgoing, member);
      co_await receive_lengths(comm, members[position].incoming, member);
    }
    co_await forward_blocks(comm, call, members, blocks);
  } else {
    if (has_unknown_lengths) {
      co_await send_lengths(comm, own.outgoing, leader);
      co_await send_lengths(comm, own.incoming, leader);
    }
    Requests requests = comm.requests();
    start_packed_send(comm, blocks, leader, requests);
    start_local_transfers(comm, call, requests);
    blocks = make_unplaced_blocks(own.incoming);
    start_packed_receive(comm, blocks, leader, requests);
    co_await requests.wait_all();
  }
  for (const RemoteEdge& edge : own.incoming)
    comm.copy(blocks.at(edge.block_id), call.output[edge.index]);
}

Task exchange_by_nodes(Comm comm, Invocation call) {
  const bool has_unknown_lengths = has_counts(call.collective);
  if (const auto* allgather = std::get_if<NeighborAllgather>(&call.arguments))
    return exchange_through_leaders(comm, *allgather, has_unknown_lengths);
  return exchange_through_leaders(comm, std::get<NeighborAlltoall>(call.arguments),
                                  has_unknown_lengths);
}

const Registration registration{
    exchange_by_nodes,
    {.name = "two_level",
     .serves = {{Collective::neighbor_allgather},
                {Collective::neighbor_allgatherv},
                {Collective::neighbor_alltoall},
                {Collective::neighbor_alltoallv},
                {Collective::neighbor_alltoallw}},
     .summary = "The leaders combine all blocks between two nodes into one message."}};

}  // namespace
}  // namespace collsim::algorithms::neighbor_two_level
