#include "table/expression/bin_codes.hpp"

#include <cmath>
#include <numbers>

#include "io/encoding/entries.hpp"

namespace fanin::table::expression {
namespace {

struct Logarithm {
  std::string_view name;
  double (*function)(double);
  double of_e;
};

const Logarithm* find_logarithm(std::string_view name) {
  static constexpr std::array logarithms{Logarithm{"log", ::log, 1}, Logarithm{"ln", ::log, 1},
                                         Logarithm{"log10", ::log10, std::numbers::log10e},
                                         Logarithm{"log2", ::log2, std::numbers::log2e}};
  const auto* found = std::ranges::find(logarithms, name, &Logarithm::name);
  return found != logarithms.end() ? found : nullptr;
}

const double* doubles_of(const io::Column& values) {
  return values.width == io::Width::float64 ? static_cast<const double*>(values.packed)
                                            : &values.numbers->real;
}

}  // namespace

bool BinCodes::is_logarithm(std::string_view function) { return find_logarithm(function) != nullptr; }

BinCodes::BinCodes(Bins bins, std::string_view function)
    : bins_(std::move(bins)), factor_(1 / bins_.width()) {
  if (const Logarithm* logarithm = find_logarithm(function)) {
    logarithm_ = logarithm->function;
    factor_ *= logarithm->of_e;
  }
}

std::optional<io::Column> BinCodes::operator()(const io::Column& values, std::size_t rows) {
  // Within these bounds a float holds the factor, and doubles hold the edges of whole bins exactly.
  if (factor_ < 0x1p-30 || factor_ > 0x1p100 || (!io::is_float(values.width) && !values.all(Kind::real)))
    return std::nullopt;
  codes_.resize(rows);
  unsure_.clear();
  Bounds bounds{INT32_MAX, INT32_MIN};
  const BinEstimate estimate{logarithm_ != nullptr, static_cast<float>(factor_), first_};
  for (std::size_t first = 0; first < rows; first += io::batch_rows) {
    const std::size_t count = std::min(io::batch_rows, rows - first);
    std::array<float, io::batch_rows> narrowed;
    const float* floats = narrowed.data();
    if (values.width == io::Width::float32) {
      floats = static_cast<const float*>(values.packed) + first;
    } else {
      const double* doubles = doubles_of(values) + first;
#pragma omp simd
      for (std::size_t i = 0; i < count; ++i) narrowed[i] = static_cast<float>(doubles[i]);
    }
    simd_estimate_bins(estimate, floats, first, count, codes_.data(), bounds, unsure_);
  }
  if (!place_unsure_rows(values, bounds) || !fit_dictionary(bounds, rows)) return std::nullopt;

  for (const auto& [row, value] : outside_) {
    const auto extra = std::ranges::find(extras_, value) - extras_.begin();
    if (extra == std::ssize(extras_)) dictionary_.append(extras_.emplace_back(value));
    codes_[row] = count_ + static_cast<std::int32_t>(extra);
  }
  return dictionary_.dictionary(reinterpret_cast<const std::uint32_t*>(codes_.data()));
}

bool BinCodes::place_unsure_rows(const io::Column& values, Bounds& bounds) {
  constexpr std::int64_t far = 1 << 20;
  outside_.clear();
  for (const std::uint32_t row : unsure_) {
    double value = values.width == io::Width::float32 ? static_cast<const float*>(values.packed)[row]
                                                      : doubles_of(values)[row];
    if (logarithm_ != nullptr) value = logarithm_(value);
    if (!std::isfinite(value)) {
      outside_.emplace_back(row, std::isnan(value) ? Value() : Value(value));
      codes_[row] = 0;  // It is shifted with the others, and set once the dictionary is known.
      continue;
    }
    const std::optional<std::int64_t> index = bins_.index_of(value, values.float32 && logarithm_ == nullptr);
    if (!index || std::abs(*index) > far) return false;
    codes_[row] = static_cast<std::int32_t>(*index) - first_;
    bounds = {std::min(bounds.first, codes_[row]), std::max(bounds.second, codes_[row])};
  }
  return true;
}

/// `bounds` and the codes count from `first_`.
bool BinCodes::fit_dictionary(Bounds bounds, std::size_t rows) {
  auto [least, greatest] = bounds;
  if (least > greatest || (least >= 0 && greatest < count_)) return true;
  // A small dictionary only grows, so that it soon stops changing.
  constexpr std::int32_t few_bins = 4096;
  if (count_ > 0 && std::max(greatest, count_ - 1) - std::min(least, 0) < few_bins) {
    least = std::min(least, 0);
    greatest = std::max(greatest, count_ - 1);
  } else if (greatest - least >= std::max<std::int64_t>(few_bins, static_cast<std::int64_t>(rows) / 4)) {
    return false;
  }
  for (std::int32_t& code : codes_) code -= least;
  first_ += least;
  count_ = greatest - least + 1;
  dictionary_.clear();
  for (std::int32_t bin = first_; bin < first_ + count_; ++bin) dictionary_.append(bins_.edge_value(bin));
  for (const Value& value : extras_) dictionary_.append(value);
  return true;
}

}  // namespace fanin::table::expression
