#pragma once

#include <vector>

#include "collsim/algorithms/nccl/pipeline.hpp"
#include "collsim/core/chain/aggregation_endpoints.hpp"

// The switches of NVLS and CollNet. Each runs a Pipeline on an aggregator, on the same branch as
// the GPUs that it serves. `comm` is always the communicator of the whole call.
namespace collsim::algorithms::nccl {

/// The communicator in which the GPUs, with their ranks in `comm`, talk to the aggregators.
Comm make_aggregator_comm(const Comm& comm);

/// The input of a call, in scratch if it overlaps `output`: a Pipeline posts its receives before it
/// has sent everything.
Slice separate_input(const Comm& comm, Slice input, Slice output);

/// The `up` aggregator of this rank's NVSwitch takes each segment from every GPU, and returns to
/// each its part of the sum. The `down` aggregator takes each GPU's part, and returns the segment
/// to all.
AggregatorTree::Ports get_nvswitch(const Comm& comm);
/// Every rank calls these, with the segments of each branch.
void launch_nvswitch_reduction(const Comm& comm, const std::vector<SegmentedSlice>& branches);
void launch_nvswitch_multicast(const Comm& comm, const std::vector<SegmentedSlice>& branches);

/// Adds an allreduce of `operand` over this rank's rail, in the network's switches, to the pipeline
/// of branch `branch_index`.
void add_rail_allreduce(Pipeline& pipeline, const Comm& comm, int branch_index,
                        const SegmentedSlice& operand, const SegmentedSlice& result);
/// The lag that `add_rail_allreduce` adds.
int get_rail_lag(const Comm& comm);

}  // namespace collsim::algorithms::nccl
