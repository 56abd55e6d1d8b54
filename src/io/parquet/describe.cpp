#include "io/parquet/describe.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "io/parquet/codecs.hpp"
#include "io/parquet/fault.hpp"

namespace fanin::io::parquet {
namespace {

struct SchemaLine {
  std::string name;
  std::string type;
  std::vector<std::string> remarks;
};

std::string counted(std::uint64_t count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

SchemaLine line_of(const Field& field, const Leaf* leaf, const Footer& footer, const FileSet& files) {
  SchemaLine line{detail::printable(field.name), leaf != nullptr ? leaf->description : field.type.in_words()};
  for (const std::uint32_t length : field.shape)
    line.type += field.refusal.empty() ? fmt::format("[{}]", length) : "[]";
  if (!field.type.units.empty()) line.remarks.push_back(detail::printable(field.type.units));
  if (leaf == nullptr) {
    line.remarks.push_back("first in " + files.name(field.file));
  } else if (leaf->refusal.empty() && !footer.row_groups.empty()) {
    if (const auto& chunk = footer.row_groups.front().columns[leaf->chunk].meta_data)
      line.remarks.push_back(name_of(chunk->codec));
  }
  if (!field.refusal.empty()) line.remarks = {"cannot be read"};
  return line;
}

}  // namespace

std::string describe(FileSet& files, const Catalog& catalog) {
  const auto footer = at_place([&] { return files.name(0); }, [&] { return files.footer(0); });
  std::map<const Field*, const Leaf*> leaves;
  for (const Leaf& leaf : footer->leaves) leaves.emplace(catalog.field_of(leaf, footer->leaves), &leaf);
  std::vector<SchemaLine> lines;
  for (const TableColumn& column : catalog.columns()) {
    if (column.key != nullptr) {
      const ValueType& type = column.type();
      const char* name = type.iso_units()                 ? "date"
                         : type.type == ColumnType::int64 ? "int64"
                         : type.type == ColumnType::cell  ? "number"
                                                          : "string";
      lines.push_back({detail::printable(column.name), name, {"in the names of folders"}});
    } else if (column.component == 0) {
      lines.push_back(line_of(*column.field, leaves[column.field], *footer, files));
    }
  }

  std::uint64_t rows = 0;
  for (const RowGroup& group : footer->row_groups) rows += group.num_rows;
  std::string text = fmt::format("{}: Parquet, {} in {}", files.name(0), counted(rows, "row"),
                                 counted(footer->row_groups.size(), "row group"));
  text += (footer->created_by.empty() ? "" : ", by " + detail::printable(footer->created_by)) + "\n";
  std::size_t name_width = 0;
  std::size_t type_width = 0;
  for (const SchemaLine& line : lines) {
    name_width = std::max(name_width, line.name.size());
    type_width = std::max(type_width, line.type.size());
  }
  for (const auto& [name, type, remarks] : lines) {
    text += fmt::format("  {:{}}  {:{}}{}\n", name, name_width, type, remarks.empty() ? 1 : type_width + 2,
                        fmt::join(remarks, ", "));
  }
  return text;
}

}  // namespace fanin::io::parquet
