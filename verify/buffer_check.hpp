#pragma once

#include <deque>
#include <vector>

#include "collsim/core/call/memory.hpp"
#include "collsim/verify/inspector.hpp"
#include "collsim/verify/reference/rank_buffers.hpp"

namespace collsim::verify {

/// Moves real bytes through the call boundary and the kernels, and compares the outcome with the
/// serial reference.
class BufferCheck final : public Inspector {
 public:
  /// Readies it for a new call. Throws OverBudget later if scratch outgrows `scratch_budget`.
  void reset(Definition& definition, std::uint64_t seed, Bytes scratch_budget);
  /// Readies it for the same call on new data, as a persistent request is started again.
  void restart(std::uint64_t seed);

  void on_begin(EndpointId rank, const Call& call, const Plan& plan) override;
  void on_aggregator(EndpointId aggregator, const Plan& plan) override;
  void on_deliver(const sim::Message& send, const sim::Message& receive) override;
  void on_reduce(const Step& step, const Slice& left, const Slice& right,
                 const Slice& result) override;
  void on_copy(const Step& step, const Slice& from, const Slice& to) override;
  void on_allocate(EndpointId rank, BufferId buffer, Bytes size) override;
  std::optional<Failure> conclude() override;

 private:
  struct RankState {
    Plan plan;
    RankBuffers buffers;
    Memory memory;
  };

  /// And then aggregators. A Memory points to its plan, so none may move.
  std::deque<RankState> ranks_;
  std::vector<std::uint64_t> digests_;
  TypeMaps maps_;
  std::optional<Reference> reference_;
  bool is_restart_ = false;
  Bytes scratch_budget_;
  Bytes scratch_used_;
};

}  // namespace collsim::verify
