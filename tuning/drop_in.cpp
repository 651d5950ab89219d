// A chain for collsim's drop-in library, whose links check their own preconditions.

#include <nlohmann/json.hpp>

#include "collsim/reports/escape.hpp"
#include "collsim/tuning/settings.hpp"
#include "collsim/tuning/target.hpp"

namespace collsim::tuning {
namespace {

using Tree = nlohmann::ordered_json;

Tree link_for(Collective collective, const Bracket& bracket, const Band& band) {
  const Algorithm& algorithm = *band.selection.algorithm;
  Tree link{{"name", algorithm.name},      {"collectives", Tree::array({name_of(collective)})},
            {"min_ranks", bracket.from},   {"max_ranks", bracket.until - 1},
            {"min_size", band.from.value}, {"max_size", band.until.value - 1}};
  for (std::size_t i = 0; i < algorithm.parameters.size(); ++i) {
    const Parameter& parameter = algorithm.parameters[i];
    if (parameter.kind != Parameter::Kind::algorithm)
      link[std::string{parameter.name}] = band.selection.values.at(i);
  }
  return link;
}

class DropIn final : public Target {
 public:
  std::string_view obstacle(Collective collective) const override {
    const bool is_known_to_all = !has_counts(collective) || collective == Collective::allgatherv ||
                                 collective == Collective::reduce_scatter;
    return is_known_to_all ? "" : "only some ranks know its size, so a rule cannot use it";
  }

  std::vector<Selection> offers(const Algorithm& algorithm, const Point& point) const override {
    // Programs branch on an allreduce's result, so its ranks must get the same bits.
    if (algorithm.name == automatic_name ||
        (algorithm.collective == Collective::allreduce && !algorithm.same_bits)) {
      return {};
    }
    return settings_of(algorithm, point.size, {"radix", "segment", "chains", "window"});
  }

  std::optional<Selection> default_at(const Point& point) const override {
    return Selection{
        find_algorithm(point.spec.collective, CommunicatorKind::intra, automatic_name)};
  }

  std::string file(std::span<const Rules> rules) const override {
    std::string text = "{\"chain\": [\n";
    for (const auto& [collective, brackets] : rules) {
      for (const Bracket& bracket : brackets) {
        for (const Band& band : bracket.bands)
          text += "  " + link_for(collective, bracket, band).dump() + ",\n";
      }
    }
    return text + "  \"auto\"\n]}\n";
  }

  std::string usage(const std::string& path) const override {
    return reports::shell_command(
        std::vector<std::string>{"env", "COLLSIM_CHAIN=" + path, "mpirun"});
  }
};

}  // namespace

std::unique_ptr<Target> drop_in() { return std::make_unique<DropIn>(); }

}  // namespace collsim::tuning
