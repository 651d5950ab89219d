#include "collsim/algorithms/nccl/pipeline.hpp"

namespace collsim::algorithms::nccl {
namespace {

constexpr int receive_window = 4;

}  // namespace

void Pipeline::add_send(const SegmentedSlice& data, Rank peer, int window) {
  if (peer == nobody) return;
  Step& step = steps_.emplace_back(comm_, Step::Kind::send, lag_, data);
  step.peer = peer;
  step.window = window;
}

void Pipeline::add_receive(const SegmentedSlice& data, Rank peer, int peer_lag) {
  if (peer == nobody) return;
  Step& step = steps_.emplace_back(comm_, Step::Kind::receive, lag_, data);
  step.peer = peer;
  step.peer_lag = peer_lag;
}

SegmentedSlice Pipeline::add_reduction(const SegmentedSlice& own, std::span<const Rank> peers,
                                       const SegmentedSlice& sum) {
  SegmentedSlice result = own;
  for (const Rank peer : peers) {
    const SegmentedSlice operand = allocate(own);
    add_receive(operand, peer);
    Step& step = steps_.emplace_back(comm_, Step::Kind::reduce, lag_, sum);
    step.left = std::exchange(result, sum);
    step.right = operand;
  }
  return result;
}

void Pipeline::add_bcast(const SegmentedSlice& data, const TreeLinks& links, int window) {
  add_receive(data, links.parent);
  for (const Rank child : links.children) add_send(data, child, window);
}

void Pipeline::post_receives(int end) {
  for (; posted_iteration_count_ < end; ++posted_iteration_count_) {
    for (Step& step : steps_) {
      const int index = posted_iteration_count_ - step.peer_lag;
      if (step.kind != Step::Kind::receive || index < 0 || index >= segment_count_) continue;
      const Slice segment = step.data[index];
      if (!segment.empty()) step.requests.add(comm_.start_receive(segment, step.peer));
    }
  }
}

Task Pipeline::run() {
  for (int iteration = 0; iteration < segment_count_ + lag_; ++iteration) {
    post_receives(iteration + receive_window);
    for (Step& step : steps_) {
      const int index = iteration - step.lag;
      if (index < 0 || index >= segment_count_) continue;
      const Slice segment = step.data[index];
      if (segment.empty()) continue;
      if (step.kind == Step::Kind::reduce) {
        comm_.reduce(step.left[index], step.right[index], segment);
      } else if (step.kind == Step::Kind::receive) {
        co_await step.requests.wait_oldest();
      } else {
        co_await step.requests.wait_until(step.window - 1);
        step.requests.add(comm_.start_send(segment, step.peer));
      }
    }
  }
  for (Step& step : steps_) co_await step.requests.wait_all();
}

}  // namespace collsim::algorithms::nccl
