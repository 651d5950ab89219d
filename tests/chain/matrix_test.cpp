#include <set>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "collsim/verify/campaign/chain_matrix.hpp"
#include "collsim/verify/check.hpp"

namespace collsim::verify {
namespace {

/// What the default matrix meets, on a few of its communicators.
struct Walk {
  std::set<std::string> reasons;
  std::set<std::string> faults_reached;  ///< Such as `sharp:post@switch as link 2`.
  std::vector<std::string> failures;

  Walk() {
    const std::vector<ChainText> chains = sample_chains();
    for (const Collective collective : all_collectives()) {
      for (const Groups groups : parse_groups("2,4..5,8")) {
        for (const Case& test : chain_cases(collective, chains, groups, {})) add(test);
      }
    }
  }

  void add(const Case& test) {
    const Outcome outcome = checker.check_within(test, gibibytes(1), buffer_limit_of(Level::quick));
    if (outcome.verdict != Verdict::passed) failures.push_back(to_string(test));
    const DispatchResult& dispatch_result = outcome.dispatch_result;
    for (const Decline& decline : dispatch_result.declined) {
      reasons.insert(decline.component + ": " + decline.reason);
    }
    const ChainText& chain = test.spec.chain->text();
    if (chain.faults.empty()) return;

    Injection fault = chain.faults.back();
    fault.rank = 0;
    const bool has_struck =
        !dispatch_result.error.empty() ||
        std::ranges::any_of(dispatch_result.declined, [&](const Decline& decline) {
          return decline.component == fault.component &&
                 testing::Value(decline.reason, testing::ContainsRegex("failed|created|use MPI"));
        });
    const auto position = std::ranges::find(chain.links, fault.component, &LinkText::name);
    if (has_struck) {
      faults_reached.insert(
          fmt::format("{} as link {}", to_string(fault), position - chain.links.begin()));
    }
  }

  Checker checker;
};

std::vector<std::string> every_fault_at_every_position() {
  const std::vector<std::pair<std::string, std::vector<std::string>>> stages{
      {"sharp", {"creation", "init", "post", "mid_flight"}},
      {"ucc", {"context", "creation", "init", "post", "mid_flight"}},
      {"fca", {"creation", "init", "post", "mid_flight", "use_mpi", "error"}}};
  std::vector<std::string> all;
  for (const auto& [component, own] : stages) {
    for (const std::string& stage : own) {
      for (const std::string_view place : {"0", "all", "switch"}) {
        for (const int position : {0, 1, 2}) {
          all.push_back(fmt::format("{}:{}@{} as link {}", component, stage, place, position));
        }
      }
    }
  }
  return all;
}

TEST(ChainMatrix, WalksEveryReasonAndEveryFaultAtEveryPositionAndFindsNothing) {
  const Walk walk;
  EXPECT_THAT(walk.failures, testing::IsEmpty());
  for (const std::string& fault : every_fault_at_every_position()) {
    EXPECT_TRUE(walk.faults_reached.contains(fault)) << fault;
  }
  for (const std::string reason : {
           "sharp: the platform has no switches that reduce",
           "sharp: it serves no inter-communicator",
           "sharp: it does not offer this collective",
           "sharp: all ranks are on one node",
           "sharp: the job's quota of groups is used up",
           "sharp: the switches cannot reduce this datatype",
           "sharp: the switches do not have this op",
           "sharp: another group holds the streaming lock",
           "fca: it serves no inter-communicator",
           "fca: it is set up only for 64 ranks or more",
           "fca: all ranks are on one node",
           "fca: it does not offer this collective",
           "fca: it has only blocking forms",
           "fca: finalize has begun",
           "fca: it cannot translate the datatype",
           "fca: the payload is above its limit",
           "fca: it cannot translate the op",
           "ucc: it serves no inter-communicator",
           "ucc: it cannot map the datatype",
           "ucc: it cannot map the op",
           "ucc: none of its transports supports the call",
           "ucc: a rank has a derived datatype, which it cannot map",
           "ucc/sharp: it does not offer this collective",
           "ucc/sharp: it offers this only by streaming",
           "ucc/sharp: it needs one rank per node, or the setting hierarchy",
       }) {
    EXPECT_TRUE(walk.reasons.contains(reason)) << reason;
  }
}

}  // namespace
}  // namespace collsim::verify
