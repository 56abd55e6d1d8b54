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

/// A table's rows in this rank's memory, as `collect` gives them. Its calls are local.
class CollectedTable {
 public:
  explicit CollectedTable(std::shared_ptr<const table::HeldRows> rows) : rows_(std::move(rows)) {}

  std::size_t size() const;
  Schema schema() const;

  /// `T` is an integer, a float, `std::string`, or a `std::optional` of one. Otherwise a missing value is NaN
  /// or the empty string, and an error in an integer.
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
