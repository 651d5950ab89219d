#include <optional>

#include "collsim/cli/options.hpp"
#include "collsim/reports/catalogue.hpp"

namespace collsim::cli {
namespace {

class List final : public Command {
 public:
  std::vector<Option> options() override {
    return {
        plugin_option(plugins_),
        {"collective", "COLLECTIVE", "Describe this collective's algorithms (default: name all)",
         [this](const std::string& name) { collective_ = parse_collective(name); }},
        json_option(json_),
        output_option("--markdown", markdown_, "Write the declarations as a Markdown page")};
  }

  ExitStatus run() override {
    check_distinct({&json_, &markdown_}, plugins_);
    const std::vector<const Algorithm*> listed = algorithms();
    if (json_) json_.write(reports::catalogue_json(listed));
    if (markdown_) markdown_.write(reports::catalogue_markdown(listed));
    if (!json_ && !markdown_) print_text(reports::catalogue_text(listed));
    return ExitStatus::success;
  }

 private:
  std::vector<const Algorithm*> algorithms() const {
    std::vector<const Algorithm*> listed = all_algorithms();
    std::erase_if(listed, [this](const Algorithm* algorithm) {
      return collective_ && algorithm->collective != *collective_;
    });
    return listed;
  }

  std::vector<std::string> plugins_;
  std::optional<Collective> collective_;
  Output json_;
  Output markdown_;
};

const Registration<List> list_registration{
    "list",
    "Show the algorithms, their parameters and what they need",
    {"collsim list allreduce", "collsim list --json -", "collsim list --plugin libmine.so"}};

}  // namespace
}  // namespace collsim::cli
