#pragma once

#include <memory>
#include <vector>

#include "io/encoding/entries.hpp"
#include "io/forwarding_origin.hpp"

// Encoded columns and batches as plain ones, for the code that knows no encodings.

namespace fanin::io {

class ColumnFlattener {
 public:
  /// Up to `batch_rows` rows from `first` on. The result lasts until the next call, and may point into
  /// `column`.
  Column operator()(const Column& column, const Runs& runs, std::size_t first, std::size_t rows);

 private:
  template <class Copy>
  Column copied(const Column& column, std::size_t rows, Copy copy);
  /// Narrows `present` down to the kinds that these rows have.
  Column with_exact_kinds(Column plain, const Column& source, std::size_t rows);

  // Each is allocated when it is first needed.
  std::vector<Kind> kinds_;
  std::vector<Number> numbers_;
  std::vector<Int128> wides_;
  std::vector<std::string_view> texts_;
};

class BatchFlattener {
 public:
  void operator()(const Batch& batch, detail::FunctionRef<void(const Batch&)> visit);

 private:
  struct ShiftedOrigin final : ForwardingOrigin {
    std::size_t first_row = 0;
    std::string locate(std::size_t row) const override { return input->locate(first_row + row); }
  };

  std::vector<ColumnFlattener> flatteners_;
  std::vector<Column> columns_;
};

/// The base of a source that gives encoded batches. `Base` is `TableSource`, or derives from it.
template <class Base = TableSource>
class EncodedSource : public Base {
 public:
  using Base::Base;

  void read_encoded(int partition, detail::FunctionRef<void(const Batch&)> visit) override = 0;
  void read(int partition, detail::FunctionRef<void(const Batch&)> visit) final {
    BatchFlattener flatten;
    read_encoded(partition, [&](const Batch& batch) { flatten(batch, visit); });
  }
};

}  // namespace fanin::io
