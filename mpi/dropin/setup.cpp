#include "collsim/mpi/dropin/setup.hpp"

#include <algorithm>
#include <cstdlib>

#include <fmt/core.h>

#include "collsim/scenarios/keys.hpp"
#include "collsim/scenarios/read_point.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/spelling.hpp"
#include "collsim/support/text.hpp"
#include "collsim/support/text_file.hpp"

namespace collsim::dropin {
namespace {

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// Lets `native` pass for a link wherever a chain is read. It is taken off before the chain is
/// used.
class NativeLink final : public Component {
 public:
  explicit NativeLink(Settings& /*settings*/) {}
  Traits traits() const override { return {}; }
  std::string_view refusal(const Facts& /*facts*/, const CallContext& /*context*/) const override {
    return "it is outside the chain";
  }
  Task serve(Attempt& /*attempt*/) const override { return {}; }
};

const ComponentRegistration<NativeLink> registration{native_name};

/// The `chain` and `faults` of a file, which may be a whole scenario.
ChainText chain_in_file(const std::string& path) {
  const Document document{path, read_text_file(path)};
  const Value root{document};
  root.allow_keys(scenarios::keys::scenario);
  root.at("chain", R"(["sharp", "auto"])");
  scenarios::Sweep sweep;
  sweep.start({});
  ChainText text = scenarios::read_chain_text({root, sweep});
  if (sweep.next_path()) root.fail("it sweeps several chains; give one");
  return text;
}

bool is_switched_on(std::string_view text) {
  constexpr auto answers =
      std::to_array<std::string_view>({"0", "1", "no", "yes", "off", "on", "false", "true"});
  return !text.empty() && index_of_name("answer", text, answers) % 2 == 1;
}

template <class Reader>
void read_variable(const char* name, Reader read) {
  try {
    read(variable(name));
  } catch (const InputError& error) {
    throw InputError{fmt::format("{}: {}", name, error.what())};
  }
}

}  // namespace

Setup::Setup()
    : report_path{variable("COLLSIM_REPORT")}, trace_directory{variable("COLLSIM_TRACE")} {
  read_variable("COLLSIM_CHECK",
                [this](const std::string& text) { is_checked = is_switched_on(text); });
  read_variable("COLLSIM_PLUGINS", [](const std::string& paths) {
    for (const std::string_view path : split(paths, ':')) load_plugin(std::string{path});
  });
  read_variable("COLLSIM_CHAIN", [this](const std::string& text) {
    const bool is_file = text.ends_with(".json") || text.contains('/');
    use(is_file ? chain_in_file(text) : parse_chain(text.empty() ? automatic_name : text));
  });
}

bool Setup::is_native_requested() { return variable("COLLSIM_CHAIN") == native_name; }

void Setup::use(ChainText text) {
  chain_text = to_string(text);
  const auto is_native = [](const LinkText& link) { return link.name == native_name; };
  const auto takes_all = [](const LinkText& link) {
    return link.name == automatic_name && link.settings.empty();
  };
  if (!text.links.empty() && is_native(text.links.back()) && text.links.back().settings.empty()) {
    text.links.pop_back();
    is_all_native = text.links.empty();
  }
  if (std::ranges::any_of(text.links, is_native)) {
    throw InputError{
        "native can only end a chain, and has no settings; limit the links before it, as in "
        "auto(min_size=1KiB),native"};
  }
  if (is_all_native || (text.links.size() == 1 && takes_all(text.links[0]) && text.faults.empty()))
    return;
  may_decline = std::ranges::none_of(text.links, takes_all);
  chain = std::make_unique<const Chain>(std::move(text));
}

}  // namespace collsim::dropin
