#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "collsim/core/call/call.hpp"
#include "collsim/core/call/collective_spec.hpp"
#include "collsim/core/call/native_options.hpp"
#include "collsim/mpi/native/types.hpp"

namespace collsim::mpi {

/// Why a spec cannot be put to the MPI library's own collective, if it cannot.
std::optional<std::string> native_refusal(const CollectiveSpec& spec, Mode mode,
                                          NativeOptions options = {});

/// The library's communicator for a spec, whose ranks are the first of MPI_COMM_WORLD.
/// All ranks of the world must make it. It is null on those that the spec does not use.
class NativeComm {
 public:
  explicit NativeComm(const CollectiveSpec& spec);
  NativeComm(const NativeComm&) = delete;
  NativeComm& operator=(const NativeComm&) = delete;
  ~NativeComm();

  MPI_Comm get() const { return comm_; }

 private:
  MPI_Comm comm_ = MPI_COMM_NULL;
};

/// One rank's call to the library's own collective. It goes through the `MPI_` names, so a
/// preloaded library serves it. An error that the library returns is thrown as a Fault.
class NativeCall {
 public:
  NativeCall(const CollectiveSpec& spec, const Call& call, Buffers buffers, MPI_Comm comm,
             Mode mode, NativeOptions options = {});
  NativeCall(const NativeCall&) = delete;
  NativeCall& operator=(const NativeCall&) = delete;
  ~NativeCall();

  /// In blocking mode this makes the whole call.
  void start();
  void wait();

 private:
  template <class Number, class Displacement>
  struct Counts {
    Number count;
    std::vector<Number> counts;
    std::vector<Displacement> displacements;
  };

  struct Side {
    explicit Side(const Shape& shape);
    /// For a rank without neighbours, since a library may refuse null arrays.
    void allocate_empty_arrays();

    Counts<int, int> narrow;
    Counts<MPI_Count, MPI_Aint> wide;
    NativeType type;
    std::vector<NativeType> owned_types;
    std::vector<MPI_Datatype> types;
  };

  /// An op that leaves its operands as they are.
  struct DecoyOp {
    DecoyOp() {
      MPI_Op_create([](void*, void*, int*, MPI_Datatype*) {}, 1, &handle);
    }
    DecoyOp(const DecoyOp&) = delete;
    DecoyOp& operator=(const DecoyOp&) = delete;
    ~DecoyOp() { MPI_Op_free(&handle); }

    MPI_Op handle;
  };

  void free_early();
  int issue();
  template <bool is_large>
  int issue_with(const auto& send, const auto& receive);
  template <class Forms, class... Arguments>
  int issue(Forms forms, Arguments... arguments);

  Call call_;
  Side send_;
  Side receive_;
  NativeReduction reduction_;
  std::array<std::max_align_t, 2> empty_buffers_{};
  std::unique_ptr<std::byte[]> undefined_result_;
  const void* from_;
  void* into_;
  MPI_Comm comm_;
  Mode mode_;
  NativeOptions options_;
  /// Made after an object is freed, so that the library reuses its memory.
  std::vector<NativeType> decoy_types_;
  std::optional<DecoyOp> decoy_op_;
  MPI_Request request_ = MPI_REQUEST_NULL;
};

}  // namespace collsim::mpi
