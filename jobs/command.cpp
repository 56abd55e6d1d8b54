#include "command.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <map>

#include "base/limits.hpp"
#include "comm/world.hpp"
#include "fanin/dataset/context.hpp"
#include "job.hpp"
#include "progress.hpp"

namespace fanin::jobs {
namespace {

CLI::Option* described(CLI::Option* option, const Command::Spec& spec, const std::string& heading) {
  option->type_name(spec.value_name)->required(spec.required);
  if (option->nonpositional()) option->group(heading);
  return spec.choices.empty() ? option : option->check(CLI::IsMember(spec.choices));
}

std::int64_t whole_number(const Command::Spec& spec, const std::string& text, std::int64_t least,
                          std::int64_t most) {
  long double number = 0;
  if (!CLI::detail::lexical_cast(text, number) || number != std::floor(number) || number < least ||
      number > most) {
    const std::string range =
        most >= INT32_MAX ? fmt::format("of at least {}", least) : fmt::format("from {} to {}", least, most);
    throw detail::usage_error(
        fmt::format("{}: {} is not a whole number {}", spec.names, detail::in_quotes(text), range));
  }
  return static_cast<std::int64_t>(number);
}

std::string shell_word(const std::string& text) {
  const bool plain = !text.empty() && std::ranges::all_of(text, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::strchr("-_./:,=+", letter) != nullptr;
  });
  return plain ? text : "'" + CLI::detail::find_and_replace(text, "'", "'\\''") + "'";
}

/// The arguments as a shell would take them.
std::string command_line(int argc, char** argv) {
  std::string line = "fanin";
  for (const std::string argument : std::span(argv + 1, argv + argc)) line += " " + shell_word(argument);
  return line;
}

/// The `SettingStyle` of the program.
std::string as_flag(const Setting& setting) {
  if (setting == Setting{"clusters", {}}) return "-k";
  static const std::map<std::string, std::string> renamed{{"keys", "by"}, {"aggregates", "agg"}};
  const auto other = renamed.find(setting.name);
  std::string name = other != renamed.end() ? other->second : setting.name;
  std::ranges::replace(name, '_', '-');
  if (const auto* on = std::get_if<bool>(&setting.value)) return (*on ? "--" : "--no-") + name;
  if (const auto* number = std::get_if<std::int64_t>(&setting.value))
    return fmt::format("--{} {}", name, *number);
  if (const auto* text = std::get_if<std::string>(&setting.value))
    return fmt::format("--{} {}", name, shell_word(*text));
  return "--" + name;
}

/// How to call the subcommand that the arguments have led to.
std::string innermost(const CLI::App* app) {
  std::string call = app->get_name();
  while (!app->get_subcommands().empty()) {
    app = app->get_subcommands().front();
    call += " " + app->get_name();
  }
  return call;
}

}  // namespace

Command Command::subcommand(const std::string& name, const std::string& description,
                            const std::string& examples) const {
  CLI::App* child = app_->add_subcommand(name, description)->group("Commands");
  child->footer(examples.empty() ? "" : "Examples:\n" + examples)->require_subcommand(0, 1);
  return {*child, *common_, *chosen_};
}

Command Command::group(const std::string& heading) const {
  Command grouped = *this;
  grouped.heading_ = heading;
  return grouped;
}

void Command::flag(const std::string& names, bool& value, const std::string& help) const {
  app_->add_flag(names, value, help)->group(heading_);
}

void Command::option(const Spec& spec, const std::function<void(const std::string&)>& parse) const {
  described(app_->add_option_function<std::string>(spec.names, parse, spec.help), spec, heading_);
}

void Command::option(const Spec& spec, std::string& value) const {
  option(spec, [&value](const std::string& text) { value = text; });
}

void Command::option(const Spec& spec, std::vector<std::string>& values) const {
  CLI::Option* added = described(app_->add_option(spec.names, values, spec.help), spec, heading_);
  added->allow_extra_args(!added->nonpositional());
}

void Command::option(const Spec& spec, double& value) const {
  option(spec, [spec, &value](const std::string& text) {
    if (CLI::detail::lexical_cast(text, value) && std::isfinite(value)) return;
    throw detail::usage_error(fmt::format("{}: {} is not a number", spec.names, detail::in_quotes(text)));
  });
}

void Command::option(const Spec& spec, std::int64_t& value, std::int64_t least, std::int64_t most) const {
  option(spec, [=, &value](const std::string& text) { value = whole_number(spec, text, least, most); });
}

void Command::option(const Spec& spec, std::optional<int>& value, int least) const {
  option(spec, [=, &value](const std::string& text) {
    value = static_cast<int>(whole_number(spec, text, least, INT32_MAX));
  });
}

void Command::runs(Body body) const {
  const Command job = group("Every job");
  Options& context = common_->context;
  job.option({"--memory", "SIZE", "Memory per rank, such as 256M (default: a share of what is allowed)"},
             [&context](const std::string& text) { context.memory = detail::parse_size(text, "--memory"); });
  job.option({"--scratch", "DIR", "Folder for spill files (default: TMPDIR)"},
             [&context](const std::string& text) { context.scratch = text; });
  job.option({"--partitions", "N", "Parts to cut the input into (default: by its size)"},
             [&partitions = common_->partitions](const std::string& text) {
               partitions =
                   static_cast<int>(whole_number({"--partitions"}, text, 1, detail::most_partitions));
             });
  job.option({"--metrics", "FILE.json", "Write times and counts for each stage and rank"},
             [&context](const std::string& text) { context.metrics = text; });
  job.flag("--overwrite", common_->overwrite, "Replace an existing output file, once the new one is whole");
  job.flag("-q,--quiet", common_->quiet, "No progress and no closing line");
  app_->callback([chosen = chosen_, body = std::move(body)] { *chosen = body; });
}

Command::Body on_runtime(std::function<void(detail::Runtime&)> body) {
  return [body = std::move(body)](Context& ctx) { body(ctx.runtime()); };
}

int run_program(int argc, char** argv, const std::function<void(const Command&)>& add_jobs) {
  CLI::App app("Grouped and global aggregates of CSV, HDF5 and text files, on any number of MPI ranks.",
               "fanin");
  app.set_version_flag("--version", "fanin " FANIN_VERSION);
  app.require_subcommand(0, 1);
  app.footer(
      "Run it alone, or under mpirun or srun. \"fanin COMMAND --help\" shows a command's options and "
      "examples.");
  app.get_formatter()->column_width(32);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  CommonArguments common{.context = {.setting_style = as_flag}, .command_line = command_line(argc, argv)};
  Command::Body body;
  add_jobs({app, common, body});

  std::string mistake;
  try {
    app.parse(argc, argv);
    if (!body) mistake = "a command is needed";
  } catch (const CLI::Success& request) {
    return detail::launched_rank().value_or(0) == 0 ? app.exit(request) : 0;
  } catch (const std::runtime_error& error) {
    const auto unknown = app.remaining(true);  // A mistyped option explains whatever else is amiss.
    mistake = unknown.empty() ? error.what() : "unknown argument " + detail::in_quotes(unknown.front());
  }
  if (!mistake.empty()) {
    const Error error =
        detail::usage_error(fmt::format("{} (see {} --help)", detail::printable(mistake), innermost(&app)));
    return run(argc, argv, [&error](Context& /*ctx*/) { throw error; });
  }
  if (common.context.metrics) common.context.overwrite_metrics = common.overwrite;
  return run(
      argc, argv,
      [&](Context& ctx) {
        const Progress progress(ctx.runtime(), common.quiet);
        body(ctx);
      },
      common.context);
}

}  // namespace fanin::jobs
