#include "fanin/fanin.hpp"
#include "job.hpp"

namespace fanin::jobs {
namespace {

struct WordcountArguments {
  std::vector<std::string> files;
  std::optional<int> top;
  bool sort = false;
};

using WordCount = std::pair<CompactString, std::int64_t>;

/// Its name is a part of the fingerprint of stored checkpoints.
struct EmitWords {
  void operator()(std::string_view text, Emitter<WordCount>& emit) const {
    for (const Word word : words(text)) emit.emplace(word, 1);
  }
};

bool rarer(const WordCount& a, const WordCount& b) {
  return std::tie(a.second, b.first) < std::tie(b.second, a.first);
}

void wordcount(Context& ctx, const WordcountArguments& arguments, const CommonArguments& common) {
  OutputOptions output = common.output_options();
  output.checkpoint.clear();  // It is the count's, not the output's.
  check_output(ctx, common.output.path, output);

  // A checkpoint names partitions, and a later run may have other ranks.
  const auto text = ctx.text_file(
      arguments.files,
      {.partitions = common.partitions, .pieces = true, .split_by_ranks = common.checkpoint.empty()});
  const auto total = ctx.counter<std::int64_t>("words");
  auto counts =
      text.flat_map<WordCount>(EmitWords())
          .reduce_by_key(std::plus<>(), {.checkpoint = common.checkpoint, .label = "", .work_stealing = true})
          .map_values([total](std::int64_t count) { return total += count, count; });
  if (arguments.top) counts = ctx.parallelize(counts.top(*arguments.top, rarer), 1);
  if (arguments.sort) counts = counts.sort_by_key();

  const std::uint64_t rows = counts.to_table({"word", "count"}).save(common.output.path, output);
  if (!common.checkpoint.empty()) ctx.remove_checkpoint(common.checkpoint);
  report(ctx, common, counted(total.value(), "word") + ", " + counted(rows, "row") + " written");
}

}  // namespace

void add_wordcount(const Command& program) {
  const auto arguments = std::make_shared<WordcountArguments>();
  const Command command = program.subcommand("wordcount", "Count words, which are split at ASCII whitespace",
                                             "  mpirun -n 4 fanin wordcount books/ -o counts.csv\n"
                                             "  fanin wordcount 'logs/*.gz' --top 20\n");
  command.option(
      {"files", "FILE", "Text, plain or gzip or zstd: files, globs, folders, or - for standard input", true},
      arguments->files);
  command.option({"--top", "N", "Only the N most frequent words, most frequent first"}, arguments->top, 1);
  command.flag("--sort", arguments->sort, "Order the words by their bytes");
  command.common().output.add_to(command);
  add_checkpoint_options(command);
  command.runs([arguments, &common = command.common()](Context& ctx) { wordcount(ctx, *arguments, common); });
}

}  // namespace fanin::jobs
