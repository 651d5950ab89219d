#include <cctype>
#include <charconv>
#include <utility>

#include <fmt/format.h>

#include "collsim/core/datatype/datatype.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/spelling.hpp"

namespace collsim {
namespace {

using Kind = Construction::Kind;

// In the order of Kind, after `primitive`.
constexpr std::array<std::string_view, 6> constructors{"contiguous", "vector", "hvector",
                                                       "indexed",    "struct", "resized"};

class Parser {
 public:
  explicit Parser(std::string_view text) : text_{text} {}

  Datatype whole() {
    Datatype result = type();
    skip_spaces();
    if (position_ < text_.size()) fail("the end");
    return result;
  }

 private:
  static constexpr int deepest_nesting = 64;

  Datatype type() {
    const std::string_view name = word();
    if (!accept('(')) return primitive(name);
    if (++depth_ > deepest_nesting) {
      throw InputError{fmt::format("a datatype is nested more than {} deep", deepest_nesting)};
    }
    Datatype result =
        arguments(static_cast<Kind>(index_of_name("datatype constructor", name, constructors) + 1));
    expect(')');
    --depth_;
    return result;
  }

  static Datatype primitive(std::string_view name) {
    std::vector<std::string_view> names;
    for (const Primitive known : all_primitives()) names.push_back(name_of(known));
    return Datatype{all_primitives()[index_of_name("datatype", name, names)]};
  }

  Datatype arguments(Kind kind) {
    if (kind == Kind::resized) {
      const Datatype inner = then_comma(type());
      const Bytes lower_bound{then_comma(number())};
      return Datatype::resized(inner, lower_bound, Bytes{number()});
    }
    if (kind == Kind::indexed || kind == Kind::structure) {
      auto lengths = then_comma(list(&Parser::number));
      auto displacements = then_comma(list(&Parser::number));
      return kind == Kind::indexed
                 ? Datatype::indexed(std::move(lengths), std::move(displacements), type())
                 : Datatype::structure(std::move(lengths), std::move(displacements),
                                       list(&Parser::type));
    }
    const Count count = then_comma(number());
    if (kind == Kind::contiguous) return Datatype::contiguous(count, type());
    const Count length = then_comma(number());
    const Count stride = then_comma(number());
    return kind == Kind::vector ? Datatype::vector(count, length, stride, type())
                                : Datatype::hvector(count, length, Bytes{stride}, type());
  }

  template <class Item>
  std::vector<Item> list(Item (Parser::*item)()) {
    std::vector<Item> items;
    expect('[');
    if (accept(']')) return items;
    do {
      items.push_back((this->*item)());
    } while (accept(','));
    expect(']');
    return items;
  }

  template <class Item>
  Item then_comma(Item item) {
    expect(',');
    return item;
  }

  Count number() {
    skip_spaces();
    Count value = 0;
    const auto [end, error] =
        std::from_chars(text_.data() + position_, text_.data() + text_.size(), value);
    if (error != std::errc{}) fail("a whole number of at most 64 bits");
    position_ = end - text_.data();
    return value;
  }

  std::string_view word() {
    skip_spaces();
    const std::size_t start = position_;
    while (std::isalnum(next()) != 0 || next() == '_') ++position_;
    if (position_ == start) fail("the name of a type");
    return text_.substr(start, position_ - start);
  }

  bool accept(char symbol) {
    skip_spaces();
    if (next() != symbol) return false;
    ++position_;
    return true;
  }

  void expect(char symbol) {
    if (!accept(symbol)) fail(fmt::format("\"{}\"", symbol));
  }

  void skip_spaces() {
    while (std::isspace(next()) != 0) ++position_;
  }

  int next() const {
    return position_ < text_.size() ? static_cast<unsigned char>(text_[position_]) : 0;
  }

  [[noreturn]] void fail(std::string_view expected) const {
    throw InputError{fmt::format("datatype \"{}\": expected {} at character {}", text_, expected,
                                 position_ + 1)};
  }

  std::string_view text_;
  std::size_t position_ = 0;
  int depth_ = 0;
};

std::string arguments_of(const Construction& made) {
  std::vector<std::string> types;
  types.reserve(made.types.size());
  for (const Datatype& type : made.types) types.push_back(to_string(type));
  switch (made.kind) {
    case Kind::contiguous:
      return fmt::format("{},{}", made.count, types[0]);
    case Kind::vector:
    case Kind::hvector:
      return fmt::format("{},{},{},{}", made.count, made.block_lengths[0], made.stride, types[0]);
    case Kind::resized:
      return fmt::format("{},{},{}", types[0], made.lower_bound.value, made.extent.value);
    default:
      return fmt::format(
          "[{}],[{}],{}", fmt::join(made.block_lengths, ","), fmt::join(made.displacements, ","),
          made.kind == Kind::indexed ? types[0] : fmt::format("[{}]", fmt::join(types, ",")));
  }
}

}  // namespace

Datatype parse_datatype(std::string_view text) { return Parser{text}.whole(); }

std::string to_string(const Datatype& type) {
  if (type.is_null()) return "null";
  const Construction& made = type.construction();
  if (made.kind == Kind::primitive) return std::string{name_of(made.primitive)};
  return fmt::format("{}({})", constructors[static_cast<std::size_t>(made.kind) - 1],
                     arguments_of(made));
}

}  // namespace collsim
