// The audit's search, against libraries that are only rules about which cases fail.

#include <algorithm>
#include <bit>

#include <gmock/gmock.h>

#include "collsim/audit/audit.hpp"
#include "collsim/mpi/native/arguments.hpp"

namespace collsim::audit {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;
using verify::Case;

using Fate = std::optional<FaultKind>;
/// `earlier` is how many cases the launch has run.
using Rule = std::function<Fate(const Case& test, std::size_t earlier)>;

struct Audited {
  Verification verification;
  std::vector<Finding> findings;
  std::vector<std::string> cases;
  int launches;
};

Audited audit_of(std::vector<Collective> collectives, const Rule& rule,
                 std::vector<Mode> modes = {Mode::blocking}, const CaseFilter& filter = {}) {
  Library library{
      {},
      [&](std::span<const mpi::RunRequest> orders, const mpi::LaunchOptions& /*options*/,
          const mpi::LaunchHandlers& handlers) {
        for (std::size_t i = 0; i < orders.size(); ++i) {
          EXPECT_TRUE(mpi::is_legal(orders[i].test.spec)) << to_string(orders[i].test);
          const Case& test = orders[i].test;
          EXPECT_LE(test.spec.count, 1 << 22) << to_string(test);
          Fate fate = rule(test, i);
          if (!fate && test.has_sequel) fate = rule(verify::sequel_of(test), i);
          handlers.on_record(i, fate ? mpi::Record::failed({*fate}) : mpi::Record{Verdict::passed});
          if (fate && (fate != FaultKind::wrong_data || !orders[i].outlasts_wrong_result)) return;
        }
      },
      filter};
  const Scope scope{.collectives = std::move(collectives),
                    .modes = std::move(modes),
                    .communicators = default_communicators(),
                    .long_message_rank_count = default_long_message_rank_count,
                    .filter = filter};
  Audited audited{summarise_searches(run_searches(scope, library), library)};
  for (const SubjectResult& subject : audited.verification.subjects) {
    for (const Finding& finding : subject.findings) {
      audited.findings.push_back(finding);
      audited.cases.push_back(finding.case_text);
    }
  }
  audited.launches = library.launches();
  return audited;
}

Fate fails_if(bool condition, FaultKind kind) { return condition ? Fate{kind} : std::nullopt; }
Count bytes_in(const Case& test) { return test.spec.count * test.spec.type.size().value; }
bool is_intra(const Case& test) { return test.spec.second_group == 0; }

TEST(Search, ASoundLibraryHasNoFindingAndNoUncheckedCase) {
  const Audited audited = audit_of({all_collectives().begin(), all_collectives().end()},
                                   [](auto&&...) { return Fate{}; });
  EXPECT_THAT(audited.cases, IsEmpty());
  EXPECT_EQ(audited.verification.total(&SubjectResult::unchecked), 0);
  EXPECT_EQ(audited.verification.subjects.size(),
            all_collectives().size() + list_dense_collectives().size() - 2);
}

TEST(Search, ACrashAboveAThresholdIsShrunkToItInFewLaunches) {
  const Audited audited = audit_of({Collective::reduce}, [](const Case& test, auto) {
    return fails_if(test.spec.in_place && test.spec.root != 0 && bytes_in(test) > 3000,
                    FaultKind::crash);
  });
  EXPECT_THAT(audited.cases,
              ElementsAre("reduce ranks=2 root=1 count=751 type=int32 op=sum in_place=yes"));
  EXPECT_LT(audited.launches, 20);
  EXPECT_GT(audited.verification.total(&SubjectResult::unchecked), 0);
}

TEST(Search, ACrashInOneRangeOfSizesHidesNoFaultAboveIt) {
  const Audited audited = audit_of({Collective::bcast}, [](const Case& test, auto) {
    if (!is_intra(test) || bytes_in(test) < 256) return Fate{};
    return bytes_in(test) < 1024 ? Fate{FaultKind::crash}
                                 : fails_if(bytes_in(test) >= 65536, FaultKind::wrong_data);
  });
  ASSERT_EQ(audited.findings.size(), 2);
  EXPECT_EQ(audited.findings[0].failure.kind, FaultKind::crash);
  EXPECT_EQ(audited.findings[1].failure.kind, FaultKind::wrong_data);
}

TEST(Search, KernelsOfOneFamilyAreOneFindingForAllCollectives) {
  const Audited audited = audit_of(
      {Collective::reduce, Collective::allreduce, Collective::scan}, [](const Case& test, auto) {
        const CollectiveSpec& spec = test.spec;
        const bool compares = spec.op.name() == "min" || spec.op.name() == "max";
        return fails_if(compares && spec.count > 0 && spec.ranks() > 1 &&
                            to_string(spec.type).starts_with("uint"),
                        FaultKind::wrong_data);
      });
  ASSERT_THAT(audited.cases, ElementsAre("allreduce ranks=2 count=1 type=uint8 op=min"));
  EXPECT_THAT(audited.findings[0].also, Contains("MPI_MAX on MPI_UNSIGNED_LONG"));
  EXPECT_THAT(audited.findings[0].also, Contains("MPI_Scan"));
  EXPECT_LT(audited.launches, 50);
}

TEST(Search, ALayoutThatBreaksEveryCollectiveIsOneFindingAndHidesNoOther) {
  const Audited audited = audit_of({std::from_range, list_dense_collectives()}, [](const Case& test,
                                                                                   auto) {
    const CollectiveSpec& spec = test.spec;
    if (spec.count > 0 && spec.type.extent() < Bytes{0}) return Fate{FaultKind::crash};
    return fails_if(spec.collective == Collective::exscan && spec.ranks() == 5 && spec.count > 0,
                    FaultKind::never_ends);
  });
  EXPECT_THAT(audited.cases, UnorderedElementsAre(HasSubstr(",0,-8)"),
                                                  "exscan ranks=5 count=1 type=int32 op=sum"));
  EXPECT_LT(audited.launches, 350);
}

TEST(Search, AWiderAuditReportsEachCauseOfANarrowerOne) {
  // Requests crash on the very layout on which a blocking call hangs between two groups.
  const Rule rule = [](const Case& test, auto) {
    if (test.spec.count == 0 || test.spec.type.extent() >= Bytes{0}) return Fate{};
    if (test.mode != Mode::blocking || is_intra(test)) return Fate{FaultKind::crash};
    return Fate{FaultKind::never_ends};
  };
  const Audited wide = audit_of({Collective::bcast, Collective::gather, Collective::scatter}, rule,
                                {Mode::blocking, Mode::nonblocking});
  std::vector<std::string> reported = wide.cases;
  for (const Finding& finding : wide.findings) reported.append_range(finding.also);
  for (const Mode mode : {Mode::blocking, Mode::nonblocking}) {
    const Audited narrow = audit_of({Collective::gather}, rule, {mode});
    ASSERT_EQ(narrow.cases.size(), 2);
    EXPECT_THAT(reported, ::testing::IsSupersetOf(narrow.cases));
  }
  EXPECT_EQ(std::ranges::count(wide.findings, FaultKind::never_ends,
                               [](const Finding& finding) { return finding.failure.kind; }),
            1);
}

TEST(Search, NeitherTheSweepNorShrinkingBreaksAPrecondition) {
  CaseFilter filter;
  for (const char* name :
       {"COLLSIM_COMMUTATIVE_OP", "power_of_two_ranks", "min_count=6", "not_in_place"})
    filter.add_precondition(name);
  const auto rule = [](const Case& test, auto) {
    const CollectiveSpec& spec = test.spec;
    EXPECT_TRUE(spec.op.is_commutative() && std::has_single_bit(0U + spec.ranks()) &&
                spec.count >= 6 && !spec.in_place)
        << to_string(test);
    return fails_if(is_intra(test) && spec.ranks() > 2, FaultKind::wrong_data);
  };
  EXPECT_THAT(audit_of({Collective::allreduce}, rule, {Mode::blocking}, filter).cases,
              ElementsAre("allreduce ranks=4 count=6 type=int32 op=sum"));
}

TEST(Search, EachClassOfLibraryFaultHasCasesThatShowIt) {
  using enum Collective;
  const auto expect_found = [](Collective collective, std::string_view text,
                               bool (*is_faulty)(const Case&)) {
    const auto rule = [&](const Case& test, auto) {
      return fails_if(is_intra(test) && is_faulty(test), FaultKind::wrong_data);
    };
    EXPECT_THAT(audit_of({collective}, rule, {Mode::nonblocking}).cases, Contains(HasSubstr(text)));
  };
  expect_found(bcast, "frees=types",
               [](const Case& test) { return test.native.freed_early == FreedObject::types; });
  expect_found(scan, "frees=op",
               [](const Case& test) { return test.native.freed_early == FreedObject::op; });
  expect_found(gatherv, "large_count=yes",
               [](const Case& test) { return test.native.uses_large_counts; });
  expect_found(scan, "MPI_REAL8",
               [](const Case& test) { return test.spec.mpi_type == "MPI_REAL8"; });
  expect_found(bcast, "ranks=8", [](const Case& test) {
    return test.spec.ranks() >= 8 && !test.spec.other_type.is_null() && bytes_in(test) > 2'000'000;
  });
  expect_found(reduce_scatter, "spread=sparse", [](const Case& test) {
    return test.spec.in_place && test.spec.spread == Spread::sparse && bytes_in(test) > 500'000;
  });
}

TEST(Search, ALongMessageInMixedTypesIsTriedOnSixteenRanks) {
  const Audited audited = audit_of({Collective::bcast}, [](const Case& test, auto) {
    const CollectiveSpec& spec = test.spec;
    return fails_if(spec.ranks() >= 16 && !spec.other_type.is_null() && spec.count == 1 &&
                        bytes_in(test) >= 1 << 20,
                    FaultKind::never_ends);
  });
  EXPECT_THAT(audited.cases, ElementsAre(HasSubstr("bcast ranks=16 count=1 type=contiguous(")));
}

TEST(Search, AFaultThatNeedsAnEmptyBlockIsShrunkInRanksAndCounts) {
  const Audited audited = audit_of({Collective::allgatherv}, [](const Case& test, auto) {
    const CollectiveSpec& spec = test.spec;
    const Count last_size = spec.block_count(spec.ranks() - 1, 0) * spec.type.size().value;
    return fails_if(spec.in_place && spec.ranks() >= 5 && !spec.counts.empty() &&
                        spec.counts.front() == 0 && last_size >= 1 << 20,
                    FaultKind::crash);
  });
  EXPECT_THAT(audited.cases,
              ElementsAre("allgatherv ranks=5 counts=0,0,0,0,262144 type=int32 in_place=yes"));
}

TEST(Search, AFaultOfRequestsAloneKeepsItsMode) {
  const Audited audited =
      audit_of({Collective::bcast},
               [](const Case& test, auto) {
                 const CollectiveSpec& spec = test.spec;
                 return fails_if(test.mode != Mode::blocking && !is_intra(test) && spec.count > 0 &&
                                     spec.membership_of(spec.root).rank > 0,
                                 FaultKind::wrong_data);
               },
               {Mode::blocking, Mode::nonblocking, Mode::persistent});
  ASSERT_EQ(audited.findings.size(), 1);
  EXPECT_EQ(audited.findings[0].mode, Mode::nonblocking);
  EXPECT_EQ(audited.findings[0].communicator, CommunicatorKind::inter);
}

TEST(Search, ACaseThatWasOnlySlowIsNoFinding) {
  const Audited audited = audit_of({Collective::bcast}, [](const Case&, std::size_t earlier) {
    return fails_if(earlier == 300, FaultKind::never_ends);
  });
  EXPECT_THAT(audited.cases, IsEmpty());
  EXPECT_EQ(audited.verification.total(&SubjectResult::failed), 0);
}

TEST(Search, ALibraryThatFailsOnlyAfterManyCallsDoesNotPass) {
  const Audited audited = audit_of({Collective::bcast}, [](const Case&, std::size_t earlier) {
    return fails_if(earlier == 300, FaultKind::crash);
  });
  ASSERT_THAT(audited.cases, ElementsAre(""));
  EXPECT_THAT(audited.findings[0].note, HasSubstr("passes alone"));
}

}  // namespace
}  // namespace collsim::audit
