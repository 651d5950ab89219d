// What happens when the dynamic loader loads and unloads the drop-in.

#include "collsim/mpi/dropin/runtime.hpp"

#ifndef SMPI_H

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <ranges>
#include <string>

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include "collsim/mpi/dropin/bindings/fortran.hpp"

namespace collsim::dropin {
namespace {

#ifdef OPEN_MPI
constexpr const char* other_library_symbol = "MPIR_Dup_fn";
constexpr const char* mismatch_reason =
    "the program uses MPICH, and the drop-in was built for Open MPI";
#else
constexpr const char* other_library_symbol = "ompi_mpi_comm_world";
constexpr const char* mismatch_reason =
    "the program uses Open MPI, and the drop-in was built for MPICH";
#endif

/// Prints on the first rank only. MPI cannot be asked, so the launcher's variables identify it.
void warn_not_served(std::string_view reason) {
  for (const char* const name : {"PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}) {
    const char* const rank = std::getenv(name);
    if (rank == nullptr) continue;
    if (std::string_view{rank} != "0") return;
    break;
  }
  fmt::print(stderr, "collsim: the drop-in served no call of this program: {}\n", reason);
}

/// Replaces the process with the same program, without the drop-in in LD_PRELOAD. It returns if the
/// drop-in was loaded in another way.
void restart_without_dropin(char** arguments) {
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(&redirect_fortran_bindings), &own);
  const char* const variable = std::getenv("LD_PRELOAD");
  std::string preload = variable != nullptr ? variable : "";
  std::ranges::replace(preload, ' ', ':');
  std::string remaining;
  bool was_preloaded = false;
  for (const auto entry : preload | std::views::split(':')) {
    const std::filesystem::path path{std::string_view{entry}};
    if (path.filename() == std::filesystem::path{own.dli_fname}.filename()) {
      was_preloaded = true;
    } else {
      remaining += path.string() + ':';
    }
  }
  if (!was_preloaded) return;
  setenv("LD_PRELOAD", remaining.c_str(), 1);
  execv(std::filesystem::read_symlink("/proc/self/exe").c_str(), arguments);
}

// glibc passes main's arguments to constructors.
[[gnu::constructor]] void on_load(int /*argument_count*/, char** arguments) {
  if (dlsym(RTLD_DEFAULT, other_library_symbol) != nullptr) {
    // The two libraries' handles are incompatible, so the first intercepted call would crash.
    warn_not_served(mismatch_reason);
    restart_without_dropin(arguments);
  }
  redirect_fortran_bindings();
}

[[gnu::destructor]] void on_unload() {
  if (Runtime::was_ever_opened()) return;
  int is_initialised = 0;
  PMPI_Initialized(&is_initialised);
  if (is_initialised != 0)
    warn_not_served("it initialised MPI through PMPI_Init or a binding that is not intercepted");
}

}  // namespace
}  // namespace collsim::dropin

#endif
