#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "collsim/core/call/call.hpp"
#include "collsim/mpi/dropin/retained_handles.hpp"
#include "collsim/mpi/dropin/types.hpp"

namespace collsim::dropin {

/// An array of int, or of MPI_Count or MPI_Aint in a large-count call. It may be null.
using RawIntegers = std::variant<const int*, const long*, const long long*>;

/// Replaces `destination` with the first `length` values. Returns false if `source` is null.
bool copy_integers(const RawIntegers& source, int length, std::vector<Count>& destination);

/// One side of a call as the program gave it. Whatever MPI ignores may be garbage.
struct RawSide {
  const void* buffer = nullptr;
  Count count = 0;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  RawIntegers counts;
  RawIntegers displacements;
  const MPI_Datatype* types = nullptr;
};

/// As in a Call, a lone count and type go in `receive`.
struct RawCall {
  Collective collective = Collective::barrier;
  MPI_Comm comm = MPI_COMM_NULL;
  RawSide send;
  RawSide receive;
  int root = 0;
  MPI_Op op = MPI_OP_NULL;
};

/// A program's call in our terms, and the lists that it points to. One object serves call after
/// call.
class CallReader {
 public:
  CallReader() = default;
  CallReader(const CallReader&) = delete;
  CallReader& operator=(const CallReader&) = delete;

  /// Gives the reason if only the library can serve the call, which is then so on all its ranks.
  /// `topology` may be null. Throws CallError.
  std::optional<std::string_view> read(const RawCall& raw, const Membership& membership,
                                       const VirtualTopology* topology,
                                       const Dictionary& dictionary);

  const Call& call() const { return call_; }
  Buffers buffers() const { return buffers_; }
  const ReductionHandles& reduction_handles() const { return reduction_handles_; }

 private:
  struct Lists {
    std::vector<Count> counts;
    std::vector<Count> displacements;
    std::vector<Datatype> types;
  };

  static void read_side(const RawSide& raw, int blocks, const Dictionary& dictionary, Lists& lists,
                        Shape& shape);
  std::optional<std::string_view> read_op(const RawCall& raw, const Membership& membership,
                                          const Dictionary& dictionary);
  void apply_program_op(const void* in, void* inout, Count count, const Datatype& type) const;

  Call call_;
  Buffers buffers_;
  Lists send_lists_;
  Lists receive_lists_;
  ReductionHandles reduction_handles_;
  std::array<Op, 2> program_ops_;  ///< Indexed by commutativity. Both apply `reduction_handles_`.
};

}  // namespace collsim::dropin
