#include <algorithm>
#include <deque>
#include <map>

#include "io/output/dataset_names.hpp"
#include "io/output/parts.hpp"
#include "io/parquet/chunk_writer.hpp"
#include "io/parquet/schema.hpp"
#include "io/parquet_module.hpp"

namespace fanin::io::parquet {
namespace {

/// Gives a waiting column's values back in their stored form.
class StoredRows {
 public:
  StoredRows(output::PendingDataset& column, const ResultType& type) : type_(type), batches_(column.spool) {}

  /// The rows must end with a batch.
  void write(std::uint64_t rows, ChunkWriter& chunk, detail::ByteBuffer& scratch) {
    std::array<std::string_view, batch_rows> stored;
    for (std::size_t count = 0; rows != 0; rows -= count) {
      count = batches_.next();
      type_.store(count, batches_.column(), stored, scratch);
      chunk.add(std::span(stored).first(count));
    }
  }

 private:
  const ResultType& type_;
  output::ColumnSpool::Reader batches_;
};

/// Rows are buffered until all ranks agree on the column types. Each rank then encodes its own row groups,
/// and buffers those until it knows their file offsets.
class ParquetWriter final : public output::Writer {
 public:
  ParquetWriter(const output::Destination& destination, const std::vector<OutputColumn>& columns)
      : destination_(destination),
        runtime_(destination.runtime()),
        traits_(columns.size()),
        encoded_(runtime_.memory) {
    std::vector<std::string> names;
    for (const OutputColumn& column : columns) {
      columns_.emplace_back(runtime_.memory, column);
      names.push_back(column.name);
    }
    names_ = output::dataset_names(names, Format::parquet);
  }

  void write(int part, std::size_t rows, std::span<const Column> columns) override {
    parts_.add(part, rows);
    std::uint64_t bytes = 0;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const std::uint64_t text_before = columns_[i].summary.text_bytes;
      columns_[i].write(rows, columns[i]);
      traits_[i].add(columns_[i].column, rows, columns[i]);
      bytes += rows * sizeof(Number) + columns_[i].summary.text_bytes - text_before;
    }
    constexpr std::uint64_t pieces_per_group = 16;
    if (pieces_.empty() || pieces_.back().part != part ||
        pieces_.back().rows >= group_rows / pieces_per_group ||
        pieces_.back().bytes >= group_bytes / pieces_per_group)
      pieces_.push_back({part});
    pieces_.back().rows += rows;
    pieces_.back().bytes += bytes;
  }

  void commit() override {
    choose_types();
    const std::vector<Piece> groups = row_groups();
    FileMetaData own;
    output::Parts sizes;
    {
      std::deque<StoredRows> readers;
      for (std::size_t i = 0; i < columns_.size(); ++i) readers.emplace_back(columns_[i], types_[i]);
      for (const Piece& group : groups) {
        own.row_groups.push_back(encode(group, readers));
        sizes.add(group.part, stored_size(own.row_groups.back()));
      }
    }
    destination_.is_folder() ? write_folder(own, sizes) : write_file(own, sizes);
  }

 private:
  static constexpr std::uint64_t group_rows = 1 << 20;
  static constexpr std::uint64_t group_bytes = 128 << 20;

  /// Whole batches, from the part `part` on.
  struct Piece {
    int part;
    std::uint64_t rows = 0;
    std::uint64_t bytes = 0;
  };

  static std::int64_t stored_size(const RowGroup& group) {
    std::int64_t size = 0;
    for (const ColumnChunk& column : group.columns) size += column.meta_data->total_compressed_size;
    return size;
  }

  void write_file(FileMetaData& own, const output::Parts& sizes) {
    const output::Arrangement bytes(runtime_.comm, sizes);
    Room room(runtime_.memory.budget().total, "writing the footer of a Parquet file");
    std::vector<RowGroup> groups = gather(own, room);
    const FileLayout layout = runtime_.comm.rank() == 0 ? lay_out(std::move(groups)) : FileLayout();
    columns_.clear();
    output::Spool::Reader reader(encoded_);
    destination_.file().write(layout, [&](const SharedFile::Access& access) {
      bytes.write(access, magic.size(), 1, [&](char* into, std::size_t size) { reader.read(into, size); });
    });
  }

  void write_folder(FileMetaData& own, const output::Parts& sizes) {
    const std::vector<output::Part> files = sizes.files(runtime_.comm);
    output::Spool::Reader reader(encoded_);
    destination_.folder().write([&](SharedFolder::MakePart make_part) {
      std::size_t next = 0;
      for (const output::Part& part : files) {
        std::vector<RowGroup> groups;
        for (; next < first_parts_.size() && first_parts_[next] == part.number; ++next)
          groups.push_back(std::move(own.row_groups[next]));
        const detail::File file = make_part(static_cast<int>(part.number), lay_out(std::move(groups)));
        output::write_units(runtime_.comm, file, magic.size(), part.size, 1,
                            [&](char* into, std::size_t size) { reader.read(into, size); });
        file.sync();
      }
    });
  }

  void choose_types() {
    std::vector<output::ColumnSummary> summaries;
    summaries.reserve(columns_.size());
    for (const output::PendingDataset& column : columns_) summaries.push_back(column.summary);
    const auto merge = [](auto& all, const auto& one) { all.merge(one); };
    output::merge_over_ranks(runtime_.comm, summaries, merge);
    output::merge_over_ranks(runtime_.comm, traits_, merge);
    for (std::size_t i = 0; i < columns_.size(); ++i)
      types_.emplace_back(columns_[i].column, summaries[i], traits_[i]);
  }

  /// The sizes of the stretches of this rank's rows that are adjacent in a file. Collective.
  std::vector<std::uint64_t> own_runs() const {
    if (!destination_.is_folder()) return output::Arrangement(runtime_.comm, parts_).own_runs();
    std::vector<std::uint64_t> runs;
    for (const output::Part& file : parts_.list()) runs.push_back(file.size);
    return runs;
  }

  /// Joins adjacent pieces. Collective.
  std::vector<Piece> row_groups() const {
    std::vector<Piece> groups;
    auto piece = pieces_.begin();
    for (const std::uint64_t run : own_runs()) {
      for (std::uint64_t done = 0; done < run; done += piece++->rows) {
        if (done == 0 || groups.back().rows >= group_rows || groups.back().bytes >= group_bytes)
          groups.push_back({piece->part});
        groups.back().rows += piece->rows;
        groups.back().bytes += piece->bytes;
      }
    }
    return groups;
  }

  RowGroup encode(const Piece& rows, std::deque<StoredRows>& readers) {
    RowGroup group{.num_rows = static_cast<std::int64_t>(rows.rows)};
    const auto put = [&](std::string_view bytes) {
      runtime_.comm.check();
      encoded_.write(bytes.data(), bytes.size());
    };
    detail::ByteBuffer scratch;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      ChunkWriter chunk(types_[i], put);
      readers[i].write(rows.rows, chunk, scratch);
      group.columns.push_back({.meta_data = chunk.finish()});
    }
    first_parts_.push_back(rows.part);
    return group;
  }

  /// The row groups of all ranks in the file's order, on rank 0. Collective.
  std::vector<RowGroup> gather(FileMetaData& own, Room& room) const {
    const auto groups = runtime_.comm.gather(serialized(own), 0);
    const auto parts = runtime_.comm.gather(
        {reinterpret_cast<const char*>(first_parts_.data()), first_parts_.size() * sizeof(int)}, 0);
    std::multimap<int, RowGroup> ordered;
    for (std::size_t rank = 0; rank < groups.size(); ++rank) {
      FileMetaData theirs;
      if (!parse(groups[rank].view(), theirs, room)) throw Error("a rank's row groups cannot be read");
      for (std::size_t i = 0; i < theirs.row_groups.size(); ++i)
        ordered.emplace(detail::load<int>(parts[rank].data() + i * sizeof(int)),
                        std::move(theirs.row_groups[i]));
    }
    std::vector<RowGroup> all;
    for (auto& [part, group] : ordered) all.push_back(std::move(group));
    return all;
  }

  FileMetaData describe_columns() const {
    FileMetaData file{.created_by = "fanin version " FANIN_VERSION};
    file.schema.push_back({.name = "schema", .num_children = static_cast<std::int32_t>(columns_.size())});
    file.column_orders.emplace(columns_.size(), ColumnOrder{.type_order = Empty()});
    std::vector<KeyValue>& pairs = file.key_value_metadata.emplace();
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      file.schema.push_back(types_[i].element(names_[i]));
      const OutputColumn& column = columns_[i].column;
      if (types_[i].is_time() || column.units.empty()) continue;
      pairs.push_back({std::string(units_key) + names_[i], column.units});
      if (!column.calendar.empty()) pairs.push_back({std::string(calendar_key) + names_[i], column.calendar});
    }
    if (const std::string& command = destination_.spec().command; !command.empty())
      pairs.push_back({"fanin.command", command});
    return file;
  }

  /// The magic bytes and the footer of a file with these row groups.
  FileLayout lay_out(std::vector<RowGroup> groups) const {
    FileMetaData file = describe_columns();
    file.row_groups = std::move(groups);
    std::int64_t offset = magic.size();
    for (RowGroup& group : file.row_groups) {
      file.num_rows += group.num_rows;
      for (std::size_t i = 0; i < group.columns.size(); ++i) {
        ColumnMetaData& chunk = *group.columns[i].meta_data;
        chunk.path_in_schema = {names_[i]};
        chunk.encodings = {PageEncoding::plain, PageEncoding::rle};
        if (chunk.dictionary_page_offset) {
          chunk.dictionary_page_offset = offset;
          chunk.encodings.push_back(PageEncoding::rle_dictionary);
        }
        chunk.data_page_offset += offset;
        offset += chunk.total_compressed_size;
        group.total_byte_size += chunk.total_uncompressed_size;
      }
    }
    std::string footer = serialized(file);
    const auto size = static_cast<std::uint32_t>(footer.size());
    footer.append(reinterpret_cast<const char*>(&size), sizeof size).append(magic);
    FileLayout layout;
    layout.write(0, magic);
    layout.write(offset, footer);
    layout.size = offset + footer.size();
    return layout;
  }

  const output::Destination& destination_;
  detail::Runtime& runtime_;
  std::deque<output::PendingDataset> columns_;
  std::vector<std::string> names_;
  std::vector<ResultTraits> traits_;
  std::vector<ResultType> types_;
  output::Parts parts_;  ///< In rows.
  std::vector<Piece> pieces_;
  std::vector<int> first_parts_;  ///< Of this rank's row groups.
  output::Spool encoded_;
};

}  // namespace

std::unique_ptr<output::Writer> writer(const output::Destination& destination,
                                       const std::vector<OutputColumn>& columns) {
  return std::make_unique<ParquetWriter>(destination, columns);
}

}  // namespace fanin::io::parquet
