#include <algorithm>
#include <array>
#include <charconv>
#include <deque>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <tinyxml2.h>

#include "collsim/importers/msccl/program.hpp"
#include "collsim/importers/plugin_name.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/text.hpp"

namespace collsim::importers::msccl {
namespace {

using tinyxml2::XMLElement;

constexpr Count max_chunk_count = 1 << 24;
constexpr Count max_channel = 1023;

constexpr auto step_types = std::to_array<StepType>({
    {.name = "s", .reads_source = true, .sends = true},
    {.name = "r", .receives = true, .writes_target = true},
    {.name = "rcs", .receives = true, .writes_target = true, .sends = true},
    {.name = "rrc", .receives = true, .reads_source = true, .writes_target = true},
    {.name = "rrs", .receives = true, .reads_source = true, .sends = true},
    {.name = "rrcs", .receives = true, .reads_source = true, .writes_target = true, .sends = true},
    {.name = "cpy", .reads_source = true, .writes_target = true},
    {.name = "re", .reads_source = true, .reads_target = true, .writes_target = true},
    {.name = "nop"},
});

template <class Value>
struct Named {
  std::string_view name;
  Value value;
};

constexpr auto collective_names = std::to_array<Named<Collective>>({
    {"allreduce", Collective::allreduce},
    {"allgather", Collective::allgather},
    {"alltoall", Collective::alltoall},
    {"reduce_scatter", Collective::reduce_scatter_block},
    {"reducescatter", Collective::reduce_scatter_block},
    {"broadcast", Collective::bcast},
    {"reduce", Collective::reduce},
    {"gather", Collective::gather},
    {"scatter", Collective::scatter},
});
constexpr auto protocol_names = std::to_array<Named<GpuProtocol>>(
    {{"Simple", GpuProtocol::simple}, {"LL", GpuProtocol::ll}, {"LL128", GpuProtocol::ll128}});
constexpr auto buffer_names = std::to_array<Named<BufferId>>(
    {{"i", BufferId::input}, {"o", BufferId::output}, {"s", BufferId::first_scratch}});

class Parser {
 public:
  explicit Parser(const std::string& path) : program_{.path = path} {}

  Program parse_document(std::string_view text) && {
    tinyxml2::XMLDocument document;
    if (document.Parse(text.data(), text.size()) != tinyxml2::XML_SUCCESS) {
      fail(std::max(document.ErrorLineNum(), 1),
           fmt::format("it is not well-formed XML ({})", document.ErrorName()));
    }
    const XMLElement* algo = document.FirstChildElement("algo");
    if (algo == nullptr) fail(1, "an MSCCL schedule must have an <algo> element at its top level");
    parse_algo(*algo);
    return std::move(program_);
  }

 private:
  [[noreturn]] void fail(int line, std::string_view message) const {
    throw InputError{fmt::format("{}:{}: {}", program_.path, line, message)};
  }

  std::string_view read_text(const XMLElement& element, const char* name) const {
    const char* text = element.Attribute(name);
    if (text == nullptr) {
      fail(element.GetLineNum(), fmt::format("<{}> has no attribute {}", element.Name(), name));
    }
    return trim(text);
  }

  int read_integer(const XMLElement& element, const char* name, Count min, Count max) const {
    const std::string_view text = read_text(element, name);
    int value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{} || end != text.data() + text.size() || value < min || value > max) {
      fail(element.GetLineNum(),
           fmt::format("{}=\"{:.40}\" must be an integer from {} to {}", name, text, min, max));
    }
    return value;
  }

  template <class Entry, std::size_t size>
  const Entry& read_choice(const XMLElement& element, const char* name,
                           const std::array<Entry, size>& choices) const {
    const std::string_view text = read_text(element, name);
    const auto choice = std::ranges::find(choices, text, &Entry::name);
    if (choice != choices.end()) return *choice;
    std::array<std::string_view, size> names;
    std::ranges::transform(choices, names.begin(), &Entry::name);
    fail(element.GetLineNum(),
         fmt::format("{}=\"{:.40}\" must be one of {}", name, text, fmt::join(names, ", ")));
  }

  /// The children called `name`, by their attribute `index_name`, which counts from 0 with no gaps.
  std::vector<const XMLElement*> index_children(const XMLElement& parent, const char* name,
                                                const char* index_name) const {
    std::vector<const XMLElement*> children;
    for (auto* child = parent.FirstChildElement(name); child != nullptr;
         child = child->NextSiblingElement(name)) {
      children.push_back(child);
    }
    std::vector<const XMLElement*> indexed(children.size());
    for (const XMLElement* child : children) {
      const int index = read_integer(*child, index_name, 0, std::ssize(children) - 1);
      if (indexed[index] != nullptr) {
        fail(child->GetLineNum(), fmt::format("<{}> with {}=\"{}\" is already at line {}", name,
                                              index_name, index, indexed[index]->GetLineNum()));
      }
      indexed[index] = child;
    }
    return indexed;
  }

  void parse_algo(const XMLElement& algo) {
    const int line = algo.GetLineNum();
    program_.collective = read_choice(algo, "coll", collective_names).value;
    program_.protocol = read_choice(algo, "proto", protocol_names).value;
    program_.chunk_count = read_integer(algo, "nchunksperloop", 1, max_chunk_count);
    program_.supports_in_place = read_integer(algo, "inplace", 0, 1) == 1;
    program_.supports_out_of_place = algo.Attribute("outofplace") != nullptr
                                         ? read_integer(algo, "outofplace", 0, 1) == 1
                                         : !program_.supports_in_place;
    if (!program_.supports_in_place && !program_.supports_out_of_place) {
      fail(line, "inplace and outofplace are both 0, so no call can use the schedule");
    }
    const int gpu_count = read_integer(algo, "ngpus", 1, max_chunk_count);
    const std::vector<const XMLElement*> gpus = index_children(algo, "gpu", "id");
    if (std::ssize(gpus) != gpu_count) {
      fail(line,
           fmt::format("ngpus is {}, but there are {} <gpu> elements", gpu_count, gpus.size()));
    }
    if (!has_one_vector(program_.collective) && program_.chunk_count % gpu_count != 0) {
      fail(line, fmt::format("nchunksperloop, {}, must be a multiple of ngpus, {}",
                             program_.chunk_count, gpu_count));
    }
    program_.gpus.resize(gpu_count);
    for (int id = 0; id < gpu_count; ++id) parse_gpu(*gpus[id], id);
    program_.root = algo.Attribute("root") != nullptr ? read_integer(algo, "root", 0, gpu_count - 1)
                                                      : infer_root();
  }

  /// The format has no root. In a tree it is the one GPU that only sends, or only receives.
  Rank infer_root() const {
    if (!has_root(program_.collective)) return 0;
    const bool root_sends =
        program_.collective == Collective::bcast || is_scatter(program_.collective);
    const auto is_root = [&](const Gpu& gpu) {
      return std::ranges::all_of(gpu.thread_blocks, [&](const ThreadBlock& block) {
        return (root_sends ? block.receive_peer : block.send_peer) < 0;
      });
    };
    if (std::ranges::count_if(program_.gpus, is_root) != 1) return 0;
    return static_cast<Rank>(std::ranges::find_if(program_.gpus, is_root) - program_.gpus.begin());
  }

  void parse_gpu(const XMLElement& element, int id) {
    Gpu& gpu = program_.gpus[id];
    gpu.line = element.GetLineNum();
    gpu.scratch_chunk_count = read_integer(element, "s_chunks", 0, max_chunk_count);
    std::set<std::tuple<std::string_view, int, int>> connections;
    for (const XMLElement* child : index_children(element, "tb", "id")) {
      const int channel = read_integer(*child, "chan", 0, max_channel);
      const auto read_peer = [&](const char* name) {
        const int peer = read_integer(*child, name, -1, program_.get_gpu_count() - 1);
        if (peer == id)
          fail(child->GetLineNum(), fmt::format("{} names the block's own GPU", name));
        if (peer >= 0 && !connections.emplace(name, peer, channel).second) {
          fail(child->GetLineNum(),
               fmt::format("another <tb> of this GPU has {}=\"{}\" on channel {}", name, peer,
                           channel));
        }
        return peer;
      };
      ThreadBlock block{read_peer("send"), read_peer("recv"), channel};
      for (const XMLElement* step : index_children(*child, "step", "s")) {
        block.steps.push_back(parse_step(*step, gpu, block));
      }
      gpu.thread_blocks.push_back(std::move(block));
    }
    for (const ThreadBlock& block : gpu.thread_blocks) {
      for (const Step& step : block.steps) check_dependency(step, gpu);
    }
  }

  Step parse_step(const XMLElement& element, const Gpu& gpu, const ThreadBlock& block) const {
    Step step{.type = read_choice(element, "type", step_types), .line = element.GetLineNum()};
    const StepType& type = step.type;
    if ((type.sends && block.send_peer < 0) || (type.receives && block.receive_peer < 0)) {
      fail(step.line,
           fmt::format("the step of type {} needs a peer that its <tb> does not have", type.name));
    }
    if (type.reads_source && (type.receives || type.reads_target) &&
        !is_reduction(program_.collective)) {
      fail(step.line, fmt::format("the step of type {} reduces, but {} has no op", type.name,
                                  name_of(program_.collective)));
    }
    if (type.name != "nop") step.count = read_integer(element, "cnt", 0, max_chunk_count);
    if (type.reads_source) step.source = read_chunks(element, "srcbuf", "srcoff", step.count, gpu);
    if (type.writes_target) step.target = read_chunks(element, "dstbuf", "dstoff", step.count, gpu);
    step.signals = read_integer(element, "hasdep", 0, 1) == 1;
    if (const int thread = read_integer(element, "depid", -1, max_chunk_count); thread >= 0) {
      step.dependency = {
          static_cast<std::uint32_t>(thread),
          static_cast<std::uint32_t>(read_integer(element, "deps", 0, max_chunk_count))};
    }
    return step;
  }

  Slice read_chunks(const XMLElement& element, const char* buffer_name, const char* offset_name,
                    Count count, const Gpu& gpu) const {
    const auto& [name, buffer] = read_choice(element, buffer_name, buffer_names);
    const Slice chunks{buffer, 1, read_integer(element, offset_name, 0, max_chunk_count), count};
    const Count size = buffer == BufferId::first_scratch ? gpu.scratch_chunk_count
                                                         : program_.get_chunk_count(buffer);
    if (chunks.end() > size) {
      fail(element.GetLineNum(),
           fmt::format("{} and cnt give {}[{}..{}), but that buffer has {} chunks", offset_name,
                       name, chunks.offset, chunks.end(), size));
    }
    return chunks;
  }

  void check_dependency(const Step& step, const Gpu& gpu) const {
    if (!step.dependency) return;
    const auto [thread, index] = *step.dependency;
    if (thread >= gpu.thread_blocks.size() || index >= gpu.thread_blocks[thread].steps.size()) {
      fail(step.line, fmt::format("it depends on step {} of tb {}, which this GPU does not have",
                                  index, thread));
    }
  }

  Program program_;
};

class StepSite final : public SourceSite {
 public:
  StepSite(std::string_view path, int line, int gpu, std::optional<StepId> step)
      : path_{path}, line_{line}, gpu_{gpu}, step_{step} {}

  std::string to_text() const override {
    if (!step_) return fmt::format("{}:{} (gpu {})", path_, line_, gpu_);
    return fmt::format("{}:{} (gpu {}, tb {}, step {})", path_, line_, gpu_, step_->thread,
                       step_->index);
  }

 private:
  std::string_view path_;
  int line_;
  int gpu_;
  std::optional<StepId> step_;
};

}  // namespace

Program parse_program(std::string_view text, const std::string& path) {
  return Parser{path}.parse_document(text);
}

Location locate_step(const Program& program, int gpu, std::optional<StepId> step) {
  static auto& sites = *new std::deque<StepSite>;
  static std::string_view path;
  if (path != program.path) path = keep_text(program.path);
  const Gpu& owner = program.gpus[gpu];
  const int line = step ? owner.thread_blocks[step->thread].steps[step->index].line : owner.line;
  return sites.emplace_back(path, line, gpu, step);
}

}  // namespace collsim::importers::msccl
