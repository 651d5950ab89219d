#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "collsim/support/json/document.hpp"

namespace collsim {

/// A scenario's file and those that it names, each read once. All throw InputError.
class Files {
 public:
  const std::string& text(const std::string& path) { return *share_text(path); }
  /// The same, for a holder that may outlive this.
  const std::shared_ptr<const std::string>& share_text(const std::string& path);
  const Document& document(const std::string& path);
  /// A document that is part of the program, and that `name` stands for in messages.
  const Document& built_in(const std::string& name, std::string_view text);

  /// Adds a file that is too large to keep, such as a trace, to the paths and the digest.
  void add_unread(const std::string& path);

  std::vector<std::string> paths() const;
  /// Of the contents of all that were read, whatever their paths.
  std::uint64_t digest() const { return digest_; }

 private:
  std::map<std::string, std::shared_ptr<const std::string>> texts_;
  std::map<std::string, Document> documents_;
  std::set<std::string> unread_paths_;
  std::uint64_t digest_ = 0;
};

/// The same on every machine. It guards against accidental damage, not against forgery.
std::uint64_t digest_of(std::string_view text);

}  // namespace collsim
