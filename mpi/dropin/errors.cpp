#include "collsim/mpi/dropin/errors.hpp"

#include <array>
#include <cstdio>
#include <utility>

#include <fmt/core.h>

#include "collsim/core/fault.hpp"
#include "collsim/mpi/dropin/runtime.hpp"
#include "collsim/support/error.hpp"

namespace collsim::dropin {
namespace {

int class_of_bad_argument(std::string_view message) {
  constexpr std::array<std::pair<std::string_view, int>, 5> subjects{{{"the root", MPI_ERR_ROOT},
                                                                      {"the count", MPI_ERR_COUNT},
                                                                      {"datatype", MPI_ERR_TYPE},
                                                                      {"the op", MPI_ERR_OP},
                                                                      {"buffer", MPI_ERR_BUFFER}}};
  for (const auto& [words, error] : subjects) {
    if (message.contains(words)) return error;
  }
  return MPI_ERR_ARG;
}

}  // namespace

int explain_exception(Collective collective) {
  const int rank = Runtime::get()->job().rank;
  const auto say = [&](std::string_view message, int error) {
    const std::string_view name = name_of(collective);
    const std::string subject = message.starts_with(name) ? "" : fmt::format("{}: ", name);
    std::fputs(fmt::format("collsim: rank {}: {}{}\n", rank, subject, message).c_str(), stderr);
    return error;
  };
  try {
    throw;
  } catch (const CallError& error) {
    return say(error.what(), class_of_bad_argument(error.what()));
  } catch (const Fault& fault) {
    return say(fault.what(),
               fault.kind() == FaultKind::size_mismatch ? MPI_ERR_TRUNCATE : MPI_ERR_OTHER);
  } catch (const std::bad_alloc&) {
    return say("out of memory", MPI_ERR_NO_MEM);
  } catch (const std::exception& error) {
    return say(error.what(), MPI_ERR_OTHER);
  }
}

}  // namespace collsim::dropin
