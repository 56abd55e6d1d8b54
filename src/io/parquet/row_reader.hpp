#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "io/parquet/plan.hpp"

namespace fanin::io::parquet {

/// Reads ranges of rows as encoded batches. It is fastest when each range continues the previous one.
class RowReader {
 public:
  /// Both must outlive it.
  RowReader(FileSet& files, const Selection& selection) : files_(files), selection_(selection) {}

  void read(std::size_t file, const RowRange& range, detail::FunctionRef<void(const Batch&)> visit);

 private:
  /// A feed that the file has.
  struct OpenFeed {
    std::size_t feed;
    Leaf leaf;
    Conversion conversion;
    std::unique_ptr<ColumnReader> reader;
  };

  void open_file(std::size_t file);
  void make_readers();
  void set_constants();
  void start_group(std::size_t group);
  /// Calls `step` with each feed, and says where a `Fault` arose.
  template <class Step>
  void for_each_feed(const Step& step);

  FileSet& files_;
  const Selection& selection_;
  std::optional<Room> room_;
  std::deque<OpenFeed> feeds_;  ///< They and their buffers stay while files have the same leaves.

  std::optional<std::size_t> file_;
  std::shared_ptr<const Footer> footer_;
  std::vector<FeedSource> sources_;
  std::unique_ptr<InputReader> input_;
  std::optional<FileOrigin> origin_;
  std::vector<std::uint64_t> group_starts_;
  std::optional<std::size_t> group_;
  std::uint64_t row_ = 0;  ///< The next one in that group.

  std::vector<std::span<const Column>> read_;  ///< By feed.
  std::vector<Column> columns_;
  std::deque<ColumnBuffer> key_values_;
};

}  // namespace fanin::io::parquet
