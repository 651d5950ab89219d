// Runs under oshrun. Each PE makes OpenSHMEM reductions through the library, simulates the same
// through our chain, and compares its two results.

#include <algorithm>
#include <array>
#include <deque>
#include <vector>

#include <fmt/core.h>
#include <shmem.h>

#include "collsim/core/call/memory.hpp"
#include "collsim/core/call/serve.hpp"
#include "collsim/core/call/shmem.hpp"
#include "collsim/core/chain/chain.hpp"
#include "collsim/core/chain/component_init_state.hpp"
#include "collsim/core/nodes.hpp"
#include "collsim/sim/executor/executor.hpp"
#include "collsim/support/mix.hpp"

namespace collsim {
namespace {

constexpr int longest = 600;

/// Every PE of a program in this process, on real bytes.
class SimulatedProgram final : public sim::Observer {
 public:
  explicit SimulatedProgram(int pes) : pes_(pes), init_states_(pes) {}

  void reduce(const ActiveSet& set, std::span<const Buffers> buffers, Bytes length,
              const Datatype& type, const Op& op) {
    const Group group = set.group_among(static_cast<int>(pes_.size()));
    CallContext context{.nodes = &nodes_, .chain = &chain_};
    context.describe_reduction(op, type);
    sim::Executor executor;
    sim::Job& job = executor.add_job(static_cast<int>(pes_.size()), this);
    job.init_states = init_states_;
    for (Rank rank = 0; rank < group.size; ++rank) {
      Pe& pe = pes_[group[rank]];
      const Membership membership{group, group, rank};
      pe.plan =
          plan_call(shmem_reduction(buffers[group[rank]], length, type, op), membership, cuts_);
      pe.memory.bind(pe.plan, buffers[group[rank]]);
      pe.memory.begin();
      sim::SimulatedEndpoint& endpoint = job.endpoints[group[rank]];
      endpoint.start(context, [&] { return serve({}, Comm{endpoint, membership}, pe.plan); });
    }
    executor.run();
    for (Rank rank = 0; rank < group.size; ++rank) pes_[group[rank]].memory.finish();
  }

  void on_deliver(const sim::Message& send, const sim::Message& receive) override {
    std::ranges::copy(pes_[receive.peer].memory.read(send.slice, {}),
                      pes_[send.peer].memory.write(receive.slice, {}).begin());
  }
  void on_reduce(const Step& step, const Slice& left, const Slice& right,
                 const Slice& result) override {
    pes_[step.rank].memory.reduce(left, right, result, step.where);
  }
  void on_copy(const Step& step, const Slice& from, const Slice& to) override {
    pes_[step.rank].memory.copy(from, to, step.where);
  }
  void on_allocate(EndpointId rank, BufferId /*buffer*/, Bytes size) override {
    pes_[rank].memory.allocate(size);
  }

 private:
  struct Pe {
    Plan plan;
    Memory memory;
  };

  Chain chain_{parse_chain("shmem:ucc,auto")};
  NodeMap nodes_;
  CutTable cuts_;
  std::vector<Pe> pes_;
  std::vector<ComponentInitState> init_states_;
};

class Comparison {
 public:
  template <class Number>
  using ToAll = void (*)(Number*, const Number*, int, int, int, int, Number*, long*);

  template <class Number>
  void compare(ToAll<Number> to_all, Primitive primitive, PredefinedOp op) {
    const auto sets =
        std::to_array<ActiveSet>({{0, 0, pes_}, {0, 1, 3}, {1, 1, 2}, {2, 0, 3}, {4, 0, 1}});
    const auto counts = std::to_array({0, 1, 7, longest});
    for (const ActiveSet& set : sets) {
      ++round_;
      compare(to_all, Datatype{primitive}, Op{op}, set, counts[mix(round_, 0) % counts.size()],
              mix(round_, 1) % 2 == 0);
    }
  }

  /// The exit status.
  int conclude() const {
    fmt::print("PE {}: {} of {} reductions differ\n", pe_, differing_, compared_);
    return differing_ == 0 && compared_ > 0 ? 0 : 1;
  }

 private:
  template <class Number>
  void compare(ToAll<Number> to_all, const Datatype& type, const Op& op, const ActiveSet& set,
               int count, bool in_place) {
    // Small integers, so that every order of reduction gives the same floating-point result.
    std::vector<std::vector<Number>> sources(pes_, std::vector<Number>(longest));
    std::vector<std::vector<Number>> targets = sources;
    std::vector<Buffers> buffers;
    for (int pe = 0; pe < pes_; ++pe) {
      for (int i = 0; i < longest; ++i) {
        sources[pe][i] = static_cast<Number>(static_cast<int>(mix(mix(round_, pe), i) % 13) - 6);
      }
      buffers.push_back({sources[pe].data(), (in_place ? sources : targets)[pe].data()});
    }

    auto* source = static_cast<Number*>(symmetric_[0]);
    auto* target = in_place ? source : static_cast<Number*>(symmetric_[1]);
    std::ranges::copy(targets[pe_], target);
    std::ranges::copy(sources[pe_], source);
    std::fill_n(sync_, SHMEM_REDUCE_SYNC_SIZE, SHMEM_SYNC_VALUE);
    shmem_barrier_all();
    const int offset = pe_ - set.start;
    if (offset >= 0 && offset % (1 << set.log_stride) == 0 && offset >> set.log_stride < set.size) {
      to_all(target, source, count, set.start, set.log_stride, set.size,
             static_cast<Number*>(symmetric_[2]), sync_);
    }
    shmem_barrier_all();

    ours_.reduce(set, buffers, type.size() * count, type, op);
    ++compared_;
    if (std::equal(target, target + longest, static_cast<Number*>(buffers[pe_].receive))) return;
    ++differing_;
    fmt::print("PE {}: {} of {} {} from PE {} differs\n", pe_, op.name(), count, to_string(type),
               set.start);
  }

  static void* room() { return shmem_malloc(longest * sizeof(long double)); }

  int pe_ = shmem_my_pe();
  int pes_ = shmem_n_pes();
  std::array<void*, 3> symmetric_{room(), room(), room()};
  long* sync_ = static_cast<long*>(room());
  SimulatedProgram ours_{pes_};
  int round_ = 0;
  int compared_ = 0;
  int differing_ = 0;
};

int compare_all() {
  using enum PredefinedOp;
  using enum Primitive;
  Comparison comparison;
  comparison.compare(shmem_short_sum_to_all, int16, sum);
  comparison.compare(shmem_int_sum_to_all, int32, sum);
  comparison.compare(shmem_int_prod_to_all, int32, prod);
  comparison.compare(shmem_int_min_to_all, int32, min);
  comparison.compare(shmem_int_and_to_all, int32, band);
  comparison.compare(shmem_long_max_to_all, int64, max);
  comparison.compare(shmem_long_or_to_all, int64, bor);
  comparison.compare(shmem_longlong_xor_to_all, int64, bxor);
  comparison.compare(shmem_float_sum_to_all, float32, sum);
  comparison.compare(shmem_float_max_to_all, float32, max);
  comparison.compare(shmem_double_sum_to_all, float64, sum);
  comparison.compare(shmem_double_prod_to_all, float64, prod);
  return comparison.conclude();
}

}  // namespace
}  // namespace collsim

int main() try {
  shmem_init();
  const int status = collsim::compare_all();
  shmem_finalize();
  return status;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 2;
}
