#include "collsim/importers/c/nested_collectives.hpp"

#include <bit>

#include <fmt/format.h>

namespace collsim::importers {

NestedCollectives::NestedCollectives(RankRuntime& rank, MPI_Comm comm)
    : runtime_{rank},
      communicator_{rank.get_handles().get_comm(comm)},
      rank_{communicator_.rank},
      size_{communicator_.group.size} {
  // As in MPI, no point-to-point receive can match a collective's message.
  communicator_.context = ~communicator_.context;
}

PointToPointRequest* NestedCollectives::start_transfer(Direction direction,
                                                       const TypedBuffer& buffer, Rank peer) {
  return &runtime_.get_messenger().start_transfer(direction, buffer, peer, 0, communicator_);
}

void NestedCollectives::transfer(Direction direction, const TypedBuffer& buffer, Rank peer) {
  runtime_.get_messenger().wait_one(*start_transfer(direction, buffer, peer));
}

void NestedCollectives::exchange(const TypedBuffer& data, Rank destination, const TypedBuffer& into,
                                 Rank source) {
  runtime_.get_messenger().wait_all(std::array{start_transfer(Direction::receive, into, source),
                                               start_transfer(Direction::send, data, destination)});
}

void NestedCollectives::copy_block(const TypedBuffer& from, const TypedBuffer& to) {
  if (from.get_size() != to.get_size()) {
    runtime_.throw_fault(FaultKind::size_mismatch,
                         fmt::format("the rank's own block is sent as {} bytes and received as {}",
                                     from.get_size(), to.get_size()));
  }
  if (from.address != to.address) runtime_.get_storage().copy(from, to);
}

void NestedCollectives::reduce_block(const TypedBuffer& in, const TypedBuffer& inout, MPI_Op op) {
  if (in.get_size() == 0) return;
  runtime_.get_storage().reduce(in, inout, runtime_.get_handles().get_op(op, in.type));
}

TypedBuffer NestedCollectives::allocate_like(const TypedBuffer& buffer) {
  const Footprint footprint = buffer.type.footprint(buffer.count);
  const Address block = runtime_.get_storage().allocate(footprint.length.value + 1);
  if (block == 0) throw std::bad_alloc{};
  return {block - footprint.start.value, buffer.count, buffer.type};
}

void NestedCollectives::free_buffer(const TypedBuffer& buffer) {
  runtime_.get_storage().deallocate(buffer.address +
                                    buffer.type.footprint(buffer.count).start.value);
}

void NestedCollectives::check_root(Rank root) const {
  if (root >= 0 && root < size_) return;
  runtime_.throw_fault(FaultKind::bad_peer,
                       fmt::format("the root {} is not a rank from 0 to {}", root, size_ - 1));
}

// Dissemination.
void NestedCollectives::run_barrier() {
  for (int distance = 1; distance < size_; distance *= 2) {
    exchange({}, shift_rank(rank_, distance), {}, shift_rank(rank_, -distance));
  }
}

// A binomial tree.
void NestedCollectives::run_bcast(const TypedBuffer& buffer, Rank root) {
  check_root(root);
  const Rank position = shift_rank(rank_, -root);
  int distance =
      position == 0 ? static_cast<int>(std::bit_ceil<unsigned>(size_)) : position & -position;
  if (position != 0) transfer(Direction::receive, buffer, shift_rank(rank_, -distance));
  while ((distance /= 2) > 0) {
    if (position + distance < size_) transfer(Direction::send, buffer, shift_rank(rank_, distance));
  }
}

// Linear.
void NestedCollectives::run_rooted(Direction root_direction, const OwnBlock& own,
                                   const BlockFunction& get_block, Rank root) {
  check_root(root);
  const bool is_gather = root_direction == Direction::receive;
  if (rank_ != root) {
    if (!own) runtime_.throw_fault(FaultKind::misuse, "only the root may pass MPI_IN_PLACE");
    transfer(is_gather ? Direction::send : Direction::receive, *own, root);
    return;
  }
  std::vector<PointToPointRequest*> requests(size_);
  for (Rank peer = 0; peer < size_; ++peer) {
    if (peer != root) requests[peer] = start_transfer(root_direction, get_block(peer), peer);
  }
  if (own) is_gather ? copy_block(*own, get_block(root)) : copy_block(get_block(root), *own);
  runtime_.get_messenger().wait_all(requests);
}

// Bruck's steps without its rotation: a range of blocks that wraps around is two messages.
void NestedCollectives::run_allgather(const OwnBlock& own, const TypedBuffer& first_block) {
  const Count count = first_block.count;
  if (own) copy_block(*own, first_block.get_part(rank_ * count, count));
  std::vector<PointToPointRequest*> requests;
  const auto start_blocks = [&](Direction direction, Rank first, int block_count, Rank peer) {
    const int unwrapped_count = std::min(block_count, size_ - first);
    requests.push_back(start_transfer(
        direction, first_block.get_part(first * count, unwrapped_count * count), peer));
    if (unwrapped_count == block_count) return;
    requests.push_back(start_transfer(
        direction, first_block.get_part(0, (block_count - unwrapped_count) * count), peer));
  };
  for (int distance = 1; distance < size_; distance *= 2) {
    const int block_count = std::min(distance, size_ - distance);
    const Rank source = shift_rank(rank_, distance);
    start_blocks(Direction::receive, source, block_count, source);
    start_blocks(Direction::send, rank_, block_count, shift_rank(rank_, -distance));
    runtime_.get_messenger().wait_all(std::exchange(requests, {}));
  }
}

// A ring.
void NestedCollectives::run_allgatherv(const OwnBlock& own, const BlockFunction& get_block) {
  if (own) copy_block(*own, get_block(rank_));
  for (int step = 0; step + 1 < size_; ++step) {
    exchange(get_block(shift_rank(rank_, -step)), shift_rank(rank_, 1),
             get_block(shift_rank(rank_, -step - 1)), shift_rank(rank_, -1));
  }
}

// Pairwise exchange. Each step pairs the ranks symmetrically, so that it also works in place.
void NestedCollectives::run_alltoall(const BlockFunction& get_input,
                                     const BlockFunction& get_output) {
  for (int step = 0; step < size_; ++step) {
    const Rank peer = shift_rank(step, -rank_);
    if (peer == rank_) {
      if (get_input) copy_block(get_input(peer), get_output(peer));
    } else if (get_input) {
      exchange(get_input(peer), peer, get_output(peer), peer);
    } else {
      const TypedBuffer saved = allocate_like(get_output(peer));
      copy_block(get_output(peer), saved);
      exchange(saved, peer, get_output(peer), peer);
      free_buffer(saved);
    }
  }
}

// A binomial tree, rooted at rank 0 if the op needs rank order.
void NestedCollectives::run_reduce(const TypedBuffer& input, Address output, MPI_Op op, Rank root) {
  check_root(root);
  const Rank tree_root = runtime_.get_handles().is_commutative(op) ? root : 0;
  const Rank position = shift_rank(rank_, -tree_root);
  const std::array scratch{allocate_like(input), allocate_like(input)};
  TypedBuffer partial = input;
  int distance = 1;
  for (int step = 0; (position & distance) == 0 && position + distance < size_;
       ++step, distance *= 2) {
    transfer(Direction::receive, scratch[step % 2], shift_rank(rank_, distance));
    reduce_block(partial, scratch[step % 2], op);
    partial = scratch[step % 2];
  }
  const TypedBuffer result{output, input.count, input.type};
  if (position != 0) {
    transfer(Direction::send, partial, shift_rank(rank_, -(position & -position)));
    if (rank_ == root) transfer(Direction::receive, result, tree_root);
  } else if (rank_ != root) {
    transfer(Direction::send, partial, root);
  } else {
    copy_block(partial, result);
  }
  for (const TypedBuffer& buffer : scratch) free_buffer(buffer);
}

// Recursive doubling. The ranks above a power of two are folded into their neighbours first.
void NestedCollectives::run_allreduce(const TypedBuffer& input, Address output, MPI_Op op) {
  const TypedBuffer result{output, input.count, input.type};
  const int active_count = static_cast<int>(std::bit_floor<unsigned>(size_));
  const int folded_count = size_ - active_count;
  const bool is_folded = rank_ < 2 * folded_count;
  if (is_folded && rank_ % 2 == 0) {
    transfer(Direction::send, input, rank_ + 1);
    transfer(Direction::receive, result, rank_ + 1);
    return;
  }
  copy_block(input, result);
  const TypedBuffer scratch = allocate_like(input);
  TypedBuffer partial = result;
  TypedBuffer incoming = scratch;
  if (is_folded) {
    transfer(Direction::receive, incoming, rank_ - 1);
    reduce_block(incoming, partial, op);
  }
  const Rank position = is_folded ? rank_ / 2 : rank_ - folded_count;
  for (int distance = 1; distance < active_count; distance *= 2) {
    const Rank partner = position ^ distance;
    const Rank peer = partner < folded_count ? 2 * partner + 1 : partner + folded_count;
    exchange(partial, peer, incoming, peer);
    if (peer > rank_) std::swap(partial, incoming);
    reduce_block(incoming, partial, op);
  }
  copy_block(partial, result);
  if (is_folded) transfer(Direction::send, result, rank_ - 1);
  free_buffer(scratch);
}

// A reduce, and then a scatter.
void NestedCollectives::run_reduce_scatter(const TypedBuffer& first_input, Address output,
                                           std::span<const int> counts, MPI_Op op) {
  std::vector<Count> starts(size_ + 1);
  for (Rank rank = 0; rank < size_; ++rank) starts[rank + 1] = starts[rank] + counts[rank];
  const TypedBuffer input = first_input.get_part(0, starts.back());
  const TypedBuffer total = allocate_like(input);
  run_reduce(input, total.address, op, 0);
  run_rooted(
      Direction::send, TypedBuffer{output, counts[rank_], input.type},
      [&](Rank rank) { return total.get_part(starts[rank], counts[rank]); }, 0);
  free_buffer(total);
}

// A chain.
void NestedCollectives::run_scan(const TypedBuffer& input, Address output, MPI_Op op,
                                 bool is_exclusive) {
  const TypedBuffer result{output, input.count, input.type};
  const TypedBuffer scratch = allocate_like(input);
  const TypedBuffer& inclusive = is_exclusive ? scratch : result;
  const TypedBuffer& exclusive = is_exclusive ? result : scratch;
  copy_block(input, inclusive);
  if (rank_ > 0) {
    transfer(Direction::receive, exclusive, rank_ - 1);
    reduce_block(exclusive, inclusive, op);
  }
  if (rank_ + 1 < size_) transfer(Direction::send, inclusive, rank_ + 1);
  free_buffer(scratch);
}

}  // namespace collsim::importers
