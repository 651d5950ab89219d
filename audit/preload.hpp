#pragma once

#include <set>
#include <string>

namespace collsim::audit {

/// The `MPI_` functions that a shared library defines, with `MPIX_` read as `MPI_`. It does not
/// load the library. Throws an InputError if `path` is not a shared library.
std::set<std::string> list_defined_functions(const std::string& path);

}  // namespace collsim::audit
