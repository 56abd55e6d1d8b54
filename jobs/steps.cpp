#include "steps.hpp"

#include <cstdio>

#include "job.hpp"

namespace fanin::jobs {

void StepInput::add_to(const Command& command) {
  if (command.is_first_step()) command.common().input.add_to(command);
  command.option({"--let", "NAME=EXPR", "Add a column, such as 'r=sqrt(x^2+y^2)'"}, lets_);
  command.option({"--where", "EXPR", "Keep only the rows for which it is true, such as 'r<5'"}, wheres_);
  add_join_options(command.group("Joins (the other options apply to the preceding --join)"));
}

void StepInput::add_join_options(const Command& command) {
  command.each_list({"--join", "FILE", "Add the columns of another table: files, globs or folders"},
                    [this](const std::vector<std::string>& paths) { joins_.push_back({paths}); });
  const auto of_join = [&](const Command::Spec& spec, void (*set)(Join&, const std::string&)) {
    command.each(spec, [this, set, name = spec.names](const std::string& text) {
      if (joins_.empty()) throw usage_error(name + " belongs to a --join, which must stand before it");
      set(joins_.back(), text);
    });
  };
  of_join({"--on", "KEYS",
           "KEY or LEFT=RIGHT, with commas or repeated (default: the dimensions that two grids share)"},
          [](Join& join, const std::string& keys) { join.options.on.list.push_back(keys); });
  of_join({"--how", "KIND",
           "inner, left, full, semi or anti (default: lookup, where each row needs exactly one match)"},
          [](Join& join, const std::string& kind) { join.options.how = kind; });
  of_join({"--as", "NAME", "A prefix for its columns, as in NAME.column"},
          [](Join& join, const std::string& name) { join.options.name = name; });
  of_join({"--join-table", "PATH", "HDF5: its group of columns or compound dataset (default: /)"},
          [](Join& join, const std::string& path) { join.reading.table = path; });
  of_join({"--join-delimiter", "CHAR", "Its separator (default: from the data)"},
          [](Join& join, const std::string& text) { join.reading.delimiter = delimiter_named(text); });
  of_join({"--join-skip", "N", "Lines above its header (default: from the data)"},
          [](Join& join, const std::string& text) {
            join.reading.skip = static_cast<int>(whole_number("--join-skip", text, 0, INT32_MAX));
          });
  of_join({"--join-no-header", "", "It has no header"},
          [](Join& join, const std::string& /*flag*/) { join.reading.header = false; });
  of_join({"--join-decimal-point", "", "--decimal-comma does not apply to it"},
          [](Join& join, const std::string& /*flag*/) { join.decimal_point = true; });
}

Table StepInput::table(Context& ctx, const CommonArguments& common,
                       const std::optional<Table>& before) const {
  Table table = before ? *before : ctx.read_table(common.input.files, common.read_options());
  for (const Join& join : joins_) {
    ReadOptions reading = join.reading;
    reading.missing = common.input.options.missing;
    reading.decimal_comma = common.input.options.decimal_comma && !join.decimal_point;
    table = table.join(ctx.read_table(join.paths, reading), join.options);
  }
  for (const std::string& let : lets_) table = table.let(let);
  for (const std::string& where : wheres_) table = table.where(where);
  return table;
}

void runs_as_step(const Command& command, const std::shared_ptr<StepInput>& input, StepWork work,
                  std::function<std::string(std::uint64_t)> summary) {
  struct Ending {
    std::vector<std::string> order;
    std::int64_t limit = -1;
  };
  const auto ending = std::make_shared<Ending>();
  command.option({"--order-by", "COLUMNS", "Order the result, with commas or repeated; COLUMN:desc reverses"},
                 ending->order);
  command.option({"--limit", "N", "Keep only the result's first N rows"}, ending->limit, 0);
  CommonArguments& common = command.common();
  common.output.add_to(command);
  command.flag("--explain", common.explain, "Print the plan, and read no rows");
  input->add_to(command);
  add_checkpoint_options(command);

  const Command::Step step = [input, work = std::move(work), ending, &common](
                                 Context& ctx, const std::optional<Table>& before) {
    Table table = work(ctx, input->table(ctx, common, before));
    if (!ending->order.empty()) table = table.order_by(ending->order);
    return ending->limit >= 0 ? table.limit(ending->limit) : table;
  };
  command.runs(
      [step, ending, summary = std::move(summary), &common](Context& ctx) {
        std::optional<Table> before;
        for (const Command::Step& earlier : common.steps) before = earlier(ctx, before);
        const Table table = step(ctx, before);
        if (common.explain) return print_text(ctx, table.explain());
        const std::uint64_t rows = table.save(common.output.path, common.output_options());
        const bool summarises = summary && ending->limit < 0;
        report(ctx, common, summarises ? summary(rows) : counted(rows, "row") + " written");
      },
      step);
}

}  // namespace fanin::jobs
