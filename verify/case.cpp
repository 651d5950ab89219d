#include "collsim/verify/case.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "collsim/core/call/spread_names.hpp"
#include "collsim/core/chain/chain.hpp"
#include "collsim/core/topology/text.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/spelling.hpp"
#include "collsim/support/text.hpp"
#include "collsim/verify/reference/user_ops.hpp"

namespace collsim::verify {
namespace {

template <class Number>
std::string joined(const std::vector<Number>& numbers) {
  return fmt::format("{}", fmt::join(numbers, ","));
}

struct Field {
  std::string_view name;
  std::string (*show)(const Case&);
  void (*read)(Case&, std::string_view);
};

using Text = std::string_view;

constexpr auto fields = std::to_array<Field>({
    {"ranks",
     [](const Case& c) {
       const CollectiveSpec& w = c.spec;
       return w.second_group == 0 ? fmt::to_string(w.first_group)
                                  : fmt::format("{}+{}", w.first_group, w.second_group);
     },
     [](Case& c, Text text) {
       const auto [first, second] = cut(text, '+');
       c.spec.first_group = parse_int(first);
       c.spec.second_group = second.empty() ? 0 : parse_int(second);
     }},
    {"topology", [](const Case& c) { return c.spec.topology ? to_string(*c.spec.topology) : ""; },
     [](Case& c, Text text) { c.spec.topology = parse_topology(text); }},
    {"root", [](const Case& c) { return fmt::to_string(c.spec.root); },
     [](Case& c, Text text) { c.spec.root = parse_int(text); }},
    {"nodes", [](const Case& c) { return joined(c.spec.nodes); },
     [](Case& c, Text text) { c.spec.nodes = parse_list(text, parse_int); }},
    {"count", [](const Case& c) { return fmt::to_string(c.spec.count); },
     [](Case& c, Text text) { c.spec.count = parse_count(text); }},
    {"spread",
     [](const Case& c) { return std::string{spread_names[static_cast<int>(c.spec.spread)]}; },
     [](Case& c, Text text) {
       c.spec.spread = static_cast<Spread>(index_of_name("spread", text, spread_names));
     }},
    {"counts", [](const Case& c) { return joined(c.spec.counts); },
     [](Case& c, Text text) { c.spec.counts = parse_list(text, parse_count); }},
    {"scattered", [](const Case& c) { return std::string{flag_text(c.spec.scattered)}; },
     [](Case& c, Text text) { c.spec.scattered = parse_flag(text); }},
    {"type", [](const Case& c) { return to_string(c.spec.type); },
     [](Case& c, Text text) { c.spec.type = parse_datatype(text); }},
    {"other_type",
     [](const Case& c) { return c.spec.other_type.is_null() ? "" : to_string(c.spec.other_type); },
     [](Case& c, Text text) { c.spec.other_type = parse_datatype(text); }},
    {"mixes_by_rank",
     [](const Case& c) {
       return std::string{flag_text(c.spec.mixes_by_rank && !c.spec.other_type.is_null())};
     },
     [](Case& c, Text text) { c.spec.mixes_by_rank = parse_flag(text); }},
    {"mpi_type", [](const Case& c) { return c.spec.mpi_type; },
     [](Case& c, Text text) { c.spec.mpi_type = text; }},
    {"op", [](const Case& c) { return std::string{c.spec.op.is_null() ? "" : c.spec.op.name()}; },
     [](Case& c, Text text) { c.spec.op = parse_op(text); }},
    {"in_place", [](const Case& c) { return std::string{flag_text(c.spec.in_place)}; },
     [](Case& c, Text text) { c.spec.in_place = parse_flag(text); }},
    {"chain", [](const Case& c) { return c.spec.chain ? to_string(c.spec.chain->text()) : ""; },
     [](Case& c, Text text) { c.spec.chain = std::make_shared<const Chain>(parse_chain(text)); }},
    {"switches",
     [](const Case& c) { return c.spec.switch_tree ? to_string(*c.spec.switch_tree) : ""; },
     [](Case& c, Text text) { c.spec.switch_tree = parse_switch_tree(text); }},
    {"finalizing", [](const Case& c) { return std::string{flag_text(c.spec.is_finalizing)}; },
     [](Case& c, Text text) { c.spec.is_finalizing = parse_flag(text); }},
    {"calls", [](const Case& c) { return fmt::to_string(c.spec.calls); },
     [](Case& c, Text text) { c.spec.calls = parse_int(text); }},
    {"mode", [](const Case& c) { return std::string{name_of(c.mode)}; },
     [](Case& c, Text text) { c.mode = parse_mode(text); }},
    {"sequel", [](const Case& c) { return std::string{flag_text(c.has_sequel)}; },
     [](Case& c, Text text) { c.has_sequel = parse_flag(text); }},
    {"frees",
     [](const Case& c) {
       return std::string{freed_object_names[static_cast<int>(c.native.freed_early)]};
     },
     [](Case& c, Text text) {
       c.native.freed_early =
           static_cast<FreedObject>(index_of_name("object", text, freed_object_names));
     }},
    {"large_count",
     [](const Case& c) { return std::string{flag_text(c.native.uses_large_counts)}; },
     [](Case& c, Text text) { c.native.uses_large_counts = parse_flag(text); }},
    {"seed", [](const Case& c) { return fmt::to_string(static_cast<Count>(c.seed)); },
     [](Case& c, Text text) { c.seed = parse_count(text); }},
});

constexpr auto field_names = [] {
  std::array<std::string_view, fields.size()> names;
  std::ranges::transform(fields, names.begin(), &Field::name);
  return names;
}();

}  // namespace

Case sequel_of(Case test) {
  CollectiveSpec& spec = test.spec;
  spec.count = std::max<Count>(spec.count, 1);
  spec.spread = Spread::equal;
  spec.counts.clear();
  if (spec.type.size() == Bytes{0}) spec.type = Datatype{Primitive::int32};
  test.seed += test.instances();
  test.has_sequel = false;
  return test;
}

std::string to_string(const Case& test) {
  const CollectiveSpec& spec = test.spec;
  std::string text{name_of(spec.collective)};
  if (spec.selection.algorithm != nullptr) text += '/' + to_string(spec.selection);
  const Case defaults;
  for (const Field& field : fields) {
    const std::string value = field.show(test);
    const bool is_basic =
        field.name == "ranks" ||
        (field.name == "count" && spec.collective != Collective::barrier && spec.counts.empty());
    if (is_basic || value != field.show(defaults)) text += fmt::format(" {}={}", field.name, value);
  }
  return text;
}

Case parse_case(std::string_view text) {
  const auto [head, settings] = cut(text, ' ');
  const auto [collective, selection] = cut(head, '/');
  Case test;
  CollectiveSpec& spec = test.spec;
  spec.collective = parse_collective(collective);
  for (const std::string_view setting : split(settings, ' ')) {
    const auto [name, value] = cut(setting, '=');
    fields[index_of_name("setting", name, field_names)].read(test, value);
  }
  spec.validate();
  if (is_reduction(spec.collective)) check_op_fits(spec.op, spec.type);
  if (!selection.empty()) {
    if (test.has_sequel || !spec.mpi_type.empty() || test.native != NativeOptions{}) {
      throw InputError{
          "sequel, mpi_type, frees and large_count are for a library's own collective; see collsim "
          "audit"};
    }
    spec.selection = parse_selection(spec.collective, spec.communicator(), selection);
  }
  return test;
}

}  // namespace collsim::verify
