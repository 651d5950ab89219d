#include "collsim/mpi/native/types.hpp"

#include <algorithm>

#include <gtest/gtest.h>

#include "datatype/random_types.hpp"

namespace collsim::mpi {
namespace {

class LoneProcess : public ::testing::Environment {
  void SetUp() override {
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 1);
    setenv("OMPI_MCA_pml", "ob1", 1);
    setenv("OMPI_MCA_btl", "self", 1);
    setenv("UCX_TLS", "self", 1);
    MPI_Init(nullptr, nullptr);
  }
  void TearDown() override { MPI_Finalize(); }
};

const auto* const environment = ::testing::AddGlobalTestEnvironment(new LoneProcess);

#if OMPI_MAJOR_VERSION >= 5
constexpr bool compares_packing = false;
#else
constexpr bool compares_packing = true;
#endif

// Open MPI takes a stride of -1 byte to mean the default one.
bool steps_back_one_byte(const Datatype& type) {
  const Construction& made = type.construction();
  const Count unit = made.kind == Construction::Kind::vector ? made.types[0].extent().value : 1;
  return made.stride * unit == -1 || type.extent() == Bytes{-1} ||
         std::ranges::any_of(made.types, steps_back_one_byte);
}

void compare_with_library(const Datatype& type, int count, testing::RandomTypes& random) {
  const NativeType native{type};
  MPI_Count size = 0;
  MPI_Count bound = 0;
  MPI_Count extent = 0;
  MPI_Type_size_x(native.get(), &size);
  ASSERT_EQ(type.size().value, size);
  MPI_Type_get_extent_x(native.get(), &bound, &extent);
  ASSERT_EQ(type.lower_bound().value, bound);
  ASSERT_EQ(type.extent().value, extent);
  if (size == 0) return;
  MPI_Type_get_true_extent_x(native.get(), &bound, &extent);
  ASSERT_EQ(type.true_lower_bound().value, bound);
  ASSERT_EQ(type.true_extent().value, extent);
  // Open MPI 5 zeroes a long double's padding, and packs overlapping elements differently.
  if constexpr (!compares_packing) return;

  const Footprint footprint = type.footprint(count);
  const std::vector<std::byte> source = random.bytes(footprint.length.value);
  std::vector<std::byte> ours(count * size);
  std::vector<std::byte> theirs(count * size);
  type.pack(source.data() - footprint.start.value, count, ours.data());
  int position = 0;
  MPI_Pack(source.data() - footprint.start.value, count, native.get(), theirs.data(),
           narrow_count(count * size), &position, MPI_COMM_SELF);
  ASSERT_EQ(ours, theirs);
}

TEST(NativeTypes, BoundsAndPackingEqualOpenMpisOnRandomNestedTypes) {
#ifndef OPEN_MPI
  GTEST_SKIP() << "libraries pad differently, and ours follows Open MPI";
#endif
  testing::RandomTypes random{4, 1};
  for (int i = 0; i < 5000; ++i) {
    const Datatype type = random.type(1 + i % 3);
    SCOPED_TRACE(to_string(type));
    if (!steps_back_one_byte(type)) compare_with_library(type, 1 + i % 4, random);
  }
}

}  // namespace
}  // namespace collsim::mpi
