#include <algorithm>

#include "io/encoding/flatten.hpp"
#include "io/hdf5/decoder.hpp"

namespace fanin::io::hdf5 {
namespace {

/// Turns stored integers into dictionary codes. An entry for missing values is added on first need.
class DictionaryDecoder : public Decoder {
 public:
  DictionaryDecoder(std::unique_ptr<Decoder> numbers, ColumnStore entries)
      : numbers_(std::move(numbers)), entries_(std::move(entries)), size_(entries_.size()) {}

  Column decode(const char* values, std::size_t stride, std::size_t rows) final {
    const Column numbers = numbers_->decode(values, stride, rows);
    codes_.resize(rows);
    for (std::size_t first = 0; first < rows; first += batch_rows) {
      const std::size_t count = std::min(batch_rows, rows - first);
      const Column plain = flatten_(numbers, {}, first, count);
      std::uint32_t* codes = codes_.data() + first;
      if (plain.all(Kind::integer) && all_in_order(plain.numbers, count, codes)) continue;
      for (std::size_t row = 0; row < count; ++row) {
        const std::optional<Int128> number = plain.whole(row);
        const std::optional<std::size_t> code = number ? code_of(*number) : std::nullopt;
        if (!code && entries_.size() == size_) entries_.append(Value());
        codes[row] = static_cast<std::uint32_t>(code.value_or(size_));
      }
    }
    return entries_.dictionary(codes_.data());
  }

 protected:
  std::size_t size() const { return size_; }
  /// Nothing if the number means missing.
  virtual std::optional<std::size_t> code_of(Int128 number) const = 0;

  /// The numbers from `first_` on stand for this many entries in their order.
  std::int64_t first_ = 0;
  std::size_t in_order_ = 0;

 private:
  bool all_in_order(const Number* numbers, std::size_t count, std::uint32_t* codes) const {
    const auto first = static_cast<std::uint64_t>(first_);
    const std::uint64_t last = in_order_ - 1;
    std::uint64_t signs = last;
#pragma omp simd reduction(| : signs)
    for (std::size_t row = 0; row < count; ++row) {
      const std::uint64_t code = static_cast<std::uint64_t>(numbers[row].integer) - first;
      codes[row] = static_cast<std::uint32_t>(code);
      signs |= code | (last - code);
    }
    return signs >> 63 == 0;
  }

  std::unique_ptr<Decoder> numbers_;
  ColumnStore entries_;
  std::size_t size_;
  std::vector<std::uint32_t> codes_;
  ColumnFlattener flatten_;
};

class CategoryDecoder final : public DictionaryDecoder {
 public:
  CategoryDecoder(std::unique_ptr<Decoder> codes, ColumnStore categories, std::string place)
      : DictionaryDecoder(std::move(codes), std::move(categories)), place_(std::move(place)) {
    in_order_ = size();
  }

 private:
  std::optional<std::size_t> code_of(Int128 number) const override {
    if (number >= static_cast<Int128>(size()))
      throw detail::input_error(place_ + ": it has no category for the code " + as_text(number));
    return number >= 0 ? std::optional(static_cast<std::size_t>(number)) : std::nullopt;
  }

  std::string place_;
};

class EnumDecoder final : public DictionaryDecoder {
 public:
  EnumDecoder(const CellType& cell, const Conventions& conventions, const std::string& place)
      : DictionaryDecoder(number_decoder(cell, conventions, place), names_of(cell)), place_(place) {
    for (const auto& [number, name] : cell.names) numbers_.push_back(number);
    first_ = numbers_.front();
    while (in_order_ < size() && Int128{numbers_[in_order_]} - first_ == static_cast<Int128>(in_order_))
      ++in_order_;
  }

 private:
  static ColumnStore names_of(const CellType& cell) {
    ColumnStore names;
    for (const auto& [number, name] : cell.names) names.append(std::string_view(name));
    return names;
  }

  std::optional<std::size_t> code_of(Int128 whole) const override {
    const auto number = static_cast<std::int64_t>(whole);
    const auto found = std::ranges::lower_bound(numbers_, number);
    if (found != numbers_.end() && *found == number) return found - numbers_.begin();
    throw detail::input_error(place_ + ": its enum has no name for the value " + std::to_string(number) +
                              " (if that means missing, give the dataset a _FillValue attribute)");
  }

  std::vector<std::int64_t> numbers_;
  std::string place_;
};

}  // namespace

std::unique_ptr<Decoder> enum_decoder(const CellType& cell, const Conventions& conventions,
                                      const std::string& place) {
  return std::make_unique<EnumDecoder>(cell, conventions, place);
}

std::unique_ptr<Decoder> category_decoder(std::unique_ptr<Decoder> codes, ColumnStore categories,
                                          const std::string& place) {
  return std::make_unique<CategoryDecoder>(std::move(codes), std::move(categories), place);
}

}  // namespace fanin::io::hdf5
