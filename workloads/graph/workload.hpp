#pragma once

#include <memory>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "collsim/workloads/graph/call_table.hpp"
#include "collsim/workloads/graph/program.hpp"

namespace collsim::workloads {

/// The workload cannot run with these parameters, though it may with others of a sweep.
class NotApplicable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One rank's arguments to a collective, with the counts that it knows of a v-form.
struct RankArguments {
  CallId call = 0;
  std::vector<Count> counts;  ///< If empty in a v-form, all blocks have the count of the call.
};

/// What a source says of itself. A streaming reader fills it in as it reads.
struct SourceReport {
  std::set<std::string> notes;
  /// Named totals over all ranks, such as a Chakra trace's nodes.
  std::map<std::string, Count> totals;
  /// Of a recorded run: the longest rank's time, and the mean time in MPI calls.
  Seconds recorded_time;
  Seconds recorded_communication_time;
};

/// The programs of one job's ranks.
class Workload {
 public:
  explicit Workload(int rank_count) : rank_count_{rank_count}, calls_{rank_count} {}
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;
  virtual ~Workload() = default;

  /// A program at its start. It must not outlive the workload, and it replaces any earlier
  /// program of `rank`.
  virtual std::unique_ptr<Program> open_program(Rank rank) = 0;
  /// Such as `trace/rank-3.trace:17`.
  virtual std::string describe_position(Rank rank, std::uint32_t position) const = 0;
  /// Reads ahead in the program of `rank`, for a call that no single rank's arguments define: a
  /// v-form, or any call on an inter-communicator. Ask once for each. Nothing if it never makes it.
  virtual std::optional<RankArguments> read_arguments(Rank /*rank*/,
                                                      CommunicatorId /*communicator*/,
                                                      std::int32_t /*sequence_number*/) {
    return std::nullopt;
  }
  /// Whether `rank` is in the part of a symmetric workload that contains `reference` and stands
  /// for the whole when collectives have fixed times.
  virtual bool is_representative(Rank /*rank*/, Rank /*reference*/) const { return true; }

  int get_rank_count() const { return rank_count_; }
  CallTable& get_calls() { return calls_; }
  SourceReport& get_report() { return report_; }

 private:
  int rank_count_;
  CallTable calls_;
  SourceReport report_;
};

inline bool needs_all_arguments(Collective collective, const Communicator& communicator) {
  return has_counts(collective) || communicator.second_group_size > 0;
}

/// Calls `visit` for each operation of `rank`, in an order that its dependencies allow.
template <class Visitor>
void for_each_operation(Workload& workload, Rank rank, Visitor visit) {
  const auto program = workload.open_program(rank);
  for (ReadyOperation ready; program->take_ready(ready);) {
    visit(ready.operation);
    program->mark_started(ready.handle, {});
    program->mark_finished(ready.handle, {});
  }
}

}  // namespace collsim::workloads
