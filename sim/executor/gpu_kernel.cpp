#include "collsim/platform/node/node_model.hpp"
#include "collsim/sim/executor/executor.hpp"

namespace collsim::sim {

bool SimulatedEndpoint::launch_kernel(GpuKernel kernel) {
  const platform::NodeModel* const nodes = job_->executor->node_model_;
  if (nodes == nullptr) return true;
  const std::optional<platform::Gpu>& gpu = nodes->get_gpu();
  if (kernel.protocol == GpuProtocol::nvls && !(gpu && gpu->nvls)) return false;
  if (!gpu) return true;
  clock_ += gpu->launch_time + gpu->get_costs(kernel.protocol).start_time;
  kernel_ = kernel;
  return true;
}

// The kernel's concurrent copies share the rank's clock, so each is charged its part of the time.
void SimulatedEndpoint::charge_kernel_copy(Bytes size) {
  const int thread_block_count = kernel_.thread_block_count * kernel_.concurrent_message_count;
  if (thread_block_count == 0) return;
  const platform::Gpu& gpu = *job_->executor->node_model_->get_gpu();
  clock_ += size / (gpu.get_costs(kernel_.protocol).thread_block_rate * thread_block_count);
}

void SimulatedEndpoint::attach_aggregator_to_kernel(SimulatedEndpoint& aggregator) const {
  const int adapter = job_->executor->node_model_->get_adapter(device_);
  aggregator.device_ = {
      job_->context->aggregators->find_switch_node(aggregator.id_, adapter).value_or(node())};
  aggregator.kernel_ = kernel_;
}

}  // namespace collsim::sim
