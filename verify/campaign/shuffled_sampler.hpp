#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "collsim/support/mix.hpp"

namespace collsim::verify {

/// A stream of random numbers that is the same with every compiler and library.
class RandomGenerator {
 public:
  explicit RandomGenerator(std::uint64_t seed) : seed_{seed} {}

  std::size_t below(std::size_t limit) { return mix(seed_, throws_++) % limit; }

  template <class List>
  const auto& one_of(const List& list) {
    return list[below(list.size())];
  }

 private:
  std::uint64_t seed_;
  std::uint64_t throws_ = 0;
};

/// Samples values without replacement, and starts again when all have been drawn.
template <class Value>
class ShuffledSampler {
 public:
  explicit ShuffledSampler(std::vector<Value> values) : values_{std::move(values)} {}

  const std::vector<Value>& values() const { return values_; }

  Value draw(RandomGenerator& generator) {
    if (left_ == 0) left_ = values_.size();
    const std::size_t drawn = generator.below(left_--);
    std::swap(values_[drawn], values_[left_]);
    return values_[left_];
  }

 private:
  std::vector<Value> values_;
  std::size_t left_ = 0;
};

}  // namespace collsim::verify
