#include "bindings/options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <cmath>

#include "fanin/wording.hpp"

namespace fanin::bindings {
namespace {

/// An option's name, and where its value goes.
class Field {
 public:
  template <class T>
  Field(const char* name, T& target)
      : name(name), take([name, &target](const std::string& text) { parse(name, text, target); }) {}
  /// An option that is one of some words.
  template <class Target, class T>
  Field(const char* name, Target& target, std::vector<std::pair<std::string, T>> choices)
      : name(name), take([name, &target, choices = std::move(choices)](const std::string& text) {
          std::vector<std::string> words;
          for (const auto& [word, value] : choices) {
            if (word == text) return void(target = value);
            words.push_back(word);
          }
          throw refusal(name, text, fmt::format("one of {}", fmt::join(words, ", ")));
        }) {}

  const char* name;
  std::function<void(const std::string&)> take;

 private:
  static Error refusal(const char* name, const std::string& text, const std::string& wanted) {
    return wrong_call(fmt::format("{}: {} is not {}", name, in_quotes(text), wanted));
  }

  static void parse(const char* /*name*/, const std::string& text, std::string& target) { target = text; }
  static void parse(const char* /*name*/, const std::string& text, std::vector<std::string>& target) {
    target.push_back(text);
  }
  static void parse(const char* /*name*/, const std::string& text, Strings& target) {
    target.list.push_back(text);
  }
  static void parse(const char* name, const std::string& text, bool& target) {
    if (text != "true" && text != "false") throw refusal(name, text, "true or false");
    target = text == "true";
  }
  static void parse(const char* name, const std::string& text, char& target) {
    if (text.size() != 1) throw refusal(name, text, "one character");
    target = text.front();
  }
  template <class T>
    requires std::is_arithmetic_v<T>
  static void parse(const char* name, const std::string& text, T& target) {
    const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), target);
    const auto size = static_cast<double>(target);
    if (failure != std::errc() || end != text.data() + text.size() || !std::isfinite(size) || size < 0)
      throw refusal(name, text, std::integral<T> ? "a whole number of at least 0" : "a number of at least 0");
  }
  template <class T>
  static void parse(const char* name, const std::string& text, std::optional<T>& target) {
    parse(name, text, target.emplace());
  }
};

template <class T>
using Choices = std::vector<std::pair<std::string, T>>;

void fill_fields(fanin_list list, const std::vector<Field>& fields) {
  for (const std::string& option : strings_of(list)) {
    const std::size_t equals = option.find('=');
    if (equals == std::string::npos)
      throw wrong_call(fmt::format("the option {} is not name=value", in_quotes(option)));
    const std::string name = option.substr(0, equals);
    const auto field = std::ranges::find(fields, name, &Field::name);
    if (field == fields.end()) {
      std::vector<const char*> names(fields.size());
      std::ranges::transform(fields, names.begin(), &Field::name);
      throw wrong_call(
          fmt::format("there is no option {} here; there are {}", in_quotes(name), fmt::join(names, ", ")));
    }
    field->take(option.substr(equals + 1));
  }
}

template <class ModelOptions>
void fill_model(fanin_list list, ModelOptions& options, std::vector<Field> fields) {
  fields.insert(fields.end(), {{"features", options.features},
                               {"ignore", options.ignore},
                               {"tolerance", options.tolerance},
                               {"max_iterations", options.max_iterations},
                               {"drop_missing", options.drop_missing},
                               {"depth", options.depth}});
  fill_fields(list, fields);
}

}  // namespace

ContextOptions context_options(fanin_list list) {
  ContextOptions options;
  std::optional<std::string> memory;
  std::string language = "c";
  int progress = 0;
  fill_fields(list, {{"memory", memory},
                     {"scratch", options.scratch},
                     {"metrics", options.metrics},
                     {"overwrite_metrics", options.overwrite_metrics},
                     {"round_bytes", options.round_bytes},
                     {"shuffle", options.shuffle},
                     {"checkpoint_seconds", options.checkpoint_seconds},
                     {"progress", progress, Choices<int>{{"false", 0}, {"true", 1}, {"bar", 2}}},
                     {"language", language}});
  if (memory) options.memory = parse_size(*memory, "memory");
  options.setting_style = style_of_language(language);
  options.progress = progress > 0;
  options.progress_as_bar = progress == 2;
  return options;
}

ReadOptions read_options(fanin_list list) {
  using Quotes = ReadOptions::Quotes;
  ReadOptions options;
  fill_fields(list,
              {{"partitions", options.partitions},
               {"delimiter", options.delimiter},
               {"skip", options.skip},
               {"header", options.header},
               {"decimal_comma", options.decimal_comma},
               {"quotes", options.quotes, Choices<Quotes>{{"csv", Quotes::csv}, {"none", Quotes::none}}},
               {"missing", options.missing},
               {"comment", options.comment},
               {"skip_after_header", options.skip_after_header},
               {"skip_footer", options.skip_footer},
               {"row_names", options.row_names},
               {"bad_rows", options.bad_rows},
               {"overwrite", options.overwrite},
               {"table", options.table}});
  return options;
}

GroupOptions group_options(fanin_list list) {
  GroupOptions options;
  fill_fields(list, {{"weight", options.weight}, {"sort", options.sort}, {"depth", options.depth}});
  return options;
}

JoinOptions join_options(fanin_list list) {
  JoinOptions options;
  fill_fields(list, {{"on", options.on}, {"how", options.how}, {"name", options.name}});
  return options;
}

StatsOptions stats_options(fanin_list list) {
  StatsOptions options;
  fill_fields(list, {{"columns", options.columns},
                     {"ignore", options.ignore},
                     {"corr", options.corr},
                     {"depth", options.depth}});
  return options;
}

LogregOptions logreg_options(fanin_list list) {
  LogregOptions options;
  fill_model(list, options, {{"label", options.label}, {"positive", options.positive}, {"l2", options.l2}});
  return options;
}

KmeansOptions kmeans_options(fanin_list list) {
  KmeansOptions options;
  fill_model(list, options, {{"clusters", options.clusters}, {"seed", options.seed}});
  return options;
}

OutputOptions output_options(fanin_list list) {
  OutputOptions options;
  fill_fields(list, {{"overwrite", options.overwrite},
                     {"pretty", options.pretty},
                     {"command", options.command},
                     {"checkpoint", options.checkpoint}});
  return options;
}

ArrowOptions arrow_options(fanin_list list) {
  using To = ArrowOptions::To;
  ArrowOptions options;
  fill_fields(list, {{"to", options.to, Choices<To>{{"all", To::all}, {"own", To::own}, {"root", To::root}}},
                     {"decode_times", options.decode_times}});
  return options;
}

BatchOptions batch_options(fanin_list list) {
  BatchOptions options;
  fill_fields(list, {{"batch_rows", options.batch_rows}, {"decode_times", options.decode_times}});
  return options;
}

BatchTreeOptions batch_tree_options(fanin_list list) {
  BatchTreeOptions options;
  fill_fields(list, {{"batch_rows", options.batch_rows},
                     {"decode_times", options.decode_times},
                     {"depth", options.depth},
                     {"neutral_zero", options.neutral_zero}});
  return options;
}

}  // namespace fanin::bindings
