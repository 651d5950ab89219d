// Components with the flaws that real ones have had. The chain matrix must catch each.

#include <set>

#include <gmock/gmock.h>

#include "collsim/core/chain/agreement.hpp"
#include "collsim/core/chain/component_init_state.hpp"
#include "collsim/verify/campaign/chain_matrix.hpp"
#include "collsim/verify/check.hpp"

namespace collsim::verify {
namespace {

enum class Flaw : std::uint8_t {
  none,
  decides_from_own_layout,
  acts_alone_on_use_mpi,
  creation_is_not_agreed,
  reruns_on_one_rank,
  reruns_on_damaged_input,
  reports_failure_as_success,
  errs_where_it_could_fall_back,
  gives_no_answer,
};

constexpr auto flaw_names = std::to_array<std::string_view>(
    {"none", "decides_from_own_layout", "acts_alone_on_use_mpi", "creation_is_not_agreed",
     "reruns_on_one_rank", "reruns_on_damaged_input", "reports_failure_as_success",
     "errs_where_it_could_fall_back", "gives_no_answer"});

/// Offloads allreduce and alltoall to `auto`, rightly but for its one flaw.
class Flawed final : public Component {
 public:
  explicit Flawed(Settings& settings)
      : flaw_{static_cast<Flaw>(settings.choice("flaw", flaw_names))} {}

  Traits traits() const override {
    return {.stages = {Stage::creation, Stage::use_mpi, Stage::mid_flight}};
  }
  std::string_view refusal(const Facts& facts, const CallContext& /*context*/) const override {
    return facts.communicator == CommunicatorKind::inter ? "inter" : "";
  }

  Task serve(Attempt& attempt) const override {
    const auto start_errors = std::to_array<std::pair<Flaw, bool>>(
        {{Flaw::creation_is_not_agreed, attempt.meets(Stage::creation)},
         {Flaw::decides_from_own_layout, !attempt.local.has_predefined_types},
         {Flaw::acts_alone_on_use_mpi, attempt.meets(Stage::use_mpi)}});
    for (const auto& start_error : start_errors) {
      Count objects = start_error.second ? 1 : 0;
      if (flaw_ != start_error.first) co_await agree_on_largest(attempt.comm, objects);
      if (objects == 0) continue;
      refuse(attempt);
      co_return;
    }
    co_await carry_out(attempt);
  }

 private:
  void refuse(Attempt& attempt) const {
    if (flaw_ == Flaw::errs_where_it_could_fall_back) {
      attempt.fail("it cannot");
    } else if (flaw_ != Flaw::gives_no_answer) {
      attempt.decline("it cannot");
    }
  }

  Task carry_out(Attempt& attempt) const {
    const Comm comm = attempt.comm;
    const auto* allreduce = std::get_if<Allreduce>(&attempt.call.arguments);
    const Slice output = allreduce != nullptr ? allreduce->output : Slice{};
    const Slice at_risk = allreduce != nullptr && allreduce->input == output ? output : Slice{};
    const Slice snapshot = comm.scratch(at_risk);
    comm.copy(at_risk, snapshot);

    const Selection automatic{
        find_algorithm(attempt.call.collective, CommunicatorKind::intra, automatic_name)};
    co_await run(automatic, comm, attempt.call);
    Count has_failed = attempt.meets(Stage::mid_flight) ? 1 : 0;
    if (has_failed != 0) comm.clear(output);
    if (flaw_ != Flaw::reruns_on_one_rank) co_await agree_on_largest(comm, has_failed);
    if (has_failed == 0 || flaw_ == Flaw::reports_failure_as_success) {
      attempt.serve();
      co_return;
    }
    if (flaw_ != Flaw::reruns_on_damaged_input) comm.copy(snapshot, at_risk);
    refuse(attempt);
  }

  Flaw flaw_;
};

const ComponentRegistration<Flawed> registration{"flawed"};

std::set<FaultKind> kinds_found(std::string_view flaw) {
  const std::array chains{parse_chain("flawed(flaw=" + std::string{flaw} + ")")};
  std::set<FaultKind> kinds;
  Checker checker;
  for (const Collective collective : {Collective::allreduce, Collective::alltoall}) {
    for (const Groups groups : parse_groups("2,5")) {
      for (const Case& test : chain_cases(collective, chains, groups, {})) {
        const Outcome outcome = checker.check_within(test, gibibytes(1), kibibytes(64));
        if (outcome.failure) kinds.insert(outcome.failure->kind);
      }
    }
  }
  return kinds;
}

using testing::Contains;

TEST(FlawedComponent, WithoutAFlawItPasses) {
  EXPECT_THAT(kinds_found("none"), testing::IsEmpty());
}

TEST(FlawedComponent, OneThatDecidesAloneIsCaught) {
  for (const std::string_view flaw : {"acts_alone_on_use_mpi", "reruns_on_one_rank"}) {
    EXPECT_THAT(kinds_found(flaw), Contains(FaultKind::divergent_paths)) << flaw;
  }
  // Which shows first depends on the case: the ranks' decisions, or the messages that follow them.
  EXPECT_THAT(kinds_found("decides_from_own_layout"),
              Contains(testing::AnyOf(FaultKind::divergent_paths, FaultKind::size_mismatch)));
  // The other ranks never answer: they wait for the first one in their next agreement.
  EXPECT_THAT(kinds_found("creation_is_not_agreed"), Contains(FaultKind::deadlock));
}

TEST(FlawedComponent, OneThatRerunsOnDamagedInputIsCaught) {
  EXPECT_THAT(kinds_found("reruns_on_damaged_input"), Contains(FaultKind::uninitialised_data));
}

TEST(FlawedComponent, OneThatReportsAFailureAsSuccessIsCaught) {
  EXPECT_THAT(kinds_found("reports_failure_as_success"), Contains(FaultKind::uninitialised_data));
}

TEST(FlawedComponent, OneThatErrsOrStaysSilentInsteadOfDecliningIsCaught) {
  EXPECT_THAT(kinds_found("errs_where_it_could_fall_back"), Contains(FaultKind::needless_error));
  EXPECT_THAT(kinds_found("gives_no_answer"), Contains(FaultKind::misuse));
}

}  // namespace
}  // namespace collsim::verify
