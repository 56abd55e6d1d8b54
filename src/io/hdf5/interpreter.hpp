#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "io/hdf5/pandas.hpp"
#include "io/hdf5/stored_column.hpp"

namespace fanin::io::hdf5 {

class Catalog;

/// Finds what a table's stored values mean, by the conventions of netCDF and CF, pandas, astropy and AnnData.
class Interpreter {
 public:
  /// With `of_categories`, the table holds another's categories, and so may have none of its own.
  Interpreter(Catalog& catalog, bool of_categories) : catalog_(catalog), of_categories_(of_categories) {}

  /// Fills in all members of `column` after `field`, which `field_path` selects.
  void interpret(StoredColumn& column, const std::string& field_path);
  /// Null unless pandas wrote the dataset.
  const PandasFrame* frame(const Variable& variable);

 private:
  const Variable* coordinate_bounded_by(const Variable& variable);
  void take_type_of_categories(StoredColumn& column) const;

  Catalog& catalog_;
  bool of_categories_;
  std::map<const Variable*, Conventions> conventions_;
  std::map<const Variable*, std::unique_ptr<PandasFrame>> frames_;
  std::optional<std::map<std::string, const Variable*>> coordinates_;  ///< By the names of their bounds.
};

/// Whether a field of a compound is one that astropy added as the mask of another.
bool is_astropy_mask(hid_t compound, const std::string& field_path);

}  // namespace fanin::io::hdf5
