#include "collsim/audit/program_data.hpp"

#include <array>
#include <cmath>
#include <vector>

#include <fmt/format.h>

#include "collsim/audit/traits.hpp"
#include "collsim/verify/reference/reference.hpp"

namespace collsim::audit {
namespace {

using verify::Scalar;

Primitive value_primitive(const CollectiveSpec& spec) {
  return is_reduction(spec.collective) ? *spec.type.uniform_primitive() : Primitive::byte;
}

std::string c_type(Primitive primitive) {
  if (primitive == Primitive::boolean) return "_Bool";
  const Scalar scalar = verify::scalar_of(primitive);
  std::string number = fmt::format(
      "{}int{}_t", scalar.family == Scalar::Family::unsigned_integer ? "u" : "", 8 * scalar.width);
  if (scalar.family == Scalar::Family::floating) {
    number = scalar.width == 4 ? "float" : scalar.width == 8 ? "double" : "long double";
  }
  if (scalar.has_index) return fmt::format("struct {{ {} number; int index; }}", number);
  return scalar.parts == 2 ? number + " _Complex" : number;
}

std::string literal(const Scalar& scalar, const std::byte* element) {
  const long double number = scalar.read(element);
  if (scalar.has_index) {
    return fmt::format("{{{:.0f}, {:.0f}}}", number,
                       verify::index_scalar.read(element + scalar.width));
  }
  if (scalar.is_integer()) {
    return number < 0 ? fmt::format("{}", static_cast<std::int64_t>(number))
                      : fmt::format("{}u", static_cast<std::uint64_t>(number));
  }
  if (scalar.parts == 1) return fmt::format("{:.20e}L", number);
  return fmt::format("{:.20e}L + {:.20e}L * I", number, scalar.read(element + scalar.width));
}

/// A kernel's fault may need the very operands that showed it. Long vectors repeat them.
std::string listed_input(const verify::Case& test, int rounds) {
  constexpr Count longest = 131;
  const CollectiveSpec& spec = test.spec;
  const Scalar scalar = verify::scalar_of(value_primitive(spec));
  verify::Definition definition{spec};
  const Count period = std::clamp<Count>(
      definition.contribution_size(spec.ranks() - 1).value / scalar.size(), 1, longest);
  std::vector<std::byte> operands(period * scalar.size());
  std::string rows;
  for (int round = 0; round < rounds; ++round) {
    const verify::Reference reference{definition, test.seed + round};
    for (EndpointId rank = 0; rank < spec.ranks(); ++rank) {
      reference.contribution(rank, operands);
      std::vector<std::string> row(period);
      for (Count i = 0; i < period; ++i) row[i] = literal(scalar, &operands[i * scalar.size()]);
      rows += fmt::format("    {{{}}},\n", fmt::join(row, ", "));
    }
  }
  return fmt::format(R"(static value input(int round, int rank, long i) {{
  static const value operands[][{0}] = {{
{1}  }};
  return operands[round * RANKS + rank][i % {0}];
}}
)",
                     period, rows);
}

constexpr std::string_view hashed_input = R"(static value input(int round, int rank, long i) {
  uint64_t bits = ((i * RANKS + rank) * 4 + round + 1) * 0x9e3779b97f4a7c15u;
  return (value)(bits ^ bits >> 41) | 1;
}
)";

std::string combination(const CollectiveSpec& spec) {
  const Scalar scalar = verify::scalar_of(value_primitive(spec));
  const Op op = is_reduction(spec.collective) ? spec.op : Op{PredefinedOp::sum};
  if (!op.is_commutative()) {
    return fmt::format(R"(
  /* Composes two maps x -> low * x + high: associative, but not commutative. */
  const uint64_t mask = ((uint64_t)1 << {0}) - 1, low = a & mask;
  return (value)((low * (b >> {0} & mask) + (a >> {0} & mask)) << {0} | (low * b & mask));
)",
                       4 * scalar.width);
  }
  // In the order of PredefinedOp. Integers are widened without a sign, so that they wrap.
  constexpr auto expressions = std::to_array<std::string_view>(
      {"{}a + b", "{}a * b", "a < b ? a : b", "a > b ? a : b", "a && b", "a || b", "!a != !b",
       "a & b", "a | b", "a ^ b",
       "a.number < b.number || (a.number == b.number && a.index < b.index) ? a : b",
       "a.number > b.number || (a.number == b.number && a.index < b.index) ? a : b"});
  const std::string_view expression =
      expressions[static_cast<std::size_t>(op.predefined().value_or(PredefinedOp::sum))];
  return fmt::format(" return {}; ", fmt::format(fmt::runtime(expression),
                                                 scalar.is_integer() ? "(uint64_t)" : ""));
}

std::string sameness(const Scalar& scalar) {
  if (scalar.has_index) return " return a.number == b.number && a.index == b.index; ";
  if (scalar.is_integer()) return " return a == b; ";
  return fmt::format(R"(
  /* Wide enough for any order of rounding. */
  long double error = fabsl(creall(a - b)) + fabsl(cimagl(a - b));
  return error <= {:.1e}L * RANKS * (2 * RANKS + fabsl(creall(b)) + fabsl(cimagl(b)));
)",
                     std::ldexp(16.0, -scalar.digits));
}

}  // namespace

Count value_size(const CollectiveSpec& spec) {
  return verify::scalar_of(value_primitive(spec)).size();
}

std::string values_in_c(const verify::Case& test, int rounds) {
  const Primitive primitive = value_primitive(test.spec);
  const Scalar scalar = verify::scalar_of(primitive);
  return fmt::format(
      R"({}typedef {} value;

{}static value combine(value a, value b) {{{}}}
static int same(value a, value b) {{{}}}
)",
      scalar.family == Scalar::Family::floating ? "#include <complex.h>\n#include <math.h>\n" : "",
      c_type(primitive),
      has(traits_of(test), Trait::special_kernel) ? listed_input(test, rounds) : hashed_input,
      combination(test.spec), sameness(scalar));
}

}  // namespace collsim::audit
