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
class Table;
}  // namespace fanin

namespace fanin::jobs {

struct CommonArguments;

/// A subcommand's arguments. It hides CLI11, which is slow to compile, from the jobs. Names are as in CLI11:
/// "-o,--output" is an option and "files" is positional. Bound variables must outlive the job.
class Command {
 public:
  using Body = std::function<void(Context&)>;
  /// Builds a step's table from the previous step's table, if there is one.
  using Step = std::function<Table(Context&, const std::optional<Table>&)>;
  /// What the arguments have asked for.
  struct Choice {
    Body body;
    Step step;  ///< Only if another step may follow.
  };
  struct Spec {
    std::string names;
    std::string value_name;  ///< Shown in the help, such as "FILE".
    std::string help;
    bool required = false;
    std::vector<std::string> choices;
  };

  Command(CLI::App& app, CommonArguments& common, Choice& chosen)
      : app_(&app), common_(&common), chosen_(&chosen) {}

  /// `examples` follow the options in the help.
  Command subcommand(const std::string& name, const std::string& description,
                     const std::string& examples = {}) const;
  /// Options that are added to the result appear under this heading in the help.
  Command group(const std::string& heading) const;

  void flag(const std::string& names, bool& value, const std::string& help) const;
  void option(const Spec& spec, std::string& value) const;
  /// A repeatable option. A positional one takes all remaining arguments.
  void option(const Spec& spec, std::vector<std::string>& values) const;
  void option(const Spec& spec, double& value) const;
  /// A whole number, which may be written as 1e7.
  void option(const Spec& spec, std::int64_t& value, std::int64_t least, std::int64_t most = INT64_MAX) const;
  void option(const Spec& spec, std::optional<int>& value, int least) const;
  /// `parse` may throw a usage error.
  void option(const Spec& spec, const std::function<void(const std::string&)>& parse) const;
  /// Calls `take` for each occurrence of the option, in command-line order. A spec without a value name is a
  /// flag.
  void each(const Spec& spec, const std::function<void(const std::string&)>& take) const;
  /// The same for an option that takes all the words up to the next option.
  void each_list(const Spec& spec, const std::function<void(const std::vector<std::string>&)>& take) const;

  /// Makes this command a job. It gets the common options, and `body` runs if it is chosen. If `then` follows
  /// it, `step` is used instead.
  void runs(Body body, Step step = {}) const;
  bool is_first_step() const;
  CommonArguments& common() const { return *common_; }

 private:
  CLI::App* app_;
  CommonArguments* common_;
  Choice* chosen_;
  std::string heading_ = "Options";
};

/// Parses an option's integer value, which may be written as 1e7. Throws a usage error.
std::int64_t whole_number(const std::string& option, const std::string& text, std::int64_t least,
                          std::int64_t most);

}  // namespace fanin::jobs
