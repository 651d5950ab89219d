#include <algorithm>
#include <numeric>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "collsim/core/topology/pattern.hpp"
#include "collsim/support/error.hpp"
#include "collsim/workloads/generators/generators.hpp"
#include "collsim/workloads/graph/sequential_workload.hpp"

namespace collsim::workloads {
namespace {

/// A step with its defaults resolved for a rank count.
struct ResolvedStep {
  Step step;
  CallId call = 0;
  /// Its requests are from `first_request` to before `end_request`.
  RequestId first_request = 0;
  RequestId end_request = 0;
};

/// An overlapped step is waited for by a wait step, by its own next iteration, or at the end.
class StepStream final : public InstructionStream {
 public:
  StepStream(const std::vector<ResolvedStep>& steps, Count repeat_count, CallTable& calls,
             Rank rank)
      : steps_{steps}, total_count_{repeat_count * std::ssize(steps)}, calls_{calls}, rank_{rank} {}

  bool read_batch(InstructionBatch& batch) override {
    if (next_index_ > total_count_) return false;
    const auto index = static_cast<std::uint32_t>(next_index_ % std::ssize(steps_));
    const ResolvedStep& resolved = steps_[index];
    batch.set_position(index);
    if (next_index_++ == total_count_ || std::holds_alternative<WaitStep>(resolved.step)) {
      for (const ResolvedStep& each : steps_) add_waits(each, batch);
    } else if (const auto* compute = std::get_if<ComputeStep>(&resolved.step)) {
      batch.add_compute(compute->duration);
    } else if (const auto* call = std::get_if<CollectiveStep>(&resolved.step)) {
      add_waits(resolved, batch);
      batch.add_collective(
          calls_.find_in_partition(call->group_size, call->group_stride, rank_), resolved.call,
          call->is_overlapped ? std::optional{resolved.first_request} : std::nullopt, {});
    } else {
      add_halo(resolved, batch);
    }
    return true;
  }

 private:
  static void add_waits(const ResolvedStep& resolved, InstructionBatch& batch) {
    for (RequestId request = resolved.first_request; request < resolved.end_request; ++request) {
      batch.add_wait(request);
    }
  }

  /// The last dimension varies fastest, as in MPI_Cart_create. Tags equal the receives' requests.
  void add_halo(const ResolvedStep& resolved, InstructionBatch& batch) const {
    const auto& halo = std::get<HaloStep>(resolved.step);
    if (halo.is_overlapped) add_waits(resolved, batch);
    RequestId request = resolved.first_request;
    for (const OperationKind kind : {OperationKind::receive, OperationKind::send}) {
      auto tag = static_cast<std::int32_t>(resolved.first_request);
      int stride = 1;
      for (const int extent : halo.grid | std::views::reverse) {
        if (extent == 1) continue;
        const int coordinate = rank_ / stride % extent;
        for (const int direction : {1, -1}) {
          const int shift = kind == OperationKind::send ? direction : -direction;
          const Rank peer = rank_ + ((coordinate + shift + extent) % extent - coordinate) * stride;
          batch.add_operation(make_message(kind, peer, tag++, halo.size), request++);
        }
        stride *= extent;
      }
    }
    if (!halo.is_overlapped) add_waits(resolved, batch);
  }

  const std::vector<ResolvedStep>& steps_;
  Count total_count_;
  CallTable& calls_;
  Rank rank_;
  Count next_index_ = 0;
};

class StepWorkload final : public SequentialWorkload {
 public:
  StepWorkload(const StepList& list, int rank_count)
      : SequentialWorkload{rank_count}, repeat_count_{list.repeat_count} {
    RequestId next_request = 0;
    for (const Step& step : list.steps) {
      ResolvedStep& resolved = steps_.emplace_back(step);
      resolved.first_request = next_request;
      if (auto* call = std::get_if<CollectiveStep>(&resolved.step)) {
        resolved.call = resolve_collective(*call);
        next_request += call->is_overlapped ? 1 : 0;
      } else if (auto* halo = std::get_if<HaloStep>(&resolved.step)) {
        resolve_grid(*halo);
        next_request += static_cast<RequestId>(4 * halo->grid.size());
      }
      resolved.end_request = next_request;
    }
  }

  std::string describe_position(Rank /*rank*/, std::uint32_t position) const override {
    return fmt::format("/workload/steps/{}", position);
  }

  /// In a v-form, every block has the step's size.
  std::optional<RankArguments> read_arguments(Rank /*rank*/, CommunicatorId /*communicator*/,
                                              std::int32_t /*sequence_number*/) override {
    return RankArguments{};
  }

 private:
  std::unique_ptr<InstructionStream> open_stream(Rank rank) override {
    return std::make_unique<StepStream>(steps_, repeat_count_, get_calls(), rank);
  }

  CallId resolve_collective(CollectiveStep& step) {
    if (step.group_size == 0) step.group_size = std::max(get_rank_count() / step.group_stride, 1);
    if (get_rank_count() % (Count{step.group_size} * step.group_stride) != 0) {
      throw NotApplicable{fmt::format("groups of size {} and stride {} do not divide {} ranks",
                                      step.group_size, step.group_stride, get_rank_count())};
    }
    if (step.root >= step.group_size) {
      throw NotApplicable{
          fmt::format("the root {} is not among {} ranks", step.root, step.group_size)};
    }
    return get_calls().intern_call({step.collective, step.root, step.count,
                                    get_calls().intern_element_type(step.datatype, step.op), false,
                                    resolve_topology(step)});
  }

  static VirtualTopology::Pointer resolve_topology(const CollectiveStep& step) try {
    return is_neighborhood(step.collective) ? step.neighbors.build_topology(step.group_size)
                                            : nullptr;
  } catch (const InputError& error) {
    throw NotApplicable{error.what()};
  }

  void resolve_grid(HaloStep& halo) const {
    if (halo.grid.empty())
      halo.grid = compute_balanced_grid(get_rank_count(), halo.dimension_count);
    if (std::accumulate(halo.grid.begin(), halo.grid.end(), 1.0, std::multiplies{}) ==
        get_rank_count())
      return;
    throw NotApplicable{fmt::format("the grid {} does not have {} ranks", fmt::join(halo.grid, "x"),
                                    get_rank_count())};
  }

  Count repeat_count_;
  std::vector<ResolvedStep> steps_;
};

}  // namespace

std::unique_ptr<Workload> create_step_workload(const StepList& list, int rank_count) {
  return std::make_unique<StepWorkload>(list, rank_count);
}

}  // namespace collsim::workloads
