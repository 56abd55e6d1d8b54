#include "table/groupby/text_order.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "fanin/detail/base/hash.hpp"
#include "fanin/error.hpp"
#include "io/text/number.hpp"

namespace fanin::table {
namespace {

constexpr std::size_t date_size = 10;
constexpr std::size_t date_and_clock_size = 19;

bool is_decimal_digit(char c) { return c >= '0' && c <= '9'; }

}  // namespace

std::optional<TimeLayout> TimeLayout::of(std::string_view text) {
  constexpr std::string_view least = "0000-00-00T00:00:00";
  constexpr std::string_view most = "9999-19-39T29:59:59";
  TimeLayout layout;
  layout.size_ = text.size();
  if (text.size() < date_size || text.size() > layout.least_.size() || text[4] != '-') return std::nullopt;
  const bool has_clock = text.size() > date_size;
  if (has_clock &&
      (text.size() < least.find_last_of(':') || (text[date_size] != 'T' && text[date_size] != ' ')))
    return std::nullopt;

  layout.range_.fill(UINT8_MAX);
  const std::size_t fields_end = !has_clock                                       ? date_size
                                 : text.size() >= least.size() && text[16] == ':' ? date_and_clock_size
                                                                                  : 16;
  bool in_fraction = fields_end == date_and_clock_size && text.substr(fields_end).starts_with('.');
  for (std::size_t i = 0; i < text.size(); ++i) {
    in_fraction &= i <= fields_end || is_decimal_digit(text[i]);
    const bool in_field = i < fields_end && i != date_size;
    const bool free_digit = in_fraction && i > fields_end;
    // 12:30 AM comes before 01:30 AM.
    if (i >= fields_end && (text[i] | ' ') == 'm') return std::nullopt;
    layout.least_[i] = in_field ? least[i] : free_digit ? '0' : text[i];
    layout.range_[i] = in_field ? most[i] - least[i] : free_digit ? 9 : 0;
  }
  std::array<char, detail::padding_bytes> padded{};
  std::ranges::copy(text, padded.begin());
  return layout.fits({padded.data(), text.size()}) ? std::optional(layout) : std::nullopt;
}

bool TimeLayout::fits(std::string_view text) const {
  if (text.size() != size_) return false;
  const char* bytes = text.data();
  unsigned char outside = 0;
#pragma omp simd reduction(| : outside)
  for (std::size_t i = 0; i < detail::padding_bytes; ++i)
    outside |= static_cast<unsigned char>(bytes[i] - least_[i]) > range_[i] ? 1 : 0;
  const auto pair = [bytes](std::size_t at) { return 10U * (bytes[at] - '0') + (bytes[at + 1] - '0'); };
  return outside == 0 && pair(5) - 1 < 12 && pair(8) - 1 < 31 && (size_ == date_size || pair(11) < 24);
}

void TextOrder::remember(std::vector<std::string>& texts, std::string_view text) {
  constexpr std::size_t longest = 100;
  if (texts.size() == enough) return;
  if (text.size() > longest)
    return remember(texts, fmt::format("{}...{:x}", text.substr(0, longest - 20), detail::hash_bytes(text)));
  if (std::ranges::find(texts, text) == texts.end()) texts.emplace_back(text);
}

bool TextOrder::see_other(std::string_view text) {
  if (words_.size() == enough) return false;
  if (text.empty() || std::ranges::find(words_, text) != words_.end()) return true;
  const std::optional<Quantity> quantity = read_quantity(text, decimal_point_);
  const bool first_time = !mixed_layouts_ && !layout_ && quantity;
  if (first_time) layout_ = TimeLayout::of(text);
  mixed_layouts_ |= !first_time || !layout_;

  if (!quantity && !parse_size(text, decimal_point_)) {
    remember(words_, text);
    return false;
  }
  std::string& kept = quantity ? examples_[static_cast<std::size_t>(quantity->kind)] : examples_.back();
  if (kept.empty()) kept = text;
  if (quantity && std::ranges::any_of(text, is_decimal_digit)) remember(quantities_, text);
  return quantity.has_value();
}

void TextOrder::merge(const TextOrder& other) {
  for (const std::string& word : other.words_) remember(words_, word);
  for (const std::string& quantity : other.quantities_) remember(quantities_, quantity);
  for (std::size_t i = 0; i < examples_.size(); ++i) {
    if (examples_[i].empty()) examples_[i] = other.examples_.at(i);
  }
  mixed_layouts_ |= other.mixed_layouts_ || (layout_ && other.layout_ && layout_ != other.layout_);
  if (!layout_) layout_ = other.layout_;
  has_zero_ |= other.has_zero_;
  set_decimal_point(other.decimal_point_);
}

bool TextOrder::by_meaning() const {
  if (verdict_) return *verdict_;
  const auto seen = std::ranges::count_if(examples_, [](const std::string& text) { return !text.empty(); });
  return mixed_layouts_ && words_.size() < enough &&
         seen > (example(Quantity::Kind::no_time).empty() ? 0 : 1);
}

void TextOrder::settle(const std::string& column) {
  using enum Quantity::Kind;
  verdict_ =
      mixed_layouts_ && !quantities_.empty() && words_.size() < enough && words_.size() <= quantities_.size();
  if (!*verdict_) return;
  const auto refuse = [&](const std::string& problem) {
    throw detail::input_error(
        fmt::format("column {} cannot be put in order: {}", detail::in_quotes(column), problem));
  };
  if (TimeLayout::of(example(unclear_time))) {
    refuse(
        fmt::format("the zone of {} stands for several offsets", detail::in_quotes(example(unclear_time))));
  } else if (!example(unclear_time).empty()) {
    refuse(fmt::format("{} can be read as several times (for an order of day, month and year use {} or mdy)",
                       detail::in_quotes(example(unclear_time)), conversion_of(column, unclear_time)));
  }
  const Quantity::Kind kind = !example(size).empty() ? size : !example(time).empty() ? time : duration;
  std::vector<std::string> others = words_;
  for (const Quantity::Kind other : {duration, time}) {
    if (other != kind && !example(other).empty()) others.push_back(example(other));
  }
  if (kind != size && !examples_.back().empty()) others.push_back(examples_.back());
  if (others.empty()) return;
  const std::string cure = io::may_mean_missing(others.front())
                               ? "if it means missing, pass " + detail::setting("missing", others.front())
                               : "leave such rows out with " + detail::setting("where");
  refuse(fmt::format("{} is {}, but {} is not ({}; to compare text, use concat(\"_\",{}))",
                     detail::in_quotes(example(kind)), noun_for(kind), detail::in_quotes(others.front()),
                     cure, column));
}

std::optional<detail::Int128> TextOrder::meaning(std::string_view text) const {
  const std::optional<Quantity> quantity = read_quantity(text, decimal_point_);
  if (!quantity) return parse_size(text, decimal_point_);
  const bool has_key =
      quantity->kind != Quantity::Kind::no_time && quantity->kind != Quantity::Kind::unclear_time;
  return has_key ? std::optional(quantity->key) : std::nullopt;
}

std::string conversion_of(const std::string& column, Quantity::Kind kind) {
  return fmt::format("{}({})", function_for(kind), column);
}

}  // namespace fanin::table
