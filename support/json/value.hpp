#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "collsim/support/error.hpp"
#include "collsim/support/json/document.hpp"
#include "collsim/support/units.hpp"

namespace collsim {

/// An InputError whose message already names the file and the place.
class LocatedError : public InputError {
 public:
  using InputError::InputError;
};

/// Whether it is a key that any object may have, and that means nothing.
bool is_remark(std::string_view key);

/// A value in a Document, which must outlive it. Asking it for what it is not throws a
/// LocatedError. Keys match in any letter case.
///
/// An object may lie `over` another as a JSON merge patch. The two are never copied into one, so an
/// error names the file and the place in which the user wrote the value.
class Value {
 public:
  explicit Value(const Document& document) : layers_{{&document.root(), &document}} {}

  Value over(const Value& base) const;
  /// What this object patches, if that is no object.
  std::optional<Value> beneath() const;

  bool is_null() const;
  bool is_object() const;
  bool is_list() const;
  bool is_text() const;
  bool is_number() const;

  /// Nothing if the key is absent or null, or this is no object.
  std::optional<Value> find(std::string_view key) const;
  /// `example` completes "add one such as ...".
  Value at(std::string_view key, std::string_view example) const;
  [[noreturn]] void fail_for_lack_of(std::string_view key, std::string_view example) const;
  /// Whether `key` is set by a later patch than `other`.
  bool is_set_later(std::string_view key, std::string_view other) const;
  /// Throws unless it is an object with no other keys than these, and `comment` or `$schema`.
  void allow_keys(std::span<const std::string_view> known) const;
  std::size_t member_count() const;
  std::pair<std::string, Value> member(std::size_t position) const;

  std::size_t length() const;
  Value operator[](std::size_t position) const;

  std::string text() const;
  bool flag() const;
  Count count() const;
  int integer() const;
  double fraction() const;
  Bytes size() const;
  Seconds time() const;
  BytesPerSecond rate() const;
  /// The position of its text among `known`.
  std::size_t choice(std::string_view what, std::span<const std::string_view> known) const;
  /// Its text as a path from the directory of its file.
  std::string path() const;

  /// On one line.
  std::string json() const;
  /// Equal for values that are one and the same in their file.
  const void* address() const { return &top(); }

  [[noreturn]] void fail(std::string_view problem) const;

  /// Gives what `action` does, and blames this value if it throws an InputError.
  template <class Action>
  decltype(auto) blame(Action action) const {
    try {
      return action();
    } catch (const LocatedError&) {
      throw;
    } catch (const InputError& error) {
      fail(error.what());
    }
  }

  template <class Parser>
  auto parse(Parser parser) const {
    return blame([&] { return parser(text()); });
  }

 private:
  struct Layer {
    const Json* json;
    const Document* document;
  };

  Value() = default;
  static Value child(const Json& json, const Layer& parent);
  const Json& top() const { return *layers_.front().json; }
  /// The layers that take part in a merge.
  std::span<const Layer> objects() const;
  /// A string's or a number's text.
  std::string scalar(std::string_view expected) const;
  [[noreturn]] void fail_as_not(std::string_view expected) const;

  std::vector<Layer> layers_;  ///< The last patch comes first.
};

}  // namespace collsim
