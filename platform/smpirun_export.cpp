#include "collsim/platform/smpirun_export.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "collsim/platform/handover.hpp"

namespace collsim::platform {

std::vector<std::string> list_eager_options(std::optional<Bytes> eager_limit) {
  const Count first_rendezvous = eager_limit ? std::min(*eager_limit, gibibytes(1)).value + 1 : 0;
  return {fmt::format("smpi/send-is-detached-thresh:{}", first_rendezvous),
          fmt::format("smpi/async-small-thresh:{}", first_rendezvous)};
}

std::vector<std::string> list_export_options(const Description& description) {
  std::vector<std::string> options = simgrid_options("CM02");
  // For an XML file, the platform library sets the speed of the file's hosts.
  if (!std::holds_alternative<XmlFile>(description.topology))
    options.push_back(fmt::format("smpi/host-speed:{:.0f}f", simgrid_host_speed));
  const HostCosts& costs = description.costs;
  if (costs.eager_limit) options.append_range(list_eager_options(costs.eager_limit));
  if (costs.send_overhead > Seconds{}) {
    for (const std::string_view name : {"os", "ois"})
      options.push_back(fmt::format("smpi/{}:0:{}:0", name, costs.send_overhead.value));
  }
  if (costs.receive_overhead > Seconds{})
    options.push_back(fmt::format("smpi/or:0:{}:0", costs.receive_overhead.value));
  return options;
}

std::vector<std::string> list_export_omissions(const Description& description) {
  std::vector<std::string> omissions;
  const auto add = [&](bool applies, std::string_view keys, std::string_view reason) {
    if (applies) omissions.push_back(fmt::format("{}: {}", keys, reason));
  };
  const HostCosts& costs = description.costs;
  add(description.sharp.has_value(), "sharp", "SMPI's collectives do not use the switches");
  constexpr std::string_view real_speed = "the program computes at the speed of this machine";
  add(costs.reduce_rate != HostCosts::instant, "reduce_rate", real_speed);
  add(costs.copy_rate != HostCosts::instant, "copy_rate", real_speed);
  add(costs.page_fault_rate != HostCosts::instant, "page_fault_rate", real_speed);
  add(costs.header != Bytes{} && costs.header != smpi_header, "header_bytes",
      "SMPI adds 16 bytes to every message");
  add(costs.send_overhead + costs.receive_overhead > Seconds{}, "send_overhead, receive_overhead",
      "SMPI charges them in full only for eager messages");
  add(description.gpu.has_value(), "gpu", "the program's messages are MPI's, and not NCCL's");
  add(description.routing.queue_pairs > 1, "routing.queue_pairs", "each message takes one path");
  add(description.routing.policy == Routing::Policy::adaptive &&
          !std::holds_alternative<FatTree>(description.topology),
      "routing", "each message takes a minimal path, whatever the load");
  add(description.loggops != LogGops{}, "loggops", "smpirun uses the CM02 model");
  if (const auto& inner = description.inner) {
    const HostCosts inner_costs = inner->override_costs(costs);
    constexpr std::string_view one_value = "SMPI uses the value between nodes for all messages";
    add(inner_costs.send_overhead != costs.send_overhead, "inner.send_overhead", one_value);
    add(inner_costs.receive_overhead != costs.receive_overhead, "inner.receive_overhead",
        one_value);
    add(inner_costs.eager_limit != costs.eager_limit, "inner.eager_limit", one_value);
    add(inner->total_bandwidth.has_value(), "inner.total_bandwidth",
        "messages count against it, but not the program's own copies and reductions");
  }
  add(needs_rank_hosts(description), "shared nodes",
      "each rank is a SimGrid host with its own links, so MPI_Comm_split_type finds no neighbours");
  return omissions;
}

}  // namespace collsim::platform
