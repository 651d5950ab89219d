#pragma once

#include <algorithm>
#include <cctype>
#include <deque>
#include <filesystem>
#include <string>

namespace collsim::importers {

/// The stem of `path` in snake_case. `libmine.so` gives `mine` if `is_library`.
inline std::string make_algorithm_name(const std::filesystem::path& path, bool is_library) {
  std::string name = path.stem();
  if (is_library && name.starts_with("lib") && name != "lib") name.erase(0, 3);
  std::ranges::transform(name, name.begin(), [](unsigned char letter) {
    return static_cast<char>(std::isalnum(letter) != 0 ? std::tolower(letter) : '_');
  });
  return name;
}

/// A view of `text` that lasts as long as the process, as a Declaration's texts must.
inline std::string_view keep_text(std::string text) {
  static auto& texts = *new std::deque<std::string>;
  return texts.emplace_back(std::move(text));
}

}  // namespace collsim::importers
