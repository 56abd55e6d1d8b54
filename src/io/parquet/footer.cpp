#include "io/parquet/footer.hpp"

#include <algorithm>
#include <array>

#include "io/parquet/fault.hpp"

namespace fanin::io::parquet {
namespace {

/// The footer's size, and then the magic bytes.
constexpr std::size_t trailer_bytes = 8;

[[noreturn]] void refuse_ending(InputReader& reader, std::string_view tail) {
  if (tail.empty()) throw Fault("the file is empty, so it was not written to its end");
  if (tail.ends_with("PARE")) throw Fault("it is encrypted, which fanin does not read");
  std::array<char, magic.size()> head{};
  if (std::string_view(head.data(), reader.read_at(0, head.data(), head.size())) != magic)
    throw Fault("it is not Parquet, as the other inputs are");
  throw Fault("the file has no Parquet footer: it is cut off, or is still being written");
}

void check_row_groups(const FileMetaData& metadata, std::size_t chunks) {
  constexpr std::int64_t most_rows = std::int64_t{1} << 48;
  std::int64_t rows = 0;
  for (const RowGroup& group : metadata.row_groups) {
    require_sound(group.columns.size() == chunks, "a row group has other columns than the schema");
    require_sound(group.num_rows >= 0 && group.num_rows <= most_rows - rows,
                  "a row group has an impossible size");
    rows += group.num_rows;
  }
  // Some writers leave the total at 0.
  require_sound(metadata.num_rows == rows || metadata.num_rows == 0,
                "its row groups do not add up to its rows");
}

}  // namespace

const ColumnMetaData& Footer::chunk(std::size_t row_group, const Leaf& leaf) const {
  const RowGroup& group = row_groups[row_group];
  const ColumnChunk& column = group.columns[leaf.chunk];
  if (column.crypto_metadata) throw Fault("it is encrypted, which fanin does not read");
  if (column.file_path && !column.file_path->empty())
    throw Fault("its data is in another file, " + detail::in_quotes(*column.file_path) + ": name that one");
  require_sound(column.meta_data && column.meta_data->type == leaf.storage.type,
                "a row group disagrees with the schema");
  const ColumnMetaData& chunk = *column.meta_data;
  require_sound(leaf.lists.empty() ? chunk.num_values == group.num_rows : chunk.num_values >= group.num_rows,
                "the column and its row group differ in their rows");
  const auto offset = static_cast<std::uint64_t>(chunk.offset());
  require_sound(
      offset <= data_end && static_cast<std::uint64_t>(chunk.total_compressed_size) <= data_end - offset,
      "the column lies outside the file");
  return chunk;
}

Footer read_footer(const InputFile& file, InputReader& reader, std::uint64_t budget) {
  constexpr std::uint64_t usual_bytes = 16 << 10;
  Room room(budget, display_name(file) + ": reading its footer");
  detail::ByteBuffer tail;
  const auto read_tail = [&](std::uint64_t size) {
    tail.resize(reader.read_at(file.size - size, room.resize(tail, size), size));
  };
  read_tail(std::min(file.size, usual_bytes));
  if (tail.size() < magic.size() + trailer_bytes || !tail.view().ends_with(magic))
    refuse_ending(reader, tail.view());
  const std::uint64_t size = detail::load<std::uint32_t>(tail.data() + tail.size() - trailer_bytes);
  require_sound(magic.size() + size + trailer_bytes <= file.size, "its footer is larger than the file");
  if (size + trailer_bytes > tail.size()) read_tail(size + trailer_bytes);

  const std::uint64_t tail_bytes = room.used();
  FileMetaData metadata;
  require_sound(
      parse(tail.view().substr(tail.size() - trailer_bytes - size, size), metadata, room).has_value(),
      "its footer cannot be read");
  FileSchema schema = schema_of(metadata, room);
  check_row_groups(metadata, schema.chunks);
  return {std::move(schema.leaves),         std::move(metadata.row_groups),
          metadata.created_by.value_or(""), metadata.column_orders.value_or(std::vector<ColumnOrder>()),
          file.size - trailer_bytes - size, sizeof(Footer) + room.used() - tail_bytes};
}

std::shared_ptr<const Footer> FileSet::footer(std::size_t file) {
  if (const auto known = kept_.find(file); known != kept_.end()) return known->second;
  auto footer = std::make_shared<const Footer>(read_footer(files_[file], *open(file), budget_));
  constexpr std::uint64_t least_room = 2 << 20;
  if (kept_bytes_ + footer->memory_bytes <= least_room + budget_ / 32) {
    kept_bytes_ += footer->memory_bytes;
    kept_[file] = footer;
  }
  return footer;
}

}  // namespace fanin::io::parquet
