#include "collsim/mpi/dropin/runtime.hpp"

#include <cstdio>
#include <map>

#include "collsim/mpi/dropin/errors.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/output.hpp"

namespace collsim::dropin {
namespace {

int raise_on(MPI_Comm comm, int error) {
  PMPI_Comm_call_errhandler(comm, error);
  return error;
}

/// Ends the program with the message of any exception from `step`.
template <class Step>
void run_or_refuse(const Job& job, Step step) {
  std::string problem;
  try {
    step();
    return;
  } catch (const std::exception& error) {
    problem = error.what();
  }
  // Not in the handler: SMPI's ranks share the exception state.
  mpi::refuse_to_run(problem, job.rank);
}

}  // namespace

Runtime*& Runtime::get_simulated_instance() {
  // SMPI's ranks share the static variables of a library.
  static std::map<long, Runtime*> instances;
  return instances[mpi::process_id()];
}

Runtime& Runtime::open(const Job& job) {
  has_been_opened = true;
  if (get() == nullptr) run_or_refuse(job, [&] { get_slot() = new Runtime{job}; });
  return *get();
}

void Runtime::close() {
  // On a real library the instance is leaked, because its destructor calls MPI.
  Runtime* const runtime = std::exchange(get_slot(), nullptr);
  if constexpr (mpi::is_simulated) delete runtime;
}

Runtime::Runtime(const Job& job) : job_{job} {
  // A spawned job that inherits the variables would overwrite its parent's files.
  if (job_.is_spawned) setup_.report_path = setup_.trace_directory = "";
  if (job_.rank == 0 && !setup_.report_path.empty()) Output{setup_.report_path};
  for (const auto kind : {CommunicatorKind::intra, CommunicatorKind::inter}) {
    for (const Collective collective : all_collectives()) {
      Selection& selection = automatic_[static_cast<std::size_t>(kind)].emplace_back();
      if (is_defined_on(collective, kind))
        selection = Selection{find_algorithm(collective, kind, automatic_name)};
    }
  }
  if (!setup_.trace_directory.empty())
    recorder_ = std::make_unique<Recorder>(setup_.trace_directory, job_);
}

void Runtime::finish() {
  if (std::exchange(is_finished_, true)) return;
  if (recorder_) recorder_->finish();
  pending_.free_unreferenced_handles();
  MPI_Comm job_comm = shadows_.get_job_comm();
  warn_if_unused(job_comm);
  try {
    if (!setup_.report_path.empty() && job_comm != MPI_COMM_NULL) {
      report_.write(job_comm, setup_.report_path, setup_.chain_text);
    } else if (!setup_.report_path.empty() && job_.rank == 0) {
      throw InputError{"not written, because the program has no communicator over all processes"};
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "collsim: COLLSIM_REPORT: %s\n", error.what());
  }
  background_.stop();
}

void Runtime::warn_if_unused(MPI_Comm job_comm) const {
  if (setup_.is_all_native || job_comm == MPI_COMM_NULL) return;
  int has_served = has_served_ ? 1 : 0;
  PMPI_Allreduce(MPI_IN_PLACE, &has_served, 1, MPI_INT, MPI_MAX, job_comm);
  if (has_served != 0 || job_.rank != 0 || recorder_) return;
  std::fputs(
      "collsim: the drop-in served no call of this program; COLLSIM_REPORT=FILE lists the calls "
      "that went to the MPI library, and why\n",
      stderr);
}

void Runtime::add_communicator(MPI_Comm comm, MPI_Comm parent) {
  run_or_refuse(job_, [&] { shadows_.add(comm, parent); });
}

const Selection& Runtime::automatic(Collective collective, const Shadow& shadow) const {
  return automatic_[static_cast<std::size_t>(shadow.membership().kind())]
                   [static_cast<std::size_t>(collective)];
}

// One rank reports each call: the first of the group that is not the root's, or else the first.
Report* Runtime::report_for(const RawCall& raw, const Shadow& shadow) {
  if (setup_.report_path.empty() || shadow.membership().rank != 0) return nullptr;
  const bool is_rooted = has_root(raw.collective) && shadow.membership().is_inter();
  const bool is_reporter =
      is_rooted ? raw.root != MPI_ROOT && raw.root != MPI_PROC_NULL : shadow.id() == 0;
  return is_reporter ? &report_ : nullptr;
}

void Runtime::report_unread(const RawCall& raw, Mode mode, std::string_view reason) {
  if (setup_.report_path.empty() || raw.comm == MPI_COMM_NULL) return;
  CallKind call{.collective = raw.collective,
                .mode = mode,
                .served_by = std::string{native_name},
                .declined = {{"collsim", std::string{reason}}}};
  int rank = 0;
  int is_inter = 0;
  PMPI_Comm_rank(raw.comm, &rank);
  PMPI_Comm_size(raw.comm, &call.ranks);
  PMPI_Comm_test_inter(raw.comm, &is_inter);
  if (is_inter != 0) PMPI_Comm_remote_size(raw.comm, &call.remote_ranks);
  if (rank == 0) report_.add(call);
}

Shadow* Runtime::find_shadow(const RawCall& raw, Mode mode) {
  Shadow* const shadow = shadows_.find(raw.comm);
  if (shadow == nullptr) {
    report_unread(raw, mode,
                  "the communicator comes from MPI_Comm_idup, has a process of another job, or "
                  "exceeds the limit on private communicators");
  } else if (mode != Mode::blocking && !shadow->serves_nonblocking() && !setup_.is_all_native) {
    report_unread(raw, mode, "the library has neither a progress hook nor MPI_THREAD_MULTIPLE");
    return nullptr;
  } else if (mode == Mode::persistent && !shadow->communicator().has_unused_persistent_tags()) {
    report_unread(raw, mode, "the communicator's tags for persistent requests are used up");
    return nullptr;
  }
  return shadow;
}

bool Runtime::admit(const RawCall& raw, Mode mode, Shadow& shadow, CallReader& reader,
                    std::unique_ptr<Observation>& observation) {
  Report* const report = report_for(raw, shadow);
  if (setup_.is_all_native && report == nullptr) return false;
  if (const auto reason =
          reader.read(raw, shadow.membership(), shadow.get_topology().get(), dictionary_)) {
    if (report != nullptr) report_unread(raw, mode, *reason);
    return false;
  }
  const bool is_served =
      !setup_.is_all_native && !(setup_.may_decline && shadow.is_declined(reader.call(), mode));
  if (is_served) has_served_.store(true, std::memory_order_relaxed);
  if (report == nullptr && !(is_served && setup_.is_checked)) return is_served;
  observation = std::make_unique<Observation>(shadow, reader, mode, report);
  if (!is_served) {
    observation->report_native(setup_.chain.get());
    return false;
  }
  if (setup_.is_checked) observation->enable_check();
  if (mode != Mode::persistent) observation->begin();
  return true;
}

std::optional<int> Runtime::serve_blocking(const RawCall& raw) {
  Shadow* const shadow = find_shadow(raw, Mode::blocking);
  if (shadow == nullptr) return std::nullopt;
  int error = MPI_SUCCESS;
  try {
    CallReader& reader = shadow->reader();
    std::unique_ptr<Observation> observation;
    if (!admit(raw, Mode::blocking, *shadow, reader, observation)) {
      synchronise(*shadow, shadow->everyone());
      return std::nullopt;
    }
    if (observation) {
      pending_.poll_until([&](int* is_ready) {
        *is_ready = observation->is_ready() ? 1 : 0;
        return MPI_SUCCESS;
      });
    }
    shadow->communicator().call(automatic(raw.collective, *shadow), reader.call(), reader.buffers(),
                                observation ? observation->tally() : nullptr);
    if (observation) observation->conclude();
    return MPI_SUCCESS;
  } catch (const std::exception&) {
    error = explain_exception(raw.collective);
  }
  return raise_on(raw.comm, error);
}

bool Runtime::create_request(const RawCall& raw, Mode mode, Shadow& shadow, PendingCall& call) {
  if (!admit(raw, mode, shadow, call.reader, call.observation)) return false;
  const auto create =
      mode == Mode::persistent ? &mpi::Communicator::prepare : &mpi::Communicator::start;
  call.request = (shadow.communicator().*create)(
      automatic(raw.collective, shadow), call.reader.call(), call.reader.buffers(),
      call.observation ? call.observation->tally() : nullptr);
  call.shadow = shadow.shared_from_this();
  return true;
}

std::optional<int> Runtime::serve_nonblocking(const RawCall& raw, MPI_Request* request) {
  Shadow* const shadow = request != nullptr ? find_shadow(raw, Mode::nonblocking) : nullptr;
  if (shadow == nullptr) return std::nullopt;
  PendingCall& call = pending_.acquire_record();
  std::optional<int> error;
  try {
    if (create_request(raw, Mode::nonblocking, *shadow, call)) {
      *request = pending_.add(call);
      background_.notify_start();
      return MPI_SUCCESS;
    }
  } catch (const std::exception&) {
    error = explain_exception(raw.collective);
  }
  call.observation.reset();
  pending_.recycle(call);
  return error ? std::optional{raise_on(raw.comm, *error)} : std::nullopt;
}

std::optional<int> Runtime::serve_persistent(const RawCall& raw, MPI_Request* request) {
  Shadow* const shadow = request != nullptr ? find_shadow(raw, Mode::persistent) : nullptr;
  if (shadow == nullptr) return std::nullopt;
  int error = MPI_SUCCESS;
  try {
    auto call = std::make_unique<PersistentCall>();
    if (!create_request(raw, Mode::persistent, *shadow, *call)) return std::nullopt;
    *request = persistent_.add(std::move(call));
    return MPI_SUCCESS;
  } catch (const std::exception&) {
    error = explain_exception(raw.collective);
  }
  return raise_on(raw.comm, error);
}

std::optional<int> Runtime::start_persistent(MPI_Request request) {
  PersistentCall* const call = persistent_.find(request);
  if (call == nullptr) return std::nullopt;
  try {
    persistent_.start(*call);
  } catch (const std::exception&) {
    // The program may have freed the call's communicator.
    return raise_on(MPI_COMM_WORLD, explain_exception(call->reader.call().collective));
  }
  background_.notify_start();
  return MPI_SUCCESS;
}

void Runtime::synchronise(const Shadow& shadow, std::span<const EndpointId> peers) {
  if (!mpi::is_simulated || setup_.is_all_native) return;
  shadow.run_barrier(peers,
                     [this](MPI_Request& request) { pending_.wait(&request, MPI_STATUS_IGNORE); });
}

void Runtime::synchronise(MPI_Comm comm) {
  if constexpr (mpi::is_simulated) {
    if (const Shadow* shadow = shadows_.find(comm)) synchronise(*shadow, shadow->everyone());
  }
}

}  // namespace collsim::dropin
