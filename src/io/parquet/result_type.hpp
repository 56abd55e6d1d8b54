#pragma once

#include <string>
#include <string_view>

#include "io/output/pending_dataset.hpp"
#include "io/parquet/metadata.hpp"

namespace fanin::io::parquet {

/// What must be known of a result's column to choose its type, beyond an `output::ColumnSummary`.
struct ResultTraits {
  bool has_bad_utf8 = false;
  bool has_nanoseconds = false;  ///< Some integer is not a multiple of 1,000.
  bool has_no_decimal = false;   ///< A cell does not fit the column's `decimal_places`.

  void add(const OutputColumn& column, std::size_t rows, const Column& values);
  void merge(const ResultTraits& other);
};

/// How a result's column is stored.
class ResultType {
 public:
  /// The type that holds every value of all ranks unchanged. Throws if there is none.
  ResultType(const OutputColumn& column, const output::ColumnSummary& summary, const ResultTraits& traits);

  SchemaElement element(std::string name) const;
  /// Whether that type tells the units.
  bool is_time() const { return logical_.date || logical_.timestamp; }
  PhysicalType physical() const { return physical_; }
  /// Of a value. 0 for text.
  std::size_t width() const;
  /// Whether one stored value comes before another.
  bool less(std::string_view one, std::string_view other) const;

  /// Sets `stored` for each row: to a padded value, or to no data for a null. Numbers are put in `scratch`.
  void store(std::size_t rows, const Column& given, std::span<std::string_view> stored,
             detail::ByteBuffer& scratch) const;

 private:
  void choose_whole(const output::ColumnSummary& summary, const ResultTraits& traits);
  void choose_decimal(int places);
  Error refusal(std::string_view cause) const;

  const OutputColumn& column_;
  PhysicalType physical_ = PhysicalType::int64;
  LogicalType logical_;
  std::optional<ConvertedType> converted_;
  std::int64_t divisor_ = 1;
  std::uint64_t factor_ = 1;
  bool reads_numbers_ = false;
};

}  // namespace fanin::io::parquet
