#include "io/hdf5/anndata.hpp"

#include <filesystem>
#include <set>

#include "io/hdf5/attribute.hpp"

namespace fanin::io::hdf5 {
namespace {

Categories categories_at(const Variable& codes, const std::filesystem::path& path) {
  return {codes.file_path(), path.parent_path(), path.filename()};
}

/// In AnnData 0.7, the codes have an object reference to a dataset in the frame's `__categories` group.
void follow_reference_to_categories(StoredColumn& column) {
  const hid_t codes = column.variable->dataset;
  if (H5Aexists(codes, "categories") <= 0) return;
  const Handle attribute(H5Aopen(codes, "categories", H5P_DEFAULT));
  if (H5Tequal(Handle(H5Aget_type(attribute)), H5T_STD_REF_OBJ) <= 0 ||
      H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))) != 1)
    return;
  // Try the usual path first, because copying a group to another file breaks its references.
  const std::filesystem::path own = column.variable->path;
  std::string path = own.parent_path() / "__categories" / own.filename();
  if (H5Lexists(codes, path.c_str(), H5P_DEFAULT) <= 0) {
    hobj_ref_t reference = 0;
    check(H5Aread(attribute, H5T_STD_REF_OBJ, &reference));
    const Handle values = Handle::if_valid(H5Rdereference2(codes, H5P_DEFAULT, H5R_OBJECT, &reference));
    path = values.empty() ? "" : path_of(values);
  }
  if (path.empty()) {
    column.conventions.fault = "the reference to its categories leads nowhere";
  } else {
    column.categories = categories_at(*column.variable, path);
  }
}

/// Before 0.7, a frame is a compound dataset.
void find_categories_in_uns(StoredColumn& column, const std::string& member) {
  const Variable& frame = *column.variable;
  const std::string path = "/uns/" + member + "_categories";
  if ((frame.path == "/obs" || frame.path == "/var" || frame.path == "/raw.var") &&
      column.field.cell.type == CellType::Class::signed_integer &&
      H5Lexists(frame.dataset, path.c_str(), H5P_DEFAULT) > 0)
    column.categories = categories_at(frame, path);
}

}  // namespace

std::optional<std::string> anndata_rows(hid_t group) {
  const std::string encoding = text_attribute(group, "encoding-type").value_or("");
  if (encoding == "categorical") return "codes";
  return encoding.starts_with("nullable-") ? std::optional("values") : std::nullopt;
}

std::vector<std::string> column_links(hid_t group) {
  if (text_attribute(group, "encoding-type") != "dataframe") return link_names(group);
  std::vector<std::string> links;
  std::set<std::string> listed;
  const auto add = [&](const std::string& link) {
    if (listed.insert(link).second) links.push_back(link);
  };
  // A name with a slash leads into a subgroup.
  for (const char* list : {"_index", "column-order"}) {
    for (const AttributeValue& name : read_attribute(group, list)) {
      if (const auto* link = std::get_if<std::string>(&name)) add(*link);
    }
  }
  for (const std::string& link : link_names(group)) add(link);
  return links;
}

void interpret_anndata(StoredColumn& column, const std::string& member) {
  const Variable& variable = *column.variable;
  const std::filesystem::path path = variable.path;
  if (!member.empty()) {
    find_categories_in_uns(column, member);
  } else if (variable.group_name.empty()) {
    follow_reference_to_categories(column);
  } else if (path.filename() == "codes") {
    column.categories = categories_at(variable, path.parent_path() / "categories");
  } else {
    column.mask = std::string(column.name).insert(variable.group_name.size(), "/mask");
  }
  // Release 0.1.0 gave the codes.
  column.conventions.revised |= column.categories && variable.group_name.empty();
}

}  // namespace fanin::io::hdf5
