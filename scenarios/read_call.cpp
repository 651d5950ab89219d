#include <numeric>

#include <fmt/core.h>

#include "collsim/core/call/spread_names.hpp"
#include "collsim/scenarios/grid_shape.hpp"
#include "collsim/scenarios/keys.hpp"
#include "collsim/scenarios/read_neighbors.hpp"
#include "collsim/scenarios/read_point.hpp"
#include "collsim/support/text.hpp"
#include "collsim/support/unit_text.hpp"
#include "collsim/verify/reference/user_ops.hpp"

namespace collsim::scenarios {
namespace {

constexpr int max_calls = 100'000;

bool means_all(const Value& name) { return equal_ignoring_case(name.text(), "all"); }

Value one_of(const Section& section, std::string_view key, std::string_view example) {
  if (auto value = section.one(key)) return *std::move(value);
  section.object().fail_for_lack_of(key, example);
}

/// Whether the collective is swept.
bool read_collective(const Section& scenario, CollectiveSpec& spec) {
  const Value name = one_of(scenario, "collective", "\"allreduce\"");
  if (means_all(name)) {
    std::vector<Collective> defined;
    const bool has_topology = scenario.object().find("neighbors").has_value();
    for (const Collective collective :
         has_topology ? all_collectives() : list_dense_collectives()) {
      if (is_defined_on(collective, spec.communicator())) defined.push_back(collective);
    }
    spec.collective = defined[scenario.sweep().choose(defined.size())];
  } else {
    if (equal_ignoring_case(name.text(), shmem_reduce_name)) {
      if (scenario.object().find("collective")->is_list())
        name.fail("it cannot be swept with MPI's collectives; give it a variant of its own");
      spec.collective = Collective::allreduce;
      return false;
    }
    spec.collective = name.parse(parse_collective);
  }
  if (!is_defined_on(spec.collective, spec.communicator())) {
    name.fail(R"(MPI does not define it on an inter-communicator; use "ranks", not "groups")");
  }
  if (!means_all(name) && !scenario.object().find("collective")->is_list()) return false;
  scenario.sweep().record({"collective", std::string{name_of(spec.collective)}});
  return true;
}

void read_virtual_topology(const Section& scenario, CollectiveSpec& spec, bool is_swept) {
  if (!is_neighborhood(spec.collective)) {
    if (is_swept || !scenario.object().find("neighbors")) return;
    scenario.fail("/neighbors",
                  fmt::format("{} does not use it; choose a collective such as neighbor_alltoall",
                              name_of(spec.collective)));
  }
  const TopologyPattern pattern = read_neighbors(scenario);
  scenario.sweep().locate(scenario.object(), "/neighbors").blame([&] {
    spec.topology = pattern.build_topology(spec.ranks());
  });
}

void read_type_and_op(const Section& scenario, CollectiveSpec& spec) {
  const bool reduces = is_reduction(spec.collective);
  const auto type = scenario.one("datatype");
  spec.type =
      type ? type->parse(parse_datatype) : Datatype{reduces ? Primitive::float64 : Primitive::byte};
  if (!reduces) return;
  const auto op = scenario.one("op");
  spec.op = op ? op->parse(verify::parse_op) : Op{PredefinedOp::sum};
  try {
    verify::check_op_fits(spec.op, spec.type);
  } catch (const InputError& error) {
    scenario.fail(op ? "/op" : "/datatype",
                  fmt::format(R"({}; choose another "op" or "datatype")", error.what()));
  }
}

void add_counts(const Value& list, std::vector<Count>& counts) {
  for (std::size_t i = 0; i < list.length(); ++i) counts.push_back(list[i].count());
}

void read_edge_counts(const Value& rows, CollectiveSpec& spec) {
  if (std::cmp_not_equal(rows.length(), spec.ranks()))
    rows.fail(fmt::format("it has {} rows for {} senders", rows.length(), spec.ranks()));
  for (Rank sender = 0; sender < spec.ranks(); ++sender) {
    const int degree = spec.topology->get_out_degree(sender);
    if (std::cmp_not_equal(rows[sender].length(), degree))
      rows[sender].fail(
          fmt::format("rank {} has {} destinations; give a count for each", sender, degree));
    add_counts(rows[sender], spec.counts);
  }
}

void read_count_list(const Value& list, CollectiveSpec& spec) {
  if (list.length() == 0) list.fail("the list is empty; give a count for each rank");
  if (!list[0].is_list()) {
    add_counts(list, spec.counts);
    return;
  }
  if (is_neighbor_alltoall(spec.collective)) return read_edge_counts(list, spec);
  for (std::size_t from = 0; from < list.length(); ++from) {
    if (std::cmp_not_equal(list.length(), spec.ranks()) || list[from].length() != list.length()) {
      list.fail(fmt::format("a matrix needs {0} rows of {0} counts, a row for each sender",
                            spec.ranks()));
    }
    add_counts(list[from], spec.counts);
  }
}

void read_counts(const Section& scenario, CollectiveSpec& spec) {
  const auto is_row = [](const Value& list) { return list[0].is_number(); };
  const auto is_row_or_matrix = [](const Value& list) {
    const Value first = list[0];
    return first.is_number() || (first.is_list() && (first.length() == 0 || first[0].is_number()));
  };
  const bool takes_rows = is_alltoall(spec.collective) || is_neighbor_alltoall(spec.collective);
  const auto counts = scenario.list("counts", takes_rows ? +is_row_or_matrix : +is_row);
  if (!counts) return;
  if (counts->is_text()) {
    spec.spread = static_cast<Spread>(counts->choice("pattern of counts", spread_names));
  } else {
    read_count_list(*counts, spec);
  }
}

void read_size(const Section& scenario, Point& point) {
  CollectiveSpec& spec = point.spec;
  scenario.require("size", point.size, "\"1MiB\"");
  const Bytes element = spec.type.size();
  if (element == Bytes{}) scenario.fail("/datatype", "it holds no data; give one that does");
  spec.count = point.size.value / element.value;
  if (point.size.value % element.value == 0) return;
  scenario.fail("/size",
                fmt::format("{} is not a whole number of {} elements, which take {} each; "
                            "use a multiple of that, or another \"datatype\"",
                            format_size(point.size), to_string(spec.type), format_size(element)));
}

void read_data(const Section& scenario, Point& point, bool is_swept) {
  CollectiveSpec& spec = point.spec;
  const Collective collective = spec.collective;
  const auto check = [&](std::string_view key) {
    try {
      spec.validate();
    } catch (const InputError& error) {
      scenario.fail(key, error.what());
    }
  };
  read_type_and_op(scenario, spec);
  if (has_root(collective)) scenario.read("root", spec.root);
  check("/root");
  if (!is_swept || allows_in_place(collective, spec.communicator())) {
    scenario.read("in_place", spec.in_place);
    check("/in_place");
  }
  if (has_counts(collective)) {
    read_counts(scenario, spec);
  } else if (!is_swept && scenario.object().find("counts")) {
    scenario.fail("/counts", fmt::format(R"({} has equal blocks; use "size", or a v-form)",
                                         name_of(collective)));
  }
  if (spec.counts.empty()) {
    read_size(scenario, point);
    check("/size");
    return;
  }
  check("/counts");
  const double total = std::accumulate(spec.counts.begin(), spec.counts.end(), 0.0);
  point.size = Bytes{static_cast<Count>(total * static_cast<double>(spec.type.size().value) /
                                        static_cast<double>(spec.counts.size()))};
}

Selection read_name(const Value& name, Sweep& sweep, const Point& point) {
  const CollectiveSpec& spec = point.spec;
  if (equal_ignoring_case(name.text(), native_name)) return {};
  if (!means_all(name)) {
    return name.parse([&](const std::string& text) {
      return parse_selection(spec.collective, spec.communicator(), text);
    });
  }
  std::vector<const Algorithm*> all;
  const auto get_algorithms = point.platform.gpu ? get_algorithms_with_gpu_kernels : algorithms_for;
  for (const Algorithm* algorithm : get_algorithms(spec.collective, spec.communicator())) {
    if (algorithm->name != automatic_name) all.push_back(algorithm);
  }
  if (all.empty()) name.fail(fmt::format("{} has no algorithm", name_of(spec.collective)));
  return Selection{*all[sweep.choose(all.size())]};
}

void read_parameter(const Section& section, const Parameter& parameter, Selection& selection) {
  using enum Parameter::Kind;
  if (parameter.kind == algorithm) {
    if (const auto inner = section.one(parameter.name)) {
      inner->blame([&] { selection.set_text(parameter.name, inner->text()); });
    }
    return;
  }
  const auto value =
      section.number(parameter.name, parameter.kind == size ? NumberKind::size : NumberKind::count);
  try {
    if (value) selection.set(parameter.name, *value);
  } catch (const InputError& error) {
    section.fail(parameter.name, error.what());
  }
}

void read_parameters(const Section& section, Selection& selection) {
  if (selection.algorithm == nullptr) return section.object().allow_keys(keys::of("name"));
  const auto& parameters = selection.algorithm->parameters;
  std::vector<std::string_view> known{"name"};
  for (const Parameter& parameter : parameters) known.push_back(parameter.name);
  section.object().allow_keys(known);
  for (const Parameter& parameter : parameters) read_parameter(section, parameter, selection);
}

/// However they are written, swept algorithms have their name as a coordinate, and beside it the
/// parameters that tell them apart.
void record_algorithm(const Selection& selection, const Value& given, Sweep& sweep) {
  sweep.record({"algorithm", std::string{selection.name()}});
  if (selection.algorithm == nullptr) return;
  const Coordinates parameters = parameters_of(selection);
  const Selection defaults{*selection.algorithm};
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const auto& [name, text, is_json] = parameters[i];
    if (!given.find(name) && selection.values[i] == defaults.values[i]) continue;
    sweep.record({"algorithm." + name, text, is_json});
  }
}

/// Options can be swept, and those of a swept library become coordinates.
void read_library(const Section& scenario, const Value& given, bool is_swept, Point& point) {
  libraries::LibraryChoice& choice = *point.library;
  if (given.is_object()) {
    std::vector<std::string_view> known{"name"};
    known.append_range(choice.library->option_names);
    given.allow_keys(known);
    const Section section = scenario.inner("algorithm", given);
    for (const std::string_view option : choice.library->option_names) {
      if (const auto value = section.one(option))
        choice.options.emplace(option, value->is_text() ? value->text() : value->json());
    }
  }
  point.spec.selection =
      given.blame([&] { return choice.select(point.spec, point.mode, point.platform); });
  if (!is_swept) return;
  scenario.sweep().record({"algorithm", std::string{choice.library->name}});
  for (const auto& [option, text] : choice.options)
    scenario.sweep().record({"algorithm." + option, text});
}

void read_algorithm(const Section& scenario, Point& point) {
  CollectiveSpec& spec = point.spec;
  Sweep& sweep = scenario.sweep();
  const auto written = scenario.object().find("algorithm");
  if (!written) {
    spec.selection = scenario.object().blame(
        [&] { return parse_selection(spec.collective, spec.communicator(), automatic_name); });
    return;
  }
  const auto entry_of = [&sweep](const Value& value) {
    return value.is_list() ? sweep.pick_unnamed(value) : value;
  };
  const Value given = entry_of(*written);
  const Value names = given.is_object() ? given.at("name", "\"ring\"") : given;
  const Value name = entry_of(names);
  if (const libraries::Library* library = libraries::find_library(name.text())) {
    point.library = {library};
    read_library(scenario, given, written->is_list() || names.is_list(), point);
    return;
  }
  spec.selection = read_name(name, sweep, point);
  if (given.is_object()) read_parameters(scenario.inner("algorithm", given), spec.selection);
  if (written->is_list() || names.is_list() || means_all(name)) {
    record_algorithm(spec.selection, given, sweep);
  }
  adopt_torus_shape(point, given.find("dimensions") || name.text().contains("dimensions"));
}

}  // namespace

void read_call(const Section& scenario, Point& point) {
  const bool is_swept = read_collective(scenario, point.spec);
  read_virtual_topology(scenario, point.spec, is_swept);
  if (const auto mode = scenario.one("mode")) point.mode = mode->parse(parse_mode);
  if (point.spec.collective != Collective::barrier) read_data(scenario, point, is_swept);
  if (point.communicators.active_set) {
    scenario.object().find("collective")->blame([&] {
      check_shmem_reduction(point.spec.type, point.spec.op);
    });
  }
  scenario.read("calls", point.spec.calls);
  if (point.spec.calls < 1 || point.spec.calls > max_calls) {
    scenario.fail("/calls", fmt::format("give a number from 1 to {}", max_calls));
  }
  if (!read_chain(scenario, point)) read_algorithm(scenario, point);
}

}  // namespace collsim::scenarios
