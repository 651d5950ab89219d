#include "collsim/tuning/mpich_tree.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <fstream>
#include <map>

#include <fmt/core.h>

#include "collsim/support/error.hpp"
#include "collsim/support/text.hpp"
#include "collsim/support/text_file.hpp"

namespace collsim::tuning {
namespace {

constexpr int deepest_tree = 64;

constexpr std::string_view variable_from_5_1 = "MPIR_CVAR_COLL_SELECTION_JSON_FILE";

[[noreturn]] void throw_unsupported_release(const std::string& path) {
  throw InputError{fmt::format(
      "{}: it is from MPICH 5.1 or later, which reads a different tree from {}; tune writes the "
      "tree of MPICH 4.0 to 5.0, so use --format collsim with the drop-in library",
      path, variable_from_5_1)};
}

bool is_library(std::ifstream& file) {
  std::string magic(4, '\0');
  return file.read(magic.data(), std::ssize(magic)) && magic == "\177ELF";
}

/// The library holds each layer's tree as a C string, and only the generic one has these leaves.
std::string built_in_tree(std::ifstream& library, const std::string& path) {
  for (std::string text; std::getline(library, text, '\0');) {
    if (text == variable_from_5_1) throw_unsupported_release(path);
    const std::size_t start = text.find("{\"collective=");
    if (start != std::string::npos && text.contains("\"algorithm=MPIR_Bcast_"))
      return text.substr(start);
  }
  throw InputError{
      fmt::format("{}: it holds no selection tree; name the libmpich.so or libmpi.so of MPICH 4, "
                  "or that release's generic.json",
                  path)};
}

MpichTree parse_tree(const std::string& text, const std::string& path) {
  try {
    return MpichTree::parse(text, [&](int depth, auto /*event*/, const MpichTree& /*value*/) {
      if (depth > deepest_tree) throw InputError{path + ": it is nested too deeply for a tree"};
      return true;
    });
  } catch (const MpichTree::exception& error) {
    throw InputError{fmt::format("{}: {}", path, trim(cut(error.what(), ']').second))};
  }
}

}  // namespace

MpichTree read_mpich_tree(const std::string& path) {
  std::ifstream file{path, std::ios::binary};
  MpichTree tree =
      parse_tree(is_library(file) ? built_in_tree(file, path) : read_text_file(path), path);
  if (tree.contains("collective=bcast-intra") || tree.contains("name=bcast-intra-auto"))
    throw_unsupported_release(path);
  for (const Collective collective : list_dense_collectives()) {
    for (const std::string_view form : {"", "i"}) {
      const std::string key = fmt::format("collective={}{}", form, name_of(collective));
      if (tree.contains(key) && tree[key].is_object() && !tree[key].empty()) continue;
      throw InputError{
          fmt::format("{}: it has no tree for \"{}\", so MPICH would abort in that call; name "
                      "MPICH's library, or its whole generic.json",
                      path, key)};
    }
  }
  return tree;
}

std::optional<bool> mpich_condition_holds(std::string_view condition,
                                          const scenarios::Point& point) {
  const CollectiveSpec& call = point.spec;
  const auto ranks = static_cast<unsigned>(call.ranks());
  const std::size_t sign = std::min(condition.find_first_of("<="), condition.size());
  const std::string_view subject = condition.substr(0, sign);
  std::string_view test = condition.substr(sign);
  if (test == "=any") return true;
  if (subject == "collective") return test == fmt::format("={}", name_of(call.collective));
  if (subject == "comm_type") return test == "=intra";
  if (condition == "comm_size=pow2") return std::has_single_bit(ranks);
  if (condition == "count<pow2") return call.count < Count{std::bit_floor(ranks)};
  if (condition == "comm_hierarchy=parent") return !call.nodes.empty();

  const std::map<std::string_view, bool> flags{
      {"is_commutative", !is_reduction(call.collective) || call.op.is_commutative()},
      {"is_op_built_in", call.op.predefined().has_value()},
      {"is_sendbuf_inplace", call.in_place},
      {"is_block_regular", call.spread == Spread::equal && call.counts.empty()}};
  if (flags.contains(subject)) return flags.at(subject) == (test == "=yes");

  const std::map<std::string_view, Count> numbers{{"comm_size", ranks},
                                                  {"count", call.count},
                                                  {"avg_msg_size", point.size.value},
                                                  {"total_msg_size", point.size.value * ranks}};
  if (!numbers.contains(subject) || !test.starts_with('<')) return std::nullopt;
  const bool is_inclusive = test.starts_with("<=");
  test.remove_prefix(is_inclusive ? 2 : 1);
  Count bound = 0;
  if (std::from_chars(test.begin(), test.end(), bound).ec != std::errc{}) return std::nullopt;
  return is_inclusive ? numbers.at(subject) <= bound : numbers.at(subject) < bound;
}

std::string mpich_choice(const MpichTree& tree, const scenarios::Point& point) {
  if (!tree.is_object()) return {};
  for (const auto& [key, branch] : tree.items()) {
    if (key.starts_with("algorithm=")) return std::string{cut(key, '=').second};
    const std::optional<bool> holds = mpich_condition_holds(key, point);
    if (!holds) return {};
    if (*holds) return mpich_choice(branch, point);
  }
  return {};
}

}  // namespace collsim::tuning
