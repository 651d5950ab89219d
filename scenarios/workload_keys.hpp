#pragma once

#include "collsim/scenarios/keys.hpp"

// The keys of a workload's objects. A test holds scenario.schema.json to these.
namespace collsim::scenarios::keys {

inline constexpr auto workload =
    of("format", "path", "groups", "gigaflops", "teraflops", "memory_bandwidth", "steps", "repeat",
       "transformer", "ranks", "jobs", "compute_scale", "straggler", "reuse_call_times");
inline constexpr auto job = of("format", "path", "groups", "gigaflops", "teraflops",
                               "memory_bandwidth", "steps", "repeat", "transformer", "ranks");
inline constexpr auto slow_rank = of("rank", "factor");

inline constexpr auto compute_step = of("compute");
inline constexpr auto halo_step = of("halo", "dimensions", "grid", "overlap");
inline constexpr auto collective_step =
    of("collective", "size", "datatype", "op", "root", "group", "overlap", "neighbors");
inline constexpr auto step_group = of("size", "stride");

inline constexpr auto transformer =
    of("layers", "hidden", "feed_forward", "sequence", "global_batch", "micro_batch",
       "tensor_parallel", "pipeline_parallel", "data_parallel", "expert_parallel", "experts",
       "experts_per_token", "fully_sharded", "overlap_gradients", "recompute", "efficiency",
       "teraflops", "memory");

}  // namespace collsim::scenarios::keys
