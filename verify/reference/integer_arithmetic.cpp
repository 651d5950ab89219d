#include <algorithm>
#include <cstring>
#include <vector>

#include "collsim/support/mix.hpp"
#include "collsim/verify/reference/affine.hpp"
#include "collsim/verify/reference/arithmetic.hpp"

namespace collsim::verify {
namespace {

/// Works on the bits of integers of one width, so that every result wraps.
template <class Bits>
class IntegerArithmetic final : public Arithmetic {
 public:
  IntegerArithmetic(Primitive primitive, const Op& op, int ranks)
      : scalar_{scalar_of(primitive)},
        op_{op.predefined().value_or(PredefinedOp::sum)},
        is_affine_{op.name() == affine_name},
        is_boolean_{primitive == Primitive::boolean},
        ranks_{static_cast<unsigned>(ranks)} {}

  void make_operands(std::span<std::byte> random, EndpointId rank) const override {
    using enum PredefinedOp;
    if (!is_affine_ && (op_ == sum || op_ == min || op_ == max || op_ == bxor)) return;
    for (std::size_t at = 0; at < random.size(); at += sizeof(Bits)) {
      const std::uint64_t bits = load(&random[at]);
      const auto operand = static_cast<Bits>(shaped(bits, mix(bits + at, rank)));
      std::memcpy(&random[at], &operand, sizeof operand);
    }
  }

  void start_fold(std::span<const std::byte> first) override {
    fold_.resize(first.size() / sizeof(Bits));
    std::ranges::copy(first, std::as_writable_bytes(std::span{fold_}).begin());
  }

  void fold_in(std::span<const std::byte> next) override {
    using enum PredefinedOp;
    using Word = std::uint64_t;
    // Flipping the sign bit orders signed numbers as unsigned ones.
    const Word flip = scalar_.family == Scalar::Family::signed_integer ? Word{1} << (width - 1) : 0;
    const auto apply = [&](auto op) {
      for (std::size_t i = 0; i < fold_.size(); ++i) {
        fold_[i] = static_cast<Bits>(op(fold_[i], load(&next[i * sizeof(Bits)])));
      }
    };
    if (is_affine_) return apply([](Word a, Word b) { return compose_affine(a, b, sizeof(Bits)); });
    // clang-format off
    switch (op_) {
      case prod: return apply([](Word a, Word b) { return a * b; });
      case min:  return apply([flip](Word a, Word b) { return (a ^ flip) < (b ^ flip) ? a : b; });
      case max:  return apply([flip](Word a, Word b) { return (a ^ flip) > (b ^ flip) ? a : b; });
      case land: return apply([](Word a, Word b) { return a != 0 && b != 0; });
      case lor:  return apply([](Word a, Word b) { return a != 0 || b != 0; });
      case lxor: return apply([](Word a, Word b) { return (a != 0) != (b != 0); });
      case band: return apply([](Word a, Word b) { return a & b; });
      case bor:  return apply([](Word a, Word b) { return a | b; });
      case bxor: return apply([](Word a, Word b) { return a ^ b; });
      default:   return apply([](Word a, Word b) { return a + b; });
    }
    // clang-format on
  }

  std::optional<Mismatch> judge(Count offset, std::span<const std::byte> actual) const override {
    const auto expected = std::as_bytes(std::span{fold_}).subspan(offset, actual.size());
    if (std::memcmp(expected.data(), actual.data(), actual.size()) == 0) return std::nullopt;
    Count at = std::ranges::mismatch(actual, expected).in1 - actual.begin();
    at -= at % scalar_.width;
    return Mismatch{at, scalar_.show(&expected[at]), scalar_.show(&actual[at])};
  }

 private:
  static constexpr unsigned width = 8 * sizeof(Bits);

  static std::uint64_t load(const std::byte* bytes) {
    Bits bits = 0;
    std::memcpy(&bits, bytes, sizeof bits);
    return bits;
  }

  /// Where one operand can decide the result, about one rank's in each element does.
  std::uint64_t shaped(std::uint64_t bits, std::uint64_t draw) const {
    using enum PredefinedOp;
    const bool decides = draw % (ranks_ + 1) == 0;
    const std::uint64_t truth = is_boolean_ || bits == 0 ? 1 : bits;
    const std::uint64_t rare_bit = draw % ranks_ < width / 2 ? 1ULL << (bits % width) : 0;
    // clang-format off
    switch (op_) {
      case land: return decides ? 0 : truth;
      case lor:  return decides ? truth : 0;
      case lxor: return draw % 2 == 0 ? truth : 0;
      case band: return ~rare_bit;
      case bor:  return rare_bit;
      default:   return bits | 1;  // An odd factor loses nothing of the other.
    }
    // clang-format on
  }

  Scalar scalar_;
  PredefinedOp op_;
  bool is_affine_;
  bool is_boolean_;
  unsigned ranks_;
  std::vector<Bits> fold_;
};

}  // namespace

std::unique_ptr<Arithmetic> integer_arithmetic(Primitive primitive, const Op& op, int ranks) {
  switch (scalar_of(primitive).width) {
    case 1:
      return std::make_unique<IntegerArithmetic<std::uint8_t>>(primitive, op, ranks);
    case 2:
      return std::make_unique<IntegerArithmetic<std::uint16_t>>(primitive, op, ranks);
    case 4:
      return std::make_unique<IntegerArithmetic<std::uint32_t>>(primitive, op, ranks);
    default:
      return std::make_unique<IntegerArithmetic<std::uint64_t>>(primitive, op, ranks);
  }
}

}  // namespace collsim::verify
