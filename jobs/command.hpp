#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace fanin {
class Context;
}

namespace fanin::jobs {

struct CommonArguments;

/// A subcommand's arguments. It hides CLI11, which takes long to compile, from the jobs. Names are as in
/// CLI11: "-o,--output" is an option and "files" is positional. Variables must outlive the job.
class Command {
 public:
  using Body = std::function<void(Context&)>;
  struct Spec {
    std::string names;
    std::string value_name;  ///< Shown in the help, such as "FILE".
    std::string help;
    bool required = false;
    std::vector<std::string> choices;
  };

  Command(CLI::App& app, CommonArguments& common, Body& chosen)
      : app_(&app), common_(&common), chosen_(&chosen) {}

  /// `examples` follow the options in the help.
  Command subcommand(const std::string& name, const std::string& description,
                     const std::string& examples = {}) const;
  /// Options that are added through the result stand under this heading in the help.
  Command group(const std::string& heading) const;

  void flag(const std::string& names, bool& value, const std::string& help) const;
  void option(const Spec& spec, std::string& value) const;
  /// It may be repeated; a positional one takes all that is left.
  void option(const Spec& spec, std::vector<std::string>& values) const;
  void option(const Spec& spec, double& value) const;
  /// A whole number, which may be written as 1e7.
  void option(const Spec& spec, std::int64_t& value, std::int64_t least, std::int64_t most = INT64_MAX) const;
  void option(const Spec& spec, std::optional<int>& value, int least) const;
  /// `parse` may throw a usage error.
  void option(const Spec& spec, const std::function<void(const std::string&)>& parse) const;

  /// Makes this command a job: it gets the options that all jobs have, and `body` runs if it is chosen.
  void runs(Body body) const;
  CommonArguments& common() const { return *common_; }

 private:
  CLI::App* app_;
  CommonArguments* common_;
  Body* chosen_;
  std::string heading_ = "Options";
};

/// Parses the command line and runs the chosen job. Returns the exit status.
int run_program(int argc, char** argv, const std::function<void(const Command&)>& add_jobs);

}  // namespace fanin::jobs
