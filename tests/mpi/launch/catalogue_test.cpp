#include <random>

#include "collsim/core/call/rank_calls.hpp"
#include "collsim/platform/placement.hpp"
#include "collsim/sim/executor/observer.hpp"
#include "collsim/sim/executor/simulate.hpp"
#include "collsim/sim/network/cluster.hpp"
#include "collsim/verify/campaign/matrix.hpp"
#include "collsim/verify/campaign/subjects.hpp"
#include "mpi/launch/support.hpp"

namespace collsim::mpi {
namespace {

using verify::Groups;

/// The tests of faults load a plug-in, perhaps into this very process.
std::vector<const Algorithm*> catalogue() {
  std::vector<const Algorithm*> algorithms = verify::algorithms_matching({});
  std::erase_if(algorithms, [](const Algorithm* algorithm) { return algorithm->is_plugged_in; });
  return algorithms;
}

/// Some of the matrix, distributed over the three modes.
void add_sample(std::vector<RunRequest>& orders, std::vector<verify::Case> cases,
                std::size_t most) {
  std::ranges::shuffle(cases, std::mt19937{static_cast<unsigned>(orders.size())});
  for (std::size_t i = 0; i < std::min(most, cases.size()); ++i) {
    cases[i].mode = static_cast<Mode>(i % 3);
    orders.push_back({.test = cases[i]});
  }
}

void expect_all_to_pass(const std::vector<RunRequest>& orders, Backend backend) {
  const std::vector<Record> records = records_of(orders, options_for(backend));
  for (std::size_t i = 0; i < orders.size(); ++i) {
    EXPECT_EQ(name_of(records[i].verdict), "passed")
        << to_string(orders[i].test) << ": "
        << (records[i].failure ? to_string(*records[i].failure) : records[i].reason);
  }
}

TEST_P(OnEachBackend, EveryAlgorithmPassesASampleOfTheMatrix) {
  std::vector<RunRequest> orders;
  for (const Algorithm* algorithm : catalogue()) {
    const std::size_t before = orders.size();
    for (const Groups groups :
         {Groups{2}, Groups{4}, Groups{5}, Groups{1, 1}, Groups{3, 1}, Groups{2, 3}}) {
      if (groups.kind() != algorithm->communicator) continue;
      add_sample(
          orders,
          verify::matrix_cases(algorithm->collective, algorithm, groups, {.largest = mebibytes(1)}),
          6);
    }
    EXPECT_GE(orders.size(), before + 3) << algorithm->name;
  }
  expect_all_to_pass(orders, GetParam());
}

INSTANTIATE_TEST_SUITE_P(, OnEachBackend, ::testing::Values(Backend::smpi, Backend::mpi),
                         ::testing::PrintToStringParamName());

/// What programs commonly do, and so what libraries get right.
bool is_ordinary(const verify::Case& test) {
  const CollectiveSpec& spec = test.spec;
  if (spec.type.extent() <= Bytes{0}) return false;
  if (!is_reduction(spec.collective)) return spec.second_group == 0 || spec.other_type.is_null();
  if (!spec.op.predefined()) return spec.type.is_predefined();
  const auto primitive = spec.type.uniform_primitive();
  const bool is_narrow = spec.type.size() < Bytes{4};
  return spec.type.is_predefined() && !is_narrow && primitive != Primitive::uint64 &&
         primitive != Primitive::uint32;
}

TEST(Reference, OpenMpisOwnCollectivesPassIt) {
  if (!is_built_for_open_mpi()) {
    GTEST_SKIP() << "the ordinary cases are chosen to avoid Open MPI's bugs, and not others'";
  }
  std::vector<RunRequest> orders;
  for (const Collective collective : all_collectives()) {
    for (const Groups groups : {Groups{4}, Groups{5}, Groups{1, 3}, Groups{3, 2}}) {
      if (!is_defined_on(collective, groups.kind())) continue;
      auto cases = verify::matrix_cases(collective, nullptr, groups, {.largest = kibibytes(256)});
      std::erase_if(cases, [](const verify::Case& test) { return !is_ordinary(test); });
      ASSERT_FALSE(cases.empty()) << name_of(collective);
      for (std::size_t i = 0; i < cases.size(); i += 1 + cases.size() / 40) {
        cases[i].mode = Mode::blocking;
        orders.push_back({.test = cases[i]});
      }
    }
  }
  expect_all_to_pass(orders, Backend::mpi);
}

struct Setting {
  std::string name;
  int ranks_per_node = 1;
  Seconds arrival_spread;
  platform::HostCosts costs;
};

void PrintTo(const Setting& setting, std::ostream* out) { *out << setting.name; }

struct BranchSpotter : sim::Observer {
  void on_fork(EndpointId /*rank*/, BranchId /*parent*/, int /*branches*/) override {
    has_branches = true;
  }
  bool has_branches = false;
};

class SmpiAgreesWithSim : public ::testing::TestWithParam<Setting> {
 protected:
  static constexpr int ranks = 8;

  std::vector<RunRequest> timed_orders(const std::vector<platform::NodeId>& hosts) const {
    std::mt19937 random{1};
    std::vector<RunRequest> orders;
    for (const Algorithm* algorithm : catalogue()) {
      for (const Count count : {16, 20'000}) {
        const int second_group = algorithm->communicator == CommunicatorKind::inter ? 3 : 0;
        const CollectiveSpec spec{.collective = algorithm->collective,
                                  .selection = Selection{*algorithm},
                                  .first_group = ranks - second_group,
                                  .second_group = second_group,
                                  .nodes = hosts,
                                  .count = count,
                                  .type = Datatype{Primitive::float32},
                                  .op = Op{PredefinedOp::sum}};
        if (RankCalls{spec}.refusal()) continue;
        RunRequest order{
            .test = {spec}, .is_checked = false, .is_timed = true, .costs = GetParam().costs};
        for (int rank = 0; rank < ranks; ++rank)
          order.arrivals.push_back(GetParam().arrival_spread *
                                   std::uniform_real_distribution{}(random));
        order.costs.header = Bytes{16};
        orders.push_back(order);
      }
    }
    return orders;
  }
};

TEST_P(SmpiAgreesWithSim, OnEveryAlgorithm) {
  VirtualCluster cluster{{.topology = platform::FatTree{{2, 4}, {1, 1}},
                          .link = {BytesPerSecond{12.5e9}, Seconds{500e-9}},
                          .inner = platform::InnerPath{BytesPerSecond{40e9}, Seconds{100e-9}}}};
  sim::Cluster simulated{cluster.description, {}};
  const auto hosts =
      platform::place({.ranks_per_node = GetParam().ranks_per_node}, ranks, simulated.host_count());
  for (const platform::NodeId host : hosts) cluster.hosts.push_back(simulated.node_name(host));

  const std::vector<RunRequest> orders = timed_orders(hosts);
  const std::vector<Record> records = records_of(orders, options_for(Backend::smpi), &cluster);
  for (std::size_t i = 0; i < orders.size(); ++i) {
    const RunRequest& order = orders[i];
    SCOPED_TRACE(to_string(order.test));
    BranchSpotter spotter;
    const sim::Timing expected = sim::simulate(
        order.test.spec, {simulated.new_network().get(), order.costs, hosts, order.arrivals},
        &spotter);
    // A rank that was busy cannot ask SMPI which of its branches' messages came first.
    const double tolerance =
        spotter.has_branches && order.costs.send_overhead > Seconds{} ? 0.1 : 0.01;
    ASSERT_TRUE(records[i].time);
    EXPECT_NEAR(records[i].time->median.value, expected.time.value,
                tolerance * expected.time.value);
    EXPECT_EQ(records[i].messages, expected.messages);
    EXPECT_EQ(records[i].dispatch_result.served_by, expected.dispatch_result.served_by);
  }
}

constexpr platform::HostCosts busy_hosts{.send_overhead = Seconds{200e-9},
                                         .receive_overhead = Seconds{300e-9},
                                         .reduce_rate = BytesPerSecond{5e9},
                                         .copy_rate = BytesPerSecond{10e9}};

INSTANTIATE_TEST_SUITE_P(, SmpiAgreesWithSim,
                         ::testing::Values(Setting{"plain"}, Setting{"arrivals", 1, Seconds{10e-6}},
                                           Setting{"shared_nodes", 4},
                                           Setting{"host_costs", 2, Seconds{3e-6}, busy_hosts},
                                           Setting{"eager",
                                                   2,
                                                   Seconds{3e-6},
                                                   {.send_overhead = Seconds{200e-9},
                                                    .eager_limit = kibibytes(8)}}),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace collsim::mpi
