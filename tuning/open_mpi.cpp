// Rules for Open MPI's `tuned` component, which can test only the ranks and a size.

#include <algorithm>
#include <array>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "collsim/libraries/mpi/model.hpp"
#include "collsim/reports/escape.hpp"
#include "collsim/tuning/settings.hpp"
#include "collsim/tuning/target.hpp"

namespace collsim::tuning {
namespace {

using enum Collective;

struct Tunable {
  Collective collective;
  int id;
  int algorithms_in_4_1;  ///< A higher id aborts that release.
};

constexpr auto tunables = std::to_array<Tunable>({{allgather, 0, 6},
                                                  {allgatherv, 1, 5},
                                                  {allreduce, 2, 6},
                                                  {alltoall, 3, 5},
                                                  {barrier, 6, 6},
                                                  {bcast, 7, 9},
                                                  {gather, 9, 3},
                                                  {reduce, 11, 7},
                                                  {reduce_scatter, 12, 4},
                                                  {reduce_scatter_block, 13, 4},
                                                  {scatter, 15, 3}});

const Tunable* tunable(Collective collective) {
  const auto* found = std::ranges::find(tunables, collective, &Tunable::collective);
  return found == tunables.end() ? nullptr : found;
}

/// The main branch changed this after 6.0 was branched.
enum class AllgathervSize : std::uint8_t { per_rank, total };

/// What `tuned` compares with a rule's size, on the bracket's smallest communicator.
Count message_size(Collective collective, const Bracket& bracket, Bytes size,
                   AllgathervSize allgatherv_size = AllgathervSize::per_rank) {
  const bool is_as_ours = counts_whole_vector(collective) ||
                          (collective == allgatherv && allgatherv_size == AllgathervSize::per_rank);
  return size.value * (is_as_ours ? 1 : bracket.from);
}

Count fan_of(const Selection& selection) {
  return value_of(selection, "chains").value_or(value_of(selection, "radix").value_or(0));
}

Count segment_of(const Selection& selection) { return value_of(selection, "segment").value_or(0); }

bool is_allreduce_ring(const Algorithm& algorithm) {
  return algorithm.collective == allreduce && algorithm.name.ends_with("ring");
}

/// Whether Open MPI's version cuts the vector among the ranks.
bool cuts_among_ranks(const Algorithm& algorithm) {
  return algorithm.name == "rabenseifner" || algorithm.name.starts_with("scatter_") ||
         is_allreduce_ring(algorithm);
}

bool is_served_by_han(const Rules& rules) {
  return rules.collective != allgatherv && rules.collective != alltoall &&
         !is_reduce_scatter(rules.collective);
}

class OpenMpi : public Target {
 public:
  std::string_view obstacle(Collective collective) const override {
    return tunable(collective) != nullptr ? "" : "Open MPI has no rules that see its size";
  }

  std::vector<Selection> offers(const Algorithm& algorithm, const Point& point) const override {
    const CollectiveSpec& call = point.spec;
    // A rule covers other rank counts too, on which two_ranks aborts. Not every release lets a
    // rule set the window. Its k-nomial reduce, unlike ours, adds nothing until all has arrived.
    if (!has(algorithm) || is_composed(algorithm) || has_need(algorithm, two_ranks) ||
        algorithm.name == "windowed" || (call.collective == reduce && algorithm.name == "knomial"))
      return {};
    std::vector<Selection> settings =
        algorithm.name == "linear" || call.collective == gather
            ? std::vector{Selection{algorithm}}
            : settings_of(algorithm, point.size, {"segment", "chains"});
    const libraries::CallFeatures features{call, point.mode};
    // The receiver's core copies a shared-memory message, so the pieces of one cannot overlap each
    // other, a local copy or a reduction.
    const bool is_shared_memory_pair = features.ranks == 2 && features.node_count == 1;
    if (is_shared_memory_pair && !is_reduction(call.collective)) return {};
    std::erase_if(settings, [&](const Selection& selection) {
      return (is_shared_memory_pair && segment_of(selection) > 0) ||
             libraries::open_mpi_4_1_model.apply_fallback(selection, features) != selection;
    });
    return settings;
  }

  Assumptions needs(const Selection& selection) const override {
    const Algorithm& algorithm = *selection.algorithm;
    const Collective collective = algorithm.collective;
    Assumptions needed;
    // Its trees, unlike ours, do not keep the ranks in order.
    const bool is_tree = collective == reduce && algorithm.name != "linear" &&
                         algorithm.name != "in_order_binary" && algorithm.name != "rabenseifner";
    if (is_tree || has_need(algorithm, commutative_op)) needed.insert(Assumption::commutative);
    // It cuts by elements, so ranks with different types cut in different places.
    const bool cuts = segment_of(selection) > 0 || cuts_among_ranks(algorithm) ||
                      algorithm.name == "split_binary";
    if ((cuts && !is_reduction(collective)) || collective == allgatherv)
      needed.insert(Assumption::same_types);
    // Its allreduce rings overrun a buffer on a type that does not start at zero.
    if (is_allreduce_ring(algorithm)) needed.insert(Assumption::same_types);
    if (collective != barrier && collective != bcast && !is_reduction(collective))
      needed.insert(Assumption::send_arguments);
    return needed;
  }

  std::optional<Selection> default_at(const Point& point) const override {
    return choose_default(libraries::open_mpi_4_1_model, {point.spec, point.mode});
  }

  const libraries::Library* get_library() const override { return &libraries::open_mpi_library; }

  std::string usage(const std::string& path) const override {
    return reports::shell_command(std::vector<std::string>{
        "mpirun", "--mca", "coll", "^han", "--mca", "coll_tuned_use_dynamic_rules", "1", "--mca",
        "coll_tuned_dynamic_rules_filename", path});
  }

  std::string get_release_notes(std::span<const Rules> rules) const override {
    if (std::ranges::none_of(rules, is_served_by_han)) return {};
    return "From Open MPI 5.0, han serves calls that span nodes and ignores these rules, unless "
           "--mca coll ^han turns it off. The gains are over tuned; --confirm compares with han "
           "where that is the default.\n";
  }

  std::optional<ConfirmationSetup> get_confirmation_setup(const std::string& path) const override {
    return ConfirmationSetup{get_library(),
                             {{"OMPI_MCA_coll", "^han"},
                              {"OMPI_MCA_coll_tuned_use_dynamic_rules", "1"},
                              {"OMPI_MCA_coll_tuned_dynamic_rules_filename", path}}};
  }

 protected:
  virtual bool has(const Algorithm& algorithm) const { return algorithm.peers.open_mpi_id != 0; }
};

/// Nested counts of lower bounds. Algorithm 0 fills the gaps with the library's own choice.
class Classic final : public OpenMpi {
 public:
  std::string file(std::span<const Rules> rules) const override {
    std::string text = fmt::format("{} # collectives\n", rules.size());
    for (const auto& [collective, brackets] : rules) {
      const std::vector<Bracket> all = without_gaps(brackets);
      text += fmt::format("{} # {}\n{} # communicator sizes\n", tunable(collective)->id,
                          name_of(collective), all.size());
      for (const Bracket& bracket : all) {
        const std::vector<std::string> lines = lines_of(collective, bracket);
        text += fmt::format("{} # ranks and more\n{} # rules: bytes, algorithm, fan, segment\n",
                            bracket.from, lines.size());
        for (const std::string& line : lines) text += line;
      }
    }
    return text;
  }

 private:
  bool has(const Algorithm& algorithm) const override {
    return OpenMpi::has(algorithm) &&
           algorithm.peers.open_mpi_id <= tunable(algorithm.collective)->algorithms_in_4_1;
  }

  static std::vector<Bracket> without_gaps(const std::vector<Bracket>& brackets) {
    std::vector<Bracket> all;
    int reached = 1;
    for (const Bracket& bracket : brackets) {
      if (reached < bracket.from) all.push_back({reached, bracket.from});
      all.push_back(bracket);
      reached = bracket.until;
    }
    all.push_back({reached});
    return all;
  }

  static std::vector<std::string> lines_of(Collective collective, const Bracket& bracket) {
    std::vector<std::string> lines;
    Bytes reached;
    const auto add_default = [&] {
      lines.push_back(fmt::format("{} 0 0 0\n", message_size(collective, bracket, reached)));
    };
    for (const auto& [from, until, selection] : bracket.bands) {
      if (reached < from) add_default();
      lines.push_back(fmt::format("{} {} {} {} # {}\n", message_size(collective, bracket, from),
                                  selection.algorithm->peers.open_mpi_id, fan_of(selection),
                                  segment_of(selection), selection.algorithm->name));
      reached = until;
    }
    add_default();
    return lines;
  }
};

class Json final : public OpenMpi {
 public:
  explicit Json(AllgathervSize allgatherv_size) : allgatherv_size_{allgatherv_size} {}

  std::string get_release_notes(std::span<const Rules> rules) const override {
    std::string notes = OpenMpi::get_release_notes(rules);
    if (!std::ranges::contains(rules, allgatherv, &Rules::collective)) return notes;
    return notes +
           (allgatherv_size_ == AllgathervSize::total
                ? "The allgatherv sizes are totals, as the main branch reads them; for 6.0, "
                  "use --format openmpi-6.0.\n"
                : "The allgatherv sizes are per rank, as 6.0 reads them; for the main "
                  "branch, use --format openmpi-json.\n");
  }

  /// The table of defaults is another release's.
  std::optional<Selection> default_at(const Point& /*point*/) const override {
    return std::nullopt;
  }

  std::string file(std::span<const Rules> rules) const override {
    using RulesJson = nlohmann::ordered_json;
    RulesJson collectives = RulesJson::object();
    for (const auto& [collective, brackets] : rules) {
      for (const Bracket& bracket : brackets) {
        RulesJson entry{{"comm_size_min", bracket.from}, {"comm_size_max", bracket.until - 1}};
        for (const auto& [from, until, selection] : bracket.bands) {
          RulesJson rule{
              {"msg_size_min", message_size(collective, bracket, from, allgatherv_size_)},
              {"msg_size_max", message_size(collective, bracket, until, allgatherv_size_) - 1},
              {"alg", selection.algorithm->peers.open_mpi_id}};
          if (fan_of(selection) > 0) rule["faninout"] = fan_of(selection);
          if (segment_of(selection) > 0) rule["seg_size"] = segment_of(selection);
          entry["rules"].push_back(std::move(rule));
        }
        collectives[std::string{name_of(collective)}].push_back(std::move(entry));
      }
    }
    const RulesJson file{
        {"rule_file_version", 3}, {"module", "tuned"}, {"collectives", collectives}};
    return file.dump(2) + '\n';
  }

 private:
  AllgathervSize allgatherv_size_;
};

}  // namespace

std::unique_ptr<Target> open_mpi_classic() { return std::make_unique<Classic>(); }
std::unique_ptr<Target> open_mpi_json() { return std::make_unique<Json>(AllgathervSize::total); }
std::unique_ptr<Target> open_mpi_6_0_json() {
  return std::make_unique<Json>(AllgathervSize::per_rank);
}

}  // namespace collsim::tuning
