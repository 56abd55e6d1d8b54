#include "io/hdf5/interpreter.hpp"

#include <array>
#include <bit>
#include <filesystem>

#include "io/hdf5/anndata.hpp"
#include "io/hdf5/attribute.hpp"
#include "io/hdf5/catalog.hpp"

namespace fanin::io::hdf5 {
namespace {

constexpr std::string_view mask_ending = ".mask";

ColumnType unpacked_type(const CellType& stored, const Conventions& conventions) {
  using enum ColumnType;
  if (!stored.is_number()) return text;
  if (conventions.unpacking != Conventions::Unpacking::none)
    return conventions.unpacking == Conventions::Unpacking::to_float32 ? float32 : float64;
  if (stored.type == CellType::Class::real) return stored.bytes <= 4 ? float32 : float64;
  if (stored.bytes > 8) return number;
  return (conventions.is_unsigned(stored)
              ? std::array{uint8, uint16, uint32, uint64}
              : std::array{int8, int16, int32, int64})[std::countr_zero(stored.bytes)];
}

/// The member of a compound that a path such as ".v[1]" leads into. Its own name may hold brackets.
std::string outer_member(hid_t compound, const std::string& field_path) {
  std::string whole = field_path.substr(1);
  return H5Tget_member_index(compound, whole.c_str()) >= 0 ? whole : whole.substr(0, whole.rfind('['));
}

/// astropy keeps a masked column as two members, such as "flux" and "flux.mask".
bool has_astropy_mask(hid_t compound, const std::string& member) {
  const int mask = H5Tget_member_index(compound, (member + std::string(mask_ending)).c_str());
  if (mask < 0 || H5Tget_member_index(compound, member.c_str()) < 0) return false;
  Handle type(H5Tget_member_type(compound, mask));
  if (H5Tget_class(type) == H5T_ARRAY) type = Handle(H5Tget_super(type));
  return H5Tget_class(type) == H5T_ENUM && list_fields(type).front().cell.is_number();
}

}  // namespace

bool is_astropy_mask(hid_t compound, const std::string& field_path) {
  if (H5Tget_class(compound) != H5T_COMPOUND || field_path.find(mask_ending) == std::string::npos)
    return false;
  const std::string member = outer_member(compound, field_path);
  return member.ends_with(mask_ending) &&
         has_astropy_mask(compound, member.substr(0, member.size() - mask_ending.size()));
}

void Interpreter::interpret(StoredColumn& column, const std::string& field_path) {
  const Variable& variable = *column.variable;
  auto known = conventions_.find(&variable);
  if (known == conventions_.end())
    known =
        conventions_
            .emplace(&variable, cf_conventions(variable, column.field.cell, coordinate_bounded_by(variable)))
            .first;
  column.conventions = known->second;

  if (H5Tget_class(variable.type) != H5T_COMPOUND) {
    interpret_anndata(column, "");
  } else if (const std::string member = outer_member(variable.type, field_path);
             const PandasFrame* pandas = frame(variable)) {
    pandas->interpret(member, column);
  } else if (has_astropy_mask(variable.type, member)) {
    const std::size_t index_size = field_path.size() - 1 - member.size();
    column.mask = std::string(column.name).insert(column.name.size() - index_size, mask_ending);
    column.conventions.revised = true;
  } else {
    interpret_anndata(column, member);
  }
  column.type = unpacked_type(column.field.cell, column.conventions);
  if (column.categories) take_type_of_categories(column);
}

const PandasFrame* Interpreter::frame(const Variable& variable) {
  const auto [entry, is_new] = frames_.try_emplace(&variable);
  if (is_new) entry->second = PandasFrame::of(variable);
  return entry->second.get();
}

const Variable* Interpreter::coordinate_bounded_by(const Variable& variable) {
  // Finding out opens every dataset of the table.
  if (!variable.has_scales() || variable.is_scale) return nullptr;
  if (const auto units = text_attribute(variable.dataset, "units");
      units && units->find(" since ") == std::string::npos)
    return nullptr;
  if (!coordinates_) {
    coordinates_.emplace();
    for (const Catalog::Member& member : catalog_.members()) {
      for (const std::string& bounds : member.variable->bounds)
        coordinates_->emplace(bounds, member.variable);
    }
  }
  const auto coordinate = coordinates_->find(std::filesystem::path(variable.path).filename());
  return coordinate != coordinates_->end() ? coordinate->second : nullptr;
}

void Interpreter::take_type_of_categories(StoredColumn& column) const {
  if (of_categories_ || !column.field.cell.is_number() || column.field.cell.type == CellType::Class::real) {
    column.conventions.fault = "its categories are damaged";
    return;
  }
  Catalog table(column.categories->file, column.categories->table, true);
  const auto values = table.find(column.categories->column);
  // If all rows are missing, pandas stores no categories, and AnnData an empty list of floats.
  const bool has_any = values && cell_count(values->shape()) != 0;
  column.type = has_any ? values->type : ColumnType::text;
  if (!has_any) return;
  column.conventions.units = values->conventions.units;
  column.conventions.calendar = values->conventions.calendar;
  column.conventions.fault = values->conventions.fault;
  column.has_time_zone = values->has_time_zone;
  constexpr std::uint64_t overhead_bytes = 64;
  column.categories->bytes = cell_count(values->shape()) * (values->field.cell.bytes + overhead_bytes);
}

}  // namespace fanin::io::hdf5
