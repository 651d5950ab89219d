#include "collsim/core/op/op.hpp"

#include <array>
#include <utility>

#include <fmt/core.h>

#include "collsim/core/op/kernels.hpp"
#include "collsim/support/error.hpp"

namespace collsim {
namespace {

using enum PredefinedOp;
constexpr std::array<PredefinedOp, predefined_op_count> ops{sum,  prod, min, max,  land,   lor,
                                                            lxor, band, bor, bxor, minloc, maxloc};
constexpr std::array<std::string_view, predefined_op_count> names{
    "sum", "prod", "min", "max", "land", "lor", "lxor", "band", "bor", "bxor", "minloc", "maxloc"};

std::string ops_defined_on(Primitive primitive) {
  std::string list;
  for (const PredefinedOp op : ops) {
    if (is_defined_on(op, primitive))
      list += fmt::format("{}{}", list.empty() ? "" : ", ", name_of(op));
  }
  return list;
}

}  // namespace

std::span<const PredefinedOp> all_predefined_ops() { return ops; }

std::string_view name_of(PredefinedOp op) { return names[static_cast<std::size_t>(op)]; }

bool is_defined_on(PredefinedOp op, Primitive primitive) {
  return kernel_for(op, primitive, VectorWidth::baseline) != nullptr;
}

struct Op::User {
  std::string name;
  Function function;
  bool commutative;
};

Op Op::user(std::string name, Function function, bool commutative) {
  if (!function) throw CallError{fmt::format("the op \"{}\" has no function", name)};
  Op op;
  op.user_ = std::make_shared<const User>(User{std::move(name), std::move(function), commutative});
  return op;
}

bool Op::is_commutative() const { return !user_ || user_->commutative; }

std::string_view Op::name() const {
  if (user_) return user_->name;
  return predefined_ ? name_of(*predefined_) : "null";
}

const Op::Function& Op::function() const { return user_->function; }

void Op::check_fits(const Datatype& type) const {
  if (is_null()) throw CallError{"a reduction needs an op, and this one is null"};
  if (type.is_null()) throw CallError{"a reduction needs a datatype, and this one is null"};
  if (user_) return;
  const std::optional<Primitive> primitive = type.uniform_primitive();
  if (!primitive) {
    throw CallError{fmt::format(
        "{} is not defined on {}, which is not made of one predefined type; use a user op", name(),
        to_string(type))};
  }
  if (!is_defined_on(*predefined_, *primitive)) {
    throw CallError{fmt::format("{} is not defined on {}, which takes {}", name(),
                                name_of(*primitive), ops_defined_on(*primitive))};
  }
}

}  // namespace collsim
