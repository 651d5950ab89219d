#include <fmt/format.h>
#include <fmt/ranges.h>

#include "collsim/scenarios/read_workload.hpp"
#include "collsim/scenarios/workload_point.hpp"
#include "collsim/support/spelling.hpp"
#include "collsim/support/text.hpp"
#include "collsim/support/unit_text.hpp"

namespace collsim::scenarios {
namespace {

/// The keys of `object` beside `name`, each with the value that the sweep takes.
libraries::Options read_algorithm_options(const Section& section) {
  libraries::Options options;
  const Value& object = section.object();
  for (std::size_t index = 0; index < object.member_count(); ++index) {
    const std::string key = object.member(index).first;
    if (equal_ignoring_case(key, "name") || is_remark(key)) continue;
    if (const auto value = section.one(key))
      options[key] = value->is_text() ? value->text() : value->json();
  }
  return options;
}

Selection create_selection(Collective collective, std::string_view text,
                           const libraries::Options& options) {
  Selection selection = parse_selection(collective, CommunicatorKind::intra, text);
  for (const auto& [name, value] : options) {
    if (selection.parameter(name).kind == Parameter::Kind::size) {
      selection.set(name, parse_size(value).value);
    } else {
      selection.set_text(name, value);
    }
  }
  return selection;
}

/// Selects it for every collective that has an algorithm of that name and those parameters.
void select_by_name(const Value& name, const libraries::Options& options, WorkloadPoint& workload) {
  const std::string text = name.text();
  const std::string_view bare_name = cut(text, '(').first;
  std::vector<std::string_view> known_names;
  std::string problem;
  for (const Collective collective : all_collectives()) {
    for (const Algorithm* algorithm :
         get_algorithms_with_gpu_kernels(collective, CommunicatorKind::intra)) {
      known_names.push_back(algorithm->name);
      if (!equal_ignoring_case(algorithm->name, bare_name)) continue;
      try {
        workload.selections[collective] = create_selection(collective, text, options);
      } catch (const InputError& error) {
        problem = error.what();
      }
    }
  }
  workload.algorithm_name = text;
  if (!workload.selections.empty()) return;
  name.fail(problem.empty() ? fmt::format("no collective has the algorithm \"{}\"; {}", text,
                                          suggest(text, known_names))
                            : problem);
}

void select_by_collective(const Section& section, WorkloadPoint& workload) {
  std::vector<std::string> names;
  const Value& object = section.object();
  for (std::size_t index = 0; index < object.member_count(); ++index) {
    const auto [key, written] = object.member(index);
    if (is_remark(key) || !object.find(key)) continue;
    const Collective collective = written.blame([&] { return parse_collective(key); });
    const Value name = written.is_list() ? section.sweep().pick_unnamed(written) : written;
    workload.selections[collective] =
        name.parse([&](const std::string& text) { return create_selection(collective, text, {}); });
    names.push_back(fmt::format("{}:{}", name_of(collective), name.text()));
  }
  if (!names.empty()) workload.algorithm_name = fmt::format("{}", fmt::join(names, " "));
}

bool has_list_member(const Value& object) {
  for (std::size_t index = 0; object.is_object() && index < object.member_count(); ++index) {
    if (object.member(index).second.is_list()) return true;
  }
  return false;
}

}  // namespace

void read_workload_algorithms(const Section& scenario, Point& point) {
  const auto written = scenario.object().find("algorithm");
  if (!written) return;
  Sweep& sweep = scenario.sweep();
  const Value given = written->is_list() ? sweep.pick_unnamed(*written) : *written;
  const Section section = scenario.inner("algorithm", given);
  if (given.is_object() && !given.find("name")) {
    select_by_collective(section, *point.workload);
  } else {
    const Value names = given.is_object() ? *given.find("name") : given;
    const Value name = names.is_list() ? sweep.pick_unnamed(names) : names;
    const libraries::Options options =
        given.is_object() ? read_algorithm_options(section) : libraries::Options{};
    if (const libraries::Library* library = libraries::find_library(name.text())) {
      std::vector<std::string_view> known{"name"};
      known.append_range(library->option_names);
      if (given.is_object()) given.allow_keys(known);
      point.library = {library, options};
      point.workload->algorithm_name = library->name;
    } else {
      select_by_name(name, options, *point.workload);
    }
    if (written->is_list()) {
      for (const auto& [key, text] : options) sweep.record({"algorithm." + key, text});
    }
  }
  if (written->is_list() || has_list_member(given))
    sweep.record({"algorithm", point.workload->algorithm_name});
}

}  // namespace collsim::scenarios
