#pragma once

#include <array>
#include <string_view>

// The keys that each object of a scenario may have. A test holds scenario.schema.json to these.
namespace collsim::scenarios::keys {

template <class... Names>
constexpr auto of(Names... names) {
  return std::array{std::string_view{names}...};
}

inline constexpr auto scenario =
    of("name", "variants", "platform", "model", "seed", "ranks", "groups", "ranks_per_node",
       "placement", "collective", "algorithm", "size", "counts", "datatype", "op", "root",
       "in_place", "mode", "arrivals", "noise", "repeats", "chain", "faults", "finalizing", "calls",
       "communicators", "interleaved", "active_set", "workload", "neighbors");
inline constexpr auto neighbors =
    of("grid", "dimensions", "periodic", "stencil", "graph", "sources");
inline constexpr auto fault = of("component", "stage", "on");
inline constexpr auto active_set = of("start", "log_stride", "size");
inline constexpr auto placement = of("policy", "seed", "hosts");
inline constexpr auto noise = of("jitter", "period", "pause", "seed");

inline constexpr auto uniform = of("distribution", "seed", "max");
inline constexpr auto exponential = of("distribution", "seed", "mean");
inline constexpr auto normal = of("distribution", "seed", "mean", "stddev");
inline constexpr auto straggler = of("distribution", "rank", "delay");

/// platform::Description and each topology list their further keys themselves.
inline constexpr auto any_platform = of("name", "preset", "file", "topology");

}  // namespace collsim::scenarios::keys
