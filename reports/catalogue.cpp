#include "collsim/reports/catalogue.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "collsim/core/registry/selection.hpp"
#include "collsim/reports/escape.hpp"
#include "collsim/reports/table.hpp"

namespace collsim::reports {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view introduction = R"(# Algorithms

<!-- Generated from the declarations: build/collsim list --markdown docs/algorithms.md -->

There are {} algorithms for intra-communicators and {} for inter-communicators, counted once for each
collective that they serve and without `auto`. `collsim list COLLECTIVE` prints the same facts, and
[Choosing an algorithm](choosing.md) explains `auto`, the parameters and where ours differ from those
of the libraries. Each source file under `algorithms/` gives the idea and the cost formula.

An algorithm takes any number of ranks, root, count, datatype and op, in place or not, unless it
*needs* something. Parameters are shown with their defaults, sizes in bytes. *Same bits* promises that
all ranks get the same floating-point result. Open MPI's number is the one in the rules files of its
`tuned` component.
)";

/// Splits a catalogue into the algorithms of one collective on one kind of communicator.
std::vector<Catalogue> sections_of(Catalogue algorithms) {
  std::vector<Catalogue> sections;
  while (!algorithms.empty()) {
    const auto end = std::ranges::find_if(algorithms, [&](const Algorithm* algorithm) {
      return algorithm->collective != algorithms[0]->collective ||
             algorithm->communicator != algorithms[0]->communicator;
    });
    sections.emplace_back(algorithms.begin(), end);
    algorithms = {end, algorithms.end()};
  }
  return sections;
}

std::string title_of(Catalogue section) {
  const bool is_inter = section[0]->communicator == CommunicatorKind::inter;
  return fmt::format("{}{}", name_of(section[0]->collective), is_inter ? " (inter)" : "");
}

Count count_of(Catalogue algorithms, CommunicatorKind kind) {
  return std::ranges::count_if(algorithms, [&](const Algorithm* algorithm) {
    return algorithm->communicator == kind && algorithm->name != automatic_name;
  });
}

std::vector<std::string> defaults_of(const Algorithm& algorithm) {
  std::vector<std::string> settings;
  settings.reserve(algorithm.parameters.size());
  for (const Parameter& parameter : algorithm.parameters) {
    settings.push_back(
        fmt::format("{}={}", parameter.name, Selection{algorithm}.text_of(settings.size())));
  }
  return settings;
}

std::vector<std::string_view> needs_of(const Algorithm& algorithm) {
  std::vector<std::string_view> needs(algorithm.needs.size());
  std::ranges::transform(algorithm.needs, needs.begin(), &Precondition::description);
  return needs;
}

std::vector<std::string> peers_of(const Algorithm& algorithm) {
  std::vector<std::string> names;
  const PeerNames& peers = algorithm.peers;
  if (peers.open_mpi_id != 0) names.push_back(fmt::format("Open MPI {}", peers.open_mpi_id));
  if (!peers.mpich.empty()) names.push_back(fmt::format("MPICH {}", peers.mpich));
  if (!peers.ucc.empty()) names.push_back(fmt::format("UCC {}", peers.ucc));
  return names;
}

template <class Text>
std::string joined(const std::vector<Text>& items, std::string_view separator) {
  return fmt::format("{}", fmt::join(items, separator));
}

std::string overview_text(Catalogue algorithms) {
  constexpr std::size_t widest = 72;
  Table table{{{"collective"}, {"algorithms"}}};
  for (const Catalogue section : sections_of(algorithms)) {
    std::string title = title_of(section);
    std::string names;
    for (const Algorithm* algorithm : section) {
      if (!names.empty() && names.size() + algorithm->name.size() > widest) {
        table.add_row({std::exchange(title, {}), std::exchange(names, {})});
      }
      names += fmt::format("{}{}", names.empty() ? "" : " ", algorithm->name);
    }
    table.add_row({title, names});
  }
  return table.text() + "\nFor parameters and preconditions: collsim list COLLECTIVE\n";
}

std::string details_text(Catalogue section) {
  Table table{{{title_of(section)}, {"what it does"}}};
  for (const Algorithm* algorithm : section) {
    table.add_row({std::string{algorithm->name}, printable(algorithm->summary)});
    const auto add = [&](std::string_view label, const std::string& value) {
      if (!value.empty()) table.add_row({"", fmt::format("  {}: {}", label, printable(value))});
    };
    add("parameters", joined(defaults_of(*algorithm), ", "));
    add("needs", joined(needs_of(*algorithm), "; "));
    add("promises", algorithm->same_bits ? "the same bits on all ranks" : "");
    add("elsewhere", joined(peers_of(*algorithm), ", "));
  }
  return table.text();
}

Json json_of(const Parameter& parameter) {
  if (parameter.kind == Parameter::Kind::algorithm) {
    return {{"name", parameter.name},
            {"kind", "algorithm"},
            {"default", automatic_name},
            {"collective", name_of(parameter.collective)}};
  }
  return {{"name", parameter.name},
          {"kind", parameter.kind == Parameter::Kind::size ? "size" : "number"},
          {"default", parameter.default_value},
          {"minimum", parameter.minimum},
          {"maximum", parameter.maximum}};
}

Json json_of(const Algorithm& algorithm) {
  Json entry{{"collective", name_of(algorithm.collective)},
             {"name", algorithm.name},
             {"communicator", name_of(algorithm.communicator)},
             {"summary", algorithm.summary},
             {"parameters", Json::array()},
             {"needs", needs_of(algorithm)},
             {"same_bits", algorithm.same_bits}};
  for (const Parameter& parameter : algorithm.parameters)
    entry["parameters"].push_back(json_of(parameter));
  if (algorithm.peers.open_mpi_id != 0) entry["open_mpi_id"] = algorithm.peers.open_mpi_id;
  if (!algorithm.peers.mpich.empty()) entry["mpich"] = algorithm.peers.mpich;
  if (!algorithm.peers.ucc.empty()) entry["ucc"] = algorithm.peers.ucc;
  return entry;
}

/// A plug-in's words stay words, inside one cell.
std::string markdown_cell(std::string_view text) {
  constexpr std::string_view markup = "\\`*[]<>|&";
  std::string cell;
  for (const char letter : printable(text)) {
    if (markup.contains(letter)) cell += '\\';
    cell += letter == '\n' ? ' ' : letter;
  }
  return cell;
}

std::string markdown_row(const Algorithm& algorithm) {
  return fmt::format("| `{}` | {}{} | {} | {} | {} |\n", algorithm.name,
                     markdown_cell(algorithm.summary), algorithm.same_bits ? " Same bits." : "",
                     markdown_cell(joined(defaults_of(algorithm), ", ")),
                     markdown_cell(joined(needs_of(algorithm), "; ")),
                     markdown_cell(joined(peers_of(algorithm), ", ")));
}

}  // namespace

std::string catalogue_text(Catalogue algorithms) {
  if (algorithms.empty() || algorithms.front()->collective != algorithms.back()->collective)
    return overview_text(algorithms);
  std::vector<std::string> tables;
  for (const Catalogue section : sections_of(algorithms)) tables.push_back(details_text(section));
  return joined(tables, "\n");
}

std::string catalogue_json(Catalogue algorithms) {
  Json document{{"format", 1}, {"algorithms", Json::array()}};
  for (const Algorithm* algorithm : algorithms)
    document["algorithms"].push_back(json_of(*algorithm));
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string catalogue_markdown(Catalogue algorithms) {
  std::string page = fmt::format(introduction, count_of(algorithms, CommunicatorKind::intra),
                                 count_of(algorithms, CommunicatorKind::inter));
  for (const Catalogue section : sections_of(algorithms)) {
    page += fmt::format(
        "\n## {}\n\n| Name | What it does | Parameters | Needs | Elsewhere "
        "|\n|---|---|---|---|---|\n",
        title_of(section));
    for (const Algorithm* algorithm : section) page += markdown_row(*algorithm);
  }
  return page;
}

}  // namespace collsim::reports
