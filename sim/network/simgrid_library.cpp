#include "collsim/sim/network/simgrid_library.hpp"

#include <filesystem>

#include <dlfcn.h>

#include "collsim/core/collective.hpp"
#include "collsim/support/error.hpp"

namespace collsim::sim {
namespace {

SimgridLibrary* loaded = nullptr;

/// The core is a shared library too, and is built and installed in the same directory.
std::filesystem::path library_directory() {
  Dl_info core{};
  dladdr(reinterpret_cast<void*>(&all_collectives), &core);
  return std::filesystem::path{core.dli_fname}.parent_path();
}

}  // namespace

SimgridLibrary& SimgridLibrary::load() {
  if (loaded != nullptr) return *loaded;
  void* const handle = dlopen((library_directory() / "libcollsim_simgrid.so").c_str(), RTLD_NOW);
  if (handle == nullptr) {
    throw InputError{std::string{dlerror()} + "; build or install all of collsim"};
  }
  loaded = reinterpret_cast<SimgridLibrary* (*)()>(dlsym(handle, "collsim_simgrid_library"))();
  return *loaded;
}

bool SimgridLibrary::is_in_use() { return loaded != nullptr; }

}  // namespace collsim::sim
