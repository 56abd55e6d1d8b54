#include "command.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cmath>

#include "job.hpp"

namespace fanin::jobs {
namespace {

CLI::Option* described(CLI::Option* option, const Command::Spec& spec, const std::string& heading) {
  option->type_name(spec.value_name)->required(spec.required);
  if (option->nonpositional()) option->group(heading);
  return spec.choices.empty() ? option : option->check(CLI::IsMember(spec.choices));
}

}  // namespace

std::int64_t whole_number(const std::string& option, const std::string& text, std::int64_t least,
                          std::int64_t most) {
  long double number = 0;
  if (!CLI::detail::lexical_cast(text, number) || number != std::floor(number) || number < least ||
      number > most) {
    const std::string range =
        most >= INT32_MAX ? fmt::format("of at least {}", least) : fmt::format("from {} to {}", least, most);
    throw usage_error(fmt::format("{}: {} is not a whole number {}", option, in_quotes(text), range));
  }
  return static_cast<std::int64_t>(number);
}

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
    throw usage_error(fmt::format("{}: {} is not a number", spec.names, in_quotes(text)));
  });
}

void Command::option(const Spec& spec, std::int64_t& value, std::int64_t least, std::int64_t most) const {
  option(spec, [=, &value](const std::string& text) { value = whole_number(spec.names, text, least, most); });
}

void Command::option(const Spec& spec, std::optional<int>& value, int least) const {
  option(spec, [=, &value](const std::string& text) {
    value = static_cast<int>(whole_number(spec.names, text, least, INT32_MAX));
  });
}

void Command::each(const Spec& spec, const std::function<void(const std::string&)>& take) const {
  CLI::Option* added = spec.value_name.empty()
                           ? app_->add_flag_callback(
                                 spec.names, [take] { take(""); }, spec.help)
                           : app_->add_option_function<std::string>(spec.names, take, spec.help);
  described(added, spec, heading_)->trigger_on_parse();
}

void Command::each_list(const Spec& spec,
                        const std::function<void(const std::vector<std::string>&)>& take) const {
  described(app_->add_option_function<std::vector<std::string>>(spec.names, take, spec.help), spec, heading_)
      ->trigger_on_parse();
}

bool Command::is_first_step() const { return common_->steps.empty(); }

void Command::runs(Body body, Step step) const {
  const Command job = group("Every job");
  Options& context = common_->context;
  job.option({"--memory", "SIZE", "Memory per rank, such as 256M (default: a share of what is allowed)"},
             [&context](const std::string& text) { context.memory = parse_size(text, "--memory"); });
  job.option({"--scratch", "DIR", "Folder for spill files (default: TMPDIR)"},
             [&context](const std::string& text) { context.scratch = text; });
  job.option({"--partitions", "N", "Partitions to split the input into (default: by its size)"},
             [&partitions = common_->partitions](const std::string& text) {
               partitions = static_cast<int>(whole_number("--partitions", text, 1, INT32_MAX));
             });
  job.option(
      {"--shuffle", "ROUTE", "auto, flat, hosts, or a number of ranks to treat as a host (default: auto)"},
      [&context](const std::string& text) { context.shuffle = text; });
  job.option({"--metrics", "FILE.json", "Write times and counts for each stage and rank"},
             [&context](const std::string& text) { context.metrics = text; });
  job.flag("--overwrite", common_->overwrite,
           "Replace an existing output file, once the new one is complete");
  job.flag("-q,--quiet", common_->quiet, "No progress and no summary line");
  job.option({"-n,--ranks", "N", "Start N ranks on this machine"}, common_->ranks, 1);
  app_->callback([chosen = chosen_, choice = Choice{std::move(body), std::move(step)}] { *chosen = choice; });
}

}  // namespace fanin::jobs
