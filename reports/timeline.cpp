#include "collsim/reports/timeline.hpp"

#include <array>
#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "collsim/reports/facets.hpp"
#include "collsim/support/json/write_json.hpp"

namespace collsim::reports {
namespace {

constexpr auto activity_names =
    std::to_array<std::string_view>({"wait", "work", "send", "receive", "reduce", "copy"});

/// Perfetto keeps nanoseconds. Rounding both ends first keeps neighbours from overlapping.
double round_to_nanoseconds(Seconds time) { return std::round(time.value * 1e9); }

/// Serialises the events of one process. It reuses one JSON object for each kind of event, since
/// building a million objects takes longer than writing them.
class EventWriter {
 public:
  explicit EventWriter(std::size_t process) : process_{process} {}

  void add_metadata(EndpointId track, std::string_view name, Json arguments) {
    Json event{{"ph", "M"}, {"name", name}, {"args", std::move(arguments)}};
    append(track, event);
  }

  void add_span(const Trace::Span& span) {
    using enum Trace::Activity;
    const bool has_peer = span.activity == send || span.activity == receive;
    Json& event = has_peer ? message_span_ : local_span_;
    const double begin = round_to_nanoseconds(span.begin);
    event["name"] = span.label.empty() ? activity_names[static_cast<std::size_t>(span.activity)]
                                       : std::string_view{span.label};
    event["ts"] = begin / 1e3;
    event["dur"] = (round_to_nanoseconds(span.end) - begin) / 1e3;
    event["args"]["bytes"] = span.size.value;
    if (has_peer) event["args"]["peer"] = span.peer;
    append(span.endpoint, event);
  }

  /// Each end is an instant of its own, since an arrow can only join slices.
  void add_arrow(const Trace::Arrow& arrow, std::size_t index) {
    for (const bool is_start : {true, false}) {
      Json& event = is_start ? arrow_start_ : arrow_end_;
      event["name"] =
          is_start ? fmt::format("to {}", arrow.to) : fmt::format("from {}", arrow.from);
      event["ts"] = round_to_nanoseconds(is_start ? arrow.posted : arrow.delivered) / 1e3;
      event["bind_id"] = (process_ + 1) << 32 | index;
      event["args"]["bytes"] = arrow.size.value;
      append(is_start ? arrow.from : arrow.to, event);
    }
  }

  std::string take_text() { return std::move(text_); }

 private:
  void append(EndpointId track, Json& event) {
    // Perfetto reserves process and thread 0.
    event["pid"] = process_ + 1;
    event["tid"] = track + 1;
    (text_ += text_.empty() ? "" : ",\n") += dump_json(event);
  }

  std::size_t process_;
  std::string text_;
  Json local_span_{{"ph", "X"}};
  Json message_span_{{"ph", "X"}};
  Json arrow_start_{{"ph", "X"}, {"dur", 0}, {"flow_out", true}};
  Json arrow_end_{{"ph", "X"}, {"dur", 0}, {"flow_in", true}};
};

}  // namespace

std::string trace_events(const Row& row, const Trace& trace) {
  EventWriter writer{row.index};
  std::string title = describe(facets_of(row));
  if (row.verdict == Verdict::failed) title += " (failed)";
  if (trace.is_cut_short) title += " (only the beginning)";
  writer.add_metadata(0, "process_name", {{"name", title}});
  for (EndpointId id = 0; id < std::ssize(trace.endpoints); ++id) {
    if (trace.endpoints[id].empty()) continue;
    writer.add_metadata(id, "thread_name", {{"name", trace.endpoints[id]}});
    writer.add_metadata(id, "thread_sort_index", {{"sort_index", id}});
  }
  for (const Trace::Span& span : trace.spans) writer.add_span(span);
  for (std::size_t i = 0; i < trace.arrows.size(); ++i) writer.add_arrow(trace.arrows[i], i);
  return writer.take_text();
}

std::string timeline_json(const std::map<std::size_t, std::string>& parts) {
  JsonLines document{{{"displayTimeUnit", "ns"}}, "traceEvents"};
  for (const auto& [index, part] : parts) document.append(part);
  return document.finish();
}

}  // namespace collsim::reports
