#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <cstring>
#include <limits>
#include <vector>

#include <fmt/core.h>

#include "collsim/support/mix.hpp"
#include "collsim/verify/reference/arithmetic.hpp"

namespace collsim::verify {
namespace {

/// The most by which `steps` roundings, each off by a factor within `1 + error`, can be off.
long double growth(long double error, int steps) { return std::expm1(steps * std::log1p(error)); }

/// Real and complex numbers. A rounded result may be off by what any order of reduction allows:
/// `((1 + u)^(n - 1) - 1)` times the sum of magnitudes, or times the magnitude of the product.
/// That is loose for short formats on many ranks, so every other number of a sum is a small
/// integer, and there every other factor is 1 or -1. For those, all orders are exact.
class RealArithmetic final : public Arithmetic {
 public:
  RealArithmetic(Scalar scalar, PredefinedOp op, int ranks, std::optional<std::uint64_t> seed)
      : scalar_{scalar},
        op_{op},
        ranks_{ranks},
        seed_{seed},
        digits_{std::min(scalar.digits, 63)},
        one_{std::int64_t{1} << (digits_ - 1)} {}

  void make_operands(std::span<std::byte> random, EndpointId rank) const override {
    for (std::size_t i = 0, count = numbers_in(random); i < count; ++i) {
      std::byte* number = &random[i * scalar_.width];
      std::uint16_t bits = 0;
      std::memcpy(&bits, number, sizeof bits);
      scalar_.write(operand(i, rank, mix(bits + (i << 16), rank)), number);
    }
  }

  void start_fold(std::span<const std::byte> first) override {
    operands_ = 1;
    fold_.resize(numbers_in(first));
    magnitudes_.resize(fold_.size());
    for (std::size_t i = 0; i < fold_.size(); ++i) {
      fold_[i] = number(first, i);
      magnitudes_[i] = std::abs(fold_[i]);
    }
  }

  void fold_in(std::span<const std::byte> next) override {
    ++operands_;
    const bool is_complex_product = op_ == PredefinedOp::prod && scalar_.parts == 2;
    for (std::size_t i = 0; i < fold_.size(); i += is_complex_product ? 2 : 1) {
      const long double value = number(next, i);
      if (is_complex_product) {
        const auto product = complex_at(i) * std::complex{value, number(next, i + 1)};
        fold_[i] = product.real();
        fold_[i + 1] = product.imag();
      } else if (op_ == PredefinedOp::prod) {
        fold_[i] *= value;
      } else if (op_ == PredefinedOp::sum) {
        fold_[i] += value;
        magnitudes_[i] += std::abs(value);
      } else if (std::isnan(value)) {
        fold_[i] = value;
      } else {
        fold_[i] = op_ == PredefinedOp::min ? std::min(fold_[i], value) : std::max(fold_[i], value);
      }
    }
  }

  std::optional<Mismatch> judge(Count offset, std::span<const std::byte> actual) const override {
    // A complex product rounds by at most sqrt(5) u. The fold's own rounding counts too.
    const long double factor = op_ == PredefinedOp::prod && scalar_.parts == 2 ? 3 : 1;
    const long double own_error = std::numeric_limits<long double>::epsilon();
    const long double slack =
        growth(factor * (std::ldexp(1.0L, -scalar_.digits) + own_error), operands_ - 1);
    const auto first = static_cast<std::size_t>(offset / scalar_.width);
    for (std::size_t i = 0, count = numbers_in(actual); i < count; ++i) {
      const long double scale = error_scale(first + i);
      const long double bound = scale == 0 ? 0 : slack * scale;
      const long double value = number(actual, i);
      if (std::abs(value - fold_[first + i]) <= bound || (!seed_ && is_beyond_bounds(first + i)))
        continue;
      return Mismatch{static_cast<Count>(i) * scalar_.width,
                      fmt::format("{:.20g} within {:.3g}", fold_[first + i], bound),
                      fmt::format("{:.20g}", value)};
    }
    return std::nullopt;
  }

  std::uint64_t digest(std::span<const std::byte> passed) const override {
    std::uint64_t hash = 0;
    for (std::size_t i = 0, count = numbers_in(passed); i < count; ++i) {
      // By value, since a long double has padding. Two doubles hold all of its digits.
      const long double value = number(passed, i);
      const auto high = static_cast<double>(value);
      hash = mix(hash + std::bit_cast<std::uint64_t>(high),
                 std::bit_cast<std::uint64_t>(static_cast<double>(value - high)));
    }
    return hash;
  }

 private:
  std::size_t numbers_in(std::span<const std::byte> bytes) const {
    return bytes.size() / scalar_.width;
  }
  long double number(std::span<const std::byte> bytes, std::size_t index) const {
    return scalar_.read(&bytes[index * scalar_.width]);
  }
  std::complex<long double> complex_at(std::size_t index) const {
    return {fold_[index], fold_[index + 1]};
  }
  bool is_exact(std::size_t index) const {
    if (!seed_) return false;
    if (op_ == PredefinedOp::sum) return (index + *seed_) % 2 == 0;
    constexpr int loose_beyond = 64;
    return op_ == PredefinedOp::prod && ranks_ > one_ / loose_beyond &&
           (index / scalar_.parts + *seed_) % 2 == 0;
  }

  /// A program's own numbers may be infinite or not numbers, or leave the range in which the bound
  /// holds.
  bool is_beyond_bounds(std::size_t index) const {
    using Narrow = std::numeric_limits<float>;
    using Wide = std::numeric_limits<double>;
    const long double scale = error_scale(index);
    const long double largest = scalar_.width > 4 ? Wide::max() : Narrow::max();
    const long double least = scalar_.width > 4 ? Wide::min() : Narrow::min();
    return !std::isfinite(fold_[index]) || !(scale < largest / 2) ||
           (op_ == PredefinedOp::prod && scale > 0 && scale < 2 * least);
  }

  long double error_scale(std::size_t index) const {
    if (op_ == PredefinedOp::sum) return is_exact(index) ? 0 : magnitudes_[index];
    if (op_ != PredefinedOp::prod || is_exact(index)) return 0;
    return scalar_.parts == 2 ? std::abs(complex_at(index - index % 2)) : std::abs(fold_[index]);
  }

  long double operand(std::size_t index, EndpointId rank, std::uint64_t draw) const {
    const std::int64_t sign = 1 - 2 * static_cast<std::int64_t>(draw >> 63);
    const auto fraction = static_cast<std::int64_t>(draw & (one_ - 1));
    const std::int64_t small = fraction >> rank_bits_;
    if (op_ == PredefinedOp::prod) {
      // Close enough to 1, or to 0 for an imaginary part, that no product leaves the normal range.
      const bool is_imaginary = scalar_.parts == 2 && index % 2 == 1;
      return scaled(sign * ((is_imaginary ? 0 : one_) + (is_exact(index) ? 0 : small)));
    }
    if (op_ != PredefinedOp::sum) return scaled(sign * (one_ + fraction));

    // With more ranks than the type can count, they take turns to add something.
    if (turns_ > 1 && (rank + index / 2) % turns_ != 0) return 0;
    return is_exact(index) ? static_cast<long double>(sign * (1 + small))
                           : scaled(sign * (one_ + fraction));
  }

  long double scaled(std::int64_t significand) const {
    return static_cast<long double>(significand) * last_digit_;
  }

  Scalar scalar_;
  PredefinedOp op_;
  int ranks_;
  std::optional<std::uint64_t> seed_;
  int digits_;
  std::int64_t one_;  ///< The significand of 1.
  long double last_digit_ = 1 / static_cast<long double>(one_);
  int rank_bits_ = static_cast<int>(std::bit_width(static_cast<unsigned>(ranks_ - 1)));
  std::int64_t turns_ = ranks_ / one_ + 1;
  int operands_ = 0;
  std::vector<long double> fold_;
  std::vector<long double> magnitudes_;
};

}  // namespace

std::unique_ptr<Arithmetic> real_arithmetic(Scalar scalar, PredefinedOp op, int ranks,
                                            std::optional<std::uint64_t> seed) {
  return std::make_unique<RealArithmetic>(scalar, op, ranks, seed);
}

}  // namespace collsim::verify
