// A selection file for MPICH. It replaces the built-in tree and skips the algorithms' own checks,
// so every guard is spelt out, and every call that no rule takes gets a copy of the base's branch.

#include <algorithm>
#include <cctype>
#include <limits>

#include <fmt/core.h>

#include "collsim/libraries/mpi/model.hpp"
#include "collsim/reports/escape.hpp"
#include "collsim/tuning/mpich_tree.hpp"
#include "collsim/tuning/settings.hpp"
#include "collsim/tuning/target.hpp"

namespace collsim::tuning {
namespace {

using enum Collective;

/// MPICH reads a condition's number as an int.
constexpr Count largest_bound = std::numeric_limits<int>::max();

/// A condition, and the key for all other calls.
struct Guard {
  std::string_view condition;
  std::string_view otherwise;
  bool must_hold = true;
};

std::vector<Guard> guards_of(const Algorithm& algorithm) {
  const Collective collective = algorithm.collective;
  std::vector<Guard> guards;
  if (has_need(algorithm, commutative_op))
    guards.push_back({"is_commutative=yes", "is_commutative=no"});
  if (algorithm.name == "rabenseifner") {
    guards.push_back({"is_op_built_in=yes", "is_op_built_in=no"});
    guards.push_back({"count<pow2", "count=any", false});
  }
  if (has_need(algorithm, power_of_two_ranks) ||
      (!is_reduction(collective) && algorithm.name.ends_with("_doubling"))) {
    guards.push_back({"comm_size=pow2", "comm_size=any"});
  }
  // In place and on unequal blocks, its pairwise ends with a copy that overlaps, and aborts.
  if (collective == reduce_scatter &&
      (algorithm.name == "permuted_halving" || algorithm.name == "pairwise"))
    guards.push_back({"is_block_regular=yes", "is_block_regular=no"});
  if (collective == alltoall) guards.push_back({"is_sendbuf_inplace=no", "is_sendbuf_inplace=yes"});
  return guards;
}

std::string function_of(Collective collective, std::string_view algorithm) {
  std::string name{name_of(collective)};
  name[0] = static_cast<char>(std::toupper(name[0]));
  return fmt::format("MPIR_{}_intra_{}", name, algorithm);
}

/// Both of our pairwise all-to-alls are its `pairwise`.
std::string_view name_in_mpich(const Algorithm& algorithm) {
  const bool is_pairwise =
      algorithm.collective == alltoall && algorithm.name.starts_with("pairwise");
  return is_pairwise ? "pairwise" : algorithm.peers.mpich;
}

bool runs_without_fallback(const Algorithm& algorithm, const Point& point) {
  const Selection selection{algorithm};
  return libraries::mpich_library.has_algorithm(algorithm) &&
         libraries::mpich_model.apply_fallback(selection, {point.spec, point.mode}) == selection;
}

/// The device splits such a call by nodes before it reads the tree, so no rule sees it whole.
std::optional<Selection> find_composition(const Point& point) {
  const Selection chosen = choose_default(libraries::mpich_model, {point.spec, point.mode});
  return chosen.name() == "two_level" ? std::optional{chosen} : std::nullopt;
}

/// Its allgatherv ring sends a longer block in pieces, one after another, and ours does not.
constexpr Bytes longest_piece = kibibytes(32);

bool is_piecewise(const Algorithm& algorithm) {
  return algorithm.collective == allgatherv && algorithm.name == "ring";
}

MpichTree guarded_leaf(const Algorithm& algorithm, const MpichTree& base) {
  MpichTree tree;
  tree["algorithm=" + function_of(algorithm.collective, name_in_mpich(algorithm))] =
      MpichTree::object();
  for (const Guard& guard : guards_of(algorithm)) {
    MpichTree outer;
    outer[std::string{guard.condition}] = guard.must_hold ? tree : base;
    outer[std::string{guard.otherwise}] = guard.must_hold ? base : tree;
    tree = std::move(outer);
  }
  return tree;
}

/// Ascending ranges of one number, each with a branch. The gaps get `base`.
class Ladder {
 public:
  Ladder(std::string_view subject, const MpichTree& base) : subject_{subject}, base_{base} {}

  void add(Count from, Count until, MpichTree branch) {
    if (from >= largest_bound) return;
    if (reached_ < from) tree_[fmt::format("{}<{}", subject_, from)] = base_;
    reached_ = std::min(until, largest_bound);
    tree_[fmt::format("{}<{}", subject_, reached_)] = std::move(branch);
  }

  MpichTree finish() {
    if (tree_.empty()) return base_;
    tree_[fmt::format("{}=any", subject_)] = base_;
    return std::move(tree_);
  }

 private:
  std::string_view subject_;
  const MpichTree& base_;
  MpichTree tree_;
  Count reached_ = 0;
};

MpichTree tree_of(const Rules& rules, const MpichTree& base) {
  const bool is_total = !counts_whole_vector(rules.collective) && rules.collective != alltoall;
  Ladder ranks{"comm_size", base};
  for (const Bracket& bracket : rules.brackets) {
    const Count blocks = is_total ? bracket.from : 1;
    Ladder sizes{is_total ? "total_msg_size" : "avg_msg_size", base};
    for (const auto& [from, until, selection] : bracket.bands)
      sizes.add(from.value * blocks, until.value * blocks,
                guarded_leaf(*selection.algorithm, base));
    ranks.add(bracket.from, bracket.until, sizes.finish());
  }
  return ranks.finish();
}

class Mpich final : public Target {
 public:
  explicit Mpich(const std::string& base) : base_(read_mpich_tree(base)) {}

  std::string_view obstacle(Collective collective) const override {
    const bool has_choice = collective == bcast || collective == allgather ||
                            collective == allgatherv || collective == alltoall ||
                            collective == reduce || collective == allreduce ||
                            is_reduce_scatter(collective);
    if (!has_choice) return "MPICH has no algorithms to choose among by its size";
    return base_[key_of(collective)].contains(intra) ? ""
                                                     : "the base has no comm_type=intra for it";
  }

  std::vector<Selection> offers(const Algorithm& algorithm, const Point& point) const override {
    // MPICH's ordered swap works only in place.
    if (!runs_without_fallback(algorithm, point) || find_composition(point) ||
        is_composed(algorithm) || algorithm.name == "ordered_swap")
      return {};
    if (is_piecewise(algorithm) && point.size > longest_piece) return {};
    for (const Guard& guard : guards_of(algorithm)) {
      if (mpich_condition_holds(guard.condition, point) != guard.must_hold) return {};
    }
    return {Selection{algorithm}};
  }

  /// Its allgatherv ring cuts by elements, so ranks with different types cut in different places.
  Assumptions needs(const Selection& selection) const override {
    return is_piecewise(*selection.algorithm) ? Assumptions{Assumption::same_types} : Assumptions{};
  }

  std::optional<Selection> default_at(const Point& point) const override {
    if (const auto composition = find_composition(point)) return composition;
    const Collective collective = point.spec.collective;
    const std::string function = mpich_choice(base_, point);
    for (const Algorithm* each : algorithms_for(collective, CommunicatorKind::intra)) {
      if (function == function_of(collective, name_in_mpich(*each)) &&
          runs_without_fallback(*each, point))
        return Selection{*each};
    }
    return std::nullopt;
  }

  std::string file(std::span<const Rules> rules) const override {
    MpichTree tree = base_;
    for (const Rules& each : rules) {
      MpichTree& branch = tree[key_of(each.collective)][intra];
      branch = tree_of(each, branch);
    }
    return tree.dump(1) + '\n';
  }

  const libraries::Library* get_library() const override { return &libraries::mpich_library; }

  std::optional<ConfirmationSetup> get_confirmation_setup(const std::string& path) const override {
    return ConfirmationSetup{get_library(), {{file_variable, path}}};
  }

  std::string usage(const std::string& path) const override {
    return reports::shell_command(
        std::vector<std::string>{"env", fmt::format("{}={}", file_variable, path), "mpiexec"});
  }

 private:
  static constexpr const char* file_variable = "MPIR_CVAR_COLL_SELECTION_TUNING_JSON_FILE";
  static constexpr const char* intra = "comm_type=intra";

  static std::string key_of(Collective collective) {
    return fmt::format("collective={}", name_of(collective));
  }

  MpichTree base_;
};

}  // namespace

std::unique_ptr<Target> mpich(const std::string& base) { return std::make_unique<Mpich>(base); }

}  // namespace collsim::tuning
