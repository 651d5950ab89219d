#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "collsim/results/results.hpp"
#include "collsim/support/json/value.hpp"
#include "collsim/support/range.hpp"

namespace collsim::scenarios {

/// The longest time that a scenario may state.
inline constexpr Seconds longest_time{1e6};

/// Turns the reading of one point into the reading of all.
///
/// Wherever the reader meets a list in place of a value, it asks the sweep which entry to take. The
/// answers form a path, which then counts on as an odometer does. So any key can be swept, a choice
/// may decide which keys are read next, and the key that is read last varies fastest.
class Sweep {
 public:
  using Path = std::vector<std::uint32_t>;

  /// Begins a reading. Choices past the end of `path` take the first entry.
  void start(Path path);
  /// After a reading: the choices made, and those of the next point if there is one.
  const Path& path() const { return path_; }
  std::optional<Path> next_path() const;
  /// After a reading: a number of points that the sweep has at least.
  double least_points() const { return least_points_; }

  /// One of `count` alternatives, which may each lead to other keys being read.
  std::size_t choose(std::size_t count);
  /// One entry of a list, which becomes the coordinate `key`.
  Value pick(const std::string& key, const Value& list);
  /// One entry of a list, for which the caller records a coordinate.
  Value pick_unnamed(const Value& list);
  /// One number of a list or a range, likewise.
  Count pick_number(const std::string& key, const Value& numbers, NumberKind kind);

  /// Sets a coordinate of this point.
  void record(Coordinate coordinate);
  const Coordinates& coordinates() const { return coordinates_; }

  /// The value at a JSON pointer, or the nearest above it, as this reading saw it.
  Value locate(Value from, std::string_view pointer) const;

 private:
  struct Entry {
    std::size_t position;
    Coordinate label;
    Count number = 0;
  };
  using Entries = std::vector<Entry>;

  static Entries label_entries(const Value& list);
  static Entries number_entries(const Value& numbers, NumberKind kind);
  const Entry& take(const std::string& key, const Value& from, const Entries& entries);

  Path path_;
  std::vector<std::size_t> counts_;
  double least_points_ = 1;
  Coordinates coordinates_;
  std::map<const void*, std::size_t> taken_;
  /// These last from one reading to the next.
  std::map<const void*, Entries> labels_;
  std::map<std::pair<const void*, NumberKind>, Entries> numbers_;
};

/// An object of a scenario, whose keys are read through a sweep.
class Section {
 public:
  /// `prefix` goes before its keys in coordinates, as in "platform.".
  Section(Value object, Sweep& sweep, std::string prefix = {})
      : object_{std::move(object)}, sweep_{&sweep}, prefix_{std::move(prefix)} {}

  const Value& object() const { return object_; }
  Sweep& sweep() const { return *sweep_; }
  /// The section that `object`, the value of `key`, makes.
  Section inner(std::string_view key, Value object) const;

  // Each of these gives nothing for a key that is absent or null. Ask once for each key.
  std::optional<Value> one(std::string_view key) const;
  /// For a key whose value is a list. It is swept if `is_whole` says that it is not one value, or
  /// by default if its first entry is a list or null.
  std::optional<Value> list(std::string_view key, bool (*is_whole)(const Value&) = nullptr) const;
  /// For a key whose value is an object with the keys `known`.
  std::optional<Section> section(std::string_view key,
                                 std::span<const std::string_view> known) const;
  std::optional<Count> number(std::string_view key, NumberKind kind) const;

  // These leave `target` alone if the key is absent.
  void read(std::string_view key, int& target) const;
  void read(std::string_view key, std::uint64_t& target) const;
  void read(std::string_view key, Bytes& target) const;
  void read(std::string_view key, std::string& target) const;
  void read(std::string_view key, bool& target) const;
  void read(std::string_view key, double& target) const;
  void read(std::string_view key, Seconds& target) const;
  void read(std::string_view key, BytesPerSecond& target) const;
  void read(std::string_view key, std::vector<int>& target) const;

  template <class Target>
  void require(std::string_view key, Target& target, std::string_view example) const {
    object_.at(key, example);
    read(key, target);
  }

  /// Blames what this reading took for `pointer`, such as "/size".
  [[noreturn]] void fail(std::string_view pointer, std::string_view problem) const {
    sweep_->locate(object_, pointer).fail(problem);
  }

 private:
  std::optional<Value> picked(std::string_view key, const Value& list) const;

  Value object_;
  Sweep* sweep_;
  std::string prefix_;
};

}  // namespace collsim::scenarios
