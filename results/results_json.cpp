#include "collsim/results/results_json.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "collsim/support/error.hpp"
#include "collsim/support/json/parse_json.hpp"
#include "collsim/support/json/write_json.hpp"
#include "collsim/support/spelling.hpp"
#include "collsim/support/text.hpp"
#include "collsim/support/text_file.hpp"

namespace collsim {
namespace {

constexpr int format_version = 1;

/// The same description of a row's fields serves for writing and for reading.
class Writer {
 public:
  explicit Writer(Json& object) : object_{object} {}

  template <class Field>
  void field(const char* key, const Field& value) {
    object_[key] = json_of(value);
  }
  /// Left out while it is empty.
  template <class Field>
  void extra(const char* key, const Field& value) {
    const Json json = json_of(value);
    if (!json.is_null() && json != Json(std::string{})) object_[key] = json;
  }

 private:
  template <class Field>
  static Json json_of(const Field& value);

  Json& object_;
};

std::string_view cause_of(const Json::exception& error) { return cut(error.what(), ' ').second; }

struct FieldError : InputError {
  FieldError(std::string place, std::string cause)
      : InputError{place.empty() ? cause : place + ": " + cause},
        pointer{std::move(place)},
        problem{std::move(cause)} {}

  std::string pointer;
  std::string problem;
};

class Reader {
 public:
  explicit Reader(const Json& object) : object_{object} {}

  template <class Field>
  void field(const char* key, Field& value) const {
    if (!object_.contains(key)) throw FieldError{"", fmt::format("\"{}\" is missing", key)};
    read_at(key, object_[key], value);
  }
  template <class Field>
  void extra(const char* key, Field& value) const {
    if (object_.contains(key)) field(key, value);
  }

 private:
  template <class Field>
  static void read(const Json& json, Field& value);

  /// Adds `step` to the place of any error.
  template <class Field>
  static void read_at(const auto& step, const Json& json, Field& value) try {
    read(json, value);
  } catch (const FieldError& error) {
    throw FieldError{fmt::format("/{}{}", step, error.pointer), error.problem};
  } catch (const InputError& error) {
    throw FieldError{fmt::format("/{}", step), error.what()};
  } catch (const Json::exception& error) {
    throw FieldError{fmt::format("/{}", step), std::string{cause_of(error)}};
  }

  const Json& object_;
};

template <class Record, class Kind>
concept A = std::same_as<std::remove_const_t<Record>, Kind>;

void describe(auto& json, A<Decline> auto& decline) {
  json.field("component", decline.component);
  json.field("reason", decline.reason);
  json.extra("nested_in", decline.nested_in);
}

void describe(auto& json, A<TimeSpread> auto& spread) {
  json.field("repeats", spread.repeats);
  json.field("min_s", spread.minimum);
  json.field("max_s", spread.maximum);
  json.field("mean_s", spread.mean);
  json.field("stddev_s", spread.deviation);
}

void describe(auto& json, A<TimeSplit> auto& split) {
  for (const auto& [name, part] : time_parts)
    json.field(fmt::format("{}_s", name).c_str(), split.*part);
}

void describe(auto& json, A<LinkLoad> auto& link) {
  json.field("link", link.name);
  json.field("bytes", link.bytes);
  json.field("utilisation", link.utilisation);
}

void describe(auto& json, A<Explanation> auto& explanation) {
  json.field("split", explanation.split);
  json.field("lower_bound_s", explanation.lower_bound);
  json.extra("bound_by", explanation.bound_resource);
  json.field("busiest_links", explanation.busiest_links);
}

void describe(auto& json, A<CallTotal> auto& total) {
  json.field("call", total.call);
  json.field("count", total.count);
  json.field("bytes", total.bytes);
  json.field("time_s", total.time);
  json.extra("served_by", total.served_by);
}

void describe(auto& json, A<CriticalCall> auto& critical) {
  json.field("call", critical.call);
  json.field("time_s", critical.time);
}

void describe(auto& json, A<TraceTotal> auto& total) {
  json.field("name", total.name);
  json.field("value", total.value);
}

void describe(auto& json, A<WorkloadBreakdown> auto& breakdown) {
  json.field("compute_s", breakdown.compute);
  json.field("exposed_communication_s", breakdown.exposed_communication);
  json.field("overlapped_communication_s", breakdown.overlapped_communication);
  json.field("ideal_network_s", breakdown.ideal_network_time);
  json.extra("recorded_s", breakdown.recorded_time);
  json.extra("recorded_communication_s", breakdown.recorded_communication);
  json.field("calls", breakdown.calls);
  json.field("critical_path", breakdown.critical_path);
  json.extra("rank_ends_s", breakdown.rank_ends);
  json.extra("trace_totals", breakdown.trace_totals);
  json.extra("notes", breakdown.notes);
}

void describe(auto& json, A<Row> auto& row) {
  json.extra("index", row.index);
  json.field("point", row.point);
  json.extra("workload", row.workload);
  if (row.workload.empty()) json.field("collective", row.collective);
  json.extra("communicator", row.communicator);
  json.field("algorithm", row.algorithm);
  json.extra("parameters", row.parameters);
  json.field("variant", row.variant);
  json.field("ranks", row.ranks);
  if (row.workload.empty()) json.field("size", row.size);
  json.extra("calls", row.calls);
  json.extra("ranks_per_node", row.ranks_per_node);
  json.extra("conditions", row.conditions);
  json.field("time_s", row.time);
  json.field("messages", row.messages);
  json.field("served_by", row.dispatch_result.served_by);
  json.extra("how", row.dispatch_result.how);
  json.field("declined", row.dispatch_result.declined);
  json.extra("error", row.dispatch_result.error);
  json.field("verdict", row.verdict);
  json.extra("approximation", row.approximation);
  json.extra("checks", row.checks);
  json.extra("failure", row.failure);
  json.extra("reason", row.reason);
  json.extra("reproduce", row.reproduce);
  json.extra("call_ends_s", row.call_ends);
  json.extra("communicator_ends_s", row.communicator_ends);
  json.extra("spread", row.spread);
  json.extra("explanation", row.explanation);
  json.extra("breakdown", row.breakdown);
}

void describe(auto& json, A<Shard> auto& shard) {
  json.field("number", shard.number);
  json.field("count", shard.count);
}

void describe(auto& json, A<Results> auto& results) {
  json.extra("name", results.name);
  json.extra("backend", results.backend);
  json.extra("scenario_file", results.scenario_file);
  json.extra("scenario", results.scenario_text);
  json.extra("study", results.study);
  json.extra("points", results.points);
  json.extra("shard", results.shard);
  json.extra("unfinished_points", results.unfinished_points);
}

template <class Field>
concept Plain = std::is_arithmetic_v<Field> || std::same_as<Field, std::string>;
template <class Field>
concept Measured = A<Field, Bytes> || A<Field, Seconds>;
template <class Field>
concept Optional = requires(Field field) { field.has_value(); };

template <class Field>
Json Writer::json_of(const Field& value) {
  Json json = Json::object();
  if constexpr (Plain<Field>) {
    json = value;
  } else if constexpr (std::is_enum_v<Field>) {
    json = name_of(value);
  } else if constexpr (Measured<Field>) {
    json = value.value;
  } else if constexpr (Optional<Field>) {
    json = value ? json_of(*value) : Json{};
  } else if constexpr (A<Field, Coordinates>) {
    for (const auto& [key, text, is_json] : value)
      json[key] = is_json ? Json::parse(text) : Json(text);
  } else if constexpr (std::ranges::range<Field>) {
    json = Json::array();
    for (const auto& item : value) json.push_back(json_of(item));
  } else {
    Writer writer{json};
    describe(writer, value);
  }
  return json;
}

template <class Enum>
Enum enumerator_named(const std::string& name, Enum last) {
  std::vector<std::string_view> names;
  for (int i = 0; i <= static_cast<int>(last); ++i) names.push_back(name_of(static_cast<Enum>(i)));
  return static_cast<Enum>(index_of_name("value", name, names));
}

/// Unlike the library, it neither rounds nor wraps around. No count is negative.
template <class Whole>
Whole whole_number(const Json& json) {
  const Count number = json.is_number_integer() ? json.get<Count>() : -1;
  if (number < 0 || !std::in_range<Whole>(number))
    throw InputError{fmt::format("expected a count, not {:.60}", dump_json(json))};
  return static_cast<Whole>(number);
}

template <class Field>
void Reader::read(const Json& json, Field& value) {
  if constexpr (std::integral<Field>) {
    value = whole_number<Field>(json);
  } else if constexpr (Plain<Field>) {
    json.get_to(value);
  } else if constexpr (A<Field, Collective>) {
    value = parse_collective(json.get<std::string>());
  } else if constexpr (A<Field, Verdict>) {
    value = enumerator_named(json.get<std::string>(), Verdict::not_applicable);
  } else if constexpr (A<Field, CommunicatorKind>) {
    value = enumerator_named(json.get<std::string>(), CommunicatorKind::inter);
  } else if constexpr (Measured<Field>) {
    read(json, value.value);
  } else if constexpr (Optional<Field>) {
    if (!json.is_null()) read(json, value.emplace());
  } else if constexpr (A<Field, Coordinates>) {
    for (const auto& [key, item] : json.get_ref<const Json::object_t&>()) {
      value.push_back({key, item.is_string() ? item.template get<std::string>() : dump_json(item),
                       !item.is_string()});
    }
  } else if constexpr (std::ranges::range<Field>) {
    if (!json.is_array()) throw InputError{"expected a list"};
    value.resize(json.size());
    for (std::size_t i = 0; i < value.size(); ++i) read_at(i, json[i], value[i]);
  } else {
    const Reader reader{json};
    describe(reader, value);
  }
}

constexpr std::string_view invalid_row = "it has no ranks, no calls or a negative time";

bool is_valid(const Row& row) {
  return row.ranks >= 1 && row.calls >= 1 && row.time.value_or(Seconds{}) >= Seconds{};
}

Row row_from(const Json& json) {
  Row row;
  const Reader reader{json};
  describe(reader, row);
  if (!is_valid(row)) throw InputError{std::string{invalid_row}};
  return row;
}

void check_sense(const Results& results) {
  if (results.shard.number < 1 || results.shard.number > results.shard.count) {
    throw FieldError{"/shard", "its number must be from 1 to its count"};
  }
  for (const Row& row : results.rows) {
    if (is_valid(row)) continue;
    throw FieldError{fmt::format("/results/{}", &row - results.rows.data()),
                     std::string{invalid_row}};
  }
}

}  // namespace

std::string json_string(std::string_view text) { return dump_json(text); }

Json row_to_json(const Row& row) {
  Json json;
  Writer writer{json};
  describe(writer, row);
  if (const auto bandwidths = bandwidths_of(row)) {
    json["algorithm_bandwidth"] = bandwidths->algorithm.value;
    json["bus_bandwidth"] = bandwidths->bus.value;
  }
  return json;
}

std::string row_json(const Row& row) { return dump_json(row_to_json(row)); }

Row parse_row(std::string_view json) {
  try {
    return row_from(Json::parse(json));
  } catch (const Json::exception& error) {
    throw InputError{std::string{cause_of(error)}};
  }
}

std::string results_json(const Results& results) { return results_json(results, Json{}); }

std::string results_json(const Results& results, const Json& measured) {
  Json head{{"format", format_version}};
  Writer writer{head};
  describe(writer, results);
  if (!measured.is_null()) head["measured"] = measured;
  JsonLines document{head, "results"};
  for (const Row& row : results.rows) document.append(row_json(row));
  return document.finish();
}

Results read_results(const std::string& path) {
  return parse_results(path, read_text_file(path, max_results_size));
}

Results parse_results(const std::string& path, const std::string& text) {
  const Json json = parse_json(path, text);
  try {
    const Reader reader{json};
    int format = 0;
    reader.field("format", format);
    if (format != format_version) throw InputError{"its format is not 1"};
    Results results;
    describe(reader, results);
    reader.field("results", results.rows);
    check_sense(results);
    return results;
  } catch (const InputError& error) {
    throw InputError{
        fmt::format("{}: {:.300}; give a file that collsim run --json wrote", path, error.what())};
  }
}

}  // namespace collsim
