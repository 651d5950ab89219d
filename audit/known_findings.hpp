#pragma once

#include <vector>

#include "collsim/audit/causes.hpp"

namespace collsim::audit {

/// The findings of an earlier audit, which do not fail this one.
class KnownFindings {
 public:
  KnownFindings() = default;
  /// Reads what `audit --json` wrote. Throws InputError.
  explicit KnownFindings(const std::string& path);

  /// Removes from `cause` the kernels that are known. Returns whether nothing new is left.
  bool subtract_from(Cause& cause) const;

 private:
  struct Entry {
    verify::Case test;
    FaultKind kind;
  };

  std::vector<Entry> entries_;
  std::set<std::string> kernels_;
};

}  // namespace collsim::audit
