#include "collsim/verify/campaign/samples.hpp"

#include <array>

#include "collsim/verify/reference/affine.hpp"
#include "collsim/verify/reference/user_ops.hpp"

namespace collsim::verify {
namespace {

/// Each is two or more uint32, in a layout that has tripped up a library.
constexpr auto layouts = std::to_array<std::string_view>({
    "contiguous(2,uint32)",
    "vector(2,1,3,uint32)",                        // A hole.
    "indexed([2],[3],uint32)",                     // A displaced start.
    "indexed([2],[-3],uint32)",                    // A start below the address.
    "resized(contiguous(2,uint32),-4,20)",         // Bounds around the data.
    "resized(indexed([2],[1],uint32),0,12)",       // A lower bound that is not the true one.
    "resized(contiguous(2,uint32),0,-8)",          // A negative extent.
    "resized(vector(2,1,3,uint32),0,8)",           // A true extent above the extent.
    "struct([1,1],[4,0],[uint32,uint32])",         // No holes, but out of order.
    "vector(2,1,-2,indexed([1,2],[3,0],uint32))",  // Nested, with a negative stride.
});

std::vector<Sample> with_op(std::string_view op) {
  std::vector<Sample> samples{{Datatype{Primitive::uint32}, {}, parse_op(op)},
                              {Datatype{Primitive::uint64}, {}, parse_op(op)}};
  for (const std::string_view layout : layouts) {
    samples.push_back({parse_datatype(layout), {}, parse_op(op)});
  }
  return samples;
}

}  // namespace

const std::vector<Sample>& movement_samples() {
  static const std::vector<Sample> samples = [] {
    std::vector<Sample> all;
    for (const std::string_view type :
         {"byte", "int16", "int32", "float64", "short_int", "double_int",
          "struct([1,2],[0,8],[int8,float64])", "contiguous(0,int32)"}) {
      all.push_back({parse_datatype(type)});
    }
    for (const std::string_view layout : layouts) {
      all.push_back({parse_datatype(layout)});
      all.push_back({parse_datatype(layout), Datatype{Primitive::uint32}});
    }
    all.push_back({parse_datatype(layouts[0]), parse_datatype(layouts[1])});
    return all;
  }();
  return samples;
}

const std::vector<Sample>& predefined_samples() {
  static const std::vector<Sample> samples = [] {
    std::vector<Sample> all;
    for (const PredefinedOp op : all_predefined_ops()) {
      for (const Primitive primitive : all_primitives()) {
        if (is_defined_on(op, primitive)) all.push_back({Datatype{primitive}, {}, Op{op}});
      }
    }
    return all;
  }();
  return samples;
}

const std::vector<Sample>& user_op_samples(bool commutative) {
  static const std::vector<Sample> sums = with_op(user_sum_name);
  static const std::vector<Sample> compositions = with_op(affine_name);
  return commutative ? sums : compositions;
}

}  // namespace collsim::verify
