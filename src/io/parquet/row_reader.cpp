#include "io/parquet/row_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/parquet/fault.hpp"

namespace fanin::io::parquet {
namespace {

/// A page and a dictionary, each stored and decoded, and the batches.
std::uint64_t likely_bytes(const ColumnMetaData& chunk, const Feed& feed) {
  constexpr std::uint64_t usual_page_bytes = 2 << 20;
  constexpr std::uint64_t batch_bytes = 64 << 10;
  return 4 * std::min<std::uint64_t>(chunk.total_uncompressed_size, usual_page_bytes) +
         feed.components.size() * batch_bytes;
}

}  // namespace

template <class Step>
void RowReader::for_each_feed(const Step& step) {
  for (OpenFeed& feed : feeds_) {
    at_place(
        [&] {
          return fmt::format("{}, row group {}", place_of(files_.name(*file_), feed.leaf.name), *group_);
        },
        [&] { step(feed); });
  }
}

void RowReader::open_file(std::size_t file) {
  const InputFile& input = files_.list()[file];
  file_ = file;
  group_.reset();
  footer_ = at_place([&] { return files_.name(file); }, [&] { return files_.footer(file); });
  sources_ = selection_.sources_in(*footer_, input);
  origin_.emplace(input, selection_);
  group_starts_ = {0};
  for (const RowGroup& group : footer_->row_groups)
    group_starts_.push_back(group_starts_.back() + group.num_rows);
  make_readers();
  input_ = files_.open(file);
  room_->subject = files_.name(file) + ": holding a page of each column";
  set_constants();
}

void RowReader::make_readers() {
  const auto is_kept = [&](const OpenFeed& feed) {
    const FeedSource& source = sources_[feed.feed];
    return source.leaf != nullptr && *source.leaf == feed.leaf && source.conversion == feed.conversion;
  };
  const std::size_t absent = std::ranges::count(sources_, nullptr, &FeedSource::leaf);
  if (room_ && feeds_.size() + absent == sources_.size() && std::ranges::all_of(feeds_, is_kept)) return;
  feeds_.clear();
  Room& room = room_.emplace(files_.budget(),
                             fmt::format("reading {} columns of Parquet", selection_.choices().size()));
  constexpr std::size_t reader_bytes = 8 << 10;
  room.take(sources_.size() * reader_bytes);
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    if (sources_[i].leaf == nullptr) continue;
    const Feed& wanted = selection_.feeds()[i];
    OpenFeed& feed = feeds_.emplace_back(OpenFeed{i, *sources_[i].leaf, sources_[i].conversion});
    feed.reader = feed.leaf.lists.empty()
                      ? flat_reader(feed.leaf, feed.conversion, room)
                      : list_reader(feed.leaf, wanted.field->shape, wanted.components, feed.conversion, room);
  }
}

/// The constant columns are the file's partition keys, and the columns that it lacks.
void RowReader::set_constants() {
  read_.assign(sources_.size(), {});
  columns_.clear();
  std::size_t keys = 0;
  for (const Selection::Choice& choice : selection_.choices()) {
    Column& column = columns_.emplace_back();
    if (const FolderKey* key = choice.column->key) {
      ColumnBuffer& buffer = keys < key_values_.size() ? key_values_[keys] : key_values_.emplace_back();
      ++keys;
      buffer.clear();
      detail::ByteBuffer storage;
      const Value value = key->value_in(origin_->path(), choice.reading, storage);
      const auto* text = std::get_if<std::string_view>(&value);
      buffer.set(0, text != nullptr ? buffer.keep(*text) : value);
      column = buffer.view();
      column.stamp = new_stamp();
    }
    column.encoding = Encoding::constant;
  }
}

void RowReader::start_group(std::size_t group) {
  // Local reads stay in the cache. Remote ones cost a round trip each.
  const std::uint64_t best_bytes = files_.list()[*file_].remote ? 16 << 20 : 128 << 10;
  const std::size_t read_bytes = std::clamp<std::uint64_t>(
      room_->size() / 4 / std::max<std::size_t>(feeds_.size(), 1), 4 << 10, best_bytes);
  group_ = group;
  row_ = 0;
  room_->likely_bytes = 0;
  for_each_feed([&](OpenFeed& feed) {
    room_->likely_bytes += likely_bytes(footer_->chunk(group, feed.leaf), selection_.feeds()[feed.feed]);
  });
  for_each_feed(
      [&](OpenFeed& feed) { feed.reader->start(*input_, footer_->chunk(group, feed.leaf), read_bytes); });
}

void RowReader::read(std::size_t file, const RowRange& range, detail::FunctionRef<void(const Batch&)> visit) {
  if (file != file_) open_file(file);
  if (range.group >= footer_->row_groups.size() ||
      range.end > group_starts_[range.group + 1] - group_starts_[range.group])
    throw detail::input_error(files_.name(file) + " changed while the job ran, or differs between hosts");
  if (range.group != group_ || range.begin < row_) start_group(range.group);
  for_each_feed([&](OpenFeed& feed) { feed.reader->skip(range.begin - row_); });

  // The batches of many columns are shorter, so that they too stay in the cache.
  constexpr std::size_t few_columns = 16;
  const std::size_t most_rows = feeds_.empty()                   ? most_encoded_rows
                                : columns_.size() <= few_columns ? step_values
                                                                 : batch_rows;
  for (row_ = range.begin; row_ < range.end;) {
    std::size_t rows = std::min<std::uint64_t>(range.end - row_, most_rows);
    for_each_feed([&](OpenFeed& feed) { rows = std::min(rows, feed.reader->ready()); });
    for_each_feed([&](OpenFeed& feed) { read_[feed.feed] = feed.reader->read(rows); });
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const Selection::Choice& choice = selection_.choices()[i];
      if (choice.column->field != nullptr && !read_[choice.feed].empty())
        columns_[i] = read_[choice.feed][choice.component];
    }
    origin_->first_row = group_starts_[range.group] + row_;
    row_ += rows;
    visit({rows, columns_, *origin_});
  }
  if (group_starts_[range.group] + row_ == group_starts_[range.group + 1])
    for_each_feed([](OpenFeed& feed) { feed.reader->finish(); });
}

}  // namespace fanin::io::parquet
