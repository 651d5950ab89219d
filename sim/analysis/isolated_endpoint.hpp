#pragma once

#include <utility>

#include "collsim/core/call/rank_calls.hpp"
#include "collsim/core/call/serve.hpp"
#include "collsim/core/endpoint.hpp"

namespace collsim::sim {

/// Runs one rank of a call without its peers. Each transfer is complete when it is posted, and each
/// control integer arrives as zero. A derived class looks at the steps that it needs.
class IsolatedEndpoint : public Endpoint {
 public:
  void run_rank(RankCalls& calls, EndpointId rank) {
    transfer_count_ = 0;
    buffer_count_ = 0;
    init_state_ = {};
    const CollectiveSpec& spec = calls.spec();
    const Comm comm{*this, spec.membership_of(rank)};
    start(calls.context(), [&] { return serve(spec.selection, comm, calls.plan_of(rank)); });
    advance();
  }
  /// The sends and receives of the rank that ran last.
  Count get_transfer_count() const { return transfer_count_; }

  Transfer& post(const TransferDescriptor& descriptor) override {
    NumberedTransfer& transfer = pool_.open(descriptor);
    transfer.index = transfer_count_++;
    complete(transfer);
    return transfer;
  }
  void release(Transfer& transfer) override { pool_.close(transfer); }
  void reduce(const Slice& /*left*/, const Slice& /*right*/, const Slice& /*result*/,
              Location /*where*/) override {}
  void copy(const Slice& /*from*/, const Slice& /*to*/, Location /*where*/) override {}
  BufferId allocate(Bytes /*size*/) override {
    return static_cast<BufferId>(std::to_underlying(BufferId::first_scratch) + buffer_count_++);
  }
  void spend(Seconds /*time*/) override {}
  void charge_packing(Bytes /*size*/) override {}
  bool only_keeps_time() const override { return true; }
  void launch(const AggregationTask& /*task*/) override {}
  ComponentInitState& init_state() override { return init_state_; }

 protected:
  struct NumberedTransfer : Transfer {
    Count index = 0;  ///< In the order of posting.
  };

 private:
  TransferPool<NumberedTransfer> pool_;
  ComponentInitState init_state_;
  Count transfer_count_ = 0;
  int buffer_count_ = 0;
};

}  // namespace collsim::sim
