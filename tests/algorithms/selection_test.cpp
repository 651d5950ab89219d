// `auto`, and algorithms that take others by name.

#include <gmock/gmock.h>

#include "algorithms/census.hpp"
#include "collsim/algorithms/auto/rules.hpp"
#include "collsim/core/call/rank_calls.hpp"
#include "collsim/support/error.hpp"
#include "collsim/verify/check.hpp"
#include "collsim/verify/reference/user_ops.hpp"

namespace collsim::testing {
namespace {

using algorithms::Layout;
using algorithms::Rule;
using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::Pair;

using ::testing::HasSubstr;
using ::testing::Optional;
using ::testing::ThrowsMessage;

const std::vector<std::vector<int>> layouts{
    {0, 0, 1, 1, 2, 2, 3, 3}, {0, 1, 2, 0, 1, 2}, {0, 0, 0, 1, 2, 2, 2}, {0, 1, 1, 0, 1, 2, 1}};

TEST(Auto, EndsEachTableInARuleThatCoversEveryCall) {
  for (const Collective collective : all_collectives()) {
    for (const Layout layout : algorithms::all_layouts) {
      const auto rules = algorithms::rules_for(collective, layout);
      ASSERT_EQ(rules.empty(), !is_defined_on(collective, kind_of(layout))) << name_of(collective);
      if (rules.empty()) continue;
      EXPECT_THAT(rules.back().at_most, Each(algorithms::any)) << name_of(collective);
      EXPECT_THAT(rules,
                  Each(AllOf(Field(&Rule::collective, collective), Field(&Rule::layout, layout))));
    }
  }
}

TEST(Auto, CanServeEveryCallThatARuleCoversAndKeepsItsPromise) {
  for (const Rule& rule : algorithms::all_rules()) {
    const auto read = [&](std::string_view text) {
      return parse_selection(rule.collective, kind_of(rule.layout), text);
    };
    const Selection last = read(rule.otherwise.empty() ? rule.choice : rule.otherwise);
    EXPECT_TRUE(last.algorithm->needs.empty()) << rule.choice;
    EXPECT_TRUE(!read(automatic_name).same_bits() ||
                (read(rule.choice).same_bits() && last.same_bits()))
        << rule.choice;
  }
}

TEST(Auto, SeesTheShapeOfAJob) {
  const auto features = [](int ranks, int per_node) {
    CollectiveSpec spec = make_spec("bcast/auto", ranks, 100);
    for (int rank = 0; rank < ranks; ++rank) spec.nodes.push_back(rank / per_node);
    const algorithms::SelectionFeatures seen{RankCalls{spec}.facts()};
    return std::pair{seen.layout, seen.measures};
  };
  EXPECT_THAT(features(64, 64), Pair(Layout::one_node, ElementsAre(64, 1, 64, 0, 2, 100)));
  EXPECT_THAT(features(63, 1), Pair(Layout::one_per_node, ElementsAre(63, 63, 1, 0, 7, 100)));
  EXPECT_THAT(features(38, 8), Pair(Layout::shared_nodes, ElementsAre(38, 5, 8, 2, 19, 100)));
}

// Entering an algorithm outside its preconditions is a Fault, which would end the census.
TEST(Auto, NeverBreaksAPrecondition) {
  for (const Collective collective : all_collectives()) {
    const Algorithm& automatic =
        find_algorithm(collective, CommunicatorKind::intra, automatic_name);
    CollectiveSpec spec{.collective = collective,
                        .selection = Selection{automatic},
                        .type = Datatype{Primitive::uint32},
                        .op = verify::parse_op("affine")};
    std::vector<Bytes> sizes = automatic.thresholds;
    sizes.push_back(mebibytes(100));
    for (const std::vector<int>& layout : layouts) {
      for (const std::size_t copies : {1, 5}) {
        spec.nodes.clear();
        for (const int node : layout) spec.nodes.insert(spec.nodes.end(), copies, node);
        spec.first_group = static_cast<int>(spec.nodes.size());
        for (const Bytes size : sizes) {
          spec.count = size.value / 4;
          EXPECT_NO_THROW(Census{spec})
              << name_of(collective) << ", " << spec.ranks() << " ranks, " << size.value;
        }
      }
    }
  }
}

TEST(Inner, ReadsBackWhatItWrites) {
  const std::string text = "two_level(reduce=chain(chains=2,segment=64),across=ring,bcast=auto)";
  const Selection selection = make_spec("allreduce/" + text, 1, 1).selection;
  EXPECT_EQ(to_string(selection), text);
  EXPECT_EQ(
      make_spec("allreduce/two_level( across = ring, reduce=chain(segment=64, chains=2) )", 1, 1)
          .selection,
      selection);
}

TEST(Inner, NamesWhatIsWrongWithItsText) {
  const auto reading = [](const char* name) { return [name] { make_spec(name, 1, 1); }; };
  EXPECT_THAT(reading("allreduce/two_level(across=rign)"),
              ThrowsMessage<InputError>(HasSubstr("did you mean \"ring\"")));
  EXPECT_THAT(reading("allreduce/two_level(across=ring"),
              ThrowsMessage<InputError>(HasSubstr("must end in")));
  EXPECT_THAT([] { make_spec("allreduce/two_level", 1, 1).selection.set("across", 3); },
              ThrowsMessage<InputError>(HasSubstr("must be the name")));
}

TEST(Inner, IsRefusedWhereItsOwnPreconditionsFail) {
  const auto refusal = [](const char* name, const std::vector<int>& nodes) {
    CollectiveSpec spec = make_spec(name, static_cast<int>(nodes.size()), 1);
    spec.nodes = nodes;
    return RankCalls{spec}.refusal();
  };
  EXPECT_EQ(refusal("barrier/two_level(node=two_ranks,across=two_ranks)", {0, 0, 1, 1}),
            std::nullopt);
  EXPECT_THAT(refusal("barrier/two_level(across=two_ranks)", {0, 1, 2}),
              Optional(HasSubstr("across nodes, two_ranks needs")));
  EXPECT_THAT(refusal("barrier/two_level(node=two_ranks)", {0, 0, 1}),
              Optional(HasSubstr("inside a node, two_ranks needs")));
}

TEST(Inner, WithdrawsAPromiseThatItCannotKeep) {
  EXPECT_TRUE(make_spec("allreduce/two_level(across=swing)", 1, 1).selection.same_bits());
  EXPECT_FALSE(make_spec("allreduce/two_level(across=swing_latency)", 1, 1).selection.same_bits());
}

/// Gives the number of layouts on which the selection applies.
int check_on_every_layout(verify::Checker& checker, const Selection& selection) {
  int checked = 0;
  for (std::size_t i = 0; i < 2 * layouts.size(); ++i) {
    const Collective collective = selection.algorithm->collective;
    const std::vector<int>& nodes = layouts[i / 2];
    const CollectiveSpec spec{
        .collective = collective,
        .selection = selection,
        .first_group = static_cast<int>(nodes.size()),
        .root = has_root(collective) ? 4 + static_cast<int>(i % 2) : 0,
        .nodes = nodes,
        .count = 11,
        .type = Datatype{Primitive::uint32},
        .op = verify::parse_op(i % 2 == 0 ? "sum" : "affine"),
        .in_place = i % 3 == 0 && allows_in_place(collective, CommunicatorKind::intra)};
    const verify::Outcome outcome = checker.check({spec});
    if (outcome.verdict == Verdict::not_applicable) continue;
    EXPECT_EQ(outcome.verdict, Verdict::passed) << to_string(verify::Case{spec});
    ++checked;
  }
  return checked;
}

TEST(Inner, GivesTheRightResultWithEveryAlgorithmInEveryPlace) {
  verify::Checker checker;
  int checked = 0;
  for (const Algorithm* outer : catalogue(CommunicatorKind::intra)) {
    for (const Parameter& parameter : outer->parameters) {
      if (parameter.kind != Parameter::Kind::algorithm) continue;
      for (const Algorithm* inner : algorithms_for(parameter.collective, CommunicatorKind::intra)) {
        Selection selection{*outer};
        selection.set_text(parameter.name, inner->name);
        checked += check_on_every_layout(checker, selection);
      }
    }
  }
  EXPECT_GT(checked, 1000);
}

}  // namespace
}  // namespace collsim::testing
