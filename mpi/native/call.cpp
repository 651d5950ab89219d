#include "collsim/mpi/native/call.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <tuple>

#include <fmt/core.h>

#include "collsim/core/call/rank_calls.hpp"
#include "collsim/core/datatype/mpi_names.hpp"
#include "collsim/core/fault.hpp"
#include "collsim/mpi/executor/host.hpp"
#include "collsim/mpi/native/arguments.hpp"
#include "collsim/mpi/native/topology.hpp"
#include "collsim/mpi/native/version_adapter.hpp"

#ifdef COLLSIM_PERSISTENT
#define COLLSIM_FORMS(name, lower) \
  std::tuple { &MPI_##name, &MPI_I##lower, &COLLSIM_PERSISTENT(name) }
#else
#define COLLSIM_FORMS(name, lower) \
  std::tuple { &MPI_##name, &MPI_I##lower }
#endif

#if MPI_VERSION >= 4
#define COLLSIM_LARGE_FORMS(name, lower) \
  std::tuple { &MPI_##name##_c, &MPI_I##lower##_c, &MPI_##name##_init_c }
#else
#define COLLSIM_LARGE_FORMS COLLSIM_FORMS
#endif
#define COLLSIM_SIZED_FORMS(name, lower) \
  std::get<is_large ? 1 : 0>(            \
      std::pair{COLLSIM_FORMS(name, lower), COLLSIM_LARGE_FORMS(name, lower)})

namespace collsim::mpi {
namespace {

constexpr bool has_large_forms = MPI_VERSION >= 4;

constexpr bool has_persistent_forms =
    std::tuple_size_v<decltype(COLLSIM_FORMS(Barrier, barrier))> == 3;

void check(int error) {
  if (error != MPI_SUCCESS) {
    throw Fault{FaultKind::error_return,
                fmt::format("the library returned an error: {}", error_text(error))};
  }
}

bool fits_int_arguments(const CollectiveSpec& spec) {
  RankCalls calls{spec};
  const auto fits = [](Count count) { return count <= INT_MAX; };
  for (EndpointId rank = 0; rank < spec.ranks(); ++rank) {
    const Call call = calls.call_of(rank);
    for (const Shape* shape : {&call.send, &call.receive}) {
      if (!fits(shape->count) || !std::ranges::all_of(shape->counts, fits) ||
          !std::ranges::all_of(shape->displacements, fits))
        return false;
    }
  }
  return true;
}

/// Asks the library, with a reduction that involves no collective.
bool lacks_kernel(const CollectiveSpec& spec) {
  if (!spec.op.predefined()) return false;
  MPI_Datatype type = native_primitive(*spec.type.uniform_primitive(), spec.mpi_type);
  if (type == MPI_DATATYPE_NULL) return true;
  // The sizes of Fortran's types depend on the compiler that the library was built with.
  if (int size = 0;
      find_mpi_type(*spec.type.uniform_primitive(), spec.mpi_type)->is_fortran &&
      (PMPI_Type_size(type, &size) != MPI_SUCCESS || size != spec.type.size().value)) {
    return true;
  }
  // Libraries differ on whose handler gets an error that has no communicator.
  const std::array comms{MPI_COMM_WORLD, MPI_COMM_SELF};
  for (MPI_Comm comm : comms) PMPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  std::array<long double, 2> in{};
  std::array<long double, 2> inout{};
  const int error =
      PMPI_Reduce_local(in.data(), inout.data(), 1, type, native_op(*spec.op.predefined()));
  for (MPI_Comm comm : comms) PMPI_Comm_set_errhandler(comm, MPI_ERRORS_ARE_FATAL);
  return error != MPI_SUCCESS;
}

int native_root(Rank root) {
  if (root == this_root) return MPI_ROOT;
  return root == null_root ? MPI_PROC_NULL : root;
}

}  // namespace

std::optional<std::string> native_refusal(const CollectiveSpec& spec, Mode mode,
                                          NativeOptions options) {
  if (!applies_to(options, spec, mode))
    return "the call has no such object to free, or no large-count form";
  if (options.uses_large_counts && !has_large_forms)
    return "the library has no large-count functions";
  if (mode == Mode::persistent && !has_persistent_forms)
    return "the library has no persistent collectives";
  if (is_simulated && spec.communicator() == CommunicatorKind::inter)
    return "SMPI has no inter-communicators";
  if (is_simulated && is_neighborhood(spec.collective))
    return "SMPI has no neighbourhood collectives";
  if (!fits_int_arguments(spec)) return "the library's counts and displacements are ints";
  if (!is_legal(spec)) {
    return fmt::format("MPI does not define {} on {}", spec.op.name(), to_string(spec.type));
  }
  if (is_reduction(spec.collective) && lacks_kernel(spec)) {
    return fmt::format("the library lacks {} on {}", spec.op.name(), to_string(spec.type));
  }
  return std::nullopt;
}

NativeComm::NativeComm(const CollectiveSpec& spec) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const bool is_first = rank < spec.first_group;
  const int group = is_first ? 0 : 1;
  MPI_Comm_split(MPI_COMM_WORLD, rank < spec.ranks() ? group : MPI_UNDEFINED, rank, &comm_);
  if (comm_ == MPI_COMM_NULL) return;
  if (spec.communicator() == CommunicatorKind::inter) {
    MPI_Comm local = comm_;
    MPI_Intercomm_create(local, 0, MPI_COMM_WORLD, is_first ? spec.first_group : 0, 0, &comm_);
    MPI_Comm_free(&local);
  } else if (is_neighborhood(spec.collective)) {
    MPI_Comm parent = comm_;
    comm_ = create_topology_comm(parent, *spec.get_topology());
    MPI_Comm_free(&parent);
  }
  MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);
}

NativeComm::~NativeComm() {
  if (comm_ != MPI_COMM_NULL) MPI_Comm_free(&comm_);
}

NativeCall::Side::Side(const Shape& shape)
    : narrow{narrow_count(shape.count), narrow_counts(shape.counts),
             narrow_counts(shape.displacements)},
      wide{shape.count,
           {shape.counts.begin(), shape.counts.end()},
           {shape.displacements.begin(), shape.displacements.end()}},
      type{shape.type},
      owned_types(shape.types.begin(), shape.types.end()) {
  for (const NativeType& each : owned_types) types.push_back(each.get());
}

void NativeCall::Side::allocate_empty_arrays() {
  if (!narrow.counts.empty()) return;
  narrow.counts = narrow.displacements = {0};
  wide.counts = {0};
  wide.displacements = {0};
  types = {MPI_BYTE};
}

NativeCall::NativeCall(const CollectiveSpec& spec, const Call& call, Buffers buffers, MPI_Comm comm,
                       Mode mode, NativeOptions options)
    : call_{without_doubtful_poison(call, spec)},
      send_{call_.send},
      receive_{call_.receive},
      reduction_{call_.op, call_.op.is_null() ? Datatype{} : call_.receive.type, spec.mpi_type},
      from_{buffers.send},
      into_{buffers.receive},
      comm_{comm},
      mode_{mode},
      options_{options} {
  if (is_neighborhood(call.collective)) {
    send_.allocate_empty_arrays();
    receive_.allocate_empty_arrays();
  }
  if (options.freed_early == FreedObject::communicator) MPI_Comm_dup(comm, &comm_);
  // Rank 0's result is undefined, so a library may take the room for it to be there.
  if (call.collective == Collective::exscan && into_ == nullptr && from_ != nullptr) {
    const Footprint room = call.receive.type.footprint(call.receive.count);
    undefined_result_ = std::make_unique_for_overwrite<std::byte[]>(room.length.value);
    into_ = undefined_result_.get() - room.start.value;
  }
  // Two null buffers are the same buffer, which a library may refuse. On an inter-communicator
  // or a topology it may refuse even one.
  if ((from_ == nullptr && into_ == nullptr) || spec.second_group > 0 || call.topology != nullptr) {
    if (from_ == nullptr) from_ = &empty_buffers_[0];
    if (into_ == nullptr) into_ = &empty_buffers_[1];
  }
  if (call.in_place && is_scatter(call.collective)) into_ = MPI_IN_PLACE;
  if (call.in_place && !is_scatter(call.collective)) from_ = MPI_IN_PLACE;
  if (mode != Mode::persistent) return;
  check(issue());
  free_early();
}

NativeCall::~NativeCall() {
  if (mode_ == Mode::persistent && request_ != MPI_REQUEST_NULL) MPI_Request_free(&request_);
}

void NativeCall::start() {
  check(mode_ == Mode::persistent ? MPI_Start(&request_) : issue());
  if (mode_ == Mode::nonblocking) free_early();
}

void NativeCall::free_early() {
  if (options_.freed_early == FreedObject::communicator) MPI_Comm_free(&comm_);
  if (options_.freed_early == FreedObject::op) reduction_.free_op();
  if (options_.freed_early == FreedObject::types) {
    reduction_.free_type();
    for (Side* side : {&send_, &receive_}) {
      side->type.free_handle();
      for (NativeType& type : side->owned_types) type.free_handle();
    }
  }
  if (options_.freed_early == FreedObject::none) return;
  constexpr int decoy_count = 8;
  decoy_types_.reserve(decoy_count);
  for (int i = 0; i < decoy_count; ++i)
    decoy_types_.emplace_back(Datatype::contiguous(7, Datatype{Primitive::byte}));
  decoy_op_.emplace();
}

void NativeCall::wait() {
  if (mode_ != Mode::blocking) check(MPI_Wait(&request_, MPI_STATUS_IGNORE));
}

template <class Forms, class... Arguments>
int NativeCall::issue(Forms forms, Arguments... arguments) {
  if constexpr (std::tuple_size_v<Forms> == 3) {
    if (mode_ == Mode::persistent)
      return std::get<2>(forms)(arguments..., comm_, MPI_INFO_NULL, &request_);
  }
  return mode_ == Mode::blocking ? std::get<0>(forms)(arguments..., comm_)
                                 : std::get<1>(forms)(arguments..., comm_, &request_);
}

int NativeCall::issue() {
#if MPI_VERSION >= 4
  if (options_.uses_large_counts) return issue_with<true>(send_.wide, receive_.wide);
#endif
  return issue_with<false>(send_.narrow, receive_.narrow);
}

template <bool is_large>
int NativeCall::issue_with(const auto& send, const auto& receive) {
  const int root = native_root(call_.root);
  const auto sent = std::tuple{from_, send.count, send_.type.get()};
  const auto received = std::tuple{into_, receive.count, receive_.type.get()};
  const auto sent_blocks = std::tuple{from_, send.counts.data(), send.displacements.data()};
  const auto received_blocks =
      std::tuple{into_, receive.counts.data(), receive.displacements.data()};
  const auto sent_v = std::tuple_cat(sent_blocks, std::tuple{send_.type.get()});
  const auto received_v = std::tuple_cat(received_blocks, std::tuple{receive_.type.get()});
  const auto reduced = std::tuple{from_, into_, receive.count, reduction_.type(), reduction_.op()};
  const std::tuple rooted{root};
  const auto with = [this](auto forms, auto... parts) {
    return std::apply([&](auto... arguments) { return issue(forms, arguments...); },
                      std::tuple_cat(parts...));
  };
  switch (call_.collective) {
    using enum Collective;
    case barrier:
      return with(COLLSIM_FORMS(Barrier, barrier));
    case bcast:
      return with(COLLSIM_SIZED_FORMS(Bcast, bcast), received, rooted);
    case gather:
      return with(COLLSIM_SIZED_FORMS(Gather, gather), sent, received, rooted);
    case gatherv:
      return with(COLLSIM_SIZED_FORMS(Gatherv, gatherv), sent, received_v, rooted);
    case scatter:
      return with(COLLSIM_SIZED_FORMS(Scatter, scatter), sent, received, rooted);
    case scatterv:
      return with(COLLSIM_SIZED_FORMS(Scatterv, scatterv), sent_v, received, rooted);
    case allgather:
      return with(COLLSIM_SIZED_FORMS(Allgather, allgather), sent, received);
    case allgatherv:
      return with(COLLSIM_SIZED_FORMS(Allgatherv, allgatherv), sent, received_v);
    case alltoall:
      return with(COLLSIM_SIZED_FORMS(Alltoall, alltoall), sent, received);
    case alltoallv:
      return with(COLLSIM_SIZED_FORMS(Alltoallv, alltoallv), sent_v, received_v);
    case alltoallw:
      return with(COLLSIM_SIZED_FORMS(Alltoallw, alltoallw), sent_blocks,
                  std::tuple{send_.types.data()}, received_blocks,
                  std::tuple{receive_.types.data()});
    case reduce:
      return with(COLLSIM_SIZED_FORMS(Reduce, reduce), reduced, rooted);
    case allreduce:
      return with(COLLSIM_SIZED_FORMS(Allreduce, allreduce), reduced);
    case reduce_scatter:
      return issue(COLLSIM_SIZED_FORMS(Reduce_scatter, reduce_scatter), from_, into_,
                   receive.counts.data(), reduction_.type(), reduction_.op());
    case reduce_scatter_block:
      return with(COLLSIM_SIZED_FORMS(Reduce_scatter_block, reduce_scatter_block), reduced);
    case scan:
      return with(COLLSIM_SIZED_FORMS(Scan, scan), reduced);
    case neighbor_allgather:
      return with(COLLSIM_SIZED_FORMS(Neighbor_allgather, neighbor_allgather), sent, received);
    case neighbor_allgatherv:
      return with(COLLSIM_SIZED_FORMS(Neighbor_allgatherv, neighbor_allgatherv), sent, received_v);
    case neighbor_alltoall:
      return with(COLLSIM_SIZED_FORMS(Neighbor_alltoall, neighbor_alltoall), sent, received);
    case neighbor_alltoallv:
      return with(COLLSIM_SIZED_FORMS(Neighbor_alltoallv, neighbor_alltoallv), sent_v, received_v);
    case neighbor_alltoallw:
      return issue(COLLSIM_SIZED_FORMS(Neighbor_alltoallw, neighbor_alltoallw), from_,
                   send.counts.data(), send_.wide.displacements.data(), send_.types.data(), into_,
                   receive.counts.data(), receive_.wide.displacements.data(),
                   receive_.types.data());
    case exscan:
      break;
  }
  return with(COLLSIM_SIZED_FORMS(Exscan, exscan), reduced);
}

}  // namespace collsim::mpi
