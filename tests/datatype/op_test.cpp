#include "collsim/core/op/op.hpp"

#include <cmath>
#include <cstring>
#include <limits>

#include <gmock/gmock.h>

#include "collsim/core/op/float16.hpp"
#include "collsim/core/op/reducer.hpp"
#include "collsim/support/error.hpp"
#include "datatype/random_types.hpp"

namespace collsim {
namespace {

using enum PredefinedOp;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Buffer = std::vector<std::byte>;

template <class Value>
Value reduced(PredefinedOp op, Primitive primitive, Value left, Value right) {
  Value result{};
  Reducer{Op{op}, Datatype{primitive}}(reinterpret_cast<const std::byte*>(&left),
                                       reinterpret_cast<const std::byte*>(&right),
                                       reinterpret_cast<std::byte*>(&result), 1);
  return result;
}

TEST(Op, IntegersWrapAndUnsignedOnesCompareAsUnsigned) {
  EXPECT_EQ(reduced<std::uint8_t>(sum, Primitive::uint8, 200, 100), 44);
  EXPECT_EQ(reduced<std::int32_t>(sum, Primitive::int32, INT32_MAX, 1), INT32_MIN);
  EXPECT_EQ(reduced<std::uint16_t>(prod, Primitive::uint16, 65535, 65535), 1);
  EXPECT_EQ(reduced<std::uint64_t>(max, Primitive::uint64, 0, UINT64_MAX), UINT64_MAX);
  EXPECT_EQ(reduced<std::int64_t>(max, Primitive::int64, 0, -1), 0);
  EXPECT_EQ(reduced<std::int16_t>(lxor, Primitive::int16, 256, 3), 0);
}

TEST(Op, MinAndMaxOrderSignedZerosAndKeepNaNs) {
  for (const double zero : {0.0, -0.0}) {
    EXPECT_TRUE(std::signbit(reduced(min, Primitive::float64, zero, -zero)));
    EXPECT_FALSE(std::signbit(reduced(max, Primitive::float64, zero, -zero)));
    EXPECT_TRUE(std::signbit(reduced<long double>(min, Primitive::long_double, zero, -zero)));
  }
  EXPECT_TRUE(std::isnan(reduced(max, Primitive::float32, NAN, 1.0F)));
  EXPECT_TRUE(std::isnan(reduced(min, Primitive::float32, 1.0F, NAN)));
}

TEST(Op, ATieGoesToTheLowerIndex) {
  using Pair = std::array<std::int32_t, 2>;
  EXPECT_EQ(reduced(maxloc, Primitive::two_int, Pair{5, 9}, Pair{5, 2}), (Pair{5, 2}));
  EXPECT_EQ(reduced(minloc, Primitive::two_int, Pair{4, 9}, Pair{5, 2}), (Pair{4, 9}));
}

void check_kernel(PredefinedOp op, Primitive primitive, testing::RandomTypes& random) {
  const Count size = Datatype{primitive}.size().value;
  const Count bytes = size * random.between(130, 200);
  // The odd start leaves every value unaligned, and the cleared bits leave none a NaN.
  Buffer left = random.bytes(bytes + 1);
  Buffer right = random.bytes(bytes + 1);
  if (primitive >= Primitive::float16) {
    for (Buffer* operand : {&left, &right}) {
      for (Count i = 2; i <= bytes; i += 2)
        (*operand)[i] = ((*operand)[i] & std::byte{0x3f}) |
                        std::byte{(i % size) % 16 == 8 ? std::uint8_t{0x80} : std::uint8_t{0}};
    }
  }
  Buffer expected = left;
  for (Count at = 1; at <= bytes; at += size) {
    kernel_for(op, primitive, VectorWidth::baseline)(&left[at], &right[at], &expected[at], size);
  }
  for (int width = 0; width <= static_cast<int>(widest_supported_width()); ++width) {
    const Kernel kernel = kernel_for(op, primitive, static_cast<VectorWidth>(width));
    Buffer result = left;
    kernel(&result[1], &right[1], &result[1], bytes);
    EXPECT_EQ(result, expected) << "width " << width;
    result = left;
    kernel(&right[1], &result[1], &result[1], bytes);
    EXPECT_EQ(result, expected) << "operands swapped, width " << width;
  }
}

TEST(Op, EveryVectorWidthAndOperandOrderGivesTheSameBits) {
  testing::RandomTypes random{3, 1};
  for (const PredefinedOp op : all_predefined_ops()) {
    for (const Primitive primitive : all_primitives()) {
      SCOPED_TRACE(std::string{name_of(op)} + " of " + std::string{name_of(primitive)});
      if (is_defined_on(op, primitive)) check_kernel(op, primitive, random);
    }
  }
}

template <class Half>
void check_rounding(std::uint16_t largest) {
  for (std::uint16_t bits = 0; bits < largest; ++bits) {
    const auto next = static_cast<std::uint16_t>(bits + 1);
    const float low = Half{bits}.widened();
    const float middle = low + (Half{next}.widened() - low) / 2;
    ASSERT_EQ(Half::nearest(-low).bits, bits | 0x8000);
    ASSERT_EQ(Half::nearest(std::nextafter(middle, 0.0F)).bits, bits);
    ASSERT_EQ(Half::nearest(middle).bits, bits % 2 == 0 ? bits : next);
    ASSERT_EQ(Half::nearest(std::nextafter(middle, INFINITY)).bits, next);
  }
  EXPECT_EQ(Half::nearest(std::numeric_limits<float>::max()).widened(), INFINITY);
  EXPECT_TRUE(std::isnan(Half::nearest(NAN).widened()));
}

TEST(Float16, BothFormatsRoundToNearestEven) {
  check_rounding<Float16>(0x7bff);
  check_rounding<BFloat16>(0x7f7f);
  EXPECT_EQ(Float16{0x3c00}.widened(), 1.0F);
  EXPECT_EQ(Float16{0x0001}.widened(), 0x1p-24F);
  EXPECT_EQ(Float16::nearest(65519.0F).widened(), 65504.0F);
  EXPECT_EQ(Float16::nearest(65520.0F).widened(), INFINITY);
  EXPECT_EQ(reduced<std::uint16_t>(sum, Primitive::float16, 0x6801, 0x3c00), 0x6802);  // 2050 + 1
}

TEST(Op, OneThatDoesNotFitSaysWhatWould) {
  EXPECT_THAT([] { Op{band}.check_fits(Datatype{Primitive::float32}); },
              ThrowsMessage<CallError>(HasSubstr("takes sum, prod, min, max")));
  EXPECT_THAT([] { Op{sum}.check_fits(parse_datatype("struct([1,1],[0,4],[int32,float32])")); },
              ThrowsMessage<CallError>(HasSubstr("use a user op")));
  EXPECT_THROW(Op{}.check_fits(Datatype{Primitive::int32}), CallError);
  EXPECT_NO_THROW(Op{sum}.check_fits(parse_datatype("vector(2,1,3,int32)")));
}

// Subtracts the one int32 that each element holds.
void subtract(const void* in, void* inout, Count count, const Datatype& type) {
  for (Count i = 0; i < count; ++i) {
    const Count offset = type.true_lower_bound().value + i * type.extent().value;
    const auto* left =
        reinterpret_cast<const std::int32_t*>(static_cast<const std::byte*>(in) + offset);
    auto* right = reinterpret_cast<std::int32_t*>(static_cast<std::byte*>(inout) + offset);
    ASSERT_EQ(
        (reinterpret_cast<std::uintptr_t>(left) | reinterpret_cast<std::uintptr_t>(right)) % 4, 0);
    *right = *left - *right;
  }
}

TEST(Reducer, AUserOpSeesItsOwnLayoutAlignedAndItsOperandsInOrder) {
  constexpr Count count = 5000;
  std::vector<std::int32_t> values(3 * count);
  std::vector<std::int32_t> expected(count);
  for (int i = 0; i < count; ++i) {
    values[i] = 3 * i;
    values[count + i] = i;
    expected[i] = 2 * i;
  }
  for (const char* text : {"int32", "indexed([1],[3],int32)", "resized(int32,0,12)",
                           "resized(indexed([1],[-2],int32),0,-8)"}) {
    const Reducer reducer{Op::user("subtract", subtract, false), parse_datatype(text)};
    for (const Count misalignment : {0, 1}) {
      for (const Count result : {0, 1, 2}) {
        Buffer memory(12 * count + 1);
        std::byte* start = memory.data() + misalignment;
        std::memcpy(start, values.data(), 12 * count);
        reducer(start, start + 4 * count, start + 4 * count * result, count);
        EXPECT_EQ(std::memcmp(start + 4 * count * result, expected.data(), 4 * count), 0)
            << text << " into operand " << result;
      }
    }
  }
}

}  // namespace
}  // namespace collsim
