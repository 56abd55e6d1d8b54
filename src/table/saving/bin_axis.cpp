#include <fmt/format.h>

#include <cmath>

#include "table/expression/bins.hpp"
#include "table/saving/axes.hpp"

namespace fanin::table {
namespace {

/// A value's code is the number of its bin, or one of these.
enum OuterCode : std::int64_t {
  missing_bin = CodedAxis::no_code + 1,
  below_all_bins,
  above_all_bins = INT64_MAX
};

class BinAxis final : public CodedAxis {
 public:
  explicit BinAxis(const io::ColumnInfo& key)
      : name_(key.name), bins_(*expression::Bins::of_width(key.bins->width)) {}

  void encode(const io::Column& column, std::span<std::int64_t> codes) override {
    for (std::size_t row = 0; row < codes.size(); ++row) {
      if (const auto index = bins_.index_of_edge(column, row)) {
        codes[row] = *index;
        first_ = std::min(first_, *index);
        last_ = std::max(last_, *index);
      } else {
        codes[row] = outer_code(column, row);
      }
    }
  }

  std::uint64_t arrange(detail::Communicator& comm) override {
    constexpr std::uint64_t sign = std::uint64_t{1} << 63;
    first_ = static_cast<std::int64_t>(comm.min(first_ ^ sign) ^ sign);
    last_ = static_cast<std::int64_t>(comm.max(last_ ^ sign) ^ sign);
    has_missing_ = comm.any(has_missing_);
    start_ = static_cast<int>(has_missing_) + static_cast<int>(comm.any(has_below_));
    end_ = start_ + (first_ <= last_ ? last_ - first_ + 1 : 0);
    return end_ + static_cast<int>(comm.any(has_above_));
  }

  void place(std::span<std::int64_t> codes) const override {
    for (std::int64_t& code : codes) {
      switch (code) {
        case missing_bin: code = 0; break;
        case below_all_bins: code = start_ - 1; break;
        case above_all_bins: code = end_; break;
        default: code = code - first_ + start_;
      }
    }
  }

  io::Column coordinates(std::uint64_t first, std::size_t count) override {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    edges_.clear();
    for (std::size_t row = 0; row < count; ++row) {
      const auto place = static_cast<std::int64_t>(first + row);
      if (place == 0 && has_missing_) {
        edges_.set_missing(row);
      } else if (place < start_ || place == end_) {
        edges_.set_real(row, place < start_ ? -infinity : infinity);
      } else {
        edges_.set(row, bins_.edge_value(place - start_ + first_));
      }
    }
    return edges_.view();
  }

 private:
  OuterCode outer_code(const io::Column& column, std::size_t row) {
    if (column.kind(row) == io::Kind::missing) return has_missing_ = true, missing_bin;
    const double edge = column.real(row);
    if (std::isinf(edge) && edge < 0) return has_below_ = true, below_all_bins;
    if (std::isinf(edge)) return has_above_ = true, above_all_bins;
    throw Error(
        fmt::format("the bin {} of {} is too far out for a grid (to store only the groups, write .h5)",
                    io::as_text(column[row]), detail::in_quotes(name_)));
  }

  std::string name_;
  expression::Bins bins_;
  std::int64_t first_ = INT64_MAX;
  std::int64_t last_ = INT64_MIN;
  bool has_missing_ = false;
  bool has_below_ = false;
  bool has_above_ = false;
  // The places of the first bin, and of what follows the last.
  std::int64_t start_ = 0;
  std::int64_t end_ = 0;
  io::ColumnBuffer edges_;
};

}  // namespace

std::shared_ptr<CodedAxis> bin_axis(const io::ColumnInfo& key) { return std::make_shared<BinAxis>(key); }

}  // namespace fanin::table
