#include "io/parquet/catalog.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "comm/team.hpp"
#include "io/inputs.hpp"
#include "io/parquet/fault.hpp"

namespace fanin::io::parquet {
namespace {

using Fields = std::vector<Field>;

bool same_field(const Field& one, const Field& other) {
  return one.name == other.name && one.type == other.type && one.shape.size() == other.shape.size();
}

/// Whether a later file's field tells no more than an earlier one's.
bool adds_nothing(const Field& known, const Field& later) {
  return same_field(known, later) && known.shape == later.shape &&
         (later.shape.empty() || known.refusal == later.refusal);
}

bool has_unknown_length(const ListShape& shape) { return std::ranges::count(shape, 0) != 0; }

/// Lists the fields of this rank's files, and leaves out the files that add nothing.
class SchemaSurvey {
 public:
  SchemaSurvey(detail::Runtime& runtime, FileSet& files)
      : runtime_(runtime), files_(files), room_(files.budget(), "listing the columns of all files") {}

  /// False if the file cannot be read.
  bool add(std::size_t file) {
    runtime_.comm.check();
    std::shared_ptr<const Footer> footer;
    try {
      footer = files_.footer(file);
    } catch (const Fault&) {
      return false;
    }
    Fields fields;
    bool adds = false;
    for (const Leaf& leaf : footer->leaves) {
      Field& field = fields.emplace_back(Field{leaf.name, leaf.type, ListShape(leaf.lists.size()), file});
      if (!leaf.refusal.empty()) field.refusal = place_of(files_.name(file), leaf.name) + ": " + leaf.refusal;
      if (leaf.lists.empty() || measured_.contains(leaf.name)) continue;
      adds |= measure(field, *footer, leaf);
    }
    const auto is_alike = [&](const Fields& known) { return std::ranges::equal(known, fields, same_field); };
    if (!adds && std::any_of(schemas_.rbegin(), schemas_.rend(), is_alike)) return true;
    room_.take(fields.size() * bytes_per_field);
    schemas_.push_back(std::move(fields));
    return true;
  }

  /// Those of all ranks, in the order of their files. Collective.
  std::vector<Fields> gather() {
    std::vector<Fields> all = std::move(schemas_);
    std::erase_if(all, [](const Fields& fields) { return fields.empty(); });
    detail::Team::of_all(runtime_.comm).merge(all, [&](auto& earlier, auto later) {
      for (Fields& fields : later) {
        const auto repeats = [&](const Fields& known) {
          return known.front().file < fields.front().file && std::ranges::equal(known, fields, adds_nothing);
        };
        if (std::any_of(earlier.rbegin(), earlier.rend(), repeats)) continue;
        room_.take(fields.size() * bytes_per_field);
        earlier.push_back(std::move(fields));
      }
    });
    detail::ByteBuffer bytes = detail::to_bytes(all);
    runtime_.comm.broadcast(bytes, 0);
    all = detail::from_bytes<std::vector<Fields>>(bytes.view());
    std::ranges::sort(all, {}, [](const Fields& fields) { return fields.front().file; });
    return all;
  }

 private:
  static constexpr std::size_t bytes_per_field = 2 * sizeof(Field);

  /// Only the data shows the length of lists. Returns false if this file's data does not.
  bool measure(Field& field, const Footer& footer, const Leaf& leaf) {
    const std::string place = place_of(files_.name(field.file), leaf.name);
    Room room(files_.budget(), place + ": reading a page");
    const std::unique_ptr<InputReader> input = files_.open(field.file);
    ChunkReader reader(leaf, room);
    try {
      for (std::size_t group = 0; group < footer.row_groups.size() && has_unknown_length(field.shape);
           ++group) {
        if (footer.row_groups[group].num_rows == 0) continue;
        reader.start(*input, footer.chunk(group, leaf), 64 << 10);
        field.shape = find_shape(leaf, reader);
      }
      if (has_unknown_length(field.shape)) return false;
    } catch (const Fault& fault) {
      field.refusal = place + ": " + fault.what();
    }
    measured_.insert(leaf.name);
    return true;
  }

  detail::Runtime& runtime_;
  FileSet& files_;
  Room room_;
  std::vector<Fields> schemas_;
  std::set<std::string> measured_;
};

std::vector<Fields> survey_all(detail::Runtime& runtime, FileSet& files) {
  SchemaSurvey survey(runtime, files);
  bool has_read = false;
  for (const std::size_t file : files_to_survey(runtime, files.list())) has_read |= survey.add(file);
  if (!runtime.comm.any(has_read) && runtime.comm.rank() == first_reader(runtime.hosts, files.list().front()))
    at_place([&] { return files.name(0); }, [&] { files.footer(0); });
  return survey.gather();
}

void merge(Field& known, const Field& other, const FileSet& files) {
  if (!known.refusal.empty() || (other.type.is_null && other.shape.empty())) return;
  if (known.type.is_null && (known.shape.empty() || known.shape.size() == other.shape.size())) {
    known = {known.name, other.type, other.shape, other.file, other.refusal};
    return;
  }
  // A rank stops measuring lists once it knows their length. So later measurements from other ranks must be
  // ignored too.
  const bool is_measured = !known.shape.empty() && !has_unknown_length(known.shape);
  if (!other.refusal.empty()) {
    if (!is_measured || other.shape.empty()) known.refusal = other.refusal;
    return;
  }
  const std::optional<ValueType> common = common_type(known.type, other.type);
  if (common && known.shape.size() == other.shape.size()) {
    known.type = *common;
    if (!is_measured) known.shape = other.shape;
    return;
  }
  const auto holding = [&](const Field& field) {
    std::string words;
    for (std::size_t depth = 0; depth < field.shape.size(); ++depth) words += "lists of ";
    return words + field.type.in_words() + " in " + files.name(field.file);
  };
  known.refusal = fmt::format("column {} holds {}, but {}: convert one of them, or run the job on each apart",
                              detail::in_quotes(known.name), holding(known), holding(other));
}

/// The index of the field among `names` that a file's column belongs to. The match may ignore case, unless
/// one of the column's `siblings` matches exactly.
template <class Columns, class NameOf>
std::optional<std::size_t> match_field(const Fields& fields, const NameIndex& names, const std::string& name,
                                       const Columns& siblings, NameOf name_of) {
  const NameMatch match = names.match(name);
  const std::optional<std::size_t> position = match.position();
  if (!position || match.exact) return position;
  return match_name(siblings, fields[*position].name, name_of).candidates.size() == 1 &&
                 !match_name(siblings, fields[*position].name, name_of).exact
             ? position
             : std::nullopt;
}

Fields merged(std::vector<Fields> schemas, const FileSet& files) {
  Fields fields;
  for (Fields& schema : schemas) {
    const NameIndex names(fields, &Field::name);
    const NameIndex own_names(schema, &Field::name);
    std::set<std::string_view> seen;
    for (Field& field : schema) {
      if (!seen.insert(field.name).second) continue;
      if (own_names.match(field.name).ambiguous())
        field.refusal = files.name(field.file) + ": two columns are named " + detail::in_quotes(field.name);
      const auto position = match_field(fields, names, field.name, schema, &Field::name);
      position ? merge(fields[*position], field, files) : fields.push_back(field);
    }
  }
  for (Field& field : fields) std::ranges::replace(field.shape, 0, 1);
  return fields;
}

std::vector<TableColumn> columns_of(const Fields& fields, std::span<const FolderKey> keys,
                                    const FileSet& files) {
  Room room(files.budget(), "listing the components of all lists");
  std::vector<TableColumn> columns;
  for (const Field& field : fields) {
    std::vector<std::string> names{field.name};
    for (const std::uint32_t length : field.refusal.empty() ? field.shape : ListShape()) {
      room.take(names.size() * length * (2 * sizeof(ColumnInfo) + 4 * field.name.size()));
      for (const std::string& stem : std::exchange(names, {})) {
        for (std::uint32_t i = 0; i < length; ++i) names.push_back(fmt::format("{}[{}]", stem, i));
      }
    }
    for (std::size_t i = 0; i < names.size(); ++i) columns.push_back({std::move(names[i]), &field, i});
  }
  // Polars and others also store a partition key in the files, with its own type.
  for (const FolderKey& key : keys) {
    if (match_name(fields, key.name, &Field::name).absent())
      columns.push_back({.name = key.name, .key = &key});
  }
  return columns;
}

}  // namespace

std::string place_of(const std::string& file, std::string_view column) {
  return file + ", column " + detail::in_quotes(column);
}

Catalog::Catalog(std::vector<Fields> schemas, const FileSet& files, std::span<const FolderKey> keys)
    : fields_(merged(std::move(schemas), files)),
      keys_(keys.begin(), keys.end()),
      columns_(columns_of(fields_, keys_, files)),
      field_names_(fields_, &Field::name),
      column_names_(columns_, &TableColumn::name) {}

Catalog::Catalog(detail::Runtime& runtime, FileSet& files, std::span<const FolderKey> keys)
    : Catalog(survey_all(runtime, files), files, keys) {}

std::shared_ptr<const Catalog> Catalog::from_sample(detail::Runtime& runtime, FileSet& files,
                                                    std::span<const FolderKey> keys) {
  const std::size_t count = files.list().size();
  SchemaSurvey survey(runtime, files);
  for (const std::size_t file : std::set<std::size_t>{0, count / 2, count - 1}) {
    if (runtime.comm.rank() == first_reader(runtime.hosts, files.list()[file])) survey.add(file);
  }
  std::vector<Fields> schemas = survey.gather();
  const auto differs = [&](const Fields& fields) {
    return !std::ranges::equal(fields, schemas.front(), same_field);
  };
  const auto is_open = [](const Field& field) {
    return field.type.is_null || (field.refusal.empty() && has_unknown_length(field.shape));
  };
  if (schemas.empty() || std::ranges::any_of(schemas, differs) ||
      std::ranges::any_of(schemas.front(), is_open))
    return nullptr;
  return std::shared_ptr<const Catalog>(new Catalog(std::move(schemas), files, keys));
}

std::vector<ColumnInfo> Catalog::infos() const {
  std::vector<ColumnInfo> infos;
  for (const TableColumn& column : columns_) {
    ValueType type = column.type();
    if (column.field != nullptr && !column.field->refusal.empty()) type = {};
    if (type.is_null) type = {ColumnType::int64};
    infos.push_back({.name = column.name,
                     .numeric = type.type != ColumnType::text,
                     .type = type.type,
                     .units = type.units,
                     .calendar = type.calendar,
                     .visibility = column.key != nullptr && column.key->is_given ? Visibility::by_name
                                                                                 : Visibility::listed,
                     .float16 = type.float16,
                     .decimal_places = type.type == ColumnType::cell ? type.decimal_places : std::nullopt});
  }
  return infos;
}

bool Catalog::knows(std::string_view name) const {
  return !column_names_.match(name).absent() || !field_names_.match(name).absent();
}

const TableColumn& Catalog::find(const ColumnRequest& request, const std::string& first_file) const {
  const NameMatch match = column_names_.match(request.name);
  const auto names = [&](std::size_t count, auto position) {
    return detail::listed(count,
                          [&](std::size_t i) { return detail::in_quotes(columns_[position(i)].name); });
  };
  if (match.ambiguous()) {
    throw detail::input_error(
        fmt::format("{}: {} fits several columns: {}", first_file, detail::in_quotes(request.name),
                    names(match.candidates.size(), [&](auto i) { return match.candidates[i]; })));
  }
  if (match.absent()) {
    const std::string stem = request.name.substr(0, request.name.find('['));
    if (const auto position = field_names_.match(stem).position()) {
      const Field& field = fields_[*position];
      if (!field.refusal.empty()) throw detail::input_error(field.refusal);
    }
    throw detail::input_error(fmt::format("{}: there is no column {}; there are {}", first_file,
                                          detail::in_quotes(request.name),
                                          names(columns_.size(), std::identity())));
  }
  const TableColumn& column = columns_[*match.position()];
  if (column.field != nullptr && !column.field->refusal.empty())
    throw detail::input_error(column.field->refusal);
  if (request.reading == Reading::number && column.type().type == ColumnType::text && !column.type().is_null)
    throw detail::input_error(place_of(first_file, column.name) +
                              ": it holds text, where numbers are needed");
  return column;
}

const Field* Catalog::field_of(const Leaf& leaf, std::span<const Leaf> siblings) const {
  const auto position = match_field(fields_, field_names_, leaf.name, siblings, &Leaf::name);
  return position ? &fields_[*position] : nullptr;
}

}  // namespace fanin::io::parquet
