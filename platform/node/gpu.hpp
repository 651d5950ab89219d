#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "collsim/platform/field.hpp"
#include "collsim/platform/flow_key.hpp"
#include "collsim/platform/host_costs.hpp"
#include "collsim/support/units.hpp"

namespace collsim::platform {

inline constexpr auto gpu_architectures =
    std::to_array<std::string_view>({"volta", "ampere", "hopper", "blackwell"});

/// What one of NCCL's protocols adds to the links' own costs.
struct GpuProtocolCosts {
  /// Paid once for each call, after the kernel's launch.
  Seconds start_time;
  /// These delay each message within a node, and between nodes.
  Seconds inner_latency;
  Seconds network_latency;
  /// The fractions of a link's bandwidth that carry payload.
  double inner_efficiency = 1;
  double network_efficiency = 1;
  /// What one thread block can move over NVLink, or copy out of its receive buffer.
  BytesPerSecond thread_block_rate = HostCosts::instant;

  bool operator==(const GpuProtocolCosts&) const = default;

  void visit_fields(this auto& self, auto&& visit) {
    visit(Field{"start_time"}, self.start_time);
    visit(Field{"inner_latency"}, self.inner_latency);
    visit(Field{"network_latency"}, self.network_latency);
    visit(Field{"inner_efficiency"}, self.inner_efficiency);
    visit(Field{"network_efficiency"}, self.network_efficiency);
    visit(Field{"thread_block_rate"}, self.thread_block_rate);
  }
};

/// The GPUs of a node, which is one NVLink domain. Each rank runs on one.
struct Gpu {
  /// One of `gpu_architectures`, which selects the constants of NCCL's tuning model.
  std::string architecture;
  int count = 8;
  /// The peak rate of dense 16-bit floating-point operations.
  double teraflops = 0;
  Bytes memory;
  Seconds launch_time;
  GpuProtocolCosts ll;
  GpuProtocolCosts ll128;
  GpuProtocolCosts simple;
  /// Only if the NVSwitch can reduce and multicast.
  std::optional<GpuProtocolCosts> nvls;

  bool operator==(const Gpu&) const = default;

  void visit_fields(this auto& self, auto&& visit) {
    visit(Field{"architecture", R"("hopper")"}, self.architecture);
    visit(Field{"count"}, self.count);
    visit(Field{"teraflops"}, self.teraflops);
    visit(Field{"memory"}, self.memory);
    visit(Field{"launch_time"}, self.launch_time);
    visit(Field{"ll"}, self.ll);
    visit(Field{"ll128"}, self.ll128);
    visit(Field{"simple"}, self.simple);
    visit(Field{"nvls"}, self.nvls);
  }

  /// Without `nvls`, that protocol costs what `simple` does.
  const GpuProtocolCosts& get_costs(GpuProtocol protocol) const;

  /// Throws a KeyError at a key below "/gpu".
  void validate() const;
};

}  // namespace collsim::platform
