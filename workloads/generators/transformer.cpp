// One training step. Ranks are ordered as in Megatron-LM: tensor parallelism varies fastest, then
// data parallelism, then the pipeline stage. docs/workloads.md has the formulas.

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "collsim/workloads/generators/generators.hpp"
#include "collsim/workloads/graph/sequential_workload.hpp"

namespace collsim::workloads {
namespace {

constexpr double bytes_per_value = 2;
/// 16-bit weight and gradient, and Adam's 32-bit weight and two moments.
constexpr double bytes_per_parameter = 16;
/// Per token and hidden unit of a layer, with sequence parallelism and no stored attention matrix
/// (Korthikanti et al., 2022).
constexpr double activation_bytes = 34;

struct Partition {
  int size = 1;
  int stride = 1;
};

/// The parameters of one layer on one rank, and the ranks that hold the same ones.
struct ParameterSet {
  double count = 0;
  Partition replicas;
};

/// The quantities that follow from a model and its split.
struct TrainingPlan {
  TrainingPlan(const Transformer& given, int rank_count) : model{given} {
    resolve_split(rank_count);
    const double hidden = model.hidden;
    const double tensor = model.tensor_parallel;
    const double tokens = 1.0 * model.micro_batch * model.sequence;
    const double attention_parameters = 4 * hidden * hidden;
    const double expert_parameters = 2 * hidden * model.feed_forward;
    const double flops_per_token =
        2 * (attention_parameters + expert_parameters * model.experts_per_token) +
        4 * hidden * model.sequence;
    forward_time = Seconds{tokens * flops_per_token / tensor /
                           (model.peak_flops_per_second * model.efficiency)};
    activation_count = tokens * hidden;

    const int expert_split = model.expert_parallel;
    const double local_experts = expert_parameters * model.experts / expert_split / tensor;
    parameter_sets.push_back(
        {attention_parameters / tensor + (expert_split == 1 ? local_experts : 0),
         {model.data_parallel, model.tensor_parallel}});
    if (expert_split > 1) {
      parameter_sets.push_back(
          {local_experts,
           {model.data_parallel / expert_split, model.tensor_parallel * expert_split}});
    }
    check_memory();
  }

  static void require_multiple(Count value, std::string_view name, Count divisor,
                               std::string_view divisor_name) {
    if (value % divisor == 0) return;
    throw NotApplicable{
        fmt::format("{} ({}) is not a multiple of {} ({})", name, value, divisor_name, divisor)};
  }

  void resolve_split(int rank_count) {
    const Count replica_size = Count{model.tensor_parallel} * model.pipeline_parallel;
    require_multiple(rank_count, "ranks", replica_size, "tensor_parallel x pipeline_parallel");
    const auto replica_count = static_cast<int>(rank_count / replica_size);
    if (model.data_parallel != 0 && model.data_parallel != replica_count) {
      throw NotApplicable{fmt::format("the split {} x {} x {} does not make {} ranks",
                                      model.tensor_parallel, model.pipeline_parallel,
                                      model.data_parallel, rank_count)};
    }
    model.data_parallel = replica_count;
    require_multiple(model.layers, "layers", model.pipeline_parallel, "pipeline_parallel");
    require_multiple(model.hidden, "hidden", model.tensor_parallel, "tensor_parallel");
    require_multiple(model.global_batch, "global_batch", Count{replica_count} * model.micro_batch,
                     "data_parallel x micro_batch");
    require_multiple(replica_count, "data_parallel", model.expert_parallel, "expert_parallel");
    require_multiple(model.experts, "experts", model.expert_parallel, "expert_parallel");
    layers_per_stage = model.layers / model.pipeline_parallel;
    micro_batch_count = model.global_batch / replica_count / model.micro_batch;
  }

  /// The first stage holds the activations of the most micro-batches.
  void check_memory() const {
    double size = 0;
    for (const auto& [count, replicas] : parameter_sets) {
      size += count * bytes_per_parameter * layers_per_stage /
              (model.is_fully_sharded ? replicas.size : 1);
      // The gathered weights of the running layer and of the prefetched one.
      if (model.is_fully_sharded) size += 2 * count * bytes_per_value;
    }
    const double per_layer = activation_count / model.tensor_parallel;
    const double stored_layers =
        1.0 * layers_per_stage * std::min(model.pipeline_parallel, micro_batch_count);
    size += per_layer * (model.recomputes_activations
                             ? bytes_per_value * stored_layers + activation_bytes
                             : activation_bytes * stored_layers);
    const Bytes limit = model.device_memory.value_or(Bytes{max_operation_size >> 10});
    if (size <= static_cast<double>(limit.value)) return;
    throw NotApplicable{fmt::format("a GPU needs {:.1f} GB of memory, and has {:.1f} GB",
                                    size / 1e9, static_cast<double>(limit.value) / 1e9)};
  }

  Transformer model;
  int layers_per_stage = 0;
  int micro_batch_count = 0;
  Seconds forward_time;         ///< Of one layer and micro-batch.
  double activation_count = 0;  ///< The values that pass between two layers.
  std::vector<ParameterSet> parameter_sets;
};

/// One rank's passes in 1F1B order, a pass for each batch.
class TrainingStream final : public InstructionStream {
 public:
  TrainingStream(const TrainingPlan& plan, CallTable& calls, Rank rank)
      : plan_{plan},
        model_{plan.model},
        calls_{calls},
        rank_{rank},
        stage_size_{model_.tensor_parallel * model_.data_parallel},
        stage_{rank / stage_size_},
        reduced_type_{calls.intern_element_type("bfloat16", "sum")} {}

  bool read_batch(InstructionBatch& batch) override {
    const int total = plan_.micro_batch_count;
    if (backward_count_ == total) return false;
    batch_ = &batch;
    const bool is_forward = forward_count_ < total &&
                            forward_count_ - backward_count_ < model_.pipeline_parallel - stage_;
    add_pass(is_forward, is_forward ? forward_count_++ : backward_count_++);
    return true;
  }

 private:
  /// A send is never waited for: its receiver's wait implies it.
  static constexpr RequestId send_request = 0;
  static constexpr RequestId first_gather_request = 1;
  static constexpr RequestId first_gradient_request = 3;

  void add_pass(bool is_forward, int micro_batch) {
    batch_->set_position(static_cast<std::uint32_t>(micro_batch));
    const int direction = is_forward ? 1 : -1;
    const int layer_count = plan_.layers_per_stage;
    const bool reduces_gradients =
        !is_forward && (model_.is_fully_sharded || micro_batch == plan_.micro_batch_count - 1);
    add_weight_gathers();
    add_stage_transfer(OperationKind::receive, -direction, is_forward);
    for (int layer = 0; layer < layer_count; ++layer) {
      add_waits(first_gather_request, first_gradient_request);
      if (layer + 1 < layer_count) add_weight_gathers();
      if (!is_forward && model_.recomputes_activations) add_layer(plan_.forward_time);
      add_layer(plan_.forward_time * (is_forward ? 1 : 2));
      if (reduces_gradients && model_.overlaps_gradients) add_gradient_reductions();
    }
    add_stage_transfer(OperationKind::send, direction, is_forward);
    if (!reduces_gradients) return;
    for (int layer = 0; !model_.overlaps_gradients && layer < layer_count; ++layer)
      add_gradient_reductions();
    add_waits(first_gradient_request,
              std::exchange(next_gradient_request_, first_gradient_request));
  }

  void add_stage_transfer(OperationKind kind, int direction, bool is_forward) {
    if (stage_ + direction < 0 || stage_ + direction >= model_.pipeline_parallel) return;
    const Bytes size{
        std::llround(plan_.activation_count * bytes_per_value / model_.tensor_parallel)};
    batch_->add_operation(
        make_message(kind, rank_ + direction * stage_size_, is_forward ? 0 : 1, size),
        kind == OperationKind::send ? std::optional{send_request} : std::nullopt);
  }

  void add_layer(Seconds compute_time) {
    const Partition tensor{model_.tensor_parallel, 1};
    const Partition experts{model_.expert_parallel, model_.tensor_parallel};
    const double routed_count = plan_.activation_count * model_.experts_per_token / tensor.size;
    batch_->add_compute(compute_time);
    // One of each for attention and one for the feed-forward block; dispatch and combine.
    for (int block = 0; block < 2; ++block) {
      add_call(Collective::allreduce, plan_.activation_count, tensor);
      add_call(Collective::alltoall, routed_count / experts.size, experts);
    }
  }

  void add_weight_gathers() {
    if (!model_.is_fully_sharded) return;
    RequestId request = first_gather_request;
    for (const auto& [count, replicas] : plan_.parameter_sets) {
      add_call(Collective::allgather, count / replicas.size, replicas, request++);
    }
  }

  void add_gradient_reductions() {
    for (const auto& [count, replicas] : plan_.parameter_sets) {
      const auto request =
          model_.overlaps_gradients ? std::optional{next_gradient_request_++} : std::nullopt;
      if (model_.is_fully_sharded) {
        add_call(Collective::reduce_scatter_block, count / replicas.size, replicas, request);
      } else {
        add_call(Collective::allreduce, count, replicas, request);
      }
    }
  }

  void add_waits(RequestId first, RequestId end) {
    for (RequestId request = first; request < end; ++request) batch_->add_wait(request);
  }

  void add_call(Collective collective, double value_count, Partition partition,
                std::optional<RequestId> request = {}) {
    if (partition.size == 1) return;
    const bool reduces = is_reduction(collective);
    const CallArguments call{
        .collective = collective,
        .count = std::llround(std::ceil(value_count) * (reduces ? 1 : bytes_per_value)),
        .element_type = reduces ? reduced_type_ : CallTable::byte_elements};
    batch_->add_collective(calls_.find_in_partition(partition.size, partition.stride, rank_),
                           calls_.intern_call(call), request);
  }

  const TrainingPlan& plan_;
  const Transformer& model_;
  CallTable& calls_;
  InstructionBatch* batch_ = nullptr;
  Rank rank_;
  int stage_size_;
  int stage_;
  ElementTypeId reduced_type_;
  int forward_count_ = 0;
  int backward_count_ = 0;
  RequestId next_gradient_request_ = first_gradient_request;
};

class TransformerWorkload final : public SequentialWorkload {
 public:
  TransformerWorkload(const Transformer& model, int rank_count)
      : SequentialWorkload{rank_count}, plan_{model, rank_count} {}

  std::string describe_position(Rank /*rank*/, std::uint32_t position) const override {
    return fmt::format("micro-batch {}", position);
  }

  /// All data-parallel replicas do the same.
  bool is_representative(Rank rank, Rank reference) const override {
    const int tensor = plan_.model.tensor_parallel;
    return rank / tensor % plan_.model.data_parallel ==
           reference / tensor % plan_.model.data_parallel;
  }

 private:
  std::unique_ptr<InstructionStream> open_stream(Rank rank) override {
    return std::make_unique<TrainingStream>(plan_, get_calls(), rank);
  }

  TrainingPlan plan_;
};

}  // namespace

std::unique_ptr<Workload> create_transformer_workload(const Transformer& model, int rank_count) {
  return std::make_unique<TransformerWorkload>(model, rank_count);
}

}  // namespace collsim::workloads
