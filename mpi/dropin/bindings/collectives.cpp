// The collectives, each in its blocking, non-blocking and persistent form.

#include "collsim/mpi/dropin/bindings/macros.hpp"
#include "collsim/mpi/dropin/runtime.hpp"
#include "collsim/mpi/dropin/trace/traced_call.hpp"
#include "collsim/mpi/native/version_adapter.hpp"

namespace collsim::dropin {
namespace {

/// One intercepted collective, from entry to return.
class InterceptedCollective {
 public:
  InterceptedCollective(const RawCall& raw, Mode mode, MPI_Request* request)
      : raw_{raw}, mode_{mode}, request_{request} {
    if (Recorder* const recorder = get_recorder())
      trace_.emplace(*recorder, raw.comm, mode, request);
  }

  /// MPI's error code, or nothing if the library is to serve the call.
  std::optional<int> serve() const {
    Runtime* const runtime = Runtime::get();
    if (runtime == nullptr) return std::nullopt;
    if (mode_ == Mode::blocking) return runtime->serve_blocking(raw_);
    return mode_ == Mode::nonblocking ? runtime->serve_nonblocking(raw_, request_)
                                      : runtime->serve_persistent(raw_, request_);
  }

  int finish(int error) {
    if (!trace_ || error != MPI_SUCCESS) return error;
    if (is_neighborhood(raw_.collective)) {
      trace_->record_neighborhood(raw_);
    } else {
      trace_->record_collective(raw_, Runtime::get()->dictionary());
    }
    return error;
  }

 private:
  const RawCall& raw_;
  Mode mode_;
  MPI_Request* request_;
  std::optional<TracedCall> trace_;
};

}  // namespace
}  // namespace collsim::dropin

// The variadic arguments are the fields of a RawCall.
#define COLLSIM_DEFINE_FORM(function, mode, request, parameters, arguments, ...)    \
  extern "C" int COLLSIM_VARIANT(function) parameters {                             \
    const collsim::dropin::RawCall raw{__VA_ARGS__};                                \
    collsim::dropin::InterceptedCollective call{raw, collsim::Mode::mode, request}; \
    const std::optional<int> error = call.serve();                                  \
    return call.finish(error ? *error : COLLSIM_VARIANT(P##function) arguments);    \
  }

#ifdef COLLSIM_PERSISTENT
// The indirection expands the function's name before it is pasted.
#define COLLSIM_DEFINE_EXPANDED(...) COLLSIM_DEFINE_FORM(__VA_ARGS__)
#define COLLSIM_DEFINE_PERSISTENT(Name, ...) \
  COLLSIM_DEFINE_EXPANDED(COLLSIM_PERSISTENT(Name), __VA_ARGS__)
#else
#define COLLSIM_DEFINE_PERSISTENT(Name, ...)
#endif

#define COLLSIM_DEFINE_FORMS(Name, name, parameters, arguments, ...)                           \
  COLLSIM_DEFINE_FORM(MPI_##Name, blocking, nullptr, parameters, arguments, __VA_ARGS__)       \
  COLLSIM_DEFINE_FORM(MPI_I##name, nonblocking, request,                                       \
                      (COLLSIM_SPREAD parameters, MPI_Request * request),                      \
                      (COLLSIM_SPREAD arguments, request), __VA_ARGS__)                        \
  COLLSIM_DEFINE_PERSISTENT(Name, persistent, request,                                         \
                            (COLLSIM_SPREAD parameters, MPI_Info info, MPI_Request * request), \
                            (COLLSIM_SPREAD arguments, info, request), __VA_ARGS__)

#define COLLSIM_SERVE(Name, name, parameters, arguments, ...)                        \
  COLLSIM_DEFINE_FORMS(Name, name, parameters, arguments, collsim::Collective::name, \
                       comm __VA_OPT__(, ) __VA_ARGS__)

// SMPI has no neighbourhood collectives.
#ifdef SMPI_H
#define COLLSIM_SERVE_NEIGHBORS(name, ...)
#else
#define COLLSIM_SERVE_NEIGHBORS(name, ...) \
  COLLSIM_SERVE(Neighbor_##name, neighbor_##name, __VA_ARGS__)
#endif

#define COLLSIM_SERVE_WITH_NEIGHBORS(Name, name, ...) \
  COLLSIM_SERVE(Name, name, __VA_ARGS__)              \
  COLLSIM_SERVE_NEIGHBORS(name, __VA_ARGS__)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each library has its own names.

#define COLLSIM_SUFFIX
#define COLLSIM_COUNT int
#define COLLSIM_DISPLACEMENT int
COLLSIM_SERVE(Barrier, barrier, (MPI_Comm comm), (comm))
#include "collsim/mpi/dropin/bindings/collectives.inc"
#undef COLLSIM_SUFFIX
#undef COLLSIM_COUNT
#undef COLLSIM_DISPLACEMENT

#if MPI_VERSION >= 4
#define COLLSIM_SUFFIX _c
#define COLLSIM_COUNT MPI_Count
#define COLLSIM_DISPLACEMENT MPI_Aint
#include "collsim/mpi/dropin/bindings/collectives.inc"
#undef COLLSIM_SUFFIX
#undef COLLSIM_COUNT
#undef COLLSIM_DISPLACEMENT
#endif

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
