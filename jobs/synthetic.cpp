#include "synthetic.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <numbers>

namespace fanin::jobs {
namespace {

__extension__ using Uint128 = unsigned __int128;

/// SplitMix64, which can jump to any position. Each row or block has its own stream, whichever rank generates
/// it.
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

/// Maps `fraction`, a fixed-point number in [0, 1), to a number below `choices`, and leaves the remainder in
/// `fraction`. So one fraction can make several choices, and increasing fractions give sorted choices.
std::uint64_t pick(std::uint64_t& fraction, std::uint64_t choices) {
  const Uint128 scaled = static_cast<Uint128>(fraction) * choices;
  fraction = static_cast<std::uint64_t>(scaled);
  return static_cast<std::uint64_t>(scaled >> 64);
}

/// Zipf's distribution: k from 1 to `choices` has a probability of about c / k. It needs no table, because
/// the harmonic numbers are close to ln(k + 1/2) + gamma.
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

/// The word's frequency rank is encoded as consonants and a final vowel, so words are unique. Rarer words get
/// longer random suffixes.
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

class TableRows {
 public:
  static constexpr std::size_t text_keys = 3;
  using Whole = std::optional<std::int64_t>;
  /// An empty key is missing.
  using Row = std::tuple<CompactString, CompactString, CompactString, Whole, Whole, Whole, Whole, Whole,
                         std::optional<double>>;

  explicit TableRows(const SyntheticTable& table) : table_(table) {
    const std::uint64_t few = table.groups;
    const std::uint64_t many = std::max<std::uint64_t>(1, table.rows / table.groups);
    choices_ = {few, few, many, few, few, many, 5, 15, 100'000'000};
  }

  Row make(std::uint64_t index) const {
    RandomBits random(table_.seed, index);
    std::array<char, text_keys * LongKeys::longest> text;
    const auto [id1, id2, id3] = keys(index, random, text.data());
    std::array<std::int64_t, std::tuple_size_v<Row>> numbers{};
    for (std::size_t column = text_keys; column < numbers.size(); ++column) {
      std::uint64_t bits = random.next();
      numbers[column] = static_cast<std::int64_t>(pick(bits, choices_[column]));
    }
    Row row(id1, id2, id3, numbers[3] + 1, numbers[4] + 1, numbers[5] + 1, numbers[6] + 1, numbers[7] + 1,
            static_cast<double>(numbers[8]) / 1e6);
    const auto maybe_drop = [&]<class Cell>(Cell& cell) {
      if (static_cast<double>(random.next() >> 11) * 0x1p-53 * 100 < table_.missing_percent) cell = Cell();
    };
    if (table_.missing_percent > 0) std::apply([&](auto&... cells) { (maybe_drop(cells), ...); }, row);
    return row;
  }

 private:
  std::array<std::string_view, text_keys> keys(std::uint64_t row_in_table, RandomBits& random,
                                               char* text) const {
    std::array<std::string_view, text_keys> keys;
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
      keys[column] = {start, text};
    }
    return keys;
  }

  SyntheticTable table_;
  std::array<std::uint64_t, std::tuple_size_v<Row>> choices_{};
  Zipf few_ = Zipf(table_.groups);
  Zipf many_{std::max<std::uint64_t>(1, table_.rows / table_.groups)};
  LongKeys long_keys_;
};

constexpr std::size_t block_bytes = 64 << 10;

/// The lines of the block of text that starts at byte `first`.
void emit_lines(const SyntheticText& text, std::uint64_t first, Emitter<std::string>& emit) {
  constexpr std::ptrdiff_t line_bytes = 72;
  const Zipf ranks(text.vocabulary);
  RandomBits random(text.seed, first);
  std::array<char, block_bytes + longest_word> block;
  const char* const block_end = block.data() + std::min<std::uint64_t>(block_bytes, text.bytes - first);
  char* line = block.data();
  char* at = block.data();
  for (char* end = at; (end = put_word(at, ranks.at(random.next()))) < block_end; at = end + 1) {
    *end = ' ';
    if (end - line <= line_bytes) continue;
    emit.emplace(line, at - 1);
    line = at;
  }
  if (at != line) emit.emplace(line, at - 1);
}

}  // namespace

Table synthetic_table(const Context& ctx, const SyntheticTable& table) {
  return ctx.range(0, table.rows)
      .map([rows = TableRows(table)](std::int64_t index) { return rows.make(index); })
      .to_table({"id1", "id2", "id3", "id4", "id5", "id6", "v1", "v2", "v3"});
}

Dataset<std::string> synthetic_text(const Context& ctx, const SyntheticText& text) {
  return ctx.range(0, static_cast<std::int64_t>((text.bytes + block_bytes - 1) / block_bytes))
      .flat_map<std::string>([text](std::int64_t block, Emitter<std::string>& emit) {
        emit_lines(text, block * block_bytes, emit);
      });
}

}  // namespace fanin::jobs
