#pragma once

#include <vector>

#include "collsim/workloads/graph/sequential_workload.hpp"

namespace collsim::workloads {

/// Gives out small request ids, and reuses those that were released.
class RequestAllocator {
 public:
  RequestId allocate() {
    if (released_.empty()) return next_++;
    const RequestId request = released_.back();
    released_.pop_back();
    return request;
  }
  void release(RequestId request) { released_.push_back(request); }

 private:
  std::vector<RequestId> released_;
  RequestId next_ = 0;
};

}  // namespace collsim::workloads
