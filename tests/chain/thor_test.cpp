// The SHARP model against published timings. It prints the tables of docs/offloads.md.

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <unsupported/Eigen/LevenbergMarquardt>
#include <unsupported/Eigen/NumericalDiff>

#include "chain/rig.hpp"

namespace collsim {
namespace {

constexpr auto chains = std::to_array<std::string_view>({"ring", "sharp(streaming=no)", "sharp"});
constexpr auto columns = std::to_array<std::string_view>({"host", "LLT", "SAT"});

struct Measured {
  Count block;
  std::array<double, chains.size()> microseconds;
};

// Reduce-scatter on the Thor cluster at 100 Gb/s, from issue 840 of the UCC project.
constexpr auto four_nodes = std::to_array<Measured>({{4, {6.19, 2.70, 2.71}},
                                                     {1 << 10, {11.35, 6.09, 6.09}},
                                                     {1 << 16, {66.03, 214.74, 37.22}},
                                                     {1 << 20, {776.91, 3368.88, 571.52}}});
constexpr auto sixteen_nodes = std::to_array<Measured>({{4, {28.09, 2.88, 2.91}},
                                                        {1 << 10, {53.91, 21.92, 7.40}},
                                                        {1 << 16, {340.60, 1126.69, 109.79}},
                                                        {1 << 20, {3846.01, 17976.99, 2013.23}}});

constexpr int unknowns = 5;

/// From the logarithms of: latency and operation time in microseconds, the hosts' reduce rate in
/// GB/s, the streaming rate's odds against the link's, and MPI's overhead in microseconds. The four
/// nodes cannot tell the copy rate from the streaming rate, so it is a multiple of the reduce rate.
platform::Description thor(const Eigen::VectorXd& logarithms, double copy_factor) {
  const Eigen::VectorXd value = logarithms.array().exp();
  const BytesPerSecond host_rate{value[2] * 1e9};
  return {.topology = platform::Star{16},
          .link = {BytesPerSecond{12.5e9}, Seconds{value[0] * 1e-6}},
          .costs = {.send_overhead = Seconds{value[4] * 1e-6},
                    .receive_overhead = Seconds{value[4] * 1e-6},
                    .reduce_rate = host_rate,
                    .copy_rate = host_rate * copy_factor},
          .sharp = platform::Sharp{.operation_time = Seconds{value[1] * 1e-6},
                                   .streaming_efficiency = value[3] / (1 + value[3])}};
}

/// The offloaded columns were measured as an allreduce of all blocks, and then a copy of one.
double predict(const platform::Description& platform, int nodes, Count block, std::size_t column) {
  const bool is_offloaded = column > 0;
  const Seconds time =
      time_on(platform, fmt::format("{}/auto type=float32 op=sum ranks={} count={} chain={}",
                                    is_offloaded ? "allreduce" : "reduce_scatter_block", nodes,
                                    block / 4 * (is_offloaded ? nodes : 1), chains[column]))
          .time;
  return 1e6 * (time + platform.costs.copy_time(Bytes{is_offloaded ? block : 0})).value;
}

struct Residuals : Eigen::DenseFunctor<double> {
  explicit Residuals(double factor)
      : DenseFunctor{unknowns, four_nodes.size() * chains.size()}, copy_factor{factor} {}

  double copy_factor;

  int operator()(const Eigen::VectorXd& logarithms, Eigen::VectorXd& residuals) const {
    Eigen::Index next = 0;
    for (const auto& [block, microseconds] : four_nodes) {
      for (std::size_t column = 0; column < chains.size(); ++column) {
        residuals[next++] = std::log(predict(thor(logarithms, copy_factor), 4, block, column) /
                                     microseconds[column]);
      }
    }
    return 0;
  }
};

platform::Description fitted_to_four_nodes(double copy_factor) {
  Eigen::NumericalDiff<Residuals> residuals{Residuals{copy_factor}, 1e-8};
  Eigen::VectorXd logarithms = Eigen::VectorXd::Constant(unknowns, -0.5);
  Eigen::LevenbergMarquardt{residuals}.minimize(logarithms);
  return thor(logarithms, copy_factor);
}

void print_graham(platform::Description platform) {
  // Graham et al., COMHPC 2016: allreduce on 128 hosts with Switch-IB 2. The tree is assumed.
  struct Row {
    Count size;
    double on_hosts;
    double offloaded;
  };
  platform.topology = platform::FatTree{{16, 8}, {1, 16}};
  platform.sharp->payload = Bytes{256};
  platform.sharp->streams = false;
  for (const Row& row : {Row{8, 6.01, 2.83}, Row{4096, 46.93, 14.48}}) {
    const auto time = [&](std::string_view chain) {
      return 1e6 *
             time_on(platform,
                     fmt::format("allreduce/auto type=float64 op=sum ranks=128 count={} chain={}",
                                 row.size / 8, chain))
                 .time.value;
    };
    fmt::print("128 hosts, {} B: hosts {:.2f} (measured {}), SHARP {:.2f} (measured {})\n",
               row.size, time("recursive_doubling"), row.on_hosts, time("sharp"), row.offloaded);
  }
}

/// Prints each prediction, and gives the median error of the offloaded ones.
double judge_on_sixteen_nodes(const platform::Description& platform) {
  fmt::print(
      "latency {:.3f} us, overhead {:.3f} us, operation {:.3f} us, reduce {:.2f} GB/s, streaming "
      "{:.0f}%\n",
      platform.link.latency.value * 1e6, platform.costs.send_overhead.value * 1e6,
      platform.sharp->operation_time.value * 1e6, platform.costs.reduce_rate.value / 1e9,
      100 * platform.sharp->streaming_efficiency);
  std::vector<double> errors;
  for (const auto& [block, microseconds] : sixteen_nodes) {
    std::array<double, chains.size()> predicted{};
    for (std::size_t column = 0; column < chains.size(); ++column) {
      predicted[column] = predict(platform, 16, block, column);
      const double error = predicted[column] / microseconds[column] - 1;
      if (column > 0) errors.push_back(std::abs(error));
      fmt::print("{:>8} B {:<4} measured {:>9.2f} predicted {:>9.2f} ({:+.0f}%)\n", block,
                 columns[column], microseconds[column], predicted[column], 100 * error);
    }
    EXPECT_EQ(predicted[1] > predicted[0], block >= 1 << 16) << "LLT loses only on large blocks";
  }
  std::ranges::sort(errors);
  const double median = (errors[3] + errors[4]) / 2;
  fmt::print("median error of LLT and SAT: {:.1f}%\n", 100 * median);
  return median;
}

TEST(Thor, FittedToFourNodesTheModelPredictsSixteen) {
  // As in the presets, a host copies twice as fast as it reduces.
  const platform::Description platform = fitted_to_four_nodes(2);
  EXPECT_LE(judge_on_sixteen_nodes(platform), 0.15);
  print_graham(platform);
  for (const double copy_factor : {1.0, 4.0}) {
    fmt::print("\nIf hosts copy {} times as fast as they reduce:\n", copy_factor);
    judge_on_sixteen_nodes(fitted_to_four_nodes(copy_factor));
  }
  fmt::print("\nIf a switch folds in no time:\n");
  platform::Description instant_folds = platform;
  instant_folds.sharp->fold_rate = platform::HostCosts::instant;
  judge_on_sixteen_nodes(instant_folds);
}

}  // namespace
}  // namespace collsim
