#pragma once

#include <memory>
#include <string>

#include "collsim/platform/topology/shape.hpp"

namespace collsim::platform {

/// A SimGrid platform file. It brings its own links, so it takes no `link`, `rails` or `inner`.
struct XmlFile {
  static constexpr bool has_switches = false;

  std::string path;
  /// Its contents when the scenario was read, so that editing the file during a study changes
  /// nothing. If null, the file is read.
  std::shared_ptr<const std::string> text;
  /// If not empty, another process reads the contents from here, and `path` only names them.
  std::string copy_path;

  void visit_fields(this auto& self, auto&& visit) {
    visit(Field{"path"}, self.path);
    visit(Field{"copy_path"}, self.copy_path);
  }
  bool operator==(const XmlFile&) const = default;
};

}  // namespace collsim::platform
