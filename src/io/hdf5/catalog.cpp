#include "io/hdf5/catalog.hpp"

#include <algorithm>
#include <set>
#include <span>

#include "io/hdf5/anndata.hpp"
#include "io/hdf5/attribute.hpp"
#include "io/names.hpp"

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

/// Empty if nothing has the name. A dangling link is an error, so that it is not mistaken for an empty table.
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

/// CF bounds variables and their vertex dimension have a different shape from the grid. So they are read only
/// by name.
void unlist_bounds(const std::vector<Catalog::Member>& members, std::vector<ColumnInfo>& columns) {
  std::set<std::string> names;
  for (const Catalog::Member& member : members)
    names.insert(member.variable->bounds.begin(), member.variable->bounds.end());
  for (const ColumnInfo& column : columns) {
    if (names.contains(column.name) && column.dimensions.size() > 1) names.insert(column.dimensions.back());
  }
  for (ColumnInfo& column : columns) {
    if (names.contains(column.name)) column.visibility = Visibility::by_name;
  }
}

}  // namespace

Catalog::Catalog(const std::string& path, const std::string& table, bool of_categories)
    : path_(path),
      place_(detail::printable(path + ", " + table)),
      file_(open_file_or_outline(path)),
      table_(open_if_linked(file_, table, detail::printable(path))),
      interpreter_(*this, of_categories) {
  if (table_.empty()) {
    members_.emplace();
    return;
  }
  if (const auto pandas = text_attribute(table_, "pandas_type"); pandas && H5Iget_type(table_) == H5I_GROUP) {
    if (!pandas->ends_with("table")) {
      throw detail::input_error(place_ +
                                ": this is pandas' fixed format, which pickles columns of text (save it " +
                                "again with to_hdf(..., format=\"table\"))");
    }
    table_ = Handle(H5Oopen(table_, "table", H5P_DEFAULT), place_);
  }
  if (H5Iget_type(table_) == H5I_GROUP) return;
  members_.emplace();
  if (H5Iget_type(table_) != H5I_DATASET) return;
  const std::string name = is_compound(table_) ? "" : last_part(table);
  members_->push_back({name, keep(name, Handle(H5Oopen(table_, ".", H5P_DEFAULT)))});
}

const Variable* Catalog::keep(const std::string& name, Handle object, std::string link) {
  const bool is_group = !object.empty() && H5Iget_type(object) == H5I_GROUP;
  if (is_group) {
    if (const auto rows = anndata_rows(object)) {
      object = open_if_linked(object, *rows, place_);
      link += "/" + *rows;
    }
  }
  if (object.empty() || H5Iget_type(object) != H5I_DATASET) return nullptr;
  std::function<hid_t()> reopen;
  if (!link.empty()) reopen = [this, link] { return H5Oopen(table_, link.c_str(), H5P_DEFAULT); };
  auto variable = std::make_unique<Variable>(std::move(object), std::move(reopen));
  if (is_group) variable->group_name = name;
  dimensions_.complete(*variable);
  return (variables_[name] = std::move(variable)).get();
}

const Variable* Catalog::open_member(const std::string& name) {
  if (const auto kept = variables_.find(name); kept != variables_.end()) return kept->second.get();
  if (table_.empty() || name.empty() || H5Iget_type(table_) != H5I_GROUP) return nullptr;
  const std::string renamed = std::string(name).insert(name.rfind('/') + 1, non_coordinate_prefix);
  const std::string& link = H5Lexists(table_, renamed.c_str(), H5P_DEFAULT) > 0 ? renamed : name;
  return keep(name, open_if_linked(table_, link, place_), link);
}

/// An open dataset takes about 20 KiB, and a table may have thousands that a query does not use.
void Catalog::close_if_many(const Variable& variable) const {
  constexpr std::size_t most_open = 200;
  if (variables_.size() > most_open && !found_.contains(&variable)) variable.close();
}

const std::vector<Catalog::Member>& Catalog::members() {
  if (members_) return *members_;
  std::vector<Member> members;
  std::set<const Variable*> listed;
  std::set<ScaleId> scales;
  for (const std::string& link : column_links(table_)) {
    // A broken link matters only to a query that names it.
    if (H5Oexists_by_name(table_, link.c_str(), H5P_DEFAULT) <= 0) continue;
    const std::string name =
        link.substr(link.starts_with(non_coordinate_prefix) ? non_coordinate_prefix.size() : 0);
    const Variable* variable = open_member(name);
    if (variable == nullptr || !listed.insert(variable).second) continue;
    members.push_back({name, variable});
    for (const auto& attached : variable->scales) scales.insert(attached.begin(), attached.end());
    if (variable->is_scale) dimension_names_.emplace(variable->scales.front().back(), name);
    close_if_many(*variable);
  }
  for (const ScaleId id : scales) {
    if (!dimension_names_.contains(id)) add_dimension(id, members);
  }
  return members_.emplace(std::move(members));
}

/// Adds a scale that lies in another group, or whose name is that of a variable.
void Catalog::add_dimension(ScaleId id, std::vector<Member>& members) {
  Handle scale = open_scale(table_, id);
  const std::string path = scale.empty() ? "" : path_of(scale);
  std::string name = last_part(path);
  if (name.empty()) return;
  const bool only_counts = lacks_coordinates(scale) || shape_of(scale).size() > 1;
  const bool taken = open_member(name) != nullptr;
  if (taken) name = only_counts ? name + "_index" : path;
  if (!variables_.contains(name) && keep(name, std::move(scale)) == nullptr) return;
  Variable& variable = *variables_[name];
  if (taken && only_counts) {
    variable.is_scale = variable.is_bare_dimension = true;
    variable.is_letters = false;
    variable.shape.resize(1);
    variable.scales.resize(1);
  }
  members.push_back({name, &variable});
  dimension_names_[id] = name;
}

std::vector<ColumnInfo> Catalog::columns(const std::vector<std::string>& hints) {
  const auto is_scalar = [](const Member& member) { return member.variable->shape.empty(); };
  const bool only_scalars = std::ranges::all_of(members(), is_scalar);
  std::vector<ColumnInfo> columns;
  for (const Member& member : members()) {
    if ((!is_scalar(member) || only_scalars) && !member.variable->is_bare_dimension)
      add_columns(member, columns);
    close_if_many(*member.variable);
  }
  unlist_bounds(members(), columns);
  for (const std::string& hint : hints) {
    if (std::ranges::find(columns, hint, &ColumnInfo::name) != columns.end()) continue;
    if (const auto column = find_exactly(hint))
      columns.emplace_back(column_info(*column)).visibility = Visibility::by_name;
  }
  return columns;
}

void Catalog::add_columns(const Member& member, std::vector<ColumnInfo>& columns) {
  const Variable& variable = *member.variable;
  const Shape& shape = variable.shape;
  const bool by_component = !member.name.empty() && shape.size() == 2 && shape[1] > 1 &&
                            shape[1] <= most_listed_components && !variable.has_scales();
  const PandasFrame* frame = interpreter_.frame(variable);
  const std::vector<FieldInfo> fields = list_fields(variable.type);
  for (std::size_t i = 0; i < (by_component ? shape[1] : 1); ++i) {
    const std::string stem = by_component ? member.name + "[" + std::to_string(i) + "]" : member.name;
    for (const FieldInfo& field : fields) {
      if (is_astropy_mask(variable.type, field.path)) continue;
      const std::string path = frame != nullptr ? frame->named_path(field.path) : field.path;
      StoredColumn column{stem.empty() ? path.substr(1) : stem + path,
                          &variable,
                          Shape(by_component || variable.is_letters ? 1 : 0),
                          {field.cell}};
      interpreter_.interpret(column, field.path);
      columns.push_back(column_info(column));
    }
  }
}

ColumnInfo Catalog::column_info(const StoredColumn& column) const {
  ColumnInfo info{column.name, !column.is_text(), column.type, column.conventions.units,
                  column.conventions.calendar};
  info.float16 = column.type == ColumnType::float32 && column.field.cell.bytes == 2 &&
                 column.conventions.unpacking == Conventions::Unpacking::none && !column.categories;
  for (const auto& attached : std::span(column.variable->scales).first(column.shape().size())) {
    const auto name = attached.empty() ? dimension_names_.end() : dimension_names_.find(attached.front());
    if (name != dimension_names_.end()) info.dimensions.push_back(name->second);
  }
  return info;
}

/// The column of `variable` that the name's suffix selects, such as "", "[2]" or ".mass".
std::optional<StoredColumn> Catalog::column_in(const Variable& variable, const std::string& name,
                                               std::string_view rest) {
  const Shape& shape = variable.shape;
  if (variable.is_bare_dimension) {
    if (!rest.empty()) return std::nullopt;
    return StoredColumn{.name = name,
                        .variable = &variable,
                        .field = {{CellType::Class::signed_integer, sizeof(std::int64_t)}},
                        .type = ColumnType::int64};
  }
  Shape component;
  while (component.size() + 1 < shape.size() && !variable.is_letters) {
    const auto index = take_index(rest);
    if (!index) break;
    component.push_back(*index);
  }
  if (!std::equal(component.rbegin(), component.rend(), shape.rbegin(), std::less())) return std::nullopt;
  const PandasFrame* frame = interpreter_.frame(variable);
  const std::string path = frame != nullptr ? frame->stored_path(std::string(rest)) : std::string(rest);
  auto field = find_field(variable.type, path);
  if (!field) return std::nullopt;
  if (variable.is_letters) field->cell.bytes = shape.back();
  const bool one_wide = shape.size() == 2 && shape[1] == 1 && !variable.has_scales();
  if (variable.is_letters || one_wide) component = {0};
  StoredColumn column{name, &variable, component, std::move(*field)};
  found_.insert(&variable);
  interpreter_.interpret(column, path);
  return column;
}

std::optional<StoredColumn> Catalog::find_exactly(const std::string& name) {
  // A dataset's own name may contain brackets and dots, so the longest matching prefix wins.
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
  const std::vector<ColumnInfo> known = columns({name});
  const auto position = match_name(known, name, &ColumnInfo::name).position();
  return position ? find_exactly(known[*position].name) : std::nullopt;
}

Error Catalog::no_table() const {
  const std::vector<std::string> tables = table_paths(file_);
  return detail::input_error(
      place_ + (table_.empty() ? ": there is no such table" : ": the group has no columns") +
      (tables.empty() ? "; the file holds no datasets"
                      : "; pass " + detail::setting("table") + " with one of " + name_list(tables)));
}

Error Catalog::no_column(const std::string& name) {
  std::vector<std::string> names;
  for (const ColumnInfo& column : columns({})) names.push_back(column.name);
  return detail::input_error(place_ + ": there is no column " + detail::in_quotes(name) +
                             "; the columns are " + name_list(names));
}

}  // namespace fanin::io::hdf5
