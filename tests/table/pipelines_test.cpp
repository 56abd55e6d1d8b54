// Random pipelines against the plain model. FANIN_PIPELINES sets their number.

#include <cstdlib>
#include <numeric>

#include "twins.hpp"

namespace fanin::testing {
namespace {

class RandomPipeline {
 public:
  RandomPipeline(const Context& ctx, unsigned seed, std::size_t most_rows)
      : sources_(ctx, seed), most_rows_(most_rows), twins_(source()) {}

  void run() {
    static constexpr std::array operations{
        &RandomPipeline::let,      &RandomPipeline::where,       &RandomPipeline::where,
        &RandomPipeline::select,   &RandomPipeline::group_by,    &RandomPipeline::transform,
        &RandomPipeline::join,     &RandomPipeline::join,        &RandomPipeline::look_up,
        &RandomPipeline::order_by, &RandomPipeline::limit,       &RandomPipeline::union_with,
        &RandomPipeline::cache,    &RandomPipeline::number_rows, &RandomPipeline::through_dataset};
    for (std::size_t left = 1 + below(6); left > 0; --left) (this->*operations[below(operations.size())])();
    twins_.check();
    // A second action, of another kind or for fewer columns.
    if (twins_.plain.ordered && below(3) == 0) {
      const std::string path = shared_folder() / "out.csv";
      twins_.table.let("end", "0").save(path);
      EXPECT_TRUE(read_file(path) == csv_of(twins_.plain)) << twins_.table.explain();
    } else if (below(3) == 0) {
      EXPECT_EQ(twins_.table.count(), twins_.plain.rows.size()) << twins_.table.explain();
    } else {
      select();
      twins_.check();
    }
  }

 private:
  std::size_t below(std::size_t end) { return sources_.below(end); }
  std::size_t width() const { return twins_.plain.columns.size(); }
  bool is_text(std::size_t position) const { return twins_.plain.columns[position].text; }

  Twins source() {
    const std::size_t rows = std::array<std::size_t, 6>{0, 1, 30, 300, most_rows_, most_rows_}[below(6)];
    const std::size_t keys = std::array<std::size_t, 3>{3, 40, 1 + rows}[below(3)];
    return sources_.from_either(sources_.random_rows(rows, keys, below(3) == 0 ? 600 : 0));
  }

  /// So many different columns, or all if there are fewer.
  Positions some_columns(std::size_t count) {
    Positions all(width());
    std::iota(all.begin(), all.end(), 0);
    for (std::size_t i = 0; i < all.size(); ++i) std::swap(all[i], all[i + below(all.size() - i)]);
    all.resize(std::min(count, all.size()));
    return all;
  }

  std::optional<std::size_t> column_of(bool text) {
    const Positions all = some_columns(width());
    const auto found =
        std::ranges::find_if(all, [&](std::size_t position) { return is_text(position) == text; });
    return found != all.end() ? std::optional(*found) : std::nullopt;
  }

  std::vector<PlainAggregate> aggregates() {
    std::vector<PlainAggregate> list;
    for (const std::size_t column : some_columns(1 + below(3))) {
      static constexpr std::array functions{"count", "min", "max", "count_distinct", "sum"};
      list.push_back({functions[below(functions.size() - is_text(column))], column, sources_.new_name()});
    }
    return list;
  }

  void let() {
    const auto a = column_of(false);
    const auto b = column_of(false);
    if (!a || !b) return;
    const std::string name = below(3) == 0 ? twins_.name(below(width())) : sources_.new_name();
    twins_.let(name, twins_.name(*a) + "*2-" + twins_.name(*b), [a = *a, b = *b](const Row& row) {
      if (is_missing(row[a]) || is_missing(row[b])) return Cell();
      return Cell(std::get<std::int64_t>(row[a]) * 2 - std::get<std::int64_t>(row[b]));
    });
  }

  void where() {
    std::string condition;
    std::vector<std::pair<std::size_t, Cell>> bars;
    for (const std::size_t column : some_columns(1 + below(2))) {
      const Cell& bar =
          bars.emplace_back(column,
                            is_text(column) ? Cell("w1") : Cell(static_cast<std::int64_t>(below(3)) - 1))
              .second;
      condition += (condition.empty() ? "" : " and ") + twins_.name(column) + ">" +
                   (is_text(column) ? '"' + text_of(bar) + '"' : text_of(bar));
    }
    twins_.where(condition, [&](const Row& row) {
      return std::ranges::all_of(bars, [&](const auto& bar) { return row[bar.first] > bar.second; });
    });
  }

  void select() {
    const Positions positions = some_columns(1 + below(4));
    std::vector<std::string> names = twins_.names(positions);
    if (below(2) == 0) std::ranges::rotate(names, names.begin() + 1);  // Each takes another's name.
    twins_.select(positions, names);
  }

  void group_by() {
    const Positions keys = some_columns(below(3));
    const std::vector<PlainAggregate> list = aggregates();
    twins_.group_by(keys, list, below(3) == 0);
  }

  void transform() {
    const Positions keys = some_columns(below(3));
    twins_.transform(keys, aggregates());
  }

  void join() {
    const Twins other = source();
    const Positions keys = some_columns(1 + below(4) / 3);
    Positions other_keys;
    for (const std::size_t key : keys) other_keys.push_back(is_text(key) ? 2 : below(2));
    std::map<Row, std::size_t> partners;
    for (const Row& row : other.plain.rows) ++partners[cells_at(row, other_keys)];
    std::size_t pairs = 0;
    for (const Row& row : twins_.plain.rows) pairs += partners[cells_at(row, keys)];
    twins_.join(other, keys, other_keys, join_kinds[pairs > 3 * most_rows_ ? 4 + below(2) : 1 + below(5)]);
  }

  /// In the table's own groups.
  void look_up() {
    const std::size_t key = below(width());
    twins_.where("not missing(" + twins_.name(key) + ")",
                 [key](const Row& row) { return !is_missing(row[key]); });
    Twins groups = twins_;
    groups.group_by({key}, aggregates());
    groups.select({0, 1}, {sources_.new_name(), sources_.new_name()});
    twins_.join(groups, {key}, {0}, "lookup");
  }

  void order_by() {
    std::vector<std::pair<std::size_t, bool>> keys;
    for (const std::size_t column : some_columns(1 + below(2))) keys.emplace_back(column, below(2) == 0);
    twins_.order_by(keys);
  }

  void limit() {
    if (!twins_.plain.ordered || below(2) == 0) order_by();
    twins_.limit(std::array<std::size_t, 6>{0, 1, 7, 100, 1500, SIZE_MAX}[below(6)]);
  }

  void union_with() {
    Twins other = below(2) == 0 ? twins_ : source();
    if (other.name(0) != twins_.name(0)) {
      Positions positions;
      std::vector<std::string> names;
      for (const PlainColumn& column : twins_.plain.columns) {
        positions.push_back(column.text ? 2 : below(2));
        names.push_back(column.name);
      }
      other.select(positions, names);
    }
    twins_.union_with(other);
  }

  void cache() { twins_.table = twins_.table.cache(); }

  void number_rows() {
    if (!twins_.plain.ordered) order_by();
    twins_.number_rows(sources_.new_name());
  }

  void through_dataset() {
    const auto number = column_of(false);
    const auto text = column_of(true);
    if (!number || !text) return;
    const std::vector<std::string> names = twins_.names({*number, *text});
    twins_.table = twins_.table.rows<std::optional<std::int64_t>, std::string>(names).to_table(names);
    twins_.plain.select({*number, *text});
  }

  Sources sources_;
  std::size_t most_rows_;
  Twins twins_;
};

void run_pipelines(std::size_t memory, std::size_t most_rows, unsigned first_seed) {
  const char* wanted = std::getenv("FANIN_PIPELINES");
  const unsigned count = wanted != nullptr ? std::stoul(wanted) : 150 / (1 + world_size());
  const Context ctx(MPI_COMM_WORLD, {.memory = memory});
  for (unsigned i = 0; i < count; ++i) {
    const unsigned seed = first_seed + 10'000 * world_size() + i;
    SCOPED_TRACE("seed " + std::to_string(seed));
    EXPECT_EQ(error_of([&] { RandomPipeline(ctx, seed, most_rows).run(); }), "(no error)");
  }
}

TEST(Pipelines, AgreeWithThePlainModel) { run_pipelines(256 << 20, 1500, 0); }
TEST(Pipelines, AgreeWithThePlainModelInLittleMemory) { run_pipelines(least_memory, 5000, 1'000'000); }

}  // namespace
}  // namespace fanin::testing
