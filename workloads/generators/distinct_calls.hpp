#pragma once

#include <vector>

#include "collsim/core/call/collective_spec.hpp"
#include "collsim/workloads/description.hpp"

namespace collsim::workloads {

/// A collective that a workload makes, and the processes that make it.
struct DistinctCall {
  CollectiveSpec spec;  ///< With no nodes or selection.
  std::vector<Rank> processes;
};

/// One call for each collective, rank count and power of two of the size: the smallest. It leaves
/// out what a library's rules cannot select by: inter-communicators and a trace's v-forms.
/// Throws InputError.
std::vector<DistinctCall> list_distinct_calls(const std::vector<JobDescription>& jobs);

/// Keeps the last result of `list_distinct_calls`, since a scenario reads each point many times.
class DistinctCallCache {
 public:
  const std::vector<DistinctCall>& list_calls(const std::vector<JobDescription>& jobs) {
    if (jobs != jobs_) {
      calls_ = list_distinct_calls(jobs);
      jobs_ = jobs;
    }
    return calls_;
  }

 private:
  std::vector<JobDescription> jobs_;
  std::vector<DistinctCall> calls_;
};

}  // namespace collsim::workloads
