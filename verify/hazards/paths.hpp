#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "collsim/core/registry/decision.hpp"
#include "collsim/verify/inspector.hpp"

namespace collsim::verify {

/// Checks that the ranks of each group enter the same algorithms in the same order, and get the
/// same answers from a chain.
class Paths final : public Inspector {
 public:
  void reset(int ranks);
  void on_decision(const Step& step, const Decision& decision) override;

 private:
  struct Entry {
    Decision decision;
    EndpointId rank;
  };
  struct Path {
    std::vector<Entry> entries;
    std::vector<std::uint32_t> progress;  ///< Of each rank, with a second group after the first.
  };

  std::vector<bool> has_entered_;
  std::map<std::tuple<Group, Group, BranchId>, Path> paths_;
};

}  // namespace collsim::verify
