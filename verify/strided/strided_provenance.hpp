#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "collsim/core/strided_slice.hpp"
#include "collsim/verify/inspector.hpp"
#include "collsim/verify/provenance/arena.hpp"
#include "collsim/verify/provenance/terms.hpp"
#include "collsim/verify/reference/definition.hpp"
#include "collsim/verify/strided/region_map.hpp"

namespace collsim::verify {

/// Thrown when StridedProvenance cannot prove a call, which may still be correct.
struct NotProved {};

/// Proves what Provenance does, for a call on an intra-communicator, but keeps strided sets of
/// blocks symbolic, so its cost follows the messages and not the blocks in them.
/// It explains nothing: any method throws NotProved, and Provenance then decides.
class StridedProvenance final : public Inspector {
 public:
  StridedProvenance(Definition& definition, Budget& budget);

  void on_begin(EndpointId rank, const Call& call, const Plan& plan) override;
  void on_aggregator(EndpointId aggregator, const Plan& plan) override;
  void on_deliver(const sim::Message& send, const sim::Message& receive) override;
  void on_reduce(const Step& step, const Slice& left, const Slice& right,
                 const Slice& result) override;
  void on_copy(const Step& step, const Slice& from, const Slice& to) override;
  void on_allocate(EndpointId rank, BufferId buffer, Bytes size) override;
  std::optional<Failure> conclude() override;

  /// The operands have one count and one slice length.
  void copy(EndpointId source_rank, const StridedSlice& from, EndpointId target_rank,
            const StridedSlice& to);
  void reduce(EndpointId rank, const StridedSlice& left, const StridedSlice& right,
              const StridedSlice& result);

 private:
  struct RankState {
    std::vector<RegionMap> buffers;
    Slice contribution;
    Slice result;
  };

  RegionMap& get_buffer(EndpointId rank, BufferId buffer);
  /// Fills `contents` with what `from` holds, at the positions of `to`.
  void read(EndpointId rank, const StridedSlice& from, const StridedSlice& to, RegionMap& contents);
  void write(EndpointId rank, const StridedSlice& to, const RegionMap& contents);
  StridedRegion combine(const StridedRegion& left, const StridedRegion& right,
                        const StridedRange& part);
  void require_contents(EndpointId rank, const Slice& slice,
                        std::span<const ResultSegment> expected);
  void require_region(const StridedRegion& region, std::span<const ResultSegment> expected) const;

  Definition& definition_;
  Budget& budget_;
  Arena arena_;
  Terms terms_;
  std::vector<RankState> ranks_;
  /// The contents of messages of many regions, which their receivers share.
  std::deque<RegionMap> snapshots_;

  /// In an allgather all contributions are parts of one term, so that gathered blocks coalesce.
  bool is_allgather_;
  std::vector<Count> displacements_{0};
  /// In an allreduce, the first term with all contributions stands for every such term.
  std::optional<TermId> complete_term_;
  bool has_several_complete_terms_ = false;
  double completed_size_ = 0;

  RegionEditor editor_;
  RegionMap contents_;
  RegionMap lefts_;
  RegionMap rights_;
  std::vector<StridedRange> parts_;
  std::vector<Count> segment_starts_;
};

}  // namespace collsim::verify
