#include "collsim/support/json/files.hpp"

#include <filesystem>
#include <fstream>

#include "collsim/support/mix.hpp"
#include "collsim/support/text_file.hpp"

namespace collsim {

std::uint64_t digest_of(std::string_view text) {
  std::uint64_t digest = 0;
  for (const unsigned char byte : text) digest = mix(digest, byte);
  return digest;
}

const std::shared_ptr<const std::string>& Files::share_text(const std::string& path) {
  if (const auto known = texts_.find(path); known != texts_.end()) return known->second;
  const auto& contents =
      texts_.emplace(path, std::make_shared<const std::string>(read_text_file(path))).first->second;
  digest_ = mix(digest_, digest_of(*contents));
  return contents;
}

void Files::add_unread(const std::string& path) {
  std::error_code error;
  // The file's reader reports one that is missing or is a pipe.
  if (!unread_paths_.insert(path).second || !std::filesystem::is_regular_file(path, error)) return;
  std::ifstream file{path, std::ios::binary};
  constexpr std::streamsize chunk_size = 65536;
  std::string chunk(chunk_size, '\0');
  while (file.read(chunk.data(), chunk_size).gcount() > 0) {
    // It is ten times as fast as digest_of, and libstdc++ fixes its algorithm and its seed.
    digest_ =
        mix(digest_,
            std::hash<std::string_view>{}({chunk.data(), static_cast<std::size_t>(file.gcount())}));
  }
}

std::vector<std::string> Files::paths() const {
  std::vector<std::string> all{std::from_range, unread_paths_};
  all.reserve(all.size() + texts_.size());
  for (const auto& [path, contents] : texts_) all.push_back(path);
  return all;
}

const Document& Files::document(const std::string& path) { return built_in(path, text(path)); }

const Document& Files::built_in(const std::string& name, std::string_view text) {
  if (const auto known = documents_.find(name); known != documents_.end()) return known->second;
  return documents_.try_emplace(name, name, std::string{text}).first->second;
}

}  // namespace collsim
