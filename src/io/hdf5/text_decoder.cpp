#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <cstring>
#include <optional>
#include <span>

#include "io/encoding/word_table.hpp"
#include "io/hdf5/decoder.hpp"

namespace fanin::io::hdf5 {
namespace {

constexpr std::uint64_t each_byte = 0x0101010101010101;

/// `strnlen` for padded text of up to `most_bytes`, without a branch.
template <std::size_t most_bytes>
std::size_t length_before_zero(const char* text, std::size_t width) {
#ifdef __SSE2__
  std::uint64_t ends = std::uint64_t{1} << width;
  for (std::size_t at = 0; at < most_bytes; at += sizeof(__m128i)) {
    const std::uint64_t zeros =
        _mm_movemask_epi8(_mm_cmpeq_epi8(detail::load<__m128i>(text + at), _mm_setzero_si128()));
    ends |= zeros << at;
  }
  return __builtin_ctzll(ends);
#else
  return strnlen(text, width);
#endif
}

/// The length without trailing blanks. It does not branch on the bytes.
std::size_t length_before_blanks(std::string_view text) {
  std::size_t length = 0;
  for (std::size_t at = 0; at < text.size(); at += 8) {
    const std::size_t beyond = 8 - std::min<std::size_t>(text.size() - at, 8);
    const std::uint64_t filled =
        (detail::load<std::uint64_t>(text.data() + at) ^ ' ' * each_byte) & ~std::uint64_t{0} >> 8 * beyond;
    const std::size_t end = at + (63 - std::countl_zero(filled | 1)) / 8 + 1;
    length = std::max(length, end & -static_cast<std::size_t>(filled != 0));
  }
  return length;
}

class StringDecoder : public Decoder {
 public:
  StringDecoder(const CellType& cell, std::vector<std::string> markers)
      : cell_(cell), markers_(std::move(markers)) {}

  Column decode(const char* values, std::size_t stride, std::size_t rows) override {
    kinds_.resize(std::max(kinds_.size(), rows));
    texts_.resize(kinds_.size());
    bool any_missing = cut(values, stride, rows) || !markers_.empty();
    if (cell_.space_padded) {
      for (std::string_view& text : std::span(texts_).first(rows)) {
        text = {text.data(), length_before_blanks(text)};
        any_missing |= text.empty();
      }
    }
    Column column{
        .present = any_missing ? 0 : bit(Kind::text), .kinds = kinds_.data(), .texts = texts_.data()};
    for (std::size_t row = 0; row < rows && any_missing; ++row) {
      const bool missing = texts_[row].empty() || std::ranges::find(markers_, texts_[row]) != markers_.end();
      kinds_[row] = missing ? Kind::missing : Kind::text;
      column.present |= bit(kinds_[row]);
    }
    return column;
  }
  bool wants_short_batches() const override { return true; }

 private:
  /// Ends each text at its first zero byte. Returns whether any is empty.
  bool cut(const char* values, std::size_t stride, std::size_t rows) {
    const std::size_t width = cell_.bytes;
    const auto each = [&](auto text_at) {
      std::size_t below_one = 0;
      std::string_view* texts = texts_.data();
#pragma GCC unroll 4
      for (std::size_t row = 0; row < rows; ++row) {
        const std::string_view text = text_at(values + row * stride);
        texts[row] = text;
        below_one |= text.size() - 1;
      }
      return below_one == SIZE_MAX;
    };
    using View = std::string_view;
    if (cell_.type == CellType::Class::variable_text) {
      return each([](const char* at) {
        const auto* text = detail::load<const char*>(at);
        return text != nullptr ? View(text) : View();
      });
    }
    if (stride == width && std::memchr(values, 0, rows * width) == nullptr)
      return each([=](const char* at) { return View(at, width); });
    if (width <= 16) return each([=](const char* at) { return View(at, length_before_zero<16>(at, width)); });
    if (width <= 32) return each([=](const char* at) { return View(at, length_before_zero<32>(at, width)); });
    return each([=](const char* at) { return View(at, strnlen(at, width)); });
  }

  CellType cell_;
  std::vector<std::string> markers_;
  std::vector<Kind> kinds_;
  std::vector<std::string_view> texts_;
};

/// Gives strings of a small fixed width as a dictionary, for as long as they are few. Only a new string is
/// cut to its length.
class ShortStringDecoder : public Decoder {
 public:
  static constexpr std::size_t most_bytes = sizeof(WordTable::Words);

  ShortStringDecoder(const CellType& cell, std::vector<std::string> markers)
      : plain_(cell, std::move(markers)), width_(cell.bytes) {}

  Column decode(const char* values, std::size_t stride, std::size_t rows) override {
    // A small file does not pay for the table.
    if (!table_ && !has_too_many_ && rows >= batch_rows) table_.emplace();
    if (table_ && !code(values, stride, rows)) {
      has_too_many_ = true;
      table_.reset();
    }
    if (!table_) return plain_.decode(values, stride, rows);
    for (std::size_t code = entries_.size(); code < table_->size(); ++code) {
      std::array<char, most_bytes + detail::padding_bytes> padded{};
      detail::store(padded.data(), (*table_)[code]);
      entries_.append(plain_.decode(padded.data(), width_, 1), 1);
    }
    return entries_.dictionary(codes_.data());
  }
  bool wants_short_batches() const override { return has_too_many_; }

 private:
  bool code(const char* values, std::size_t stride, std::size_t rows) {
    using Words = WordTable::Words;
    codes_.resize(rows);
    const auto any = [](Words /*words*/) { return true; };
    const auto mask_of = [](std::size_t bytes) { return UINT64_MAX >> 8 * (8 - bytes); };
    if (width_ <= 8) {
      const auto one_word = [=, mask = mask_of(width_)](std::size_t row) {
        return Words{detail::load<std::uint64_t>(values + row * stride) & mask, 0};
      };
      return table_->code(one_word, any, codes_);
    }
    const auto two_words = [=, mask = mask_of(width_ - 8)](std::size_t row) {
      const auto words = detail::load<Words>(values + row * stride);
      return Words{words.low, words.high & mask};
    };
    return table_->code(two_words, any, codes_);
  }

  StringDecoder plain_;
  std::size_t width_;
  std::optional<WordTable> table_;
  bool has_too_many_ = false;
  ColumnStore entries_;
  std::vector<std::uint32_t> codes_;
};

}  // namespace

std::unique_ptr<Decoder> string_decoder(const CellType& cell, const Conventions& conventions) {
  if (cell.type != CellType::Class::variable_text && cell.bytes > 0 &&
      cell.bytes <= ShortStringDecoder::most_bytes)
    return std::make_unique<ShortStringDecoder>(cell, conventions.text_markers);
  return std::make_unique<StringDecoder>(cell, conventions.text_markers);
}

}  // namespace fanin::io::hdf5
