#include "table/groupby/key_map.hpp"

#include <map>
#include <random>

#include "support/support.hpp"

namespace fanin::table {
namespace {

using Key = std::variant<std::monostate, std::int64_t, double, std::string>;
/// Draws a column's key for a batch.
using Draw = Key (*)(std::mt19937_64& random, std::int64_t batch);

std::int64_t below(std::mt19937_64& random, std::int64_t end) {
  return static_cast<std::int64_t>(random() % end);
}

const std::array<Draw, 16> draws{
    [](auto& random, auto /*batch*/) -> Key { return below(random, 9); },
    [](auto& random, auto batch) -> Key { return batch * batch + below(random, 3); },
    [](auto& random, auto batch) -> Key { return INT64_MIN + 40 - batch + below(random, 2); },
    [](auto& random, auto batch) -> Key { return batch == 20 ? INT64_MIN : INT64_MAX - below(random, 3); },
    [](auto& random, auto batch) -> Key { return batch == 20 ? below(random, INT64_MAX) : -batch; },
    [](auto& random, auto batch) -> Key { return std::to_string(below(random, 1 + batch)); },
    [](auto& random, auto batch) -> Key { return std::to_string(below(random, 1 + batch * batch * batch)); },
    [](auto& random, auto batch) -> Key { return std::string(below(random, 9 + batch / 2), '\0'); },
    [](auto& random, auto /*batch*/) -> Key {
      return std::string(15, 'a').insert(below(random, 16), "b") + std::string(below(random, 20), 'c');
    },
    [](auto& random, auto batch) -> Key { return batch % 3 == 1 ? Key("7") : Key(below(random, 9)); },
    [](auto& random, auto batch) -> Key {
      return batch % 4 == 0 && below(random, 9) == 0 ? Key() : Key("x");
    },
    [](auto& random, auto batch) -> Key {
      return batch > 2 && below(random, 9) == 0 ? Key() : Key(1000 + below(random, 1 + batch * batch));
    },
    [](auto& random, auto batch) -> Key { return below(random, 3) == 0 ? Key(INT64_MAX - batch) : Key(); },
    [](auto& random, auto batch) -> Key { return std::string(10 + below(random, 3 * batch + 1), 'l'); },
    [](auto& random, auto batch) -> Key {
      return 0.5 + static_cast<double>(below(random, 1 + batch * batch * batch));
    },
    [](auto& random, auto batch) -> Key {  // A float, and a text with the same bytes.
      const double number = 0.1 + static_cast<double>(below(random, 5));
      return batch % 2 == 0 ? Key(number) : Key(std::string(reinterpret_cast<const char*>(&number), 8));
    },
};

void put(const Key& key, io::ColumnBuffer& column, std::size_t row) {
  if (const auto* text = std::get_if<std::string>(&key)) return column.set_text(row, column.keep(*text));
  if (const auto* number = std::get_if<std::int64_t>(&key)) return column.set_integer(row, *number);
  if (const auto* number = std::get_if<double>(&key)) return column.set_real(row, *number);
  column.set_missing(row);
}

std::vector<Key> stored_key(const KeyMap& map, Group group, PackedRows& scratch) {
  map.copy_keys(group, 1, scratch);
  std::vector<Key> key;
  for (const PackedValue& value : std::span(scratch.row(0), scratch.width()))
    key.push_back(value.type() == PackedValue::integer ? Key(value.as_integer())
                  : value.type() == PackedValue::real  ? Key(std::bit_cast<double>(value.low))
                                                       : Key(std::string(value.as_text())));
  return key;
}

void expect_numbering_by_first_appearance(const std::vector<Draw>& columns, std::size_t budget) {
  std::mt19937_64 random(1);
  KeyMap map(columns.size());
  PackedRows scratch(columns.size());
  std::map<std::vector<Key>, Group> model;
  std::vector<io::ColumnBuffer> buffers(columns.size());
  std::vector<GroupField<std::int64_t>> fields;
  std::vector<std::size_t> marked;
  for (std::int64_t batch = 0; batch < 40; ++batch) {
    if (batch == 33) {
      map.clear();
      model.clear();
      std::ranges::fill(marked, 0);
    }
    std::vector<Group> expected(1 + random() % 400);
    for (io::ColumnBuffer& buffer : buffers) buffer.clear();
    for (std::size_t row = 0; row < expected.size(); ++row) {
      std::vector<Key> key;
      for (std::size_t i = 0; i < columns.size(); ++i)
        put(key.emplace_back(columns[i](random, batch)), buffers[i], row);
      std::ranges::replace(key, Key(), Key(""));
      expected[row] = model.emplace(key, model.size()).first->second;
    }
    std::vector<io::Column> views(buffers.size());
    std::ranges::transform(buffers, views.begin(), &io::ColumnBuffer::view);
    std::vector<Group> found(expected.size());
    map.look_up(views, Equality::as_key, budget, scratch, found);
    ASSERT_EQ(found, expected) << "batch " << batch;

    // Each field moves the rows, and marks the groups that there are by then.
    if (batch % 2 == 0) {
      const auto marks = fields.emplace_back(-1).for_writing(map.rows());
      for (std::size_t group = 0; group < map.size(); ++group)
        marks[group] = static_cast<std::int64_t>(group);
      marked.push_back(map.size());
    }
    if (batch != 5 && batch != 32 && batch != 39) continue;
    for (const auto& [key, group] : model) {
      ASSERT_EQ(stored_key(map, group, scratch), key);
      for (std::size_t i = 0; i < fields.size(); ++i)
        ASSERT_EQ(fields[i][group], group < marked[i] ? std::int64_t{group} : -1);
    }
  }
}

TEST(KeyMap, NumbersKeysOfEveryShapeAsTheyDrift) {
  for (std::size_t first = 0; first < draws.size(); ++first) {
    SCOPED_TRACE(first);
    expect_numbering_by_first_appearance({draws[first]}, 1 << 30);
    expect_numbering_by_first_appearance({draws[first]}, 4096);
    expect_numbering_by_first_appearance({draws[0], draws[first]}, 1 << 30);
    expect_numbering_by_first_appearance({draws[8], draws[first]}, 1 << 30);
    expect_numbering_by_first_appearance({draws[first], draws[5], draws[2]}, 1 << 30);
  }
}

}  // namespace
}  // namespace fanin::table
