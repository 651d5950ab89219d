#include "collsim/scenarios/sweep.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "collsim/support/text.hpp"

namespace collsim::scenarios {
namespace {

void require_entries(const Value& list) {
  if (list.length() == 0) list.fail("the list is empty, so there is nothing to run; add a value");
}

Coordinate label_of(const Value& entry, std::size_t position) {
  constexpr std::size_t longest = 60;
  if (entry.is_text()) return {.text = entry.text()};
  if (const auto name = entry.find("name"); name && name->is_text()) return {.text = name->text()};
  std::string json = entry.json();
  if (json.size() > longest) return {.text = fmt::format("#{}", position + 1)};
  return {.text = std::move(json), .is_json = true};
}

Count number_of(const Value& value, NumberKind kind) {
  return kind == NumberKind::size ? value.size().value : value.count();
}

bool holds_range(const Value& value) { return value.is_text() && is_range(value.text()); }

}  // namespace

void Sweep::start(Path path) {
  path_ = std::move(path);
  counts_.clear();
  coordinates_.clear();
  taken_.clear();
  least_points_ = 1;
}

std::optional<Sweep::Path> Sweep::next_path() const {
  Path next = path_;
  while (!next.empty() && ++next.back() == counts_[next.size() - 1]) next.pop_back();
  return next.empty() ? std::nullopt : std::optional{std::move(next)};
}

std::size_t Sweep::choose(std::size_t count) {
  if (counts_.size() == path_.size()) path_.push_back(0);
  counts_.push_back(count);
  return path_[counts_.size() - 1];
}

Sweep::Entries Sweep::label_entries(const Value& list) {
  require_entries(list);
  Entries entries;
  std::map<std::string, std::size_t> seen;
  for (std::size_t position = 0; position < list.length(); ++position) {
    Coordinate label = label_of(list[position], position);
    const auto [earlier, is_new] = seen.try_emplace(label.text, position);
    if (is_new) {
      entries.push_back({position, std::move(label)});
    } else if (list[position].is_object() &&
               list[earlier->second].json() != list[position].json()) {
      list[position].fail(fmt::format("another entry is named \"{}\"; rename one", label.text));
    }
  }
  return entries;
}

Sweep::Entries Sweep::number_entries(const Value& numbers, NumberKind kind) {
  if (numbers.is_list()) require_entries(numbers);
  Entries entries;
  std::set<Count> seen;
  for (std::size_t position = 0; position < (numbers.is_list() ? numbers.length() : 1);
       ++position) {
    const Value entry = numbers.is_list() ? numbers[position] : numbers;
    const auto expand = [kind](const std::string& text) { return expand_range(text, kind); };
    for (const Count number :
         holds_range(entry) ? entry.parse(expand) : std::vector{number_of(entry, kind)}) {
      if (!seen.insert(number).second) continue;
      entries.push_back({position, {.text = std::to_string(number), .is_json = true}, number});
    }
    if (entries.size() > max_points) {
      numbers.fail(fmt::format("more values than the limit of {} points", max_points));
    }
  }
  return entries;
}

const Sweep::Entry& Sweep::take(const std::string& key, const Value& from, const Entries& entries) {
  const Entry& entry = entries[choose(entries.size())];
  if (from.is_list()) taken_[from.address()] = entry.position;
  record({key, entry.label.text, entry.label.is_json});
  return entry;
}

Value Sweep::pick(const std::string& key, const Value& list) {
  Entries& entries = labels_[list.address()];
  if (entries.empty()) entries = label_entries(list);
  Value taken = list[take(key, list, entries).position];
  if (!taken.is_object() && key != "collective")
    least_points_ *= static_cast<double>(entries.size());
  return taken;
}

Value Sweep::pick_unnamed(const Value& list) {
  require_entries(list);
  Value taken = list[taken_[list.address()] = choose(list.length())];
  if (!taken.is_object()) least_points_ *= static_cast<double>(list.length());
  return taken;
}

Count Sweep::pick_number(const std::string& key, const Value& numbers, NumberKind kind) {
  Entries& entries = numbers_[{numbers.address(), kind}];
  if (entries.empty()) entries = number_entries(numbers, kind);
  least_points_ *= static_cast<double>(entries.size());
  return take(key, numbers, entries).number;
}

void Sweep::record(Coordinate coordinate) {
  std::erase_if(coordinates_, [&](const Coordinate& old) { return old.key == coordinate.key; });
  coordinates_.push_back(std::move(coordinate));
}

Value Sweep::locate(Value from, std::string_view pointer) const {
  for (const std::string_view step : split(pointer, '/')) {
    if (from.is_list()) {
      const auto position = static_cast<std::size_t>(parse_count(step));
      if (position >= from.length()) break;
      from = from[position];
    } else if (auto found = from.find(step)) {
      from = *std::move(found);
    } else {
      break;
    }
    if (const auto taken = taken_.find(from.address()); taken != taken_.end()) {
      from = from[taken->second];
    }
  }
  return from;
}

Section Section::inner(std::string_view key, Value object) const {
  return {std::move(object), *sweep_, fmt::format("{}{}.", prefix_, key)};
}

std::optional<Value> Section::picked(std::string_view key, const Value& list) const {
  Value entry = sweep_->pick(prefix_ + std::string{key}, list);
  return entry.is_null() ? std::nullopt : std::optional{std::move(entry)};
}

std::optional<Value> Section::one(std::string_view key) const {
  auto value = object_.find(key);
  return value && value->is_list() ? picked(key, *value) : value;
}

std::optional<Value> Section::list(std::string_view key, bool (*is_whole)(const Value&)) const {
  auto value = object_.find(key);
  if (!value || !value->is_list() || value->length() == 0) return value;
  const Value first = (*value)[0];
  const bool is_swept =
      is_whole != nullptr ? !is_whole(*value) : first.is_list() || first.is_null();
  return is_swept ? picked(key, *value) : value;
}

std::optional<Section> Section::section(std::string_view key,
                                        std::span<const std::string_view> known) const {
  const auto value = one(key);
  if (!value) return std::nullopt;
  value->allow_keys(known);
  return inner(key, *value);
}

std::optional<Count> Section::number(std::string_view key, NumberKind kind) const {
  const auto value = object_.find(key);
  if (!value) return std::nullopt;
  if (!value->is_list() && !holds_range(*value)) return number_of(*value, kind);
  return sweep_->pick_number(prefix_ + std::string{key}, *value, kind);
}

void Section::read(std::string_view key, int& target) const {
  const Count value = number(key, NumberKind::count).value_or(target);
  if (!std::in_range<int>(value)) fail(key, fmt::format("{} is too large", value));
  target = static_cast<int>(value);
}

void Section::read(std::string_view key, std::uint64_t& target) const {
  if (const auto value = number(key, NumberKind::count)) target = *value;
}

void Section::read(std::string_view key, Bytes& target) const {
  if (const auto value = number(key, NumberKind::size)) target = Bytes{*value};
}

void Section::read(std::string_view key, std::string& target) const {
  if (const auto value = one(key)) target = value->text();
}

void Section::read(std::string_view key, bool& target) const {
  if (const auto value = one(key)) target = value->flag();
}

void Section::read(std::string_view key, double& target) const {
  if (const auto value = one(key)) target = value->fraction();
}

void Section::read(std::string_view key, Seconds& target) const {
  const auto value = one(key);
  if (!value) return;
  target = value->time();
  if (value->is_number() && target >= Seconds{1}) {
    value->fail(fmt::format(R"(a bare number counts seconds; write "{0}ns", "{0}us" or "{0}s")",
                            value->json()));
  }
  if (target > longest_time) value->fail("is above the limit of 1e6 s");
}

void Section::read(std::string_view key, BytesPerSecond& target) const {
  if (const auto value = one(key)) target = value->rate();
}

void Section::read(std::string_view key, std::vector<int>& target) const {
  const auto value = list(key);
  if (!value) return;
  target.resize(value->length());
  for (std::size_t i = 0; i < target.size(); ++i) target[i] = (*value)[i].integer();
}

}  // namespace collsim::scenarios
