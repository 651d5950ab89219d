#pragma once

#include <vector>

#include "collsim/verify/inspector.hpp"
#include "collsim/verify/provenance/arena.hpp"
#include "collsim/verify/provenance/content_map.hpp"
#include "collsim/verify/reference/definition.hpp"

namespace collsim::verify {

/// Tracks which contributions each range of each buffer holds, and how they were combined, and
/// compares the results with the definition. It needs no data, so a pass holds for all values.
class Provenance final : public Inspector {
 public:
  /// Any method throws OverBudget when the tracking needs more than `budget`.
  Provenance(Definition& definition, Budget& budget);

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
    /// They live in the arena and are never destroyed, which would visit every piece again.
    std::pmr::vector<ContentMap*> buffers;
    Slice contribution;
    Slice result;
  };

  void add_buffer(EndpointId rank);
  ContentMap& map_of(EndpointId rank, const Slice& slice);
  /// Fills `pieces_`.
  void collect(EndpointId rank, const Slice& slice, Location where);
  Content read(EndpointId rank, const Slice& slice, Location where);
  void write(EndpointId rank, const Slice& slice, Content content, Location where);
  void look_for_leak(EndpointId sender, const sim::Message& send, const Content& content);

  Definition& definition_;
  Arena arena_;
  Terms terms_;
  Ropes ropes_;
  std::pmr::vector<RankState> ranks_;
  std::vector<Content> pieces_;
  std::vector<Content> lefts_;
  std::vector<Content> rights_;
  std::optional<Failure> leak_;  ///< The first. It is reported if the results are right.
};

}  // namespace collsim::verify
