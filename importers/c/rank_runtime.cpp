#include "collsim/importers/c/rank_runtime.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "collsim/support/error.hpp"

namespace collsim::importers {
namespace {

/// SimGrid has MPI symbols of its own, so no process on a real MPI library has loaded it.
bool is_under_smpi() {
  static const bool is_loaded = dlsym(RTLD_DEFAULT, "smpi_main") != nullptr;
  return is_loaded;
}

/// Calls a function that has the signature of the MPI function for `collective`.
int call_with_mpi_signature(const CAlgorithm& algorithm, const collsim_arguments* call) {
  const auto invoke = [&]<class... Parameters>(int (* /*signature*/)(Parameters...),
                                               auto... values) {
    return reinterpret_cast<int (*)(Parameters...)>(algorithm.function)(
        static_cast<Parameters>(values)...);
  };
#define COLLSIM_CALL(collective, name) \
  case Collective::collective:         \
    return invoke(decltype(&PMPI_##name){}, COLLSIM_ARGUMENTS_##collective(call));
  switch (algorithm.collective) { COLLSIM_MPI_COLLECTIVES(COLLSIM_CALL) }
#undef COLLSIM_CALL
  std::unreachable();
}

}  // namespace

std::string describe_error_code(int code) {
#define COLLSIM_ERROR_NAME(name) "MPI_ERR_" #name,
  constexpr auto names =
      std::to_array<std::string_view>({"MPI_SUCCESS", COLLSIM_MPI_ERRORS(COLLSIM_ERROR_NAME)});
#undef COLLSIM_ERROR_NAME
  return code >= 0 && code < std::ssize(names) ? std::string{names[code]} : std::to_string(code);
}

RankRuntime::RankRuntime(const CAlgorithm& algorithm, const Comm& comm, const Invocation& call,
                         const ParameterValues& values)
    : algorithm_{algorithm},
      comm_{comm},
      call_{call},
      statics_{algorithm.image, algorithm.bindings, values,
               !comm.endpoint().has_real_payload() || is_under_smpi()},
      fiber_{[](void* self) { static_cast<RankRuntime*>(self)->run_call(); }, this,
             !comm.endpoint().has_real_payload() &&
                 comm.endpoint().context().checked_calls == nullptr},
      storage_{create_storage()},
      handles_{comm, call_stack_},
      messenger_{comm.endpoint(), storage_, fiber_, call_stack_} {
  arguments_.emplace(algorithm, comm, call, storage_, handles_);
}

Storage& RankRuntime::create_storage() {
  Endpoint& endpoint = comm_.endpoint();
  const std::int32_t element_size = CallArguments::get_element_size(call_);
  if (endpoint.has_real_payload())
    return real_storage_.emplace(endpoint, call_stack_, element_size);
  symbolic_storage_.emplace(
      SymbolicStorage::Setup{endpoint,
                             call_stack_,
                             {fiber_.get_stack_begin(), Fiber::stack_size.value},
                             statics_,
                             element_size,
                             comm_.size()});
  elements_.emplace(*symbolic_storage_, call_stack_, endpoint.context());
  return *symbolic_storage_;
}

void RankRuntime::become_running_rank() {
  running_rank = this;
  statics_.activate();
}

inline void RankRuntime::prefetch_state() {
  prefetch_members(elements_, fiber_);
  call_stack_.prefetch_state();
  handles_.prefetch_state();
  messenger_.prefetch_state();
  if (!elements_) return;
  symbolic_storage_->prefetch_state();
  fiber_.prefetch_frames();
  symbolic_storage_->get_address_space().prefetch_recent_blocks();
}

bool RankRuntime::resume() {
  prefetch_state();
  become_running_rank();
  // The MPI executor does not see stores, so it cannot wait for the first.
  if (!elements_ && is_under_smpi()) statics_.make_private_copy();
  fiber_.resume();
  running_rank = nullptr;
  statics_.deactivate();
  if (failure_) std::rethrow_exception(failure_);
  return !fiber_.is_finished();
}

void RankRuntime::run_call() {
  try {
    const collsim_arguments* arguments = &arguments_->get_arguments();
    const int result = algorithm_.adapter != nullptr
                           ? algorithm_.adapter(arguments)
                           : call_with_mpi_signature(algorithm_, arguments);
    resolve_store();
    const Location where = call_stack_.get_return_location();
    if (result != MPI_SUCCESS) {
      throw Fault{FaultKind::error_return,
                  fmt::format("it returns {} for a valid call; if it does not support such calls, "
                              "declare a precondition in COLLSIM_REGISTER",
                              describe_error_code(result)),
                  where};
    }
    handles_.delete_all_attributes();
    messenger_.finish_call();
    arguments_->finish_call(where);
    if (symbolic_storage_ && symbolic_storage_->is_checking()) {
      elements_->check_loads_used();
      const std::set<Address> retained_words =
          symbolic_storage_->get_address_space().check_leaks(handles_.get_retained_attributes());
      handles_.check_leaks(retained_words);
    }
  } catch (...) {
    record_failure();
  }
}

void RankRuntime::record_failure() {
  // The destructor of the plug-in's own exception must not be served as a step of this rank.
  running_rank = nullptr;
  try {
    throw;
  } catch (const CallError& error) {
    failure_ =
        std::make_exception_ptr(Fault{FaultKind::misuse, error.what(), call_stack_.get_location()});
  } catch (...) {
    failure_ = std::current_exception();
  }
}

void RankRuntime::throw_fault(FaultKind kind, const std::string& message) const {
  throw Fault{kind, message, call_stack_.get_location()};
}

void RankRuntime::report_stack_overflow(const void* return_address) {
  serve_call(return_address, [this] {
    throw_fault(FaultKind::crash,
                fmt::format("it overflows its stack of {} bytes", Fiber::stack_size.value));
  });
}

Task run_c_algorithm(const CAlgorithm* algorithm, Comm comm, Invocation call,
                     ParameterValues values) {
  RankRuntime rank{*algorithm, comm, call, values};
  // The fiber has already told the coroutine's stack which transfers it waits for.
  while (rank.resume()) co_await std::suspend_always{};
}

}  // namespace collsim::importers
