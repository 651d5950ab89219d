#include "collsim/results/results.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace collsim {

std::string to_string(const Coordinates& coordinates) {
  std::string text;
  for (const Coordinate& coordinate : coordinates) {
    text += (text.empty() ? "" : " ") + coordinate.key + '=' + coordinate.text;
  }
  return text;
}

Coordinates parameters_of(const Selection& selection) {
  Coordinates values;
  if (selection.algorithm == nullptr) return values;
  for (const Parameter& parameter : selection.algorithm->parameters) {
    values.push_back({std::string{parameter.name}, selection.text_of(values.size()),
                      parameter.kind != Parameter::Kind::algorithm});
  }
  return values;
}

TimeSpread compute_time_spread(std::span<const Seconds> times) {
  const auto count = static_cast<double>(times.size());
  const Seconds mean = std::accumulate(times.begin(), times.end(), Seconds{}) * (1 / count);
  double squares = 0;
  for (const Seconds time : times) squares += std::pow((time - mean).value, 2);
  const auto [minimum, maximum] = std::ranges::minmax(times);
  return {static_cast<int>(times.size()), minimum, maximum, mean,
          Seconds{std::sqrt(squares / std::max(count - 1, 1.0))}};
}

std::size_t median_position(std::span<const Seconds> times) {
  std::vector<std::size_t> order(times.size());
  std::ranges::iota(order, 0);
  std::ranges::sort(order, {}, [times](std::size_t i) { return std::pair{times[i].value, i}; });
  return order[(order.size() - 1) / 2];
}

void Row::fail(std::string_view kind, std::string why) {
  verdict = Verdict::failed;
  failure = kind;
  reason = std::move(why);
  time.reset();
  spread.reset();
  explanation.reset();
  breakdown.reset();
}

Row summarise_repeats(std::vector<Row> repeats) {
  const auto untimed = std::ranges::find_if(repeats, [](const Row& row) { return !row.time; });
  if (untimed != repeats.end()) return std::move(*untimed);
  if (repeats.size() == 1) return std::move(repeats.front());
  std::vector<Seconds> times(repeats.size());
  std::ranges::transform(repeats, times.begin(), [](const Row& row) { return *row.time; });
  Row median = std::move(repeats[median_position(times)]);
  median.spread = compute_time_spread(times);
  return median;
}

std::optional<Bandwidths> bandwidths_of(const Row& row) {
  using enum Collective;
  if (row.time.value_or(Seconds{}) == Seconds{} || row.size == Bytes{} ||
      row.communicator == CommunicatorKind::inter || is_neighborhood(row.collective)) {
    return std::nullopt;
  }
  const Collective collective = row.collective;
  const bool in_blocks = !has_one_vector(collective);
  const double ranks = row.ranks;

  const double others = (ranks - 1) / ranks;
  const BytesPerSecond rate{static_cast<double>(row.size.value) * (in_blocks ? ranks : 1) *
                            row.calls / row.time->value};
  return Bandwidths{rate, rate * (collective == allreduce ? 2 * others : in_blocks ? others : 1)};
}

}  // namespace collsim
