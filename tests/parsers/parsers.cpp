#include "parsers/parsers.hpp"

#include <array>
#include <filesystem>
#include <fstream>
#include <stdexcept>

#include <fmt/core.h>

#include "collsim/calibration/measurement.hpp"
#include "collsim/core/chain/chain.hpp"
#include "collsim/importers/msccl/program.hpp"
#include "collsim/platform/simgrid/xml_check.hpp"
#include "collsim/platform/topology/site/site_wiring.hpp"
#include "collsim/reports/study.hpp"
#include "collsim/results/results_json.hpp"
#include "collsim/scenarios/scenario.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/range.hpp"
#include "collsim/support/unit_text.hpp"
#include "collsim/verify/case.hpp"
#include "parsers/samples.hpp"
#include "parsers/traces.hpp"

namespace collsim::testing {
namespace {

using Text = const std::string&;

void require(bool holds, std::string_view claim) {
  if (!holds) throw std::logic_error{fmt::format("it is not true that {}", claim)};
}

/// `rewrite` parses and then prints. What it prints must be taken, and printed alike.
void check_round_trip(Text text, std::string (*rewrite)(Text)) {
  const std::string printed = rewrite(text);
  try {
    require(rewrite(printed) == printed, printed + " is printed as it was read");
  } catch (const InputError& error) {
    require(false, fmt::format("{} is read back: {}", printed, error.what()));
  }
}

/// Gives the path of a file with these contents, in a directory that lasts as long as the process.
std::string saved(Text text, const char* name = "input") {
  static const struct Directory {
    std::string path = std::filesystem::temp_directory_path() / "collsim-parsers-XXXXXX";
    Directory() { require(mkdtemp(path.data()) != nullptr, "a temporary directory can be made"); }
    ~Directory() { std::filesystem::remove_all(path); }
  } directory;
  const std::string path = directory.path + '/' + name;
  std::filesystem::remove(path);  // Some file systems flush a file that is overwritten.
  std::ofstream{path} << text;
  return path;
}

void size(Text text) {
  check_round_trip(text, [](Text each) { return format_size(parse_size(each)); });
}

void time(Text text) {
  const Seconds time = parse_time(text);
  require(time >= Seconds{} && !format_time(time).empty(), "a time is zero or more");
}

void rate(Text text) {
  const BytesPerSecond rate = parse_rate(text);
  require(rate.value >= 0 && !format_rate(rate).empty(), "a rate is zero or more");
}

void range(Text text) {
  if (!is_range(text)) return;
  const auto values = expand_range(text, NumberKind::size, 1000);
  require(std::ranges::adjacent_find(values, std::greater_equal{}) == values.end(), "it rises");
}

void datatype(Text text) {
  check_round_trip(text, [](Text each) { return to_string(parse_datatype(each)); });
}

void selection(Text text) {
  check_round_trip(text, [](Text each) {
    return to_string(parse_selection(Collective::allreduce, CommunicatorKind::intra, each));
  });
}

void chain(Text text) {
  check_round_trip(text, [](Text each) { return to_string(Chain{parse_chain(each)}.text()); });
}

void verify_case(Text text) {
  check_round_trip(text, [](Text each) { return to_string(verify::parse_case(each)); });
}

void measurements(Text text) {
  for (const auto& row : calibration::read_measurements(std::array{saved(text)}, {4, 2}).rows) {
    require(row.time > Seconds{} && row.layout.ranks > 1 && !row.benchmark().empty(),
            "a measurement can be simulated");
  }
}

void results(Text text) {
  check_round_trip(text, [](Text each) {
    const Results read = read_results(saved(each));
    reports::study_text(read, true);
    reports::study_csv(read);
    reports::study_html(read, "");
    return results_json(read);
  });
}

void scenario(Text text) {
  int points = 0;
  const auto stop_long_sweep = [&points](const scenarios::Point& /*point*/) {
    if (++points > 40) throw InputError{"the rest of the sweep would show nothing new"};
    return std::vector{parse_selection(Collective::barrier, CommunicatorKind::intra, "auto")};
  };
  const scenarios::Scenario read{saved(text), {.algorithms = stop_long_sweep}};
  require(read.point(read.size() - 1).spec.ranks() > 0, "a point has ranks");
}

void host_list(Text text) {
  saved(text, "hosts.txt");
  scenario(R"({"platform": "hdr", "ranks": 3, "collective": "barrier",
               "placement": {"hosts": "hosts.txt"}})");
}

template <auto Parse>
void parse_site_fabric(Text text) {
  const auto graph = std::make_shared<platform::SiteGraph>(Parse("fabric", text));
  platform::SiteWiring wiring{graph, 1, {BytesPerSecond{1e9}, Seconds{}}};
  require(wiring.route(0, wiring.size().hosts - 1).links.size() >= 2, "hosts are connected");
}

void xml(Text text) { platform::check_xml({saved(text)}); }

void msccl_schedule(Text text) {
  namespace msccl = importers::msccl;
  const msccl::Program program = msccl::parse_program(text, "schedule.xml");
  const Schedule schedule = msccl::lower_program(program);
  if (msccl::find_ordering_fault(program)) return;
  for (const bool is_in_place : {false, true}) msccl::find_race(program, is_in_place);
  for (const RankSchedule& rank : schedule) {
    std::size_t step_count = 0;
    for (const auto& steps : rank.threads) step_count += steps.size();
    require(rank.sort_topologically().size() == step_count,
            "a schedule with no deadlock is acyclic");
  }
}

constexpr const char* msccl_sample =
    R"(<algo proto='Simple' nchunksperloop='2' ngpus='2' coll='allreduce' inplace='1' outofplace='1'>
<gpu id='0' s_chunks='2'><tb id='0' send='1' recv='1' chan='0'>
<step s='0' type='s' srcbuf='i' srcoff='0' cnt='2' depid='-1' hasdep='0'/>
<step s='1' type='r' dstbuf='s' dstoff='0' cnt='2' depid='-1' hasdep='1'/></tb>
<tb id='1' send='-1' recv='-1' chan='0'><step s='0' type='nop' depid='0' deps='1' hasdep='0'/>
<step s='1' type='cpy' srcbuf='s' srcoff='0' dstbuf='o' dstoff='0' cnt='2' depid='0' deps='1' hasdep='0'/></tb></gpu>
<gpu id='1' s_chunks='0'><tb id='0' send='0' recv='0' chan='0'>
<step s='0' type='rrcs' srcbuf='i' srcoff='0' dstbuf='o' dstoff='0' cnt='2' depid='-1' hasdep='0'/>
</tb></gpu></algo>)";

}  // namespace

std::span<const Parser> parsers() {
  static const std::vector<Parser> text_parsers{
      {"size", size, {"8", "1.5 KiB", "1e3 bytes"}},
      {"time", time, {"500ns", "1.5 \u00b5s", "2e-6"}},
      {"rate", rate, {"100Gbps", "12.5 GB/s", "1e3 Mibit/sec"}},
      {"range", range, {"8B..64MiB x4", "1KiB..8KiB +1KiB", "1..33"}},
      {"datatype", datatype, samples::datatypes},
      {"selection", selection, samples::selections},
      {"chain", chain, samples::chains},
      {"case", verify_case, samples::cases},
      {"log", measurements, samples::logs},
      {"csv", measurements, samples::tables},
      {"results", results, samples::results},
      {"scenario", scenario, samples::scenarios},
      {"hosts", host_list, {"# mine\nhost7\n0\r\n2..9 +2\n"}},
      {"msccl", msccl_schedule, {msccl_sample}},
      {"topology_conf",
       parse_site_fabric<platform::parse_slurm_topology>,
       {"SwitchName=a Nodes=n[1-3],\\\n m\nSwitchName=b Nodes=r[1-2]n[7,9] # rack\n"
        "SwitchName=top Switches=a,b\n"}},
      {"ibnetdiscover",
       parse_site_fabric<platform::parse_ibnetdiscover>,
       {"Switch 8 \"S-1\" # \"a\"\n[1] \"H-3\"[1] # \"n1 mlx5_0\" lid 2 4xHDR\n[2] \"S-2\"[2]\n"
        "Switch 8 \"S-2\" # \"b\"\n[1] \"H-4\"[1](4) # \"n2 mlx5_0\" lid 3 4xEDR\n"}},
      {"xml", xml, samples::platforms}};
  static const std::vector<Parser> all = [] {
    std::vector<Parser> joined = text_parsers;
    joined.append_range(list_trace_parsers(saved));
    return joined;
  }();
  return all;
}

}  // namespace collsim::testing
