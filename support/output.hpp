#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace collsim {

/// Where a report goes: a file, standard output (`-`), or nowhere.
class Output {
 public:
  Output() = default;
  /// Throws an InputError now if the path cannot be written, so that no work is lost to it later.
  explicit Output(std::string path);

  /// Whether the report was requested.
  explicit operator bool() const { return !path_.empty(); }
  bool is_standard_output() const { return path_ == "-"; }
  /// Whether it replaces a file, as against a stream or nothing.
  bool is_file() const;
  const std::string& path() const { return path_; }

  /// Replaces the file in one step: if this throws an InputError, the old file is as it was.
  void write(std::string_view contents) const;

 private:
  std::string path_;
};

/// Throws an InputError if two of `outputs` would overwrite each other, or one of `inputs`.
void check_distinct(const std::vector<Output*>& outputs, const std::vector<std::string>& inputs);

}  // namespace collsim
