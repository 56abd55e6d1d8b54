#include "io/hdf5/catalog.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <set>

#include "io/hdf5/attribute.hpp"
#include "io/hdf5/conventions.hpp"
#include "io/letter_case.hpp"

namespace fanin::io::hdf5 {
namespace {

std::string last_part(const std::string& path) { return path.substr(path.rfind('/') + 1); }

/// The paths of the groups that hold datasets, and of compound datasets.
std::vector<std::string> table_paths(hid_t file) {
  std::set<std::string> tables;
  for (const std::string& path : object_paths(file)) {
    const Handle dataset = Handle::if_valid(H5Dopen2(file, path.c_str(), H5P_DEFAULT));
    if (dataset.empty()) continue;
    tables.insert(is_compound(dataset) ? path : path.substr(0, std::max<std::size_t>(1, path.rfind('/'))));
  }
  return {tables.begin(), tables.end()};
}

/// Empty if nothing has the name. A link that leads nowhere is an error: it is not a table without rows.
Handle open_if_linked(hid_t group, const std::string& name, const std::string& place) {
  Handle object = Handle::if_valid(H5Oopen(group, name.c_str(), H5P_DEFAULT));
  if (!object.empty()) return object;
  const Error cause = last_error(place + ": cannot open " + detail::in_quotes(name), Error::Kind::input);
  for (std::size_t end = 0; end != std::string::npos;) {
    end = name.find('/', end + 1);
    const std::string step = name.substr(0, end);
    if (H5Lexists(group, step.c_str(), H5P_DEFAULT) <= 0) break;
    if (Handle::if_valid(H5Oopen(group, step.c_str(), H5P_DEFAULT)).empty()) throw Error(cause);
  }
  return object;
}

std::string name_list(const std::vector<std::string>& names) {
  return detail::listed(names.size(), [&](std::size_t i) { return detail::printable(names[i]); });
}

/// The column of `variable` that the rest of a name leads to, such as "", "[2]" or ".mass".
std::optional<StoredColumn> column_in(const Variable& variable, const std::string& name,
                                      std::string_view rest) {
  const Shape& shape = variable.shape;
  if (variable.is_bare_dimension) {
    if (!rest.empty()) return std::nullopt;
    return StoredColumn{name, &variable, {}, {{CellType::Class::signed_integer, sizeof(std::int64_t)}}};
  }
  Shape component;
  while (component.size() + 1 < shape.size() && !variable.is_letters) {
    const auto index = take_index(rest);
    if (!index) break;
    component.push_back(*index);
  }
  if (!std::equal(component.rbegin(), component.rend(), shape.rbegin(), std::less())) return std::nullopt;
  auto field = find_field(variable.type, rest);
  if (!field) return std::nullopt;
  if (variable.is_letters) field->cell.bytes = shape.back();
  const bool one_wide = shape.size() == 2 && shape[1] == 1 && !variable.has_scales();
  if (variable.is_letters || one_wide) component = {0};
  return StoredColumn{name, &variable, component, std::move(*field)};
}

ColumnType unpacked_type(const CellType& stored, const Conventions& conventions) {
  using enum ColumnType;
  if (!stored.is_number()) return text;
  if (conventions.packed) return float64;
  if (stored.type == CellType::Class::real) return stored.bytes <= 4 ? float32 : float64;
  if (stored.bytes > 8) return number;
  const bool is_unsigned = stored.type == CellType::Class::unsigned_integer || conventions.is_unsigned;
  return (is_unsigned ? std::array{uint8, uint16, uint32, uint64}
                      : std::array{int8, int16, int32, int64})[std::countr_zero(stored.bytes)];
}

}  // namespace

std::vector<std::string> link_names(hid_t group) {
  std::vector<std::string> names;
  const auto add = [](hid_t, const char* name, const H5L_info_t*, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  unsigned order = 0;
  check(H5Pget_link_creation_order(Handle(H5Gget_create_plist(group)), &order));
  check(
      H5Literate(group, order != 0 ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names));
  return names;
}

std::vector<std::string> object_paths(hid_t file) {
  std::vector<std::string> paths{"/"};
  const auto add = [](hid_t, const char* name, const H5L_info_t*, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->push_back(std::string("/") + name);
    return 0;
  };
  check(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, add, &paths));
  std::erase_if(paths, [](const std::string& path) { return path.find("/_i_") != std::string::npos; });
  return paths;
}

bool is_compound(hid_t dataset) { return H5Tget_class(Handle(H5Dget_type(dataset))) == H5T_COMPOUND; }

Catalog::Catalog(const std::string& path, const std::string& table)
    : path_(path),
      place_(detail::printable(path + ", " + table)),
      file_(open_for_reading(path)),
      table_(open_if_linked(file_, table, detail::printable(path))) {
  if (table_.empty()) {
    members_.emplace();
    return;
  }
  if (const auto pandas = text_attribute(table_, "pandas_type"); pandas && H5Iget_type(table_) == H5I_GROUP) {
    if (!pandas->ends_with("table")) {
      throw detail::input_error(place_ +
                                ": this is pandas' fixed format, which pickles columns of text (save it " +
                                "again with to_hdf(..., format=\"table\", data_columns=True))");
    }
    table_ = Handle(H5Oopen(table_, "table", H5P_DEFAULT), place_);
  }
  if (H5Iget_type(table_) == H5I_GROUP) return;
  members_.emplace();
  if (H5Iget_type(table_) != H5I_DATASET) return;
  const std::string name = is_compound(table_) ? "" : last_part(table);
  members_->push_back({name, keep(name, Handle(H5Oopen(table_, ".", H5P_DEFAULT)))});
}

const Variable* Catalog::keep(const std::string& name, Handle dataset) {
  auto& kept = variables_[name];
  if (!dataset.empty() && H5Iget_type(dataset) == H5I_DATASET)
    kept = std::make_unique<Variable>(std::move(dataset));
  return kept.get();
}

const Variable* Catalog::open_member(const std::string& name) {
  if (const auto kept = variables_.find(name); kept != variables_.end() && kept->second)
    return kept->second.get();
  if (table_.empty() || name.empty() || H5Iget_type(table_) != H5I_GROUP) return nullptr;
  return keep(name, open_if_linked(table_, name, place_));
}

const std::vector<Catalog::Member>& Catalog::members() {
  if (members_) return *members_;
  std::vector<Member> members;
  std::set<ScaleId> scales;
  for (const std::string& name : link_names(table_)) {
    // A broken link matters only to a query that names it.
    if (H5Oexists_by_name(table_, name.c_str(), H5P_DEFAULT) <= 0) continue;
    const Variable* variable = open_member(name);
    if (variable == nullptr) continue;
    members.push_back({name, variable});
    for (const auto& attached : variable->scales) scales.insert(attached.begin(), attached.end());
  }
  for (const ScaleId id : scales) {
    Handle scale = open_scale(table_, id);
    if (scale.empty()) continue;
    const std::string name = last_part(path_of(scale));
    if (name.empty() || open_member(name) != nullptr) continue;
    if (const Variable* variable = keep(name, std::move(scale))) members.push_back({name, variable});
  }
  return members_.emplace(std::move(members));
}

std::vector<ColumnInfo> Catalog::columns(const std::vector<std::string>& hints) {
  const auto is_scalar = [](const Member& member) { return member.variable->shape.empty(); };
  const bool only_scalars = std::ranges::all_of(members(), is_scalar);
  std::vector<ColumnInfo> columns;
  for (const Member& member : members()) {
    const Variable& variable = *member.variable;
    if ((is_scalar(member) && !only_scalars) || variable.is_bare_dimension) continue;
    const Shape& shape = variable.shape;
    const bool by_component = !member.name.empty() && shape.size() == 2 && shape[1] > 1 &&
                              shape[1] <= most_listed_components && !variable.has_scales();
    const std::vector<FieldInfo> fields = list_fields(variable.type);
    for (std::size_t i = 0; i < (by_component ? shape[1] : 1); ++i) {
      const std::string stem = by_component ? member.name + "[" + std::to_string(i) + "]" : member.name;
      for (const FieldInfo& field : fields) {
        columns.push_back(column_info(stem.empty() ? field.path.substr(1) : stem + field.path, variable,
                                      shape.size() - (by_component || variable.is_letters ? 1 : 0),
                                      field.cell));
      }
    }
  }
  for (const std::string& hint : hints) {
    if (std::ranges::find(columns, hint, &ColumnInfo::name) != columns.end()) continue;
    if (const auto column = find_exactly(hint))
      columns.push_back(column_info(hint, *column->variable, column->shape().size(), column->field.cell));
  }
  return columns;
}

ColumnInfo Catalog::column_info(std::string name, const Variable& variable, std::size_t axes,
                                const CellType& cell) {
  const bool described = !is_compound(variable.dataset);
  ColumnInfo info{.name = std::move(name), .numeric = cell.is_number()};
  info.type = unpacked_type(
      cell, described ? Conventions(variable.dataset, place_ + ", column " + detail::in_quotes(info.name))
                      : Conventions());
  info.units = text_attribute(variable.dataset, "units").value_or("");
  info.calendar = text_attribute(variable.dataset, "calendar").value_or("");
  for (std::size_t axis = 0; axis < axes; ++axis) {
    if (variable.scales[axis].empty()) continue;
    const Handle scale = open_scale(variable.dataset, variable.scales[axis].front());
    if (!scale.empty()) info.dimensions.push_back(last_part(path_of(scale)));
  }
  return info;
}

std::optional<StoredColumn> Catalog::find_exactly(const std::string& name) {
  // A dataset's own name may hold brackets and dots, so the longest that fits wins.
  for (std::size_t end = name.size(); end != 0 && end != std::string::npos;
       end = name.find_last_of("[.", end - 1)) {
    if (const Variable* variable = open_member(name.substr(0, end))) {
      if (auto column = column_in(*variable, name, std::string_view(name).substr(end))) return column;
    }
  }
  const Variable* records = open_member("");
  return records != nullptr ? column_in(*records, name, "." + name) : std::nullopt;
}

std::optional<StoredColumn> Catalog::find(const std::string& name) {
  if (auto column = find_exactly(name)) return column;
  std::vector<ColumnInfo> alike = columns({name});
  if (auto scale_elsewhere = find_exactly(name)) return scale_elsewhere;
  std::erase_if(alike, [&](const ColumnInfo& column) { return !equal_ignoring_case(column.name, name); });
  return alike.size() == 1 ? find_exactly(alike.front().name) : std::nullopt;
}

Error Catalog::no_table() const {
  const std::vector<std::string> tables = table_paths(file_);
  return detail::input_error(
      place_ + (table_.empty() ? ": there is no such table" : ": the group has no columns") +
      (tables.empty() ? "; the file holds no datasets" : "; pass --table with one of " + name_list(tables)));
}

Error Catalog::no_column(const std::string& name) {
  std::vector<std::string> names;
  for (const ColumnInfo& column : columns({})) names.push_back(column.name);
  return detail::input_error(place_ + ": there is no column " + detail::in_quotes(name) +
                             "; the columns are " + name_list(names));
}

}  // namespace fanin::io::hdf5
