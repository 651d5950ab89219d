#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "collsim/core/call/collective_spec.hpp"

namespace collsim::platform {
struct Description;
}

namespace collsim::libraries {

/// The keys beside `name` in a scenario's `algorithm`, with their values as text.
using Options = std::map<std::string, std::string, std::less<>>;

/// Everything that a library's choice can depend on.
struct Query {
  const CollectiveSpec& spec;  ///< Its selection is ignored.
  Mode mode;
  const platform::Description& platform;
  const Options& options;
};

/// A communication library that a scenario can name in place of an algorithm.
struct Library {
  std::string_view name;
  std::span<const std::string_view> option_names;
  /// Returns the library's version of the algorithm that it runs. Throws InputError.
  Selection (*select)(const Query& query);
  /// Whether the option `algorithm` can force this algorithm of the catalogue. May be null.
  bool (*has_algorithm)(const Algorithm& algorithm) = nullptr;
};

/// Ignores letter case. Null if there is no such library.
const Library* find_library(std::string_view name);

/// A library with values for its options.
struct LibraryChoice {
  const Library* library = nullptr;
  Options options;

  Selection select(const CollectiveSpec& spec, Mode mode,
                   const platform::Description& platform) const {
    return library->select({spec, mode, platform, options});
  }
  /// Returns a copy that runs `selection` in place of the library's own choice.
  LibraryChoice force(const Selection& selection) const;
};

/// The algorithm of the catalogue that a selection from Library::select stands for.
Selection unwrap_selection(const Selection& selection);

/// Recognises a benchmark's name for a library, such as `Open MPI v4.0.5` or `cray-mpich-8.1`.
std::optional<LibraryChoice> identify_library(std::string_view description);

}  // namespace collsim::libraries
