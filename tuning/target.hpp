#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "collsim/scenarios/point.hpp"

namespace collsim::tuning {

using scenarios::Point;

/// What a user can declare of a program, so that rules need no guard for it.
enum class Assumption : std::uint8_t { commutative, same_types, send_arguments };
using Assumptions = std::set<Assumption>;

/// Bounds are inclusive below and exclusive above. Sizes are as a scenario counts them.
struct Band {
  Bytes from;
  Bytes until;
  Selection selection;
};

/// Its bands ascend and do not overlap. Calls between them keep the default.
struct Bracket {
  int from = 0;
  int until = 0;
  std::vector<Band> bands;
};

/// Its brackets of ranks ascend and do not overlap.
struct Rules {
  Collective collective = Collective::barrier;
  std::vector<Bracket> brackets;
};

using Environment = std::map<std::string, std::string>;

/// How `--confirm` runs a library with and without a rules file.
struct ConfirmationSetup {
  const libraries::Library* library;  ///< The MPI that must be launched.
  Environment with_rules;
  Environment common;
};

/// A library, and the format in which it takes rules.
class Target {
 public:
  virtual ~Target() = default;

  /// Why it can have no rules for a collective; empty if it can.
  virtual std::string_view obstacle(Collective collective) const = 0;
  /// The algorithms that `offers` is asked about.
  virtual std::span<const Algorithm* const> get_algorithms(Collective collective) const {
    return algorithms_for(collective, CommunicatorKind::intra);
  }
  /// The settings of an algorithm that a rule can ask for, and that would run as such at `point`.
  virtual std::vector<Selection> offers(const Algorithm& algorithm, const Point& point) const = 0;
  /// What a program must meet for such a rule to be safe, because the format has no guard for it.
  virtual Assumptions needs(const Selection& /*selection*/) const { return {}; }
  /// What runs without rules, if that is known.
  virtual std::optional<Selection> default_at(const Point& point) const = 0;
  /// The library whose versions of the algorithms are timed, or null to time ours.
  virtual const libraries::Library* get_library() const { return nullptr; }

  virtual std::string file(std::span<const Rules> rules) const = 0;
  /// How to make the library read the file, as the start of a shell command.
  virtual std::string usage(const std::string& path) const = 0;
  /// Sentences on the releases that read `rules` differently, each ending its line.
  virtual std::string get_release_notes(std::span<const Rules> /*rules*/) const { return {}; }
  /// Nothing if rules name our own algorithms, which can be timed without a file.
  virtual std::optional<ConfirmationSetup> get_confirmation_setup(
      const std::string& /*path*/) const {
    return std::nullopt;
  }
};

std::unique_ptr<Target> open_mpi_classic();
std::unique_ptr<Target> open_mpi_json();
std::unique_ptr<Target> open_mpi_6_0_json();
/// `base` holds the tree that the file starts from: see read_mpich_tree.
std::unique_ptr<Target> mpich(const std::string& base);
std::unique_ptr<Target> ucc();
std::unique_ptr<Target> make_nccl_target();
std::unique_ptr<Target> drop_in();

}  // namespace collsim::tuning
