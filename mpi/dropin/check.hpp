#pragma once

#include <optional>
#include <string>
#include <vector>

#include "collsim/core/call/collective_spec.hpp"
#include "collsim/core/call/plan.hpp"
#include "collsim/mpi/dropin/shadow.hpp"

namespace collsim::dropin {

/// Compares one call's result with the serial reference, on the program's own data.
/// Every rank sends what it put in to every other, and so works out its own result alone.
class Check {
 public:
  /// Call it before the call begins. All the arguments must outlive it.
  Check(Shadow& shadow, const Plan& plan, Buffers buffers, int tag);
  Check(const Check&) = delete;
  Check& operator=(const Check&) = delete;
  ~Check() = default;

  /// Whether all inputs have come and gone. It never waits.
  bool is_ready();

  /// What is wrong, if anything, once it is ready and the call has ended.
  std::optional<std::string> judge() const;
  /// How a program's op rounds depends on the order, and we cannot bound it.
  bool can_judge() const;

 private:
  /// A rank's part in the call, as it travels.
  struct Input {
    /// Whether it is the root, and the sizes of its data, its result and its blocks.
    std::vector<Count> numbers;
    std::vector<std::byte> data;
    bool has_numbers = false;
  };

  std::vector<std::byte> packed(Slice slice) const;
  CollectiveSpec spec() const;
  /// Receives a peer's numbers if they have arrived, and then posts the receives for its data.
  bool try_receive(EndpointId source);

  Shadow& shadow_;
  const Plan& plan_;
  Buffers buffers_;
  int tag_;
  std::vector<Input> inputs_;
  std::vector<MPI_Request> requests_;
};

}  // namespace collsim::dropin
