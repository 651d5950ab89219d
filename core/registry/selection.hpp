#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "collsim/core/registry/registry.hpp"

namespace collsim {

/// An algorithm, with a value for each of its parameters.
struct Selection {
  Selection() = default;
  /// With the default values.
  explicit Selection(const Algorithm& chosen);

  /// Throws InputError if there is no such parameter.
  const Parameter& parameter(std::string_view name) const;
  /// Throws InputError if there is no such parameter, or the value is outside its range.
  void set(std::string_view name, Count value);
  /// The same from text: a whole number, or for an inner algorithm what `parse_selection` reads.
  void set_text(std::string_view name, std::string_view value);
  /// What `set_text` reads, for the parameter at `index`.
  std::string text_of(std::size_t index) const;

  /// The algorithm's promise, unless an inner algorithm breaks it.
  bool same_bits() const;

  /// With no algorithm it stands for an MPI library's own collective.
  std::string_view name() const { return algorithm != nullptr ? algorithm->name : native_name; }

  /// Why it cannot serve a call, if it cannot.
  std::optional<std::string> refusal(const Facts& facts) const;

  bool operator==(const Selection&) const = default;

  const Algorithm* algorithm = nullptr;
  ParameterValues values{};
};

/// Such as `ring`, `knomial(radix=4,segment=0)` or
/// `two_level(across=chain(chains=2,segment=0),node=auto)`.
std::string to_string(const Selection& selection);
/// Reads what to_string writes. Parameters may be left out. Throws InputError.
Selection parse_selection(Collective collective, CommunicatorKind kind, std::string_view text);

/// Whether this rank is of the root's group on an inter-communicator, and has no part in the call.
bool stands_aside(const Invocation& call);

/// Runs an algorithm, and tells the endpoint of the decision. The preconditions must hold.
Task run(const Selection& selection, const Comm& comm, const Invocation& call);

}  // namespace collsim
