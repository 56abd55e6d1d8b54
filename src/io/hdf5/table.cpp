#include <algorithm>

#include "fanin/detail/codec/codec.hpp"
#include "io/hdf5/describe.hpp"
#include "io/hdf5/file_reader.hpp"
#include "io/hdf5/plan.hpp"
#include "io/hdf5_module.hpp"
#include "io/split_plan.hpp"

namespace fanin::io::hdf5 {
namespace {

class Hdf5Source : public EncodedSource<PlannedSource<TableSource>> {
 public:
  /// Runs inside `collectively`.
  Hdf5Source(detail::Runtime& runtime, const std::vector<InputFile>& files, const ReadOptions& options,
             const std::vector<ColumnRequest>& requests, const ScanHints& allowed)
      : runtime_(runtime),
        files_(files),
        table_(options.table),
        requests_(requests),
        filter_(allowed.filter),
        plans_(plan_files(runtime, files, table_, requests,
                          filter_ && !filter_->keeps_cuts ? filter_.get() : nullptr)),
        splits_(runtime, files_, extents_of(plans_), PartitionCount::of(options, allowed),
                SplitPlan::Sharing::by_weight) {}

  bool repeatable() const override { return true; }
  std::optional<std::uint64_t> rows(int partition) const override {
    std::uint64_t rows = 0;
    for (const Slice& slice : splits_.slices(partition))
      rows += plans_[slice.file].rows_in(slice.begin, slice.end);
    return rows;
  }

  std::uint64_t fingerprint() const override {
    std::string reading = "hdf5" + std::to_string(placement().partitions()) + '\0' + table_;
    for (const ColumnRequest& request : requests_) reading += '\0' + request.name;
    if (std::ranges::any_of(requests_, &ColumnRequest::in_order)) reading += "/in order";
    if (filter_ && !filter_->keeps_cuts) reading += "/whole windows";
    for (const FilePlan& plan : plans_) {
      if (plan.other_files != 0 || plan.revised) reading += '\0' + std::to_string(plan.other_files);
    }
    return fingerprint_inputs(files_, reading);
  }

  void read_encoded(int partition, detail::FunctionRef<void(const Batch&)> visit) override {
    // The reader is ours alone while it runs, so `visit` may read this source too.
    std::unique_ptr<FileReader> reader = std::move(idle_reader_);
    for (const Slice& slice : splits_.slices(partition)) {
      const FilePlan& plan = plans_[slice.file];
      const InputFile& file = files_[slice.file];
      if (reader && reader->path() != file.path) reader.reset();
      try {
        if (!reader) reader = open_reader(file, plan);
        reader->read(plan.tiling, plan.first_tile + slice.begin, plan.first_tile + slice.end,
                     [&](const Batch& batch) {
                       runtime_.comm.check();
                       runtime_.recorder.stage().input_records += batch.rows;
                       runtime_.recorder.stage().input_bytes += batch.rows * plan.row_bytes;
                       visit(batch);
                     });
      } catch (const Error& error) {
        // A file that is being rewritten looks damaged.
        if (error.kind() == Error::Kind::input) require_unchanged(file);
        throw;
      }
      require_unchanged(file);
      for (const InputFile& linked : reader->selection().linked_files()) require_unchanged(linked);
    }
    if (!splits_.is_last_own(partition)) idle_reader_ = std::move(reader);
  }

 private:
  const SplitPlan& plan() const override { return splits_; }

  std::unique_ptr<FileReader> open_reader(const InputFile& file, const FilePlan& plan) const {
    const QuietErrors quiet;
    auto reader = FileReader::open(file.path, table_, requests_, runtime_.memory.budget(), plan.sources);
    require_unchanged(file);
    if (reader->selection().other_files_fingerprint() != plan.other_files ||
        cell_count(reader->selection().shape()) != plan.rows) {
      throw detail::input_error(
          detail::printable(file.path) +
          ": a file that it draws on changed while the job ran, or differs between hosts");
    }
    if (filter_ && filter_->has_conditions()) reader->skip_by(*filter_);
    return reader;
  }

  detail::Runtime& runtime_;
  std::vector<InputFile> files_;
  std::string table_;
  std::vector<ColumnRequest> requests_;
  std::shared_ptr<RowFilter> filter_;
  std::vector<FilePlan> plans_;
  SplitPlan splits_;
  std::unique_ptr<FileReader>
      idle_reader_;  ///< The next partition most likely starts in its file and its chunks.
};

struct SentColumn {
  ColumnInfo column;

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& column.name& column.numeric& column.type& column.units& column.calendar& column
        .dimensions& column.visibility& column.float16;
  }
};

class Hdf5Files : public TableFiles {
 public:
  Hdf5Files(detail::Runtime& runtime, std::vector<InputFile> files, ReadOptions options)
      : runtime_(runtime), files_(std::move(files)), options_(std::move(options)) {}

  std::vector<ColumnInfo> columns(const std::vector<std::string>& hints) override {
    std::vector<ColumnInfo> columns;
    runtime_.comm.collectively("list HDF5 columns", [&] { columns = first_columns(hints); });
    return columns;
  }

  std::unique_ptr<TableSource> scan(const std::vector<ColumnRequest>& requests,
                                    const ScanHints& allowed) override {
    std::unique_ptr<TableSource> source;
    runtime_.comm.collectively("open HDF5 files", [&] {
      const QuietErrors quiet;
      source = std::make_unique<Hdf5Source>(runtime_, files_, options_, requests, allowed);
    });
    return source;
  }

  std::string describe() override {
    detail::ByteBuffer text;
    runtime_.comm.collectively("describe an HDF5 file", [&] {
      const int reader = first_reader(runtime_.hosts, files_.front());
      if (runtime_.comm.rank() == reader) text.append(hdf5::describe(files_.front().path, options_.table));
      runtime_.comm.broadcast(text, reader);
    });
    return std::string(text.view());
  }

 private:
  /// Each rank looks until it finds the table, and the earliest file wins.
  std::vector<ColumnInfo> first_columns(const std::vector<std::string>& hints) {
    const QuietErrors quiet;
    std::vector<SentColumn> found;
    std::uint64_t earliness = 0;
    for (const std::size_t file : files_to_survey(runtime_, files_)) {
      runtime_.comm.check();
      require_no_writer(files_[file].path);
      for (ColumnInfo& column : Catalog(files_[file].path, options_.table).columns(hints))
        found.push_back({std::move(column)});
      if (found.empty()) continue;
      earliness = (files_.size() - file) * runtime_.comm.size() + runtime_.comm.rank();
      break;
    }
    earliness = runtime_.comm.max(earliness);
    if (earliness == 0) refuse_absent_table(runtime_, files_.front(), options_.table, {});
    detail::ByteBuffer bytes = detail::to_bytes(found);
    runtime_.comm.broadcast(bytes, static_cast<int>(earliness % runtime_.comm.size()));
    std::vector<ColumnInfo> columns;
    for (SentColumn& sent : detail::from_bytes<std::vector<SentColumn>>(bytes.view()))
      columns.push_back(std::move(sent.column));
    return columns;
  }

  detail::Runtime& runtime_;
  std::vector<InputFile> files_;
  ReadOptions options_;
};

}  // namespace

std::unique_ptr<TableFiles> find_table(detail::Runtime& runtime, std::vector<InputFile> files,
                                       const ReadOptions& options) {
  for (const InputFile& file : files) {
    if (file.stream)
      throw detail::usage_error("HDF5 cannot be read from standard input or a pipe: name the file");
  }
  return std::make_unique<Hdf5Files>(runtime, std::move(files), options);
}

}  // namespace fanin::io::hdf5
