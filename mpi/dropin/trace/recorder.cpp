#include "collsim/mpi/dropin/trace/recorder.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <numeric>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "collsim/support/error.hpp"

namespace collsim::dropin {
namespace {

constexpr std::size_t flush_threshold = std::size_t{256} << 10;

void append_integer(std::string& text, std::int64_t value) {
  const fmt::format_int digits{value};
  text.append(digits.data(), digits.size());
}

/// The job ranks of a group of `comm`, separated by spaces.
std::string format_members(MPI_Comm comm, int (*get_group)(MPI_Comm, MPI_Group*), const Job& job) {
  MPI_Group group = MPI_GROUP_NULL;
  get_group(comm, &group);
  int size = 0;
  PMPI_Group_size(group, &size);
  std::vector<int> ranks(size);
  std::ranges::iota(ranks, 0);
  std::vector<int> members(size);
  PMPI_Group_translate_ranks(group, size, ranks.data(), job.group, members.data());
  PMPI_Group_free(&group);
  return fmt::to_string(fmt::join(members, " "));
}

bool is_cancelled(const MPI_Status* status) {
  int flag = 0;
  PMPI_Test_cancelled(status, &flag);
  return flag != 0;
}

}  // namespace

Recorder::Recorder(const std::string& directory, const Job& job)
    : job_{job}, path_{fmt::format("{}/rank-{}.trace", directory, job.rank)} {
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  file_.open(path_);
  if (!file_) {
    throw InputError{fmt::format("COLLSIM_TRACE: cannot write {}: {}", path_,
                                 error ? error.message() : std::strerror(errno))};
  }
  buffer_ = fmt::format("collsim-trace 1 {} {}\n", job.rank, job.size);
  flush();
  communicators_[MPI_COMM_WORLD] = {};
  const std::string members = fmt::to_string(fmt::join(std::views::iota(0, job.size), " "));
  instance_counts_[std::hash<std::string>{}(members)] = 1;
  begin();
}

void Recorder::begin() { previous_end_ = read_trace_clock(); }

void Recorder::finish() {
  const auto lock = lock_if_multithreaded();
  begin_line(read_trace_clock(), "finalize");
  end_line();
  flush();
  file_.close();
}

void Recorder::add_communicator(MPI_Comm comm, MPI_Comm prototype) {
  if (comm == MPI_COMM_NULL || (!mpi::is_simulated && !job_.contains(prototype))) return;
  const bool is_inter = is_inter_communicator(prototype);
  const std::string local = format_members(prototype, PMPI_Comm_group, job_);
  const std::string remote =
      is_inter ? format_members(prototype, PMPI_Comm_remote_group, job_) : "";
  const std::size_t key = std::hash<std::string>{}(
      is_inter ? std::min(local, remote) + '/' + std::max(local, remote) : local);

  const auto lock = lock_if_multithreaded();
  communicators_[comm] = {communicator_count_};
  buffer_ +=
      fmt::format("{} {} {} {}{}{}\n", is_inter ? "intercomm" : "comm", communicator_count_++,
                  instance_counts_[key]++, local, is_inter ? " / " : "", remote);
}

void Recorder::remove_communicator(MPI_Comm comm, int number) {
  const auto lock = lock_if_multithreaded();
  const auto entry = communicators_.find(comm);
  if (entry == communicators_.end() || entry->second.number != number) return;
  if (!entry->second.has_persistent_requests) buffer_ += fmt::format("free {}\n", number);
  communicators_.erase(entry);
}

std::optional<int> Recorder::find_communicator(MPI_Comm comm) {
  if (comm == MPI_COMM_WORLD) return 0;
  const auto lock = lock_if_multithreaded();
  const auto entry = communicators_.find(comm);
  return entry != communicators_.end() ? std::optional{entry->second.number} : std::nullopt;
}

void Recorder::record_call(Nanoseconds start, const TraceStep& step) {
  const auto lock = lock_if_multithreaded();
  begin_line(start, step.name);
  (buffer_ += ' ') += step.arguments;
  end_line();
}

void Recorder::record_unsupported(Nanoseconds start, std::string_view function_name) {
  record_call(start, {"unsupported", std::string{function_name}});
}

void Recorder::record_started(Nanoseconds start, std::span<const TraceStep> steps,
                              const MPI_Request* handle) {
  const auto lock = lock_if_multithreaded();
  write_started(start, steps, handle);
}

void Recorder::write_started(Nanoseconds start, std::span<const TraceStep> steps,
                             const MPI_Request* handle) {
  if (steps.empty()) return;
  ActiveRequest request{allocate_request_number(), steps[0].is_receive, steps[0].is_wildcard};
  for (const TraceStep& step : steps) {
    const int number = &step == steps.data()
                           ? request.number
                           : request.extra_numbers.emplace_back(allocate_request_number());
    begin_line(start, step.name);
    append_integer(buffer_ += ' ', number);
    (buffer_ += ' ') += step.arguments;
    end_line();
  }
  if (handle != nullptr) {
    active_requests_.emplace(*handle, std::move(request));
    return;
  }
  begin_line(start, "wait");
  append_numbers(request, nullptr, buffer_);
  end_line();
}

void Recorder::record_completed(Nanoseconds start, std::span<const CompletedRequest> requests) {
  const auto lock = lock_if_multithreaded();
  wait_arguments_.clear();
  for (const auto& [handle, status] : requests) {
    const auto node = active_requests_.extract(handle);
    if (!node) continue;
    const ActiveRequest& request = node.mapped();
    if (request.is_receive && is_cancelled(status)) {
      begin_line(start, "cancel");
      append_numbers(request, nullptr, buffer_);
      end_line();
    } else {
      append_numbers(request, status, wait_arguments_);
    }
  }
  if (wait_arguments_.empty()) return;
  begin_line(start, "wait");
  buffer_ += wait_arguments_;
  end_line();
}

void Recorder::add_persistent(MPI_Request handle, MPI_Comm comm, std::vector<TraceStep> steps) {
  const auto lock = lock_if_multithreaded();
  communicators_[comm].has_persistent_requests = true;
  persistent_steps_[handle] = std::move(steps);
}

void Recorder::record_persistent_start(Nanoseconds start, MPI_Request handle) {
  const auto lock = lock_if_multithreaded();
  const auto entry = persistent_steps_.find(handle);
  if (entry != persistent_steps_.end()) write_started(start, entry->second, &handle);
}

void Recorder::record_request_free(Nanoseconds start, MPI_Request handle) {
  const auto lock = lock_if_multithreaded();
  persistent_steps_.erase(handle);
  const auto node = active_requests_.extract(handle);
  if (!node) return;
  begin_line(start, "release");
  append_numbers(node.mapped(), nullptr, buffer_);
  end_line();
}

// The numbers can be reused afterwards.
void Recorder::append_numbers(const ActiveRequest& request, const MPI_Status* status,
                              std::string& text) {
  append_integer(text += ' ', request.number);
  if (request.is_wildcard && status != nullptr) {
    append_integer(text += ':', status->MPI_SOURCE);
    append_integer(text += ':', status->MPI_TAG);
  }
  for (const int number : request.extra_numbers) append_integer(text += ' ', number);
  free_request_numbers_.push_back(request.number);
  free_request_numbers_.append_range(request.extra_numbers);
}

int Recorder::allocate_request_number() {
  if (free_request_numbers_.empty()) return request_number_count_++;
  const int number = free_request_numbers_.back();
  free_request_numbers_.pop_back();
  return number;
}

void Recorder::begin_line(Nanoseconds start, std::string_view name) {
  // An earlier line of this call, or of another thread's, may have ended after `start`.
  start = std::max(start, previous_end_);
  const Nanoseconds end = std::max(start, read_trace_clock());
  append_integer(buffer_, start - previous_end_);
  append_integer(buffer_ += ' ', end - start);
  (buffer_ += ' ') += name;
  previous_end_ = end;
  busy_wait_.end_run();
}

void Recorder::end_line() {
  buffer_ += '\n';
  if (buffer_.size() < flush_threshold) return;
  flush();
  previous_end_ = read_trace_clock();
}

// A write error must not end the program. The reader refuses the truncated file.
void Recorder::flush() {
  if (file_.is_open() && !(file_ << buffer_ << std::flush)) {
    fmt::print(stderr, "collsim: COLLSIM_TRACE: cannot write {}: {}; recording has stopped\n",
               path_, std::strerror(errno));
    file_.close();
  }
  buffer_.clear();
}

}  // namespace collsim::dropin
