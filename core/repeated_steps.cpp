#include "collsim/core/repeated_steps.hpp"

#include <cmath>
#include <numbers>

namespace collsim {
namespace {

StepSampler* active_step_sampler = nullptr;
StepListener* active_step_listener = nullptr;

/// A shorter loop would be nearly over before it was known to be periodic.
constexpr Count min_followed_loop_length = 48;

}  // namespace

StepSampler::StepSampler() { active_step_sampler = this; }

StepSampler::StepSampler(int loop_length, int sample_size) : loop_length_{loop_length} {
  // Multiples of the golden ratio are evenly spread, and share no period with the network's.
  const int pair_count = loop_length / 2;
  offsets_.reserve(sample_size);
  for (int i = 0; i < sample_size; ++i) {
    const double position = std::fmod(0.3 + i * std::numbers::phi, 1.0);
    offsets_.push_back(2 * static_cast<int>(position * pair_count) + i % 2);
  }
  std::ranges::sort(offsets_);
  active_step_sampler = this;
}

StepSampler::~StepSampler() { active_step_sampler = nullptr; }

const std::vector<int>* StepSampler::find_sample(int loop_length) {
  StepSampler* const sampler = active_step_sampler;
  if (sampler == nullptr) return nullptr;
  sampler->max_loop_length_ = std::max(sampler->max_loop_length_, loop_length);
  return loop_length == sampler->loop_length_ ? &sampler->offsets_ : nullptr;
}

StepListener::StepListener() { active_step_listener = this; }

StepListener::~StepListener() { active_step_listener = nullptr; }

int StepListener::start_loop(Count length) {
  if (active_step_listener == nullptr || length < min_followed_loop_length) return no_loop;
  return active_step_listener->on_loop_start(length);
}

Count StepListener::get_next_index(int loop_id, Count index) {
  return active_step_listener->on_step_end(loop_id, index);
}

}  // namespace collsim
