#pragma once

#include <memory>
#include <string>

#include "collsim/core/chain/chain.hpp"

namespace collsim::dropin {

/// What the environment asks of the drop-in.
class Setup {
 public:
  /// Reads the COLLSIM_ variables. Throws InputError.
  Setup();

  /// Whether COLLSIM_CHAIN is exactly `native`. It can be asked before MPI is initialised.
  static bool is_native_requested();

  /// Without `native`, which ends every chain. Null if that leaves `auto` alone, or nothing.
  std::unique_ptr<const Chain> chain;
  std::string chain_text;
  bool is_all_native = false;
  /// Whether the chain may leave a call to the library.
  bool may_decline = false;
  bool is_checked = false;
  std::string report_path;
  std::string trace_directory;

  /// What all processes of a job must have in common.
  std::string summary() const {
    return chain_text + (is_checked ? " checked" : "") + (report_path.empty() ? "" : " reported") +
           (trace_directory.empty() ? "" : " traced");
  }

 private:
  void use(ChainText text);
};

}  // namespace collsim::dropin
