#include <filesystem>

#include <fmt/format.h>

#include "collsim/cli/options.hpp"
#include "collsim/mpi/launcher/command.hpp"
#include "collsim/platform/handover.hpp"
#include "collsim/platform/smpirun_export.hpp"
#include "collsim/platform/xml_export.hpp"
#include "collsim/reports/escape.hpp"
#include "collsim/scenarios/read_platform.hpp"
#include "collsim/sim/network/cluster.hpp"
#include "collsim/support/error.hpp"

namespace collsim::cli {
namespace {

namespace fs = std::filesystem;

class Export final : public Command {
 public:
  std::vector<Option> options() override {
    return {required(text_option("platform", "PLATFORM", platform_,
                                 "A preset's name, or a JSON or XML platform file")),
            required(text_option("--output", "DIRECTORY", directory_, "Where to write the files"))};
  }

  ExitStatus run() override {
    // A star that does not say how many hosts it has.
    constexpr int star_hosts = 1024;
    platform::Description description = scenarios::read_platform(platform_, star_hosts);
    if (auto* file = std::get_if<platform::XmlFile>(&description.topology)) {
      file->path = fs::absolute(file->path);
    }
    const sim::Cluster cluster{description, sim::Model::flow};
    make_directory();

    std::string hosts;
    for (platform::NodeId host = 0; host < cluster.host_count(); ++host) {
      hosts += cluster.node_name(host) + '\n';
    }
    write("hosts", hosts);
    const auto xml = platform::to_simgrid_xml(description);
    if (xml) write("platform.xml", *xml);
    write("smpirun.sh", script(description, xml && !platform::needs_rank_hosts(description)));
    for (const std::string& omission : platform::list_export_omissions(description))
      fmt::print(stderr, "collsim: not carried over: {}\n", omission);
    print_text(
        fmt::format("Exported {} hosts. Run your program on them with:\n  sh {} -np N PROGRAM\n",
                    cluster.host_count(), reports::shell_quote(directory_ + "/smpirun.sh")));
    return ExitStatus::success;
  }

 private:
  void make_directory() const {
    std::error_code error;
    fs::create_directories(directory_, error);
    if (error) throw InputError{fmt::format("cannot make {}: {}", directory_, error.message())};
  }

  void write(std::string_view name, std::string_view text) const {
    Output{fs::path{directory_} / name}.write(text);
  }

  static std::string script(const platform::Description& description, bool has_xml) {
    std::string set_up = R"(ln -s "$here/platform.xml" "$links")";
    if (!has_xml) {
      const fs::path library = mpi::smpi_platform_library({});
      // The link hides where our other libraries are.
      set_up = fmt::format(R"sh(ln -s {} "$links/platform.so"
export LD_LIBRARY_PATH={}"${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}"
export {}={})sh",
                           reports::shell_quote(library.string()),
                           reports::shell_quote(library.parent_path().string()),
                           platform::platform_variable,
                           reports::shell_quote(platform::encode_description(description)));
    }
    // The same names as platform::name_rank_hosts gives.
    const std::string_view write_hosts =
        !platform::needs_rank_hosts(description)
            ? R"(ln -s "$here/hosts" "$links")"
            : R"sh(# Each further rank of a node gets a host name of its own: host3, host3@1, host3@2.
awk -F '[: \t\r]+' '$1 != "" {
  for (left = $2 == "" ? 1 : $2; left > 0; left--) print $1 (ranks[$1]++ ? "@" (ranks[$1] - 1) : "")
}' "$here/hosts" > "$links/hosts")sh";
    return fmt::format(R"sh(#!/bin/sh
# smpirun on a collsim platform. Give it smpirun's other options, the program and its arguments.
set -e
here=$(cd "$(dirname "$0")" && pwd)
# smpirun splits paths at spaces.
links=$(mktemp -d /tmp/collsim.XXXXXX)
trap 'rm -r "$links"' EXIT
trap 'exit 130' INT TERM
{}
{}
smpirun -platform "$links/platform.{}" -hostfile "$links/hosts" \
  --cfg={} "$@"
)sh",
                       write_hosts, set_up, has_xml ? "xml" : "so",
                       fmt::join(platform::list_export_options(description), " \\\n  --cfg="));
  }

  std::string platform_;
  std::string directory_;
};

const Registration<Export> export_registration{
    "export",
    "Write a platform for your own program under smpirun",
    {"collsim export hdr --output cluster"}};

}  // namespace
}  // namespace collsim::cli
