#include <fmt/core.h>

#include "collsim/scenarios/keys.hpp"
#include "collsim/scenarios/read_point.hpp"

namespace collsim::scenarios {
namespace {

constexpr int max_repeats = 10'000;

Arrivals::Listed read_times(const Value& list, int ranks) {
  Arrivals::Listed times(list.length());
  if (!times.empty() && std::ssize(times) != ranks) {
    list.fail(fmt::format("there are {} times for {} ranks; give one per rank, or a distribution",
                          times.size(), ranks));
  }
  for (std::size_t rank = 0; rank < times.size(); ++rank) {
    times[rank] = list[rank].time();
    if (times[rank] > longest_time) list[rank].fail("is above the limit of 1e6 s");
  }
  return times;
}

void read_distribution(const Section& section, int ranks, Arrivals& arrivals) {
  constexpr auto names = keys::of("uniform", "exponential", "normal", "straggler");
  constexpr std::string_view example = "\"10us\"";
  const Value& object = section.object();
  const std::string_view name =
      names[object.at("distribution", "\"uniform\"").choice("distribution", names)];
  section.read("seed", arrivals.seed);
  if (name == "uniform") {
    object.allow_keys(keys::uniform);
    section.require("max", arrivals.pattern.emplace<Arrivals::Uniform>().latest, example);
  } else if (name == "exponential") {
    object.allow_keys(keys::exponential);
    section.require("mean", arrivals.pattern.emplace<Arrivals::Exponential>().mean, example);
  } else if (name == "normal") {
    object.allow_keys(keys::normal);
    auto& normal = arrivals.pattern.emplace<Arrivals::Normal>();
    section.require("mean", normal.mean, example);
    section.require("stddev", normal.deviation, example);
  } else {
    object.allow_keys(keys::straggler);
    auto& straggler = arrivals.pattern.emplace<Arrivals::Straggler>();
    section.read("rank", straggler.rank);
    section.require("delay", straggler.delay, example);
    if (straggler.rank < 0 || straggler.rank >= ranks) {
      section.fail("/rank", fmt::format("must be a rank from 0 to {}", ranks - 1));
    }
  }
}

void read_noise(const Section& section, platform::Noise& noise) {
  section.read("jitter", noise.jitter);
  section.read("period", noise.period);
  section.read("pause", noise.pause);
  section.read("seed", noise.seed);
  if (noise.period > Seconds{}) section.object().at("pause", "\"25us\"");
  if (noise.pause > Seconds{} && noise.pause >= noise.period) {
    section.fail("/pause", R"(needs a "period" that is longer than it, such as "1ms")");
  }
}

}  // namespace

void read_timing(const Section& scenario, Point& point) {
  const auto is_one_list = [](const Value& list) {
    return list[0].is_number() || list[0].is_text();
  };
  if (const auto arrivals = scenario.list("arrivals", is_one_list)) {
    if (arrivals->is_object()) {
      read_distribution(scenario.inner("arrivals", *arrivals), point.spec.ranks(), point.arrivals);
    } else if (arrivals->is_list()) {
      point.arrivals.pattern = read_times(*arrivals, point.spec.ranks());
    } else {
      arrivals->fail(R"(give a time for each rank, or {"distribution": "uniform", "max": "10us"})");
    }
  }
  if (const auto noise = scenario.section("noise", keys::noise)) read_noise(*noise, point.noise);
  scenario.read("repeats", point.repeats);
  if (point.repeats < 1 || point.repeats > max_repeats) {
    scenario.fail("/repeats", fmt::format("must be from 1 to {}", max_repeats));
  }
}

}  // namespace collsim::scenarios
