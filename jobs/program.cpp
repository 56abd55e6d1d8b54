#include "program.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <iostream>

#include "fanin/front_end.hpp"
#include "fanin/simd.hpp"
#include "job.hpp"
#include "reference.hpp"
#include "shell_words.hpp"

namespace fanin::jobs {
namespace {

using Words = std::vector<std::string>;

using AddJobs = std::function<void(const Command&)>;

const Words step_names{"groupby", "transform", "select", "stats", "logreg", "kmeans"};

/// Splits the arguments at each `then` that starts a step. Any other `then` is a file name or an option's
/// value.
std::vector<Words> split_steps(const Words& words) {
  std::vector<Words> steps(1);
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "then" && word + 1 != words.end() && std::ranges::count(step_names, word[1]) > 0) {
      steps.emplace_back();
    } else {
      steps.back().push_back(*word);
    }
  }
  return steps;
}

/// The full name of the subcommand that the arguments selected, such as "fanin generate table".
std::string innermost(const CLI::App* app) {
  std::string call = app->get_name();
  while (!app->get_subcommands().empty()) {
    app = app->get_subcommands().front();
    call += " " + app->get_name();
  }
  return call;
}

void describe_program(CLI::App& app, CommonArguments& common, Command::Choice& choice,
                      const AddJobs& add_jobs) {
  app.name("fanin");
  app.description(
      "Aggregates, joins and sorts tables from CSV, Parquet, HDF5 and netCDF files, on MPI ranks.");
  app.set_version_flag("--version", [] {
    return fmt::format("fanin " FANIN_VERSION "\ninstruction set: {}", instruction_set());
  });
  app.require_subcommand(0, 1);
  app.footer(
      "Steps combine: fanin STEP FILE... [options] [then STEP [options]]...\n"
      "A step is groupby, transform or select, and the last may be stats, logreg or kmeans.\n\n"
      "Run it alone, with -n N, or under mpirun or srun. \"fanin COMMAND --help\" shows a command's options "
      "and "
      "examples.");
  app.get_formatter()->column_width(32);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  const Command program(app, common, choice);
  program.option({"-n,--ranks", "N", "Start N ranks on this machine"}, common.ranks, 1);
  add_jobs(program);
}

/// What `fanin __manual` prints for the build, or `fanin __complete WORD...` for a shell.
std::optional<std::string> reference_text(const Words& words, const AddJobs& add_jobs) {
  const bool completes = words.size() > 1 && words.front() == "__complete";
  if (!completes && words != Words{"__manual"}) return std::nullopt;
  const std::vector<Words> steps =
      split_steps(completes ? Words(words.begin() + 1, words.end() - 1) : Words());
  CommonArguments common;
  common.steps.resize(steps.size() - 1);
  Command::Choice choice;
  CLI::App app;
  describe_program(app, common, choice, add_jobs);
  if (!completes) return man_page(app);
  if (steps.back().empty() || steps.back().back() != "then")
    return completions(app, steps.back(), words.back());
  for (CLI::App* command : app.get_subcommands({})) {
    if (std::ranges::count(step_names, command->get_name()) == 0) app.remove_subcommand(command);
  }
  return completions(app, {}, words.back());
}

/// Throws a usage error, or `CLI::Success` if the arguments ask for help or the version.
void parse_step(CLI::App& app, const Words& words, const Command::Choice& choice,
                const CommonArguments& common, bool is_last) {
  std::string mistake;
  try {
    app.parse(Words(words.rbegin(), words.rend()));
    if (!choice.body) mistake = "a command is needed";
    if (choice.body && !is_last && !choice.step) mistake = "then can only follow a step that gives a table";
  } catch (const CLI::Success&) {
    throw;
  } catch (const std::runtime_error& error) {
    const auto unknown = app.remaining(true);  // An unknown option is the likely cause of any other error.
    mistake = unknown.empty() ? error.what() : "unknown argument " + in_quotes(unknown.front());
  }
  const bool stray_then =
      mistake == "unknown argument \"then\"" ||
      (std::ranges::count(common.input.files, "then") > 0 && !std::filesystem::exists("then"));
  if (stray_then) mistake = "then must be followed by groupby, transform, select, stats, logreg or kmeans";
  if (!mistake.empty())
    throw usage_error(fmt::format("{} (see {} --help)", printable(mistake), innermost(&app)));
}

/// Open MPI 5's launcher buffers a rank's incomplete line of standard output. If a line arrives on standard
/// error first, it sends the buffered bytes there too, and the result loses them.
bool messages_would_cut_result(const std::string& path) {
  const bool prints = path.empty() || path == "-" || path == "/dev/stdout" || path == "/dev/fd/1";
  return prints && std::getenv("PRTE_LAUNCHED") != nullptr;
}

/// Execs the launcher of the MPI that fanin was built with, to run the same arguments on `ranks` ranks.
[[noreturn]] void launch(int ranks, int argc, char** argv) {
  Words words{FANIN_MPIEXEC, FANIN_MPIEXEC_RANKS_FLAG, std::to_string(ranks),
              std::filesystem::read_symlink("/proc/self/exe")};
  words.insert(words.end(), argv + 1, argv + argc);
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  forget_inherited_launch();
  execv(pointers.front(), pointers.data());
  throw Error(fmt::format("cannot start {}: {}", FANIN_MPIEXEC, std::strerror(errno)));
}

}  // namespace

int run_program(int argc, char** argv, const std::function<void(const Command&)>& add_jobs) {
  const Words arguments(argv + 1, argv + argc);
  if (const auto text = reference_text(arguments, add_jobs))
    return (std::cout << *text << std::flush) ? 0 : 1;
  CommonArguments common{.context = {.setting_style = as_flag}, .command_line = command_line(argc, argv)};
  Command::Choice choice;
  try {
    const std::vector<Words> steps = split_steps(arguments);
    for (const Words& words : steps) {
      if (choice.step) common.steps.push_back(std::exchange(choice, {}).step);
      CLI::App app;
      describe_program(app, common, choice, add_jobs);
      try {
        parse_step(app, words, choice, common, &words == &steps.back());
      } catch (const CLI::Success& request) {
        return launched_rank().value_or(0) == 0 ? app.exit(request) : 0;
      }
    }
    if (common.ranks > 1 && !launched_rank()) launch(*common.ranks, argc, argv);
  } catch (const Error& error) {
    return run(argc, argv, [&error](Context& /*ctx*/) { throw error; }, {.setting_style = as_flag});
  }
  if (messages_would_cut_result(common.output.path)) common.quiet = true;
  common.context.progress = !common.quiet;
  if (common.context.metrics) common.context.overwrite_metrics = common.overwrite;
  return run(
      argc, argv,
      [&](Context& ctx) {
        if (common.ranks && *common.ranks != ctx.size())
          throw usage_error(fmt::format("-n is {}, but a launcher has started {}: leave one of the two out",
                                        *common.ranks, counted(ctx.size(), "rank")));
        choice.body(ctx);
      },
      common.context);
}

}  // namespace fanin::jobs
