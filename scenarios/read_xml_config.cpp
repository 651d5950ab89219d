#include "collsim/scenarios/read_xml_config.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <fmt/format.h>
#include <tinyxml2.h>

#include "collsim/platform/simgrid_option.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/text.hpp"

namespace collsim::scenarios {
namespace {

using platform::SimgridOption;

/// A function of a message's size, as SimGrid writes one: a constant, or "size:a:b;size:a:b" for
/// a + b * bytes above each size.
class SizeFunction {
 public:
  struct Piece {
    double constant = 0;
    double per_byte = 0;
  };

  explicit SizeFunction(double constant = 0) : pieces_{{Bytes{}, {constant}}} {}

  void parse(std::string_view text, bool is_overhead) {
    for (const std::string_view entry : split(text, ';')) {
      if (trim(entry).empty()) continue;
      std::vector<double> numbers;
      for (const std::string_view part : split(entry, ':')) {
        numbers.push_back(parse_real(trim(part)));
        const bool is_in_range = numbers.back() >= 0 && numbers.back() < 1e18;
        if (!is_in_range) throw InputError{"its numbers must be from 0 to 1e18"};
      }
      if (numbers.size() == 1) numbers.insert(numbers.begin(), 0);
      numbers.resize(3);
      const Bytes from{numbers[0] > 0 ? static_cast<Count>(numbers[0]) + 1 : 0};
      pieces_[from] = {numbers[1], numbers[2]};
    }
    // SMPI extends an overhead's first piece down to zero.
    if (is_overhead && pieces_.size() > 1 && pieces_.begin()->second.constant == 0)
      pieces_.begin()->second = std::next(pieces_.begin())->second;
  }

  Piece get_piece(Bytes size) const { return std::prev(pieces_.upper_bound(size))->second; }
  void collect_thresholds(std::set<Bytes>& thresholds) const {
    for (const auto& [from, piece] : pieces_) thresholds.insert(from);
  }

 private:
  std::map<Bytes, Piece> pieces_;
};

class XmlConfig {
 public:
  void add_option(std::string_view name, std::string_view value) {
    switch (const SimgridOption option = platform::classify_simgrid_option(name, value)) {
      case SimgridOption::network_model:
        // The flow model gives CM02's times.
        model_ =
            value == "CM02" ? sim::Model::flow : sim::model_named(fmt::format("simgrid:{}", value));
        break;
      case SimgridOption::latency_factor:
      case SimgridOption::bandwidth_factor:
        has_factors_ = true;
        (option == SimgridOption::latency_factor ? latency_factor_ : bandwidth_factor_)
            .parse(value, false);
        break;
      case SimgridOption::send_overhead:
      case SimgridOption::isend_overhead:
        if (option == SimgridOption::send_overhead || !send_overhead_)
          send_overhead_.emplace().parse(value, true);
        break;
      case SimgridOption::receive_overhead:
        receive_overhead_.parse(value, true);
        break;
      case SimgridOption::eager_threshold:
        eager_threshold_ = Bytes{parse_count(trim(value))};
        break;
      case SimgridOption::detached_threshold:
        detached_threshold_ = Bytes{parse_count(trim(value))};
        break;
      case SimgridOption::without_effect:
      case SimgridOption::unsupported:  // The platform's builder refuses it.
        break;
    }
  }

  std::optional<sim::Model> get_model() const { return model_; }

  void apply_factors(platform::Description& description) const {
    if (!has_factors_) return;
    std::set<Bytes> thresholds;
    latency_factor_.collect_thresholds(thresholds);
    bandwidth_factor_.collect_thresholds(thresholds);
    for (const Bytes from : thresholds) {
      description.size_factors.push_back({from, latency_factor_.get_piece(from).constant,
                                          bandwidth_factor_.get_piece(from).constant});
    }
  }

  /// The overheads of the smallest messages are host costs. What larger ones pay beyond those is a
  /// protocol cost, up to the size at which SMPI stops charging overheads.
  void apply_overheads(platform::Description& description) const {
    platform::HostCosts& costs = description.costs;
    if (eager_threshold_ > Bytes{}) costs.eager_limit = eager_threshold_ - Bytes{1};
    const SizeFunction send_overhead = send_overhead_.value_or(SizeFunction{});
    costs.send_overhead = Seconds{send_overhead.get_piece({}).constant};
    costs.receive_overhead = Seconds{receive_overhead_.get_piece({}).constant};

    std::set<Bytes> thresholds;
    send_overhead.collect_thresholds(thresholds);
    receive_overhead_.collect_thresholds(thresholds);
    thresholds.erase(thresholds.lower_bound(detached_threshold_), thresholds.end());
    for (const Bytes from : thresholds) {
      const auto send = send_overhead.get_piece(from);
      const auto receive = receive_overhead_.get_piece(from);
      const Seconds latency = Seconds{send.constant} - costs.send_overhead +
                              Seconds{receive.constant} - costs.receive_overhead;
      const double per_byte = send.per_byte + receive.per_byte;
      if (description.protocols.empty() && latency <= Seconds{} && per_byte == 0) continue;
      description.protocols.push_back(
          {from, std::max(latency, Seconds{}),
           per_byte > 0 ? BytesPerSecond{1 / per_byte} : platform::HostCosts::instant});
    }
    if (!description.protocols.empty()) description.protocols.push_back({detached_threshold_});
  }

 private:
  std::optional<sim::Model> model_;
  bool has_factors_ = false;
  SizeFunction latency_factor_{1};
  SizeFunction bandwidth_factor_{1};
  std::optional<SizeFunction> send_overhead_;
  SizeFunction receive_overhead_;
  // SMPI's defaults.
  Bytes eager_threshold_;
  Bytes detached_threshold_ = kibibytes(64);
};

}  // namespace

std::optional<sim::Model> read_xml_config(const platform::XmlFile& file,
                                          platform::Description& description) {
  if (!file.text->contains("<config")) return std::nullopt;
  tinyxml2::XMLDocument document;
  // The platform's builder reports a malformed file.
  if (document.Parse(file.text->data(), file.text->size()) != tinyxml2::XML_SUCCESS ||
      document.RootElement() == nullptr) {
    return std::nullopt;
  }
  XmlConfig config;
  for (const auto* element = document.RootElement()->FirstChildElement("config");
       element != nullptr; element = element->NextSiblingElement("config")) {
    for (const auto* prop = element->FirstChildElement(); prop != nullptr;
         prop = prop->NextSiblingElement()) {
      const char* const name = prop->Attribute("id");
      const char* const value = prop->Attribute("value");
      if (name == nullptr || value == nullptr) continue;
      try {
        config.add_option(name, value);
      } catch (const InputError& error) {
        throw InputError{fmt::format(R"({}:{}: the option "{}": {})", file.path, prop->GetLineNum(),
                                     name, error.what())};
      }
    }
  }
  config.apply_factors(description);
  config.apply_overheads(description);
  return config.get_model();
}

}  // namespace collsim::scenarios
