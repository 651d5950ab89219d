#include "collsim/platform/simgrid_option.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "collsim/core/collective.hpp"
#include "collsim/platform/handover.hpp"

namespace collsim::platform {

SimgridOption classify_simgrid_option(std::string_view name, std::string_view value) {
  using enum SimgridOption;
  constexpr auto translated = std::to_array<std::pair<std::string_view, SimgridOption>>({
      {"network/model", network_model},
      {"smpi/lat-factor", latency_factor},
      {"network/latency-factor", latency_factor},
      {"smpi/bw-factor", bandwidth_factor},
      {"network/bandwidth-factor", bandwidth_factor},
      {"smpi/os", send_overhead},
      {"smpi/ois", isend_overhead},
      {"smpi/or", receive_overhead},
      {"smpi/async-small-thresh", eager_threshold},
      {"smpi/send-is-detached-thresh", detached_threshold},
  });
  for (const auto& [known, option] : translated) {
    if (name == known) return option;
  }

  constexpr auto ignored_prefixes =
      std::to_array<std::string_view>({"contexts/",
                                       "tracing",
                                       "debug/",
                                       "model-check",
                                       "cpu/",
                                       "disk/",
                                       "precision/",
                                       "surf/precision",
                                       "maxmin/",
                                       "network/optim",
                                       "network/maxmin-selective-update",
                                       "smpi/host-speed",
                                       "smpi/running-power",
                                       "smpi/simulate-computation",
                                       "smpi/cpu-threshold",
                                       "smpi/comp-adjustment-file",
                                       "smpi/papi-events",
                                       "smpi/privatiz",
                                       "smpi/display-",
                                       "smpi/shared-malloc",
                                       "smpi/auto-shared-malloc",
                                       "smpi/keep-temps",
                                       "smpi/tmpdir",
                                       "smpi/list-leaks",
                                       "smpi/trace-call",
                                       "smpi/pedantic",
                                       "smpi/errors-are-fatal",
                                       "smpi/init",
                                       "smpi/wtime",
                                       "smpi/test",
                                       "smpi/iprobe",
                                       "smpi/grow-injected-times",
                                       "smpi/coll-selector"});
  const auto is_prefix = [name](std::string_view prefix) { return name.starts_with(prefix); };
  // These choose among SMPI's own collectives.
  const auto selects_algorithm = [name](Collective collective) {
    return name == fmt::format("smpi/{}", name_of(collective));
  };
  // These plug-ins only keep accounts.
  const bool is_accounting =
      name == "plugin" && (value.ends_with("_energy") || value.ends_with("_load"));
  const bool is_ignored =
      is_accounting || std::ranges::any_of(ignored_prefixes, is_prefix) ||
      std::ranges::any_of(all_collectives(), selects_algorithm) ||
      std::ranges::contains(simgrid_options("CM02"), fmt::format("{}:{}", name, value));
  return is_ignored ? without_effect : unsupported;
}

}  // namespace collsim::platform
