#pragma once

#include <memory>
#include <string>

#include <nlohmann/json_fwd.hpp>

namespace collsim {

using Json = nlohmann::ordered_json;

/// A user's JSON file.
class Document {
 public:
  /// Throws an InputError that gives the line or the key at fault.
  Document(std::string path, std::string text);
  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;
  ~Document();

  const std::string& path() const { return path_; }
  const std::string& text() const { return text_; }
  const Json& root() const { return *root_; }

  /// The JSON pointer of one of its values. It searches, so it is for error messages only.
  std::string pointer_to(const Json& value) const;

 private:
  std::string path_;
  std::string text_;
  std::unique_ptr<const Json> root_;
};

}  // namespace collsim
