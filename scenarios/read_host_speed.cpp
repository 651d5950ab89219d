#include "collsim/scenarios/read_host_speed.hpp"

#include <charconv>
#include <cmath>
#include <set>

#include <tinyxml2.h>

#include "collsim/support/text.hpp"

namespace collsim::scenarios {
namespace {

/// Such as `1Gf`, `2.5megaflops` or `1e9`; of a list of power states, the first. Zero if invalid.
double parse_host_speed(std::string_view list) {
  const std::string_view text = trim(cut(list, ',').first);
  double number = 0;
  const std::string_view unit{std::from_chars(text.begin(), text.end(), number).ptr, text.end()};
  if (unit.empty() || unit.starts_with('f')) return number;
  const std::size_t power = std::string_view{"kmgtpe"}.find(
      static_cast<char>(std::tolower(static_cast<unsigned char>(unit.front()))));
  return power == std::string_view::npos ? 0
                                         : number * std::pow(1e3, static_cast<double>(power + 1));
}

struct HostSpeedCollector final : tinyxml2::XMLVisitor {
  bool VisitEnter(const tinyxml2::XMLElement& element,
                  const tinyxml2::XMLAttribute* /*first*/) override {
    if (const char* speed = element.Attribute("speed")) speeds.insert(parse_host_speed(speed));
    return true;
  }

  std::set<double> speeds;
};

}  // namespace

std::optional<double> read_host_speed(const std::string& xml_text) {
  tinyxml2::XMLDocument document;
  document.Parse(xml_text.data(), xml_text.size());
  HostSpeedCollector collector;
  document.Accept(&collector);
  if (collector.speeds.size() != 1 || !std::isnormal(*collector.speeds.begin()) ||
      *collector.speeds.begin() < 0)
    return std::nullopt;
  return *collector.speeds.begin();
}

}  // namespace collsim::scenarios
