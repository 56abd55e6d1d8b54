#include "synthetic.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <numbers>

#include "fanin/comm/placement.hpp"

namespace fanin::jobs {
namespace {

using detail::batch_rows;
using detail::Uint128;

/// SplitMix64, which can start anywhere: each row or block has its own stream, whichever rank makes it.
class RandomBits {
 public:
  RandomBits(std::uint64_t seed, std::uint64_t stream) : state_(mixed(mixed(seed) + stream)) {}
  std::uint64_t next() { return mixed(state_ += 0x9e3779b97f4a7c15); }

 private:
  static std::uint64_t mixed(std::uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }
  std::uint64_t state_;
};

/// Picks a number from 0 to `choices` - 1 by a `fraction` of 2^64, and leaves there how far into the choice
/// it fell. So one fraction can make several choices, and rising fractions make them in sorted order.
std::uint64_t pick(std::uint64_t& fraction, std::uint64_t choices) {
  const Uint128 scaled = static_cast<Uint128>(fraction) * choices;
  fraction = static_cast<std::uint64_t>(scaled);
  return static_cast<std::uint64_t>(scaled >> 64);
}

/// The numbers from 1 to `choices`, each about as likely as its inverse. It needs no table, because the
/// harmonic numbers are close to ln(k + 1/2) + gamma.
class Zipf {
 public:
  explicit Zipf(std::uint64_t choices) : choices_(choices), total_(harmonic(choices)) {}

  std::uint64_t at(std::uint64_t fraction) const {
    const double least = std::exp(mass(fraction) - std::numbers::egamma) - 0.5;
    return std::min(static_cast<std::uint64_t>(least) + 1, choices_);
  }
  /// How far into `choice` the fraction fell.
  std::uint64_t within(std::uint64_t choice, std::uint64_t fraction) const {
    const double share = (mass(fraction) - harmonic(choice - 1)) / (harmonic(choice) - harmonic(choice - 1));
    return static_cast<std::uint64_t>(std::clamp(share, 0.0, 1 - 0x1p-53) * 0x1p64);
  }

 private:
  static double harmonic(std::uint64_t k) {
    return k == 0 ? 0 : std::log(static_cast<double>(k) + 0.5) + std::numbers::egamma;
  }
  double mass(std::uint64_t fraction) const { return static_cast<double>(fraction >> 11) * 0x1p-53 * total_; }

  std::uint64_t choices_;
  double total_;
};

constexpr std::size_t longest_word = 48;

/// Consonants and then a vowel spell the rank, so words differ. Rarer words get longer random endings.
char* put_word(char* at, std::uint64_t rank) {
  constexpr std::string_view consonants = "tnshrdlcmwfgpbvkjxqz";
  constexpr std::string_view vowels = "aeiouy";
  for (std::uint64_t rest = (rank - 1) / vowels.size(); rest != 0; rest = (rest - 1) / consonants.size()) {
    *at++ = consonants[(rest - 1) % consonants.size()];
  }
  *at++ = vowels[(rank - 1) % vowels.size()];

  std::uint64_t bits = RandomBits(0, rank).next();
  const std::size_t rarity = std::bit_width(rank);
  const bool compound = pick(bits, 32) == 0 && rarity > 10;
  const std::size_t ending = pick(bits, std::min<std::size_t>(rarity / 4, 6) + 2) + (compound ? 8 : 0);
  constexpr std::string_view letters = "eeeettaaooiinnssrrhldcumfpgwybvk";
  for (std::size_t i = 0; i < 16; ++i) at[i] = letters[bits >> (59 - 3 * i) & 31];
  return at + ending;
}

/// "id" and the number, with zeros in front up to `digits`.
char* put_id(char* at, std::uint64_t number, std::size_t digits) {
  std::array<char, 20> text;
  const std::size_t size = std::to_chars(text.begin(), text.end(), number).ptr - text.data();
  at = std::fill_n(std::copy_n("id", 2, at), digits - std::min(digits, size), '0');
  return std::copy_n(text.data(), size, at);
}

/// Phrases that end in an id. About half of them hold a comma or a quote.
class LongKeys {
 public:
  static constexpr std::size_t shortest = 30;
  static constexpr std::size_t longest = 100;

  LongKeys() {
    constexpr std::size_t words = 8192;
    const Zipf ranks(50'000);
    RandomBits random(0, 0);
    for (std::size_t i = 0; i < words + longest; ++i) {
      if (i < words) starts_.push_back(prose_.size());
      std::uint64_t bits = random.next();
      const std::string_view quote = pick(bits, 64) == 0 ? "\"" : "";
      std::array<char, longest_word> word;
      prose_.append(quote).append(word.data(), put_word(word.data(), ranks.at(random.next()))).append(quote);
      prose_ += pick(bits, 16) == 0 ? ", " : " ";
    }
  }

  char* put(char* at, std::uint64_t number, std::size_t column) const {
    std::array<char, 24> id{'-'};
    const std::size_t id_size = put_id(&id[1], number, 1) - id.data();
    std::uint64_t bits = RandomBits(column, number).next();
    const std::size_t size = shortest + pick(bits, longest - shortest + 1);
    at = std::copy_n(&prose_[starts_[pick(bits, starts_.size())]], size - id_size, at);
    return std::copy_n(id.data(), id_size, at);
  }

 private:
  std::string prose_;
  std::vector<std::size_t> starts_;
};

class TableBatches {
 public:
  static constexpr std::size_t text_keys = 3;
  static constexpr std::size_t columns = 9;

  explicit TableBatches(const SyntheticTable& table) : table_(table), buffers_(columns) {
    const std::uint64_t few = table.groups;
    const std::uint64_t many = std::max<std::uint64_t>(1, table.rows / table.groups);
    choices_ = {few, few, many, few, few, many, 5, 15, 100'000'000};
    text_.room(batch_rows * text_keys * LongKeys::longest);
  }

  std::array<io::Column, columns> make(std::uint64_t first, std::size_t rows) {
    for (io::ColumnBuffer& buffer : buffers_) buffer.clear();
    char* text = text_.data();
    for (std::size_t row = 0; row < rows; ++row) {
      RandomBits random(table_.seed, first + row);
      text = set_keys(row, first + row, random, text);
      for (std::size_t column = text_keys; column < columns; ++column) {
        std::uint64_t bits = random.next();
        const auto number = static_cast<std::int64_t>(pick(bits, choices_[column]));
        column + 1 < columns ? buffers_[column].set_integer(row, number + 1)
                             : buffers_[column].set_real(row, static_cast<double>(number) / 1e6);
      }
      for (std::size_t column = 0; column < columns && table_.missing_percent > 0; ++column) {
        if (static_cast<double>(random.next() >> 11) * 0x1p-53 * 100 < table_.missing_percent)
          buffers_[column].set_missing(row);
      }
    }
    std::array<io::Column, columns> batch;
    std::ranges::transform(buffers_, batch.begin(), &io::ColumnBuffer::view);
    return batch;
  }

 private:
  char* set_keys(std::size_t row, std::uint64_t row_in_table, RandomBits& random, char* text) {
    std::uint64_t fraction =
        table_.sorted ? (static_cast<Uint128>(row_in_table) << 64 | random.next()) / table_.rows : 0;
    for (std::size_t column = 0; column < text_keys; ++column) {
      if (!table_.sorted) fraction = random.next();
      const char* start = text;
      if (table_.long_keys) {
        const Zipf& numbers = column + 1 < text_keys ? few_ : many_;
        const std::uint64_t number = numbers.at(fraction);
        if (table_.sorted) fraction = numbers.within(number, fraction);
        text = long_keys_.put(text, number, column);
      } else {
        text = put_id(text, pick(fraction, choices_[column]) + 1, column + 1 < text_keys ? 3 : 10);
      }
      buffers_[column].set_text(row, {start, text});
    }
    return text;
  }

  SyntheticTable table_;
  std::array<std::uint64_t, columns> choices_{};
  Zipf few_ = Zipf(table_.groups);
  Zipf many_{std::max<std::uint64_t>(1, table_.rows / table_.groups)};
  LongKeys long_keys_;
  std::vector<io::ColumnBuffer> buffers_;
  detail::ByteBuffer text_;
};

/// Calls `visit` with this rank's share of `total` items, in steps of `step` that start at its multiples.
void for_own_steps(detail::Communicator& comm, std::uint64_t total, std::size_t step,
                   detail::FunctionRef<void(std::uint64_t first, std::size_t size)> visit) {
  const std::uint64_t steps = (total + step - 1) / step;
  const std::uint64_t end = detail::slice_start(steps, comm.rank() + 1, comm.size());
  for (std::uint64_t i = detail::slice_start(steps, comm.rank(), comm.size()); i < end; ++i) {
    comm.check();
    visit(i * step, std::min<std::uint64_t>(step, total - i * step));
  }
}

}  // namespace

void write_synthetic(detail::Communicator& comm, const SyntheticTable& table, io::Output& output) {
  using io::Kind;
  output.start({{"id1", Kind::text},
                {"id2", Kind::text},
                {"id3", Kind::text},
                {"id4"},
                {"id5"},
                {"id6"},
                {"v1"},
                {"v2"},
                {"v3", Kind::real}});
  TableBatches batches(table);
  for_own_steps(comm, table.rows, batch_rows, [&](std::uint64_t first, std::size_t rows) {
    output.write(comm.rank(), rows, batches.make(first, rows));
  });
}

void write_synthetic(detail::Communicator& comm, const SyntheticText& text, io::Output& output) {
  constexpr std::size_t block_bytes = 64 << 10;
  constexpr std::ptrdiff_t line_bytes = 72;
  output.start({{"line", io::Kind::text}});
  const Zipf ranks(text.vocabulary);
  detail::ByteBuffer block;
  block.room(block_bytes + longest_word);
  std::vector<std::string_view> lines;
  for_own_steps(comm, text.bytes, block_bytes, [&](std::uint64_t first, std::size_t bytes) {
    RandomBits random(text.seed, first);
    lines.clear();
    const char* line = block.data();
    char* at = block.data();
    for (char* end = at; (end = put_word(at, ranks.at(random.next()))) < block.data() + bytes; at = end + 1) {
      *end = ' ';
      if (end - line <= line_bytes) continue;
      lines.emplace_back(line, at - 1);
      line = at;
    }
    if (at != line) lines.emplace_back(line, at - 1);
    const io::Column column{.present = bit(io::Kind::text), .texts = lines.data()};
    output.write(comm.rank(), lines.size(), {&column, 1});
  });
}

}  // namespace fanin::jobs
