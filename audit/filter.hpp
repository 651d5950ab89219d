#pragma once

#include <bitset>
#include <limits>
#include <optional>
#include <set>
#include <string>

#include "collsim/verify/case.hpp"

namespace collsim::audit {

/// Which calls the audited library claims to serve.
class CaseFilter {
 public:
  /// Takes a precondition's name, such as `commutative_op` or `min_count=8`. Throws InputError.
  void add_precondition(std::string_view text);
  /// Admits only calls of these MPI functions.
  void restrict_to_functions(std::set<std::string> names) { functions_ = std::move(names); }

  bool admits(const verify::Case& test) const;
  /// Changes the arguments that break a precondition where the case keeps its purpose without them.
  void adapt(verify::Case& test) const;

 private:
  enum class Flag : std::uint8_t;

  bool has_flag(Flag flag) const { return flags_[static_cast<std::size_t>(flag)]; }
  bool admits_data(const verify::Case& test) const;

  std::bitset<16> flags_;
  int min_ranks_ = 0;
  int max_ranks_ = std::numeric_limits<int>::max();
  int min_count_ = 0;
  std::optional<std::set<std::string>> functions_;
};

}  // namespace collsim::audit
