#include "collsim/reports/catalogue.hpp"

#include <map>
#include <numeric>
#include <set>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "algorithms/census.hpp"
#include "collsim/core/call/rank_calls.hpp"

namespace collsim::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::UnorderedElementsAreArray;
using enum Collective;
using enum CommunicatorKind;

TEST(Catalogue, HasEachOfOpenMpisIdsExactlyOnce) {
  std::map<Collective, int> highest{{allgather, 8}, {allgatherv, 6},     {allreduce, 7},
                                    {alltoall, 5},  {alltoallv, 2},      {barrier, 6},
                                    {bcast, 9},     {exscan, 2},         {gather, 3},
                                    {reduce, 8},    {reduce_scatter, 4}, {reduce_scatter_block, 4},
                                    {scan, 2},      {scatter, 3}};
  for (const Collective collective : all_collectives()) {
    std::vector<int> ids;
    for (const Algorithm* algorithm : algorithms_for(collective, intra)) {
      if (algorithm->peers.open_mpi_id != 0) ids.push_back(algorithm->peers.open_mpi_id);
    }
    std::vector<int> expected(highest[collective]);
    std::ranges::iota(expected, 1);
    EXPECT_THAT(ids, UnorderedElementsAreArray(expected)) << name_of(collective);
  }
}

TEST(Catalogue, HasEachOfMpichsInterCommunicatorAlgorithmsExactlyOnce) {
  std::vector<std::string> names;
  for (const Algorithm* algorithm : catalogue(inter)) {
    if (!algorithm->peers.mpich.empty())
      names.push_back(fmt::format("{}/{}", name_of(algorithm->collective), algorithm->peers.mpich));
  }
  EXPECT_THAT(names,
              UnorderedElementsAreArray(
                  {"barrier/bcast", "bcast/remote_send_local_bcast", "gather/linear",
                   "gather/local_gather_remote_send", "gatherv/linear", "scatter/linear",
                   "scatter/remote_send_local_scatter", "scatterv/linear",
                   "allgather/local_gather_remote_bcast", "allgatherv/remote_gather_local_bcast",
                   "alltoall/pairwise_exchange", "alltoallv/pairwise_exchange",
                   "alltoallw/pairwise_exchange", "reduce/local_reduce_remote_send",
                   "allreduce/reduce_exchange_bcast", "reduce_scatter/remote_reduce_local_scatter",
                   "reduce_scatter_block/remote_reduce_local_scatter"}));
}

TEST(Catalogue, HasAtLeast130IntraCommunicatorAlgorithms) {
  EXPECT_GE(catalogue(intra).size(), 130);
}

TEST(Catalogue, HasNoTwoAlgorithmsThatSendTheSameMessages) {
  using Traffic = std::vector<std::vector<Census::Sent>>;
  std::map<std::pair<Collective, Traffic>, std::string_view> seen;
  for (const Algorithm* algorithm : catalogue(intra)) {
    // Long enough for several segments, and to fill the buffer of `pat`.
    CollectiveSpec spec =
        make_spec("barrier/auto", 0, algorithm->collective == allreduce ? 3'000'000 : 200'000);
    spec.collective = algorithm->collective;
    spec.selection = Selection{*algorithm};
    Traffic traffic;
    for (const int ranks : {2, 16, 36}) {
      spec.first_group = ranks;
      spec.nodes.clear();
      for (int rank = 0; rank < ranks; ++rank) spec.nodes.push_back(rank / 6);
      traffic.push_back(RankCalls{spec}.refusal() ? Traffic::value_type{} : Census{spec}.messages);
    }
    const auto [first, is_new] =
        seen.try_emplace({algorithm->collective, traffic}, algorithm->name);
    EXPECT_TRUE(is_new) << name_of(algorithm->collective) << ": " << algorithm->name << " and "
                        << first->second;
  }
}

TEST(List, GivesEachDeclarationAsJson) {
  const std::vector listed{&find_algorithm(allreduce, intra, "segmented_ring"),
                           &find_algorithm(bcast, intra, "two_level"),
                           &find_algorithm(scatter, inter, "linear")};
  const auto document = nlohmann::json::parse(reports::catalogue_json(listed));
  EXPECT_EQ(document["format"], 1);
  const auto& entries = document["algorithms"];
  ASSERT_EQ(entries.size(), 3);
  EXPECT_EQ(entries[0]["collective"], "allreduce");
  EXPECT_EQ(entries[0]["name"], "segmented_ring");
  EXPECT_EQ(entries[0]["open_mpi_id"], 5);
  EXPECT_EQ(entries[0]["needs"][0], "a commutative op");
  EXPECT_EQ(entries[0]["parameters"][0]["default"], 1 << 20);
  EXPECT_EQ(entries[1]["parameters"][0]["default"], "auto");
  EXPECT_EQ(entries[2]["communicator"], "inter");
}

TEST(List, DescribesOneCollectiveAndOnlyNamesTheAlgorithmsOfSeveral) {
  EXPECT_THAT(reports::catalogue_text(algorithms_for(allreduce, intra)),
              HasSubstr("needs: a commutative op"));
  const std::string overview = reports::catalogue_text(catalogue(intra));
  EXPECT_THAT(overview, HasSubstr("rabenseifner"));
  EXPECT_THAT(overview, Not(HasSubstr("needs:")));
}

TEST(List, KeepsAPluginsWordsInsideTheirMarkdownCell) {
  Algorithm algorithm = find_algorithm(bcast, intra, "binomial");
  algorithm.summary = "a|b\n<script>";
  EXPECT_THAT(reports::catalogue_markdown(std::vector<const Algorithm*>{&algorithm}),
              HasSubstr(R"(| a\|b \<script\> |)"));
}

}  // namespace
}  // namespace collsim::testing
