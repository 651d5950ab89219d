#include "collsim/mpi/launcher/command.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <fstream>

#include <dlfcn.h>
#include <fmt/core.h>

#include "collsim/platform/fabric.hpp"
#include "collsim/platform/handover.hpp"
#include "collsim/platform/smpirun_export.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/process/workers.hpp"

namespace collsim::mpi {
namespace {

namespace fs = std::filesystem;

void append(std::vector<std::string>& words, const std::vector<std::string>& more) {
  words.append_range(more);
}

void write_lines(const fs::path& path, const std::vector<std::string>& lines) {
  std::ofstream file{path};
  for (const std::string& line : lines) file << line << '\n';
  if (!file.flush())
    throw InputError{fmt::format("cannot write {}; free some space, or set TMPDIR", path.string())};
}

fs::path find_part(std::string_view name, const LaunchOptions& options) {
  const fs::path directory = options.runner_directory.empty()
                                 ? fs::read_symlink("/proc/self/exe").parent_path()
                                 : fs::absolute(options.runner_directory);
  for (const fs::path& path :
       {directory / name, directory / COLLSIM_LIBRARIES_FROM_PROGRAMS / name}) {
    if (fs::exists(path)) return path.lexically_normal();
  }
  throw InputError{
      fmt::format("{} is not in {}; build or install all of collsim", name, directory.string())};
}

/// What goes before a program to preload `library`. The loader splits paths at spaces and colons.
std::vector<std::string> preloading(const std::string& library, const fs::path& directory) {
  if (library.find_first_of(" :") == std::string::npos) return {"env", "LD_PRELOAD=" + library};
  fs::create_symlink(library, directory / "preload.so");
  return {"env", "-C", directory, "LD_PRELOAD=./preload.so"};
}

/// The C++ library that this process runs on.
fs::path own_cxx_library() {
  Dl_info found{};
  dladdr(reinterpret_cast<const void*>(&std::terminate), &found);
  return fs::absolute(found.dli_fname);
}

bool is_in_a_batch_job() {
  return std::ranges::any_of(std::array{"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "PE_HOSTFILE"},
                             [](const char* name) { return std::getenv(name) != nullptr; });
}

/// For ranks that all run here. Each library reads its own variables and ignores the rest.
std::map<std::string, std::string> settings_for_one_machine(int ranks,
                                                            const LaunchOptions& options) {
  std::map<std::string, std::string> settings{
      {"OMPI_MCA_pml", "ob1"},
      {"OMPI_MCA_btl", "self,vader"},
      {"UCX_TLS", "self,sm"},
      {"HYDRA_LAUNCHER", "fork"},
      // Open MPI would wait a second between the signals with which it ends a failed run.
      {"OMPI_MCA_odls_base_sigkill_timeout", "0"}};
  // Open MPI counts cores, and we count hardware threads, of which a core may have two.
  if (2 * ranks > available_cores()) {
    settings.insert({{"OMPI_MCA_rmaps_base_oversubscribe", "1"},
                     {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"}});
  }
  if (ranks > available_cores() || options.is_in_background) {
    settings.insert({{"OMPI_MCA_mpi_yield_when_idle", "1"},
                     {"COLLSIM_YIELD_WHEN_IDLE", "1"},
                     {"OMPI_MCA_hwloc_base_binding_policy", "none"},
                     {"PRTE_MCA_hwloc_default_binding_policy", "none"}});
  }
  if (geteuid() == 0)
    settings.insert({{"OMPI_ALLOW_RUN_AS_ROOT", "1"}, {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"}});
  return settings;
}

VirtualCluster one_switch(int ranks) {
  VirtualCluster cluster{
      {.topology = platform::Star{ranks}, .link = {BytesPerSecond{12.5e9}, Seconds{500e-9}}}};
  const platform::Fabric fabric{cluster.description};
  for (platform::NodeId host = 0; host < ranks; ++host)
    cluster.hosts.push_back(fabric.node_name(host));
  return cluster;
}

/// These make SMPI time messages as the in-process executor does.
std::vector<std::string> smpi_settings(const VirtualCluster& cluster,
                                       const platform::HostCosts& costs) {
  std::vector<std::string> settings = platform::simgrid_options(cluster.network_model);
  append(settings, platform::list_eager_options(costs.eager_limit));
  append(settings, {"smpi/simulate-computation:no", "contexts/stack-size:1024"});
  return settings;
}

// smpirun splits paths at spaces, so it runs in the directory and sees only plain names.
Command smpirun_command(const RunRequest& first, const VirtualCluster& cluster,
                        const LaunchOptions& options, const fs::path& directory) {
  const fs::path platform_library = smpi_platform_library(options);
  fs::create_symlink(platform_library, directory / "platform.so");
  fs::create_symlink(find_part("collsim-smpi", options), directory / "runner");
  // smpirun searches the system's directory first, whose C++ library may be too old for ours.
  fs::create_symlink(own_cxx_library(), directory / "cxx.so");
  const char* const preloaded = std::getenv("LD_PRELOAD");
  write_lines(directory / "hosts", platform::name_rank_hosts(cluster.description, cluster.hosts));
  platform::Description description = cluster.description;
  if (auto* file = std::get_if<platform::XmlFile>(&description.topology)) {
    file->path = fs::absolute(file->path);
    if (file->text) {
      file->copy_path = fs::absolute(directory / "platform.xml");
      write_lines(file->copy_path, {*file->text});
    }
  }

  // The links hide where our libraries are.
  const char* const libraries = std::getenv("LD_LIBRARY_PATH");
  Command command{
      .words = options.launcher,
      .environment = {{platform::platform_variable, platform::encode_description(description)},
                      {"TMPDIR", "."},
                      {"LD_PRELOAD",
                       fmt::format("{}:./cxx.so", preloaded != nullptr ? preloaded : "")},
                      {"LD_LIBRARY_PATH",
                       fmt::format("{}:{}", platform_library.parent_path().string(),
                                   libraries != nullptr ? libraries : ".")}},
      .directory = directory};
  command.environment.insert_range(options.environment);
  if (options.launcher.empty()) command.words = {"smpirun"};
  append(command.words, {"-quiet", "-no-privatize", "--log=root.thres:warning"});
  for (const std::string& setting : smpi_settings(cluster, first.costs))
    command.words.push_back("--cfg=" + setting);
  if (!options.preload.empty()) {
    fs::create_symlink(fs::absolute(options.preload), directory / "preload.so");
    append(command.words, {"-wrapper", "env LD_PRELOAD=./preload.so:./cxx.so"});
  }
  append(command.words, options.launcher_options);
  append(command.words, {"-np", std::to_string(cluster.hosts.size()), "-platform", "./platform.so",
                         "-hostfile", "hosts", "./runner", "--job", "job"});
  return command;
}

}  // namespace

std::string smpi_platform_library(const LaunchOptions& options) {
  return find_part("libcollsim_smpi_platform.so", options);
}

bool runs_on_this_machine(const LaunchOptions& options) {
  return options.launcher.empty() && !is_in_a_batch_job();
}

Command mpirun_command(int ranks, const LaunchOptions& options) {
  Command command{.words = options.launcher, .environment = options.environment};
  if (options.launcher.empty()) {
    command.words = {COLLSIM_MPIEXEC};
    if (!is_in_a_batch_job())
      command.default_environment = settings_for_one_machine(ranks, options);
  }
  append(command.words, options.launcher_options);
  append(command.words, {"-n", std::to_string(ranks)});
  return command;
}

Command prepare_launch(std::span<const RunRequest* const> orders, const LaunchOptions& options,
                       const VirtualCluster* cluster, const std::string& directory) {
  JobHeader header{.preload =
                       options.preload.empty() ? "" : fs::absolute(options.preload).string()};
  for (const std::string& plugin : options.plugins) header.plugins.push_back(fs::absolute(plugin));
  std::vector<std::string> lines{to_line(header)};
  for (const RunRequest* order : orders) lines.push_back(to_line(*order));
  write_lines(fs::path{directory} / "job", lines);

  const RunRequest& first = *orders.front();
  const int ranks = std::max(first.test.spec.ranks(), options.fewest_ranks);
  if (options.backend == Backend::smpi) {
    return smpirun_command(first, cluster != nullptr ? *cluster : one_switch(ranks), options,
                           directory);
  }
  Command command = mpirun_command(ranks, options);
  // Concurrent launches of Open MPI share a session directory, which then none of them removes.
  if (runs_on_this_machine(options)) command.environment.emplace("TMPDIR", directory);
  if (!options.preload.empty()) {
    append(command.words, preloading(header.preload, directory));
  }
  append(command.words, {find_part("collsim-mpi", options), "--job", directory + "/job"});
  return command;
}

}  // namespace collsim::mpi
