#pragma once

#include <optional>
#include <string>

#include "collsim/platform/simgrid/plain_cluster.hpp"

namespace collsim::platform {

/// A SimGrid platform file, read and found fit to load.
struct CheckedXml {
  /// The file's text in the form that SimGrid's parser demands, line for line.
  std::string text;
  /// "file:line: what" for the first thing that only SimGrid's own models simulate, or empty.
  std::string needs_stock_model;
  std::optional<PlainCluster> plain_cluster;
};

/// Throws an InputError, with the line, for what would crash SimGrid or is not supported.
CheckedXml check_xml(const XmlFile& file);

}  // namespace collsim::platform
