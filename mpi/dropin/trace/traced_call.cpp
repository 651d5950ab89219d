#include "collsim/mpi/dropin/trace/traced_call.hpp"

#include <array>
#include <climits>

#include <fmt/compile.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace collsim::dropin {
namespace {

Count compute_bytes(Count count, MPI_Datatype type) {
  MPI_Count size = 0;
  if (count != 0) PMPI_Type_size_x(type, &size);
  return count * static_cast<Count>(size);
}

Count compute_bytes(const RawSide& side) { return compute_bytes(side.count, side.type); }

/// The bytes of each of the first `block_count` blocks.
std::vector<Count> compute_block_bytes(const RawSide& side, int block_count) {
  std::vector<Count> sizes(block_count, side.count);
  copy_integers(side.counts, block_count, sizes);
  for (int i = 0; i < block_count; ++i)
    sizes[i] = compute_bytes(sizes[i], side.types != nullptr ? side.types[i] : side.type);
  return sizes;
}

struct CommunicatorShape {
  explicit CommunicatorShape(MPI_Comm comm) : is_inter{is_inter_communicator(comm)} {
    PMPI_Comm_rank(comm, &rank);
    PMPI_Comm_size(comm, &size);
    peer_count = size;
    if (is_inter) PMPI_Comm_remote_size(comm, &peer_count);
  }

  bool is_inter;
  int rank = 0;
  int size = 0;
  int peer_count = 0;
};

/// SMPI defines MPI_ROOT as 0.
bool is_inter_root(const RawCall& raw, const CommunicatorShape& shape) {
  return shape.is_inter && has_root(raw.collective) && raw.root == MPI_ROOT;
}

/// The trace's counts for a gather or a scatter, which mirror each other.
Count compute_rooted_bytes(const RawCall& raw, const CommunicatorShape& shape) {
  const RawSide& root_side = is_scatter(raw.collective) ? raw.send : raw.receive;
  const RawSide& own_side = is_scatter(raw.collective) ? raw.receive : raw.send;
  if (is_inter_root(raw, shape)) return has_counts(raw.collective) ? 0 : compute_bytes(root_side);
  if (own_side.buffer != MPI_IN_PLACE) return compute_bytes(own_side);
  return compute_block_bytes(root_side, shape.rank + 1).back();
}

std::vector<Count> compute_trace_counts(const RawCall& raw, const CommunicatorShape& shape) {
  using enum Collective;
  if (raw.collective == barrier || raw.root == MPI_PROC_NULL) return {0};
  if (is_reduction(raw.collective)) {
    std::vector<Count> counts{raw.receive.count};
    copy_integers(raw.receive.counts, shape.size, counts);
    return counts;
  }
  if (raw.collective == bcast) return {compute_bytes(raw.receive)};
  if (has_root(raw.collective)) return {compute_rooted_bytes(raw, shape)};
  const bool reads_receive_side = raw.collective == allgatherv || raw.send.buffer == MPI_IN_PLACE;
  return compute_block_bytes(reads_receive_side ? raw.receive : raw.send,
                             has_counts(raw.collective) ? shape.peer_count : 1);
}

std::string format_type_and_op(const RawCall& raw, const Dictionary& dictionary) {
  if (!is_reduction(raw.collective)) return "byte -";
  if (raw.root == MPI_PROC_NULL) return "uint8 sum";
  const Datatype* const primitive = dictionary.primitive_of(raw.receive.type);
  const bool is_named = primitive != nullptr && primitive->is_predefined();
  const std::string type = is_named ? to_string(*primitive)
                                    : fmt::format("bytes:{}", compute_bytes(1, raw.receive.type));
  const std::optional<PredefinedOp> op = dictionary.predefined_op_of(raw.op);
  if (op && is_named && is_defined_on(*op, *primitive->uniform_primitive()))
    return fmt::format(FMT_COMPILE("{} {}"), type, name_of(*op));
  int commutes = 1;
  if (!op) PMPI_Op_commutative(raw.op, &commutes);
  return type + (commutes != 0 ? " user" : " user_noncommutative");
}

struct Neighbors {
  std::vector<int> sources;
  std::vector<int> destinations;
  bool is_cartesian = false;
};

Neighbors list_neighbors([[maybe_unused]] MPI_Comm comm) {
  Neighbors neighbors;
#ifndef SMPI_H
  int topology = MPI_UNDEFINED;
  PMPI_Topo_test(comm, &topology);
  int count = 0;
  if (topology == MPI_DIST_GRAPH) {
    int destination_count = 0;
    int is_weighted = 0;
    PMPI_Dist_graph_neighbors_count(comm, &count, &destination_count, &is_weighted);
    // One more element each, since a library may refuse a null array.
    neighbors = {std::vector<int>(count + 1), std::vector<int>(destination_count + 1)};
    std::vector<int> weights(std::max(count, destination_count) + 1);
    PMPI_Dist_graph_neighbors(comm, count, neighbors.sources.data(), weights.data(),
                              destination_count, neighbors.destinations.data(), weights.data());
    neighbors.sources.pop_back();
    neighbors.destinations.pop_back();
    return neighbors;
  }
  neighbors.is_cartesian = topology == MPI_CART;
  if (neighbors.is_cartesian) {
    PMPI_Cartdim_get(comm, &count);
    for (int dimension = 0; dimension < count; ++dimension) {
      std::array<int, 2> ranks{};
      PMPI_Cart_shift(comm, dimension, 1, ranks.data(), &ranks[1]);
      neighbors.sources.append_range(ranks);
    }
  } else {
    const int rank = CommunicatorShape{comm}.rank;
    PMPI_Graph_neighbors_count(comm, rank, &count);
    neighbors.sources.resize(count);
    if (count > 0) PMPI_Graph_neighbors(comm, rank, count, neighbors.sources.data());
  }
  neighbors.destinations = neighbors.sources;
#endif
  return neighbors;
}

}  // namespace

RawTransfer describe_received(const MPI_Status& status) {
  MPI_Count bytes = 0;
#ifdef SMPI_H
  bytes = static_cast<MPI_Count>(status.count);
#else
  PMPI_Get_elements_x(&status, MPI_BYTE, &bytes);
#endif
  return {static_cast<Count>(bytes), MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG};
}

bool TracedCall::resolve_communicator() {
  const std::optional<int> number = recorder_.find_communicator(comm_);
  if (!number) recorder_.record_unsupported(start_, "MPI_Comm_spawn/MPI_Comm_connect");
  comm_number_ = number.value_or(0);
  return number.has_value();
}

TraceStep TracedCall::make_step(std::string_view name, Count bytes, int peer, int tag) const {
  const bool is_receive = name == "irecv";
  const bool has_any_source = is_receive && peer == MPI_ANY_SOURCE;
  const bool has_any_tag = is_receive && tag == MPI_ANY_TAG;
  return {name,
          fmt::format(FMT_COMPILE("{} {} {} {}"), comm_number_, has_any_source ? -1 : peer,
                      has_any_tag ? -1 : tag, bytes),
          is_receive, has_any_source || has_any_tag};
}

void TracedCall::record_requests(std::span<const TraceStep> steps) {
  if (mode_ == Mode::persistent) {
    recorder_.add_persistent(*request_, comm_, {steps.begin(), steps.end()});
  } else {
    recorder_.record_started(start_, steps, request_);
  }
}

void TracedCall::record_transfer(std::string_view name, const RawTransfer& transfer) {
  if (transfer.peer == MPI_PROC_NULL || !resolve_communicator()) return;
  const TraceStep step =
      make_step(name, compute_bytes(transfer.count, transfer.type), transfer.peer, transfer.tag);
  if (mode_ == Mode::blocking) {
    recorder_.record_call(start_, step);
  } else {
    record_requests({&step, 1});
  }
}

void TracedCall::record_exchange(const RawTransfer& send, const RawTransfer& receive) {
  const bool blocks = mode_ == Mode::blocking;
  if (send.peer == MPI_PROC_NULL || receive.peer == MPI_PROC_NULL) {
    record_transfer(blocks ? "send" : "isend", send);
    record_transfer(blocks ? "recv" : "irecv", receive);
    return;
  }
  if (!resolve_communicator()) return;
  const Count send_bytes = compute_bytes(send.count, send.type);
  const Count receive_bytes = compute_bytes(receive.count, receive.type);
  if (blocks) {
    recorder_.record_call(
        start_,
        {"sendrecv", fmt::format(FMT_COMPILE("{} {} {} {} {} {} {}"), comm_number_, send.peer,
                                 send.tag, send_bytes, receive.peer, receive.tag, receive_bytes)});
    return;
  }
  // Libraries do not fill the status of MPI_Isendrecv, so a wildcard stays unresolved.
  std::array steps{make_step("isend", send_bytes, send.peer, send.tag),
                   make_step("irecv", receive_bytes, receive.peer, receive.tag)};
  record_requests(steps);
}

void TracedCall::record_probe(const MPI_Status& status, bool is_matching) {
  if (is_matching) {
    record_transfer("recv", describe_received(status));
    return;
  }
  if (status.MPI_SOURCE == MPI_PROC_NULL || !resolve_communicator()) return;
  recorder_.record_call(start_, {"probe", fmt::format(FMT_COMPILE("{} {} {}"), comm_number_,
                                                      status.MPI_SOURCE, status.MPI_TAG)});
}

void TracedCall::record_collective(const RawCall& raw, const Dictionary& dictionary) {
  if (!resolve_communicator()) return;
  constexpr int trace_root = -2;
  constexpr int trace_proc_null = -3;
  const CommunicatorShape shape{comm_};
  int root = is_inter_root(raw, shape) ? trace_root : raw.root;
  if (raw.root == MPI_PROC_NULL) root = trace_proc_null;
  const bool is_in_place =
      raw.root >= 0 && (is_scatter(raw.collective) ? raw.receive : raw.send).buffer == MPI_IN_PLACE;
  TraceStep step{
      name_of(raw.collective),
      fmt::format(FMT_COMPILE("{}{} {} {} {}"), mode_ == Mode::blocking ? "- " : "", comm_number_,
                  root, format_type_and_op(raw, dictionary), is_in_place ? 1 : 0)};
  for (const Count count : compute_trace_counts(raw, shape))
    (step.arguments += ' ') += fmt::format_int{count}.c_str();
  if (mode_ == Mode::blocking) {
    recorder_.record_call(start_, step);
  } else {
    record_requests({&step, 1});
  }
}

void TracedCall::record_neighborhood(const RawCall& raw) {
  if (!resolve_communicator()) return;
  const Neighbors neighbors = list_neighbors(comm_);
  std::vector<TraceStep> steps;
  const auto add_steps = [&](std::string_view name, const RawSide& side,
                             const std::vector<int>& peers, int direction_mask) {
    const int peer_count = static_cast<int>(peers.size());
    const std::vector<Count> sizes = compute_block_bytes(side, peer_count);
    for (int i = 0; i < peer_count; ++i) {
      // In a periodic dimension of size 1 or 2 both neighbours are one rank; the tag separates
      // them.
      const int tag = INT_MAX - (neighbors.is_cartesian ? i ^ direction_mask : 0);
      if (peers[i] != MPI_PROC_NULL) steps.push_back(make_step(name, sizes[i], peers[i], tag));
    }
  };
  add_steps("irecv", raw.receive, neighbors.sources, 1);
  add_steps("isend", raw.send, neighbors.destinations, 0);
  // A collective cannot be cancelled, and its status is undefined.
  for (TraceStep& step : steps) step.is_receive = false;
  record_requests(steps);
}

}  // namespace collsim::dropin
