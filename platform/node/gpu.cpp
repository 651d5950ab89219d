#include "collsim/platform/node/gpu.hpp"

#include <utility>

#include <fmt/format.h>

#include "collsim/core/endpoint.hpp"
#include "collsim/platform/key_error.hpp"
#include "collsim/support/spelling.hpp"

namespace collsim::platform {
namespace {

void validate_protocol_costs(const GpuProtocolCosts& costs, std::string_view name) {
  for (const auto& [key, value] : {std::pair{"inner_efficiency", costs.inner_efficiency},
                                   std::pair{"network_efficiency", costs.network_efficiency}}) {
    if (value > 0 && value <= 1) continue;
    throw KeyError{fmt::format("/gpu/{}/{}", name, key),
                   fmt::format("{} must be above 0 and at most 1", value)};
  }
  if (costs.thread_block_rate.value <= 0)
    throw KeyError{fmt::format("/gpu/{}/thread_block_rate", name), "it must be above 0"};
}

}  // namespace

const GpuProtocolCosts& Gpu::get_costs(GpuProtocol protocol) const {
  if (protocol == GpuProtocol::ll) return ll;
  if (protocol == GpuProtocol::ll128) return ll128;
  return protocol != GpuProtocol::simple && nvls ? *nvls : simple;
}

void Gpu::validate() const {
  try {
    index_of_name("architecture", architecture, gpu_architectures);
  } catch (const InputError& error) {
    throw KeyError{"/gpu/architecture", error.what()};
  }
  if (count < 1) throw KeyError{"/gpu/count", fmt::format("{} must be at least 1", count)};
  if (teraflops < 0) throw KeyError{"/gpu/teraflops", fmt::format("{} is negative", teraflops)};
  validate_protocol_costs(ll, "ll");
  validate_protocol_costs(ll128, "ll128");
  validate_protocol_costs(simple, "simple");
  if (nvls) validate_protocol_costs(*nvls, "nvls");
}

}  // namespace collsim::platform
