#include "collsim/core/datatype/datatype.hpp"

#include <algorithm>

#include <gmock/gmock.h>

#include "collsim/support/error.hpp"
#include "datatype/random_types.hpp"

namespace collsim {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// Size, lower bound, extent, true lower bound and true extent.
std::vector<Count> measures(std::string_view text) {
  const Datatype type = parse_datatype(text);
  return {type.size().value, type.lower_bound().value, type.extent().value,
          type.true_lower_bound().value, type.true_extent().value};
}

/// Lists the offset of every byte of an element, straight from the standard's definitions.
void list_bytes(const Datatype& type, Count origin, std::vector<Count>& offsets) {
  const Construction& made = type.construction();
  const auto block = [&](const Datatype& part, Count length, Count start) {
    for (Count i = 0; i < length; ++i)
      list_bytes(part, origin + start + i * part.extent().value, offsets);
  };
  using enum Construction::Kind;
  if (made.kind == primitive) {
    for (Count i = 0; i < type.size().value; ++i) {
      offsets.push_back(origin + i + (made.primitive == Primitive::short_int && i >= 2 ? 2 : 0));
    }
    return;
  }
  if (made.kind == resized) block(made.types[0], 1, 0);
  for (Count i = 0; i < made.count; ++i) {
    const Datatype& part = made.types[made.kind == structure ? i : 0];
    const Count extent = part.extent().value;
    if (made.kind == contiguous) block(part, 1, i * extent);
    if (made.kind == vector) block(part, made.block_lengths[0], i * made.stride * extent);
    if (made.kind == hvector) block(part, made.block_lengths[0], i * made.stride);
    if (made.kind == indexed) block(part, made.block_lengths[i], made.displacements[i] * extent);
    if (made.kind == structure) block(part, made.block_lengths[i], made.displacements[i]);
  }
}

void check_against_type_map(const Datatype& type, Count count, testing::RandomTypes& random) {
  std::vector<Count> offsets;
  list_bytes(Datatype::contiguous(count, type), 0, offsets);
  ASSERT_EQ(std::ssize(offsets), count * type.size().value);
  if (offsets.empty()) return;
  const auto [lowest, highest] = std::ranges::minmax(offsets);
  ASSERT_EQ(type.footprint(count).start.value, lowest);
  ASSERT_EQ(type.footprint(count).length.value, highest - lowest + 1);
  const bool is_in_order = std::ranges::adjacent_find(offsets, [](Count a, Count b) {
                             return b != a + 1;
                           }) == offsets.end();
  ASSERT_EQ(type.is_dense(count), is_in_order);

  const std::vector<std::byte> source = random.bytes(highest - lowest + 1);
  std::vector<std::byte> expected_packed;
  std::vector<std::byte> expected_spread(source.size());
  for (const Count offset : offsets) {
    expected_packed.push_back(source[offset - lowest]);
    expected_spread[offset - lowest] = source[offset - lowest];
  }
  std::vector<std::byte> packed(offsets.size());
  type.pack(source.data() - lowest, count, packed.data());
  ASSERT_EQ(packed, expected_packed);
  std::vector<std::byte> spread(source.size());
  type.unpack(packed.data(), count, spread.data() - lowest);
  ASSERT_EQ(spread, expected_spread);
}

TEST(Datatype, RandomTypesMoveExactlyTheBytesOfTheirTypeMap) {
  testing::RandomTypes random{1, 0};
  for (int i = 0; i < 3000 && !HasFailure(); ++i) {
    const Datatype type = random.type(i % 4);
    SCOPED_TRACE(to_string(type));
    check_against_type_map(type, i % 41 == 0 ? 300 : random.between(0, 5), random);
  }
}

TEST(Datatype, AStructIsPaddedToItsAlignment) {
  EXPECT_THAT(measures("struct([1,1],[0,8],[float64,int8])"), ElementsAre(9, 0, 16, 0, 9));
}

TEST(Datatype, ResizedBoundsStickAndAreNotPadded) {
  EXPECT_THAT(measures("struct([1,1],[0,40],[resized(int32,-3,9),float64])"),
              ElementsAre(12, -3, 9, 0, 48));
}

TEST(Datatype, ANegativeExtentLaysElementsDownwards) {
  EXPECT_THAT(measures("contiguous(3,resized(int32,0,-8))"), ElementsAre(12, -16, 8, -16, 20));
}

TEST(Datatype, PairsTravelWithoutPadding) {
  EXPECT_THAT(measures("short_int"), ElementsAre(6, 0, 8, 0, 8));
  EXPECT_THAT(measures("double_int"), ElementsAre(12, 0, 16, 0, 12));
  EXPECT_THAT(measures("long_double_int"), ElementsAre(20, 0, 32, 0, 20));
}

TEST(Datatype, HugeCountsStayCompact) {
  EXPECT_THAT(measures("vector(5000000000,1,2,contiguous(3,vector(2,1,2,int8)))"),
              ElementsAre(30'000'000'000, 0, 89'999'999'991, 0, 89'999'999'991));
  EXPECT_TRUE(parse_datatype("contiguous(5000000000,int32)").is_dense(1000));
}

TEST(Datatype, KnowsWhenItIsMadeOfOnePrimitive) {
  EXPECT_EQ(parse_datatype("struct([1,0,2],[0,8,16],[int32,float32,int32])").uniform_primitive(),
            Primitive::int32);
  EXPECT_EQ(parse_datatype("struct([1,1,1],[0,8,16],[int32,float32,int32])").uniform_primitive(),
            std::nullopt);
}

TEST(DatatypeText, ReadsWhatItWrites) {
  testing::RandomTypes random{2, 0};
  for (int i = 0; i < 300; ++i) {
    const Datatype type = random.type(3);
    const Datatype reread = parse_datatype(to_string(type));
    ASSERT_EQ(to_string(reread), to_string(type));
    ASSERT_EQ(reread.extent(), type.extent());
  }
  EXPECT_EQ(to_string(parse_datatype(" Vector( 3, 1, 2, INT32 ) ")), "vector(3,1,2,int32)");
}

TEST(DatatypeText, SaysWhatIsWrong) {
  std::string deep;
  for (int i = 0; i < 100'000; ++i) deep += "resized(";
  const std::vector<std::pair<std::string, std::string>> faults{
      {"flaot32", "did you mean \"float32\""},
      {"vector(3,1,int32)", "whole number of at most 64 bits at character 12"},
      {"contiguous(2,int32", "expected \")\""},
      {"int32 x", "expected the end"},
      {"", "the name of a type"},
      {"contiguous(-1,int32)", "count is negative"},
      {"indexed([1,2],[0],int8)", "2 block lengths but 1 displacements"},
      {"contiguous(4611686018427387904,int64)", "above 2^60"},
      {deep, "nested more than 64 deep"}};
  for (const auto& fault : faults) {
    EXPECT_THAT([&] { parse_datatype(fault.first); },
                ThrowsMessage<InputError>(HasSubstr(fault.second)));
  }
}

}  // namespace
}  // namespace collsim
