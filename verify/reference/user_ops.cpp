#include "collsim/verify/reference/user_ops.hpp"

#include <cstring>
#include <vector>

#include <fmt/core.h>

#include "collsim/support/error.hpp"
#include "collsim/support/spelling.hpp"
#include "collsim/verify/reference/affine.hpp"
#include "collsim/verify/reference/scalar.hpp"
#include "collsim/verify/reference/type_map.hpp"

namespace collsim::verify {
namespace {

/// Walks the user's own layout, as a function given to MPI_Op_create must.
template <auto combine>
void on_each_integer(const void* in, void* inout, Count count, const Datatype& type) {
  const int width = scalar_of(type.uniform_primitive().value_or(Primitive::byte)).width;
  TypeMap{type}.for_each_run(count, [&](Count start, Count length) {
    for (Count at = start; at < start + length; at += width) {
      std::uint64_t left = 0;
      std::uint64_t right = 0;
      std::memcpy(&left, static_cast<const std::byte*>(in) + at, width);
      std::memcpy(&right, static_cast<std::byte*>(inout) + at, width);
      const std::uint64_t result = combine(left, right, width);
      std::memcpy(static_cast<std::byte*>(inout) + at, &result, width);
    }
  });
}

std::uint64_t add(std::uint64_t left, std::uint64_t right, int /*width*/) { return left + right; }

}  // namespace

Op parse_op(std::string_view name) {
  static const std::vector<Op> ops = [] {
    std::vector<Op> all{Op::user(std::string{affine_name}, on_each_integer<compose_affine>, false),
                        Op::user(std::string{user_sum_name}, on_each_integer<add>, true)};
    for (const PredefinedOp op : all_predefined_ops()) all.emplace_back(op);
    return all;
  }();
  std::vector<std::string_view> names;
  names.reserve(ops.size());
  for (const Op& op : ops) names.push_back(op.name());
  return ops[index_of_name("op", name, names)];
}

void check_op_fits(const Op& op, const Datatype& type) {
  op.check_fits(type);
  const std::optional<Primitive> primitive = type.uniform_primitive();
  if (op.predefined() ||
      (primitive && primitive != Primitive::boolean && scalar_of(*primitive).is_integer())) {
    return;
  }
  throw CallError{fmt::format("the op {} needs integers, such as uint32, and not {}", op.name(),
                              to_string(type))};
}

}  // namespace collsim::verify
