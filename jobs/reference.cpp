#include "reference.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <sstream>
#include <vector>

namespace fanin::jobs {
namespace {

std::vector<const CLI::App*> commands_of(const CLI::App& command) { return command.get_subcommands({}); }

bool takes_value(const CLI::Option& option) { return option.get_items_expected_max() > 0; }

std::vector<std::string> spellings(const CLI::Option& option) {
  std::vector<std::string> names;
  for (const std::string& name : option.get_snames()) names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) names.push_back("--" + name);
  return names;
}

/// What an option takes. CLI11 writes it as "FILE", or with choices as "MODE:{csv,none}".
struct OptionValue {
  std::string name;
  std::vector<std::string> choices;

  explicit OptionValue(const CLI::Option& option) : name(option.get_type_name()) {
    const std::size_t brace = name.find(":{");
    if (brace == std::string::npos) return;
    choices = CLI::detail::split(name.substr(brace + 2, name.size() - brace - 3), ',');
    name.resize(brace);
  }
};

class Candidates {
 public:
  explicit Candidates(std::string_view typed) : typed_(typed) {}

  void add(const std::string& word, const std::string& description) {
    if (word.starts_with(typed_))
      lines_ += word + '\t' + description.substr(0, description.find('\n')) + '\n';
  }
  const std::string& lines() const { return lines_; }

 private:
  std::string_view typed_;
  std::string lines_ = "words\n";
};

std::string complete_value(const CLI::Option& option, std::string_view typed) {
  const OptionValue value(option);
  if (value.name.starts_with("FILE")) return "files\n";
  if (value.name == "DIR") return "folders\n";
  Candidates candidates(typed);
  for (const std::string& choice : value.choices) candidates.add(choice, "");
  return candidates.lines();
}

/// Escapes text for roff, so that it prints verbatim and can be copied from the page into a shell.
std::string roff(const std::string& text) {
  std::string escaped;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (!escaped.empty()) escaped += '\n';
    escaped += "\\&";  // A line that starts with a dot would be a request.
    for (const auto& [plain, name] :
         {std::pair{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"^", "\\(ha"}, {"~", "\\(ti"}})
      line = CLI::detail::find_and_replace(line, plain, name);
    escaped += line;
  }
  return escaped;
}

std::string man_entry(const CLI::Option& option) {
  const OptionValue value(option);
  const std::string takes =
      value.choices.empty() ? value.name : fmt::format("{}", fmt::join(value.choices, "|"));
  return fmt::format(".TP\n\\fB{}\\fR{}\\fI{}\\fR\n{}\n",
                     roff(fmt::format("{}", fmt::join(spellings(option), ", "))),
                     option.nonpositional() ? " " : "", takes_value(option) ? roff(takes) : "",
                     roff(option.get_description()));
}

/// The options under their headings, in the order of the help.
std::string man_options(const CLI::App& command) {
  std::string text;
  for (const std::string& heading : command.get_groups()) {
    std::string entries;
    for (const CLI::Option* option : command.get_options()) {
      if (option->get_group() == heading && option != command.get_help_ptr()) entries += man_entry(*option);
    }
    // CLI11's own heading, which varies in case with its version, has the positional arguments.
    const bool is_plain = CLI::detail::to_lower(heading) == "options";
    if (!entries.empty()) text += (is_plain ? "" : ".SS " + roff(heading) + "\n") + entries;
  }
  return text;
}

std::string man_commands(const CLI::App& parent, const std::string& call) {
  std::string text;
  for (const CLI::App* command : commands_of(parent)) {
    const std::string name = call + " " + command->get_name();
    text +=
        fmt::format(".SH {}\n{}\n{}", roff(name), roff(command->get_description()), man_options(*command));
    if (!command->get_footer().empty())
      text += fmt::format(".PP\n.EX\n{}\n.EE\n", roff(command->get_footer()));
    text += man_commands(*command, name);
  }
  return text;
}

}  // namespace

std::string completions(const CLI::App& program, std::span<const std::string> before,
                        std::string_view typed) {
  const CLI::App* command = &program;
  const CLI::Option* awaits_value = nullptr;
  for (const std::string& word : before) {
    if (awaits_value != nullptr) {
      if (word != "=") awaits_value = nullptr;  // bash makes three words of --output=FILE.
    } else if (word.starts_with('-')) {
      const CLI::Option* option = command->get_option_no_throw(word);
      if (option != nullptr && takes_value(*option)) awaits_value = option;
    } else {
      for (const CLI::App* inner : commands_of(*command)) {
        if (inner->get_name() == word) command = inner;
      }
    }
  }
  if (awaits_value != nullptr) return complete_value(*awaits_value, typed);

  Candidates candidates(typed);
  if (typed.starts_with('-')) {
    for (const CLI::Option* option : command->get_options()) {
      for (const std::string& name : spellings(*option)) candidates.add(name, option->get_description());
    }
  } else if (commands_of(*command).empty()) {
    return "files\n";
  } else {
    for (const CLI::App* inner : commands_of(*command))
      candidates.add(inner->get_name(), inner->get_description());
  }
  return candidates.lines();
}

std::string man_page(const CLI::App& program) {
  return fmt::format(
      ".TH FANIN 1 \"\" \"fanin " FANIN_VERSION
      "\"\n.nh\n.ad l\n"
      ".SH NAME\nfanin \\- aggregate, join and sort tables on MPI ranks\n"
      ".SH SYNOPSIS\n\\fBfanin\\fR [\\fB\\-n\\fR \\fIN\\fR] \\fICOMMAND\\fR [\\fIFILE\\fR]... "
      "[\\fIOPTION\\fR]...\n"
      ".SH DESCRIPTION\n{}\n.PP\n{}\n.SH OPTIONS\n{}{}"
      ".SH SEE ALSO\nThe manual is installed in share/doc/fanin. Start with docs/tutorial.md.\n",
      roff(program.get_description()),
      CLI::detail::find_and_replace(roff(program.get_footer()), "\n", "\n.br\n"), man_options(program),
      man_commands(program, program.get_name()));
}

}  // namespace fanin::jobs
