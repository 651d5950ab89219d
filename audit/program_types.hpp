#pragma once

#include <string>
#include <vector>

#include "collsim/core/call/collective_spec.hpp"

namespace collsim::audit {

/// The datatypes of a C program, which are collected as they are named.
class ProgramTypes {
 public:
  /// The spec's own type has `layout0`.
  explicit ProgramTypes(const CollectiveSpec& spec);

  /// A C expression for the type's handle.
  std::string handle(const Datatype& type);
  /// The name of its `struct layout`.
  std::string layout(const Datatype& type);

  /// For the top of the file.
  const std::string& declarations() const { return declarations_; }
  /// For the start of `main`.
  const std::string& constructions() const { return constructions_; }
  /// For its end, where a library that has lost count of their uses gives itself away.
  const std::string& destructions() const { return destructions_; }

 private:
  std::string constructor_call(const Construction& made);

  const CollectiveSpec& spec_;
  std::vector<std::string> handles_;  ///< The text of each type that has a variable.
  std::vector<std::string> layouts_;
  std::string declarations_;
  std::string constructions_;
  std::string destructions_;
};

}  // namespace collsim::audit
