#pragma once

#include <algorithm>
#include <vector>

#include "collsim/support/units.hpp"

namespace collsim {

/// While one exists, `repeated_steps` yields a sample of the steps of each loop of one length. The
/// simulator uses it to time a call that has too many messages to run in full.
class StepSampler {
 public:
  /// Samples nothing, and only finds the longest loop.
  StepSampler();
  /// The steps are spread evenly, half of them even. A larger sample contains a smaller one.
  StepSampler(int loop_length, int sample_size);
  StepSampler(const StepSampler&) = delete;
  StepSampler& operator=(const StepSampler&) = delete;
  ~StepSampler();

  int get_max_loop_length() const { return max_loop_length_; }

  /// The ascending offsets of the steps to run, or null if the loop runs in full.
  static const std::vector<int>* find_sample(int loop_length);

 private:
  int loop_length_ = -1;
  int max_loop_length_ = 0;
  std::vector<int> offsets_;
};

/// While one exists, it is told of each step of the long loops, and may skip some.
class StepListener {
 public:
  StepListener(const StepListener&) = delete;
  StepListener& operator=(const StepListener&) = delete;

  static constexpr int no_loop = -1;

  /// The running rank starts a loop. Returns its id, or `no_loop` if no listener follows it.
  static int start_loop(Count length);
  /// The running rank has finished the steps before `index`. Returns the index of its next.
  static Count get_next_index(int loop_id, Count index);

 protected:
  StepListener();
  ~StepListener();

  virtual int on_loop_start(Count length) = 0;
  virtual Count on_step_end(int loop_id, Count index) = 0;
};

/// What `repeated_steps` and `pipeline_steps` return. It is its own iterator, to keep coroutine
/// frames small.
template <class Index>
class StepRange {
 public:
  struct End {};

  /// Only the steps at the offsets of `sample`, if there is one.
  StepRange(Index first, Index length, const std::vector<int>* sample)
      : offsets_{sample != nullptr ? sample->data() : nullptr},
        loop_id_{sample != nullptr ? StepListener::no_loop : StepListener::start_loop(length)},
        first_{first},
        length_{sample != nullptr ? static_cast<Index>(sample->size()) : length} {}

  StepRange begin() const { return *this; }
  static End end() { return {}; }
  bool operator==(End /*end*/) const { return index_ == length_; }
  void operator++() {
    ++index_;
    if (loop_id_ != StepListener::no_loop)
      index_ = static_cast<Index>(StepListener::get_next_index(loop_id_, index_));
  }
  Index operator*() const { return first_ + (offsets_ != nullptr ? offsets_[index_] : index_); }

 private:
  const int* offsets_;
  int loop_id_;
  Index first_;
  Index length_;
  Index index_ = 0;
};

/// The numbers from `first` to before `end`, for a long loop whose steps all do similar work:
///
///     for (const int step : repeated_steps(1, comm.size())) co_await comm.exchange(...);
///
/// When a call is timed, only some steps may run. So every rank must pass the same bounds, a step's
/// messages must be matched within that step, and their sizes must follow from `step` alone. No
/// transfer from before the loop may still be in flight.
/// Checks and real MPI always run every step.
inline StepRange<int> repeated_steps(int first, int end) {
  const int length = std::max(end - first, 0);
  return {first, length, StepSampler::find_sample(length)};
}

/// The same for the indices of a pipeline's segments. A pipeline must fill before it shows its
/// rate, so its steps are skipped once they are periodic, but never sampled.
inline StepRange<Count> pipeline_steps(Count segment_count) { return {0, segment_count, nullptr}; }

}  // namespace collsim
