#include "table/groupby/partial_sums.hpp"

#include <cmath>
#include <functional>

#include "table/groupby/row_counts.hpp"
#include "table/groupby/sums.hpp"

namespace fanin::table {
namespace {

// Each row adds 1 to the count in the first word's top bits. Below them it adds a short word, with a bias
// that makes it positive. So the sum never borrows from the count.
constexpr int count_bits = (64 - short_word_bits) / 2;
constexpr int count_shift = 64 - count_bits;
constexpr std::uint64_t word_bias = std::uint64_t{1} << (short_word_bits - 1);
constexpr std::uint64_t one_row = (std::uint64_t{1} << count_shift) + word_bias;

constexpr std::size_t table_copies = 4;
constexpr std::size_t most_copied_groups = 16;
/// Beyond this many groups, a state that lies beside its group's key or other states saves a cache miss.
constexpr std::size_t most_cached_groups = 1 << 14;
constexpr std::uint64_t least_rows_per_group = 8;

std::size_t words_for(io::Kind kind) { return kind == io::Kind::real ? 2 : 1; }

/// A column's numbers, with `blank` in the rows of other kinds.
const io::Number* numbers_of_kind(io::Kind kind, const io::Column& column, std::size_t rows, io::Number blank,
                                  io::Number* room) {
  if (column.all(kind)) return column.numbers;
  const auto* kinds = reinterpret_cast<const std::uint8_t*>(column.kinds);
  const auto blank_bits = std::bit_cast<std::int64_t>(blank);
  for (std::size_t row = 0; row < rows; ++row) {
    const auto kept = -static_cast<std::int64_t>(kinds[row] == static_cast<std::uint8_t>(kind));
    detail::store(room + row,
                  (detail::load<std::int64_t>(column.numbers + row) & kept) | (blank_bits & ~kept));
  }
  return room;
}

}  // namespace

std::size_t PartialSums::bytes() const {
  std::size_t words = shared_.words.size();
  for (const auto& table : further_) words += table->words.size();
  return words * sizeof(std::uint64_t);
}

void PartialSums::clear() {
  rows_ = shared_.rows = 0;
  shared_.words.clear();
  for (const auto& table : further_) {
    table->rows = 0;
    table->words.clear();
  }
}

bool PartialSums::start(const GroupedBatch& rows) {
  const std::size_t groups = rows.storage.size();
  rows_ += rows.groups.size();
  addends_ = {};
  return groups > 1 && (dense_rows_ > 0 || groups <= most_cached_groups) &&
         std::max(rows_, dense_rows_) >= least_rows_per_group * groups;
}

bool PartialSums::open(Account& account, GroupStorage& storage) {
  const std::size_t words = words_for(account.kind);
  if (shared_.width + words <= most_words) {
    flush(shared_, storage);
    account.table = &shared_;
  } else if (storage.size() <= most_cached_groups) {
    account.table = further_.emplace_back(std::make_unique<Table>()).get();
  } else {
    return false;
  }
  account.table->accounts.push_back(&account);
  account.word = std::exchange(account.table->width, account.table->width + words);
  // With room for all, no buffer moves while `addends_` points to it.
  buffers_.reserve(most_words + 2);
  buffers_.resize(further_.empty() ? shared_.width : most_words + 2);
  return true;
}

bool PartialSums::add(Account& account, const io::Column& column, const GroupedBatch& rows) {
  if (account.table == nullptr && !open(account, rows.storage)) return false;
  const bool is_shared = account.table == &shared_;
  if (!is_shared && rows.storage.size() > most_cached_groups) return false;
  const std::size_t count = rows.groups.size();
  WordBatch* buffers = &buffers_[is_shared ? account.word : most_words];
  Addends own{buffers[0].data()};
  if (account.kind == io::Kind::integer) {
    auto* room = reinterpret_cast<io::Number*>(buffers->data());
    own[0] = &numbers_of_kind(account.kind, column, count, {.integer = 0}, room)->integer;
    if (!all_short_words(own[0], count)) return false;
  } else {
    std::array<io::Number, detail::batch_rows> room;
    const io::Number* values = numbers_of_kind(account.kind, column, count, {.real = NAN}, room.data());
    if (!cut(account, &values->real, !column.all(account.kind), rows, buffers)) return false;
    own[1] = buffers[1].data();
  }
  if (is_shared) {
    std::copy_n(own.begin(), words_for(account.kind), addends_.begin() + account.word);
  } else {
    Lookahead none;
    scatter(*account.table, own, rows, none);
  }
  return true;
}

bool PartialSums::cut(Account& account, const double* values, bool may_miss, const GroupedBatch& rows,
                      WordBatch* into) {
  const std::size_t count = rows.groups.size();
  const auto try_to_cut = [&](FloatCut cut) {
    return cut_floats(values, count, may_miss, cut, into[0].data(), into[1].data());
  };
  if (account.cut.bound > 0 && try_to_cut(account.cut)) return true;
  // Another cut needs a flush, which passes over all groups, and so must be rare.
  if (account.table->rows > 0 && account.table->rows < rows.storage.size()) return false;
  const double greatest = io::scan_floats(values, count).magnitudes.greatest;
  if (greatest != 0 && (greatest < 0x1p-900 || greatest > 0x1p900)) return false;
  const FloatCut cut{greatest == 0 ? 1 : std::ldexp(16.0, std::ilogb(greatest))};
  if (cut.bound == account.cut.bound || !try_to_cut(cut)) return false;
  flush(*account.table, rows.storage);
  account.cut = cut;
  return true;
}

bool PartialSums::finish_batch(const GroupedBatch& rows, Lookahead& lookahead) {
  if (std::ranges::all_of(addends_, std::logical_not())) return false;
  static constexpr WordBatch zeros{};
  std::ranges::replace(addends_, nullptr, zeros.data());
  scatter(shared_, addends_, rows, lookahead);
  return true;
}

void PartialSums::scatter(Table& table, const Addends& addends, const GroupedBatch& rows,
                          Lookahead& lookahead) {
  const std::size_t groups = rows.storage.size();
  const std::size_t copy_stride = groups <= most_copied_groups ? most_copied_groups : 0;
  if (copy_stride != table.copy_stride) flush(table, rows.storage);
  table.copy_stride = copy_stride;
  table.rows += rows.groups.size();
  const std::size_t words = std::max(groups, table_copies * copy_stride) * table.width;
  make_room(table.words, words);
  table.words.resize(words, 0);

  static constexpr auto loops = []<std::size_t... I>(std::index_sequence<I...>) {
    return std::array{&PartialSums::scatter_rows<I / 2 + 1, I % 2 == 1>...};
  }(std::make_index_sequence<2 * most_words>());
  const bool is_large = words * sizeof(std::uint64_t) > 256 << 10;
  (this->*loops[2 * (table.width - 1) + (is_large ? 1 : 0)])(table, addends, rows, lookahead);
}

template <std::size_t Width, bool IsLarge>
void PartialSums::scatter_rows(Table& table, Addends addends, const GroupedBatch& rows,
                               Lookahead& lookahead) {
  constexpr std::size_t block = 32;
  constexpr std::size_t ahead = 48;
  const Group* groups = rows.groups.data();
  const std::size_t count = rows.groups.size();
  std::uint64_t* first = table.words.data();
  const std::size_t copy_words = IsLarge ? 0 : table.copy_stride * Width;
  const auto prefetch = [&](std::size_t row) {
    __builtin_prefetch(first + groups[row] * Width, 1);
    if (!std::has_single_bit(Width)) __builtin_prefetch(first + groups[row] * Width + Width - 1, 1);
  };
  const auto add_row = [&](std::size_t row, std::size_t copy) __attribute__((always_inline)) {
    std::uint64_t* words = first + copy * copy_words + groups[row] * Width;
    const auto addend = [&](std::size_t word) { return static_cast<std::uint64_t>(addends[word][row]); };
    // Adding two words at once saves a load and a store.
    using Pair = std::uint64_t __attribute__((vector_size(16)));
    if constexpr (Width % 2 == 0) words[1] += addend(1);
#pragma GCC unroll 4
    for (std::size_t i = 2 - Width % 2; i < Width; i += 2)
      detail::store(words + i, detail::load<Pair>(words + i) + Pair{addend(i), addend(i + 1)});
    const std::uint64_t counted = addend(0) + one_row;
    if (__builtin_add_overflow(words[0], counted, words)) [[unlikely]] {
      hand_on(table, words, groups[row], 1, 1 << count_bits, rows.storage);
      std::fill_n(words, Width, 0);
    }
  };
  for (std::size_t row = 0; IsLarge && row < std::min(ahead, count); ++row) prefetch(row);
  std::size_t row = 0;
  while (row + block + (IsLarge ? ahead : 0) <= count) {
    lookahead.advance(block);
    for (const std::size_t end = row + block; row < end; row += table_copies) {
#pragma GCC unroll 4
      for (std::size_t copy = 0; copy < table_copies; ++copy) {
        if (IsLarge) prefetch(row + copy + ahead);
        add_row(row + copy, copy);
      }
    }
  }
  lookahead.advance(count - row);
  for (; row < count; ++row) {
    if (IsLarge && row + ahead < count) prefetch(row + ahead);
    add_row(row, 0);
  }
}

void PartialSums::flush(GroupStorage& storage) {
  flush(shared_, storage);
  for (const auto& table : further_) flush(*table, storage);
}

void PartialSums::flush(Table& table, GroupStorage& storage) {
  if (std::exchange(table.rows, 0) == 0) return;
  const std::size_t groups = table.words.size() / table.width;
  // Each block stays in cache while the accounts take their words from it.
  const std::size_t step = table.copy_stride != 0 ? table.copy_stride : detail::batch_rows;
  for (std::size_t first = 0; first < groups; first += step) {
    hand_on(table, table.words.data() + first * table.width, table.copy_stride != 0 ? 0 : first,
            std::min({step, groups - first, storage.size()}), 0, storage);
  }
  table.words.clear();
}

[[gnu::noinline]] void PartialSums::hand_on(const Table& table, const std::uint64_t* words, Group first,
                                            std::size_t groups, std::uint64_t carried,
                                            GroupStorage& storage) {
  const std::size_t width = table.width;
  const auto rows_of = [=](std::size_t i) { return carried + (words[i * width] >> count_shift); };
  const auto sum_of = [=](std::size_t i, std::size_t word) {
    return static_cast<std::int64_t>(words[i * width + word] - (word == 0 ? rows_of(i) * one_row : 0));
  };
  // These fields of a large dense array are seldom written. In its rows, each new one would move them all.
  const bool apart = dense_rows_ > 0;
  if (&table == &shared_) {
    const auto counts = counts_.items(storage, apart);
    for (std::size_t i = 0; i < groups; ++i) counts[first + i] += static_cast<std::int64_t>(rows_of(i));
  }
  for (const Account* account : table.accounts) {
    const std::size_t word = account->word;
    if (account->kind == io::Kind::integer) {
      account->sums.add_integers(first, groups, storage, apart,
                                 [&](std::size_t i) { return sum_of(i, word); });
      continue;
    }
    account->sums.add_floats(first, groups, storage, apart, [&, unit = account->cut.unit()](std::size_t i) {
      // The lower sum is positive if the group has had a float. The upper one is too long for a double, so
      // its last bits join the lower one.
      constexpr int moved_bits = 12;
      const std::int64_t lower = sum_of(i, word);
      const std::int64_t upper = sum_of(i, word + 1);
      const std::int64_t moved = (upper & ((1 << moved_bits) - 1)) << FloatCut::lower_bits;
      constexpr auto upper_scale =
          static_cast<double>(std::int64_t{1} << (FloatCut::lower_bits + moved_bits));
      return lower == 0 ? detail::TwoDoubles()
                        : detail::TwoDoubles{static_cast<double>(upper >> moved_bits) * upper_scale * unit,
                                             static_cast<double>(lower + moved) * unit};
    });
  }
}

}  // namespace fanin::table
