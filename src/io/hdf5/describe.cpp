#include "io/hdf5/describe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "io/hdf5/anndata.hpp"
#include "io/hdf5/attribute.hpp"
#include "io/hdf5/grid.hpp"

namespace fanin::io::hdf5 {
namespace {

std::string attribute_text(const std::vector<AttributeValue>& values) {
  constexpr std::size_t most_values = 8;
  std::string text;
  for (std::size_t i = 0; i < std::min(values.size(), most_values); ++i) {
    text += i == 0 ? "" : ", ";
    if (const auto* words = std::get_if<std::string>(&values[i])) {
      constexpr std::size_t most_bytes = 300;
      text += '"' + detail::printable(words->substr(0, most_bytes)) +
              (words->size() > most_bytes ? "...\"" : "\"");
    } else {
      text += std::visit([](const auto& number) { return fmt::format("{}", number); }, values[i]);
    }
  }
  return values.size() > most_values ? fmt::format("{}, ... ({} values)", text, values.size()) : text;
}

std::string attribute_lines(hid_t object, std::string_view indent) {
  // The internal attributes of netCDF, PyTables and AnnData.
  const std::set<std::string_view> internal{"CLASS",         "NAME",          "_Netcdf4Coordinates",
                                            "_Netcdf4Dimid", "_NCProperties", classic_place_attribute,
                                            "column-order",  "encoding-type", "encoding-version",
                                            "na-value"};
  std::string text;
  for (const std::string& name : attribute_names(object)) {
    const std::vector<AttributeValue> values = read_attribute(object, name);
    if (values.empty() || internal.contains(name) || name.starts_with("FIELD_")) continue;
    text += fmt::format("{}@{} = {}\n", indent, detail::printable(name), attribute_text(values));
  }
  return text;
}

std::string size_text(const Variable& variable) {
  std::string text = shape_text(variable.shape);
  if (variable.is_scale)
    return text + (variable.is_bare_dimension ? ", a dimension without coordinates" : ", a dimension");
  if (!variable.has_scales()) return text;
  for (const auto& attached : variable.scales) {
    const Handle scale = attached.empty() ? Handle() : open_scale(variable.dataset, attached.front());
    const std::filesystem::path path = scale.empty() ? "-" : path_of(scale);
    text += (&attached == variable.scales.data() ? " (" : ", ") + detail::printable(path.filename().string());
  }
  return text + ")";
}

std::string storage_text(const Variable& variable) {
  if (variable.layout == H5D_VIRTUAL) return ", virtual";
  if (variable.classic && variable.classic->record_bytes != 0) return ", in records";
  std::string text = variable.chunk.empty() ? "" : ", chunks of " + shape_text(variable.chunk);
  for (const Filter& filter : variable.filters) {
    text +=
        ", " + (filter.name.empty() ? "filter " + std::to_string(filter.id) : detail::printable(filter.name));
    if (H5Zfilter_avail(filter.id) <= 0) text += " (plug-in missing)";
  }
  return text;
}

std::string rows_text(const std::string& path, const std::string& table) {
  try {
    Catalog catalog(path, table);
    if (catalog.members().empty()) return "";
    const std::uint64_t rows = cell_count(find_grid(catalog, {}).shape);
    return fmt::format(": {} row{}", rows, rows == 1 ? "" : "s");
  } catch (const Error&) {
    return "";  // The lengths differ. A query on it reports the details.
  }
}

/// One column, or a note, with the lines that follow it.
struct ColumnLine {
  std::string name;
  std::string type;
  std::string rest;
};

std::string aligned(const std::vector<ColumnLine>& lines) {
  std::size_t name_width = 1;
  std::size_t type_width = 1;
  for (const ColumnLine& line : lines) {
    name_width = std::max(name_width, line.name.size());
    type_width = std::max(type_width, line.type.size());
  }
  std::string text;
  for (const auto& [name, type, rest] : lines) {
    text += fmt::format("  {:{}}  {:{}}{}", name, name_width, type, rest == "\n" ? 1 : type_width + 2, rest);
  }
  return text;
}

std::string type_with_encoding(const std::string& name, const Variable& variable, const std::string& stored) {
  StoredColumn column{name, &variable};
  interpret_anndata(column, "");
  return column.categories ? "categorical" : column.mask.empty() ? stored : "nullable " + stored;
}

std::string group_lines(hid_t group) {
  std::vector<ColumnLine> lines;
  for (const std::string& name : column_links(group)) {
    Handle object = Handle::if_valid(H5Oopen(group, name.c_str(), H5P_DEFAULT));
    if (object.empty()) lines.push_back({detail::printable(name), "broken link", "\n"});
    const auto rows = object.empty() ? std::nullopt : anndata_rows(object);
    if (rows) object = Handle::if_valid(H5Oopen(object, rows->c_str(), H5P_DEFAULT));
    if (object.empty() || H5Iget_type(object) != H5I_DATASET || is_compound(object)) continue;
    Variable variable(std::move(object));
    if (rows) variable.group_name = name;
    const std::vector<FieldInfo> fields = list_fields(variable.type);
    if (fields.empty()) continue;
    lines.push_back(
        {detail::printable(
             name.substr(name.starts_with(non_coordinate_prefix) ? non_coordinate_prefix.size() : 0)),
         type_with_encoding(name, variable, fields.front().type) +
             (fields.size() > 1 ? fmt::format("[{}]", fields.size()) : ""),
         size_text(variable) + storage_text(variable) + "\n" + attribute_lines(variable.dataset, "    ")});
  }
  return aligned(lines);
}

std::string field_lines(const Variable& records) {
  std::vector<ColumnLine> lines;
  const auto frame = PandasFrame::of(records);
  for (const FieldInfo& field : list_fields(records.type)) {
    const std::string path = frame ? frame->named_path(field.path) : field.path;
    lines.push_back({detail::printable(path.substr(1)), field.type, "\n"});
  }
  return aligned(lines);
}

}  // namespace

std::string describe(const std::string& path, const std::string& under) {
  const QuietErrors quiet;
  const Handle file = open_file_or_outline(path);
  const std::string prefix = (std::filesystem::path("/") / under / "").lexically_normal();
  std::string text;
  bool found = false;
  for (const std::string& table : object_paths(file)) {
    if (!(table + "/").starts_with(prefix)) continue;
    found = true;
    Handle object = Handle::if_valid(H5Oopen(file, table.c_str(), H5P_DEFAULT));
    const H5I_type_t kind = object.empty() ? H5I_BADID : H5Iget_type(object);
    if (kind != H5I_GROUP && (kind != H5I_DATASET || (!is_compound(object) && table + "/" != prefix)))
      continue;
    const bool is_column =
        kind == H5I_GROUP && (anndata_rows(object) || table.find("/__categories") != table.npos);
    if (is_column && table + "/" != prefix) continue;
    std::string heading = detail::printable(table) + rows_text(path, table);
    std::string lines = attribute_lines(object, "  ");
    if (kind == H5I_GROUP) {
      lines += group_lines(object);
    } else {
      const Variable variable(std::move(object));
      heading += storage_text(variable);
      if (is_compound(variable.dataset)) {
        lines += field_lines(variable);
      } else {
        lines += aligned({{"", list_fields(variable.type).at(0).type, size_text(variable) + "\n"}});
      }
    }
    if (!lines.empty()) text += fmt::format("{}\n{}", heading, lines);
  }
  if (!found) throw Catalog(path, under).no_table();
  return text;
}

}  // namespace fanin::io::hdf5
