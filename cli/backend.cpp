#include "collsim/cli/backend.hpp"

#include <array>

#include <fmt/core.h>
#include <wordexp.h>

#include "collsim/cli/options.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/spelling.hpp"
#include "collsim/support/text.hpp"

namespace collsim::cli {
namespace {

std::vector<std::string> split_as_a_shell(const std::string& text) {
  wordexp_t expansion{};
  if (wordexp(text.c_str(), &expansion, WRDE_NOCMD) != 0) {
    throw InputError{fmt::format(
        "cannot split \"{}\" into words; close its quotes, and quote any of |&;<>(){{}}", text)};
  }
  std::vector<std::string> words(expansion.we_wordv, expansion.we_wordv + expansion.we_wordc);
  wordfree(&expansion);
  return words;
}

}  // namespace

BackendChoice BackendChoice::without_sim(Seconds timeout) {
  BackendChoice choice{timeout};
  choice.offers_sim_ = false;
  choice.is_launched_ = true;
  return choice;
}

std::vector<Option> BackendChoice::options(std::vector<Option> others) {
  const auto read_backend = [this](const std::string& text) {
    constexpr auto names = std::to_array<std::string_view>({"smpi", "mpi", "sim"});
    const std::size_t index =
        index_of_name("backend", text, std::span{names}.first(offers_sim_ ? 3 : 2));
    is_launched_ = index < 2;
    launch_.backend = index == 0 ? mpi::Backend::smpi : mpi::Backend::mpi;
  };
  const auto read_timeout = [this](const std::string& text) {
    launch_.timeout = Seconds{static_cast<double>(parse_int(text))};
    if (launch_.timeout <= Seconds{}) throw InputError{"give a whole number of seconds, from 1"};
  };
  for (const Option& option : std::to_array<Option>(
           {{"--backend", offers_sim_ ? "sim|smpi|mpi" : "mpi|smpi",
             offers_sim_ ? "Run in this process, under smpirun or under mpirun (sim)"
                         : "The library of mpirun or of smpirun (mpi)",
             read_backend},
            {"--launcher", "COMMAND",
             "Your own launcher, such as \"srun -p debug\"; it is given -n RANKS",
             [this](const std::string& text) { launch_.launcher = split_as_a_shell(text); }},
            {"--launcher-options", "WORDS", "More options for the launcher",
             [this](const std::string& text) {
               launch_.launcher_options = split_as_a_shell(text);
             }},
            {"--timeout", "SECONDS",
             fmt::format("How long a launched case may take before it counts as hung ({:g})",
                         launch_.timeout.value),
             read_timeout}})) {
    others.push_back(remembered(option, words_));
  }
  return others;
}

std::optional<mpi::LaunchOptions> BackendChoice::launch_options(
    const std::vector<std::string>& plugins) const {
  if (is_launched_) {
    mpi::LaunchOptions options = launch_;
    options.plugins = plugins;
    return options;
  }
  for (const std::string& word : words_) {
    if (!word.starts_with("--backend"))
      throw InputError{
          fmt::format("{} needs --backend smpi or --backend mpi", cut(word, '=').first)};
  }
  return std::nullopt;
}

}  // namespace collsim::cli
