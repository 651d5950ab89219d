#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/core.h>

#include "collsim/core/chain/chain.hpp"
#include "collsim/scenarios/keys.hpp"
#include "collsim/scenarios/read_point.hpp"

namespace collsim::scenarios {
namespace {

std::string text_of(const Value& scalar) {
  return scalar.is_text() ? scalar.text() : scalar.json();
}

/// Nothing where a sweep leaves the setting out.
std::optional<std::string> setting_text(const Section& link, const std::string& key) {
  if (key != "collectives" && key != "modes") {
    const auto value = link.one(key);
    return value ? std::optional{text_of(*value)} : std::nullopt;
  }
  const Value names = *link.object().find(key);
  if (!names.is_list()) return names.text();
  std::string joined;
  for (std::size_t i = 0; i < names.length(); ++i)
    joined += fmt::format("{}{}", i == 0 ? "" : "+", names[i].text());
  return joined;
}

LinkText link_in(const Value& text) {
  const std::vector<LinkText> links = text.parse(parse_chain).links;
  if (links.size() != 1) text.fail(R"(give one name in each entry, as in ["sharp", "auto"])");
  return links[0];
}

LinkText read_link(const Section& scenario, const Value& given) {
  if (!given.is_object()) return link_in(given);
  LinkText link = link_in(given.at("name", "\"sharp\""));
  const Section section = scenario.inner("chain." + link.name, given);
  for (std::size_t i = 0; i < given.member_count(); ++i) {
    const std::string key = boost::to_lower_copy(given.member(i).first);
    if (key == "name" || is_remark(key) || !given.find(key)) continue;
    if (const auto text = setting_text(section, key)) link.settings.push_back({key, *text});
  }
  return link;
}

Injection fault_in(const std::string& text) {
  const std::vector<Injection> faults = parse_chain('!' + text).faults;
  if (faults.size() != 1) throw InputError{R"(give one fault in each entry, as in "sharp:init")"};
  return faults[0];
}

Injection read_fault(const Section& scenario, const Value& given) {
  if (given.is_text()) return given.parse(fault_in);
  given.allow_keys(keys::fault);
  const Section fault = scenario.inner("faults", given);
  std::string component;
  std::string stage;
  fault.require("component", component, "\"sharp\"");
  fault.require("stage", stage, "\"init\"");
  const auto place = fault.one("on");
  return given.blame([&] {
    return fault_in(fmt::format("{}:{}@{}", component, stage, place ? text_of(*place) : "all"));
  });
}

/// Calls `read` on each entry of a list, or on a value that stands alone.
template <class Reader>
void for_each_entry(const Value& given, Reader read) {
  if (!given.is_list()) return read(given);
  for (std::size_t i = 0; i < given.length(); ++i) read(given[i]);
}

}  // namespace

ChainText read_chain_text(const Section& scenario) {
  ChainText text;
  if (const auto links = scenario.list("chain")) {
    if (links->is_text()) {
      text = links->parse(parse_chain);
    } else {
      for_each_entry(*links, [&](const Value& entry) {
        text.links.push_back(read_link(scenario, entry));
        entry.blame([&] { Chain{{.links = {text.links.back()}}}; });
      });
    }
    links->blame([&] { Chain{text}; });
  }
  if (const auto faults = scenario.list("faults")) {
    for_each_entry(*faults,
                   [&](const Value& entry) { text.faults.push_back(read_fault(scenario, entry)); });
  }
  return text;
}

bool read_chain(const Section& scenario, Point& point) {
  const Value& object = scenario.object();
  const bool has_chain = object.find("chain") && !object.is_set_later("algorithm", "chain");
  const bool has_algorithm = object.find("algorithm") && !object.is_set_later("chain", "algorithm");
  if (has_chain && has_algorithm) {
    scenario.fail("/chain",
                  R"(give "algorithm" or "chain", not both; a chain can name algorithms)");
  }
  const bool is_shmem = point.communicators.active_set.has_value();
  if (!has_chain && (has_algorithm || !is_shmem)) {
    if (object.find("faults") && !object.find("chain")) {
      scenario.fail("/faults",
                    R"(faults are injected into the components of a chain; add "chain")");
    }
    return false;
  }

  ChainText text = read_chain_text(scenario);
  text.is_shmem = is_shmem;
  if (!has_chain) text.links = parse_chain("ucc,auto").links;
  CollectiveSpec& spec = point.spec;
  scenario.read("finalizing", spec.is_finalizing);
  spec.selection = Selection{find_algorithm(spec.collective, spec.communicator(), automatic_name)};
  try {
    spec.chain = std::make_shared<const Chain>(std::move(text));
    spec.validate();
  } catch (const InputError& error) {
    scenario.fail("/faults", error.what());
  }
  return true;
}

}  // namespace collsim::scenarios
