#pragma once

#include <functional>
#include <stdexcept>

#include "collsim/calibration/measurement.hpp"

// The reader of each format, and what they share.
namespace collsim::calibration {

/// A row or table is well formed, but is not a timing that collsim can use. The message says why.
class UnusableTiming : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What the command line says, for files that do not.
struct Assumptions {
  Layout layout;
  std::optional<Collective> collective;
};

/// One file, and where its rows go.
struct Source {
  std::string path;
  std::string text;
  Assumptions assumed;
  Measurements& output;
  /// For the first table that was malformed. It refuses the file if no other table can be read.
  std::string first_error;
  /// Of the first simulated row in collsim's own results.
  std::optional<std::string> first_platform;

  /// Throws UnusableTiming if a simulated row's `platform`, which is any text that identifies it,
  /// differs from the first row's.
  void require_first_platform(const std::string& platform);

  /// Visits each line, without terminal escapes and invisible characters, and its number.
  /// Adds the location to any InputError.
  void for_each_line(const std::function<void(const std::string&, std::size_t)>& visit) const;
  /// Such as `osu.txt: line 7: message`.
  std::string locate(std::size_t line, std::string_view message) const;
};

void read_log(Source& source);
bool is_csv(const Source& source);
void read_csv(Source& source);
void read_own_results(Source& source);

/// Ignores letter case.
std::optional<Collective> find_collective(std::string_view name);
Selection select_automatic(Collective collective);
/// Throws UnusableTiming unless `conditions`, as in Row::conditions, is empty.
void require_no_conditions(std::string_view conditions);

inline Seconds from_microseconds(double count) { return Seconds{count * 1e-6}; }
/// The time between a pair's messages, from the rate of all pairs together.
inline Seconds compute_stream_interval(Bytes size, Layout layout, double megabytes_per_second) {
  const int pairs = layout.ranks / 2;
  return Seconds{static_cast<double>(size.value) * pairs / (megabytes_per_second * 1e6)};
}

}  // namespace collsim::calibration
