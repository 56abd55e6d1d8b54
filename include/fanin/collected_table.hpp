#pragma once

#include <memory>
#include <string>
#include <vector>

#include "fanin/detail/dataset/files.hpp"
#include "fanin/schema.hpp"

namespace fanin {

namespace table {
struct HeldRows;
}

/// The result of `collect`: a table's rows in this rank's memory. Its methods are local.
class CollectedTable {
 public:
  explicit CollectedTable(std::shared_ptr<const table::HeldRows> rows) : rows_(std::move(rows)) {}

  std::size_t size() const;
  Schema schema() const;

  /// Copies one column. `T` is an integer, a float, `std::string`, or a `std::optional` of one. Without
  /// `std::optional`, a missing value becomes NaN or "", and is an error for an integer.
  template <class T>
  std::vector<T> column(const std::string& name) const {
    std::vector<T> values;
    values.reserve(size());
    read(name, detail::reading_of<T>, [&](const io::Batch& batch) {
      const detail::TypedColumn column{batch, batch.columns.front(), name};
      for (std::size_t row = 0; row < batch.rows; ++row) values.push_back(column.get<T>(row));
    });
    return values;
  }

 private:
  void read(const std::string& name, io::Reading reading,
            detail::FunctionRef<void(const io::Batch&)> visit) const;

  std::shared_ptr<const table::HeldRows> rows_;
};

}  // namespace fanin
