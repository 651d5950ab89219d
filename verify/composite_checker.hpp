#pragma once

#include "collsim/verify/buffer_check.hpp"
#include "collsim/verify/hazards/causality.hpp"
#include "collsim/verify/hazards/hazards.hpp"
#include "collsim/verify/hazards/paths.hpp"
#include "collsim/verify/provenance/provenance.hpp"
#include "collsim/verify/strided/strided_provenance.hpp"

namespace collsim::verify {

/// Thrown at the first long strided step of a check that uses Provenance, to restart it with
/// StridedProvenance.
struct LongStridedStep {};

/// The inspectors of one call in flight, to which it shows each step. The first failure is the
/// verdict.
class CompositeChecker final : public Inspector, public StridedStepHandler {
  // Their own types are known here, so a step that one of them ignores costs nothing.
  template <class Visitor>
  void for_each(Visitor visit) {
    visit(hazards);
    visit(paths);
    if (causality) visit(*causality);
    if (provenance) visit(*provenance);
    if (strided_provenance) visit(*strided_provenance);
    if (has_buffers) visit(buffers);
  }

 public:
  void on_begin(EndpointId rank, const Call& call, const Plan& plan) override {
    for_each([&](auto& member) { member.on_begin(rank, call, plan); });
  }
  void on_aggregator(EndpointId aggregator, const Plan& plan) override {
    for_each([&](auto& member) { member.on_aggregator(aggregator, plan); });
  }
  void on_post(EndpointId rank, sim::Message& message) override {
    for_each([&](auto& member) { member.on_post(rank, message); });
  }
  void on_deliver(const sim::Message& send, const sim::Message& receive) override {
    for_each([&](auto& member) { member.on_deliver(send, receive); });
  }
  void on_release(EndpointId rank, const sim::Message& message) override {
    for_each([&](auto& member) { member.on_release(rank, message); });
  }
  void on_reduce(const Step& step, const Slice& left, const Slice& right,
                 const Slice& result) override {
    for_each([&](auto& member) { member.on_reduce(step, left, right, result); });
  }
  void on_copy(const Step& step, const Slice& from, const Slice& to) override {
    for_each([&](auto& member) { member.on_copy(step, from, to); });
  }
  void on_allocate(EndpointId rank, BufferId buffer, Bytes size) override {
    for_each([&](auto& member) { member.on_allocate(rank, buffer, size); });
  }
  void on_fork(EndpointId rank, BranchId parent, int branches) override {
    for_each([&](auto& member) { member.on_fork(rank, parent, branches); });
  }
  void on_join(EndpointId rank, BranchId parent, int branches) override {
    for_each([&](auto& member) { member.on_join(rank, parent, branches); });
  }
  void on_decision(const Step& step, const Decision& decision) override {
    for_each([&](auto& member) { member.on_decision(step, decision); });
  }
  std::optional<Failure> conclude() override {
    std::optional<Failure> failure;
    for_each([&](auto& member) {
      if (!failure) failure = member.conclude();
    });
    return failure;
  }

  // Hazards sees the hulls, which is conservative: a false alarm only ends the strided proof.
  bool try_copy(const Comm& comm, const StridedSlice& from, const StridedSlice& to,
                Location where) override {
    if (!takes_whole(to)) return false;
    const Step step = make_step(comm, where);
    hazards.on_copy(step, from.get_hull(), to.get_hull());
    strided_provenance->copy(step.rank, from, step.rank, to);
    return true;
  }
  bool try_reduce(const Comm& comm, const StridedSlice& sums, const StridedSlice& operands,
                  Location where) override {
    if (!takes_whole(sums)) return false;
    const Step step = make_step(comm, where);
    hazards.on_reduce(step, sums.get_hull(), operands.get_hull(), sums.get_hull());
    strided_provenance->reduce(step.rank, sums, operands, sums);
    return true;
  }

  Hazards hazards;
  Paths paths;
  std::optional<Causality> causality;
  std::optional<Provenance> provenance;
  std::optional<StridedProvenance> strided_provenance;
  BufferCheck buffers;
  bool has_buffers = false;

 private:
  bool takes_whole(const StridedSlice& slices) const {
    constexpr Count min_long_count = 4;
    if (!strided_provenance && slices.count >= min_long_count) throw LongStridedStep{};
    return strided_provenance.has_value();
  }
  static Step make_step(const Comm& comm, Location where) {
    return {comm.membership().local[comm.rank()], comm.endpoint().current_stack().branch_id, where};
  }
};

}  // namespace collsim::verify
