#include "collsim/mpi/dropin/call_reader.hpp"

#include <algorithm>
#include <climits>

#include "collsim/core/virtual_topology.hpp"
#include "collsim/support/error.hpp"

namespace collsim::dropin {
namespace {

Rank root_of(const RawCall& raw, const Membership& membership) {
  if (!has_root(raw.collective)) return 0;
  if (membership.is_inter() && raw.root == MPI_ROOT) return this_root;
  if (membership.is_inter() && raw.root == MPI_PROC_NULL) return null_root;
  return std::max(raw.root, -1);
}

struct Significance {
  bool send;
  bool receive;
};

Significance significance_in(const Call& call, const Membership& membership) {
  if (call.collective == Collective::barrier || call.root == null_root) return {false, false};
  if (call.collective == Collective::bcast || is_reduction(call.collective)) return {false, true};
  if (!has_root(call.collective)) return {!call.in_place, true};
  const bool is_root = membership.is_root(call.root);
  const bool has_own_block = !call.in_place && call.root != this_root;
  return is_scatter(call.collective) ? Significance{is_root, has_own_block}
                                     : Significance{has_own_block, is_root};
}

}  // namespace

bool copy_integers(const RawIntegers& source, int length, std::vector<Count>& destination) {
  return std::visit(
      [&](const auto* values) {
        if (values != nullptr) destination.assign(values, values + length);
        return values != nullptr;
      },
      source);
}

std::optional<std::string_view> CallReader::read(const RawCall& raw, const Membership& membership,
                                                 const VirtualTopology* topology,
                                                 const Dictionary& dictionary) {
  const bool uses_topology = is_neighborhood(raw.collective);
  if (uses_topology && topology == nullptr)
    return "the communicator has no topology, a graph that is not symmetric, or too many edges";
  call_.collective = raw.collective;
  call_.topology = uses_topology ? topology : nullptr;
  reduction_handles_ = {};
  call_.root = root_of(raw, membership);
  call_.in_place = (is_scatter(raw.collective) ? raw.receive : raw.send).buffer == MPI_IN_PLACE &&
                   call_.root >= 0;
  // MPI's receive buffers are not const. RawSide has one field for both sides.
  buffers_ = {raw.send.buffer, const_cast<void*>(raw.receive.buffer)};

  const Significance reads = significance_in(call_, membership);
  const int blocks =
      (is_reduce_scatter(raw.collective) ? membership.local : membership.remote).size;
  read_side(reads.send ? raw.send : RawSide{},
            uses_topology ? topology->get_out_degree(membership.rank) : blocks, dictionary,
            send_lists_, call_.send);
  read_side(reads.receive ? raw.receive : RawSide{},
            uses_topology ? topology->get_in_degree(membership.rank) : blocks, dictionary,
            receive_lists_, call_.receive);
  if (reads.receive && is_reduction(raw.collective)) return read_op(raw, membership, dictionary);
  call_.op = {};
  return std::nullopt;
}

void CallReader::read_side(const RawSide& raw, int blocks, const Dictionary& dictionary,
                           Lists& lists, Shape& shape) {
  shape.count = raw.count;
  shape.type = raw.types == nullptr ? dictionary.type_of(raw.type) : Datatype{};
  shape.counts = shape.displacements = {};
  shape.types = {};
  if (!copy_integers(raw.counts, blocks, lists.counts)) return;
  shape.counts = lists.counts;
  if (!copy_integers(raw.displacements, blocks, lists.displacements)) return;
  shape.displacements = lists.displacements;
  if (raw.types == nullptr) return;
  lists.types.resize(blocks);
  for (int i = 0; i < blocks; ++i)
    lists.types[i] = lists.counts[i] != 0 ? dictionary.type_of(raw.types[i]) : Datatype{};
  shape.types = lists.types;
}

std::optional<std::string_view> CallReader::read_op(const RawCall& raw,
                                                    const Membership& membership,
                                                    const Dictionary& dictionary) {
  const std::optional<PredefinedOp> predefined = dictionary.predefined_op_of(raw.op);
  const Datatype& type = call_.receive.type;
  if (predefined && !type.is_null() && type.is_predefined() &&
      is_defined_on(*predefined, *type.uniform_primitive())) {
    call_.op = Op{*predefined};
    return std::nullopt;
  }
  // On an inter-communicator the ranks that pass MPI_PROC_NULL have no op, so they could not make
  // the same choice to decline. There, and for Fortran's other types, the library's kernel is used.
  if (predefined && !(membership.is_inter() && has_root(raw.collective)) &&
      !dictionary.has_library_kernel(*predefined, raw.receive.type))
    return "we have no kernel for this op on this datatype";
  if (raw.op == MPI_OP_NULL || raw.op == MPI_REPLACE || raw.op == MPI_NO_OP)
    throw CallError{"the op is not one for a collective"};

  int commutes = 0;
  PMPI_Op_commutative(raw.op, &commutes);
  reduction_handles_ = {raw.op, raw.receive.type};
  Op& op = program_ops_[commutes != 0 ? 1 : 0];
  if (op.is_null())
    op = Op::user("user", std::bind_front(&CallReader::apply_program_op, this), commutes != 0);
  call_.op = op;
  return std::nullopt;
}

// The library makes the call, since only it knows the op's function and its language.
void CallReader::apply_program_op(const void* in, void* inout, Count count,
                                  const Datatype& type) const {
  for (Count first = 0; first < count; first += INT_MAX) {
    const Count offset = first * type.extent().value;
    PMPI_Reduce_local(static_cast<const char*>(in) + offset, static_cast<char*>(inout) + offset,
                      static_cast<int>(std::min<Count>(count - first, INT_MAX)),
                      reduction_handles_.type, reduction_handles_.op);
  }
}

}  // namespace collsim::dropin
