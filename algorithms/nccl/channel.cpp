#include "collsim/algorithms/nccl/channel.hpp"

#include <bit>

namespace collsim::algorithms::nccl {
namespace {

/// Position 0 is the root, with one child. Odd positions are leaves.
TreeLinks make_first_tree_links(int position, int size) {
  TreeLinks links;
  if (position == 0) {
    if (size > 1)
      links.children = {static_cast<int>(std::bit_floor(static_cast<unsigned>(size - 1)))};
    return links;
  }
  const int low_bit = position & -position;
  links.parent = (position ^ low_bit) | 2 * low_bit;
  if (links.parent >= size) links.parent = position ^ low_bit;
  int offset = low_bit / 2;
  if (offset > 0) links.children.push_back(position - offset);
  while (offset > 0 && position + offset >= size) offset /= 2;
  if (offset > 0) links.children.push_back(position + offset);
  return links;
}

}  // namespace

// The second tree is the first one mirrored or shifted, so that their inner positions differ.
TreeLinks make_binary_tree_links(int position, int size, int tree_index) {
  if (tree_index == 0) return make_first_tree_links(position, size);
  if (size % 2 == 0) {
    const auto mirror = [size](int other) { return size - 1 - other; };
    return map_links(make_first_tree_links(mirror(position), size), mirror);
  }
  return map_links(make_first_tree_links((position + size - 1) % size, size),
                   [size](int other) { return (other + 1) % size; });
}

// The ring enters each node at the position where it left the one before, and so stays on a rail.
int Channel::get_ring_entry_position(int node) const {
  const int size = nodes_->size_of(node);
  return (get_head_position(node) + size - node % size) % size;
}

Rank Channel::get_next(Rank rank) const {
  const int node = nodes_->node_of(rank);
  const int position = (nodes_->position_of(rank) + 1) % nodes_->size_of(node);
  if (position != get_ring_entry_position(node)) return nodes_->rank_at(node, position);
  const int next_node = (node + 1) % nodes_->node_count();
  return nodes_->rank_at(next_node, get_ring_entry_position(next_node));
}

Rank Channel::get_rank_behind(Rank rank, int distance) const {
  int node = nodes_->node_of(rank);
  const int size = nodes_->size_of(node);
  // From the ring's entry into `node`.
  int offset = (nodes_->position_of(rank) + size - get_ring_entry_position(node)) % size - distance;
  while (offset < 0) {
    const int node_count = nodes_->is_uniform() ? std::max(-offset / size, 1) : 1;
    node = (node + nodes_->node_count() - node_count) % nodes_->node_count();
    offset += node_count * nodes_->size_of(node);
  }
  return nodes_->rank_at(node, (get_ring_entry_position(node) + offset) % nodes_->size_of(node));
}

TreeLinks Channel::make_chain_links(Rank rank, Rank root) const {
  TreeLinks links;
  if (rank != root) links.parent = get_rank_behind(rank, 1);
  if (get_next(rank) != root) links.children = {get_next(rank)};
  return links;
}

TreeLinks Channel::make_node_chain_links(Rank rank) const {
  const int node = nodes_->node_of(rank);
  const int size = nodes_->size_of(node);
  const int position = nodes_->position_of(rank);
  TreeLinks links;
  if (position != get_head_position(node))
    links.parent = nodes_->rank_at(node, (position + size - 1) % size);
  const int next_position = (position + 1) % size;
  if (next_position != get_head_position(node))
    links.children = {nodes_->rank_at(node, next_position)};
  return links;
}

TreeLinks Channel::make_tree_links(Rank rank, int tree_index) const {
  TreeLinks chain = make_node_chain_links(rank);
  if (chain.parent != nobody) return chain;
  TreeLinks links =
      map_links(make_binary_tree_links(nodes_->node_of(rank), nodes_->node_count(), tree_index),
                [this](int node) { return nodes_->rank_at(node, get_head_position(node)); });
  links.children.append_range(chain.children);
  return links;
}

}  // namespace collsim::algorithms::nccl
