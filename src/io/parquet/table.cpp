#include <algorithm>

#include "fanin/detail/codec/codec.hpp"
#include "io/encoding/flatten.hpp"
#include "io/parquet/describe.hpp"
#include "io/parquet/row_reader.hpp"
#include "io/parquet_module.hpp"

namespace fanin::io::parquet {
namespace {

class ParquetSource final : public EncodedSource<PlannedSource<TableSource>> {
 public:
  /// Runs inside `collectively`.
  ParquetSource(detail::Runtime& runtime, std::shared_ptr<FileSet> files, Selection selection,
                RowFilter* filter, PartitionCount partitions)
      : runtime_(runtime),
        files_(std::move(files)),
        selection_(std::move(selection)),
        plans_(plan_files(runtime, *files_, selection_, filter)),
        splits_(runtime, files_->list(), extents_of(plans_), partitions, SplitPlan::Sharing::by_weight) {}

  bool repeatable() const override { return true; }
  std::optional<std::uint64_t> rows(int partition) const override {
    std::uint64_t rows = 0;
    for (const Slice& slice : splits_.slices(partition)) {
      for (const RowRange& range : plans_[slice.file].ranges(slice)) rows += range.end - range.begin;
    }
    return rows;
  }

  std::uint64_t fingerprint() const override {
    std::string reading = "parquet" + std::to_string(placement().partitions());
    for (const Selection::Choice& choice : selection_.choices())
      reading += '\0' + choice.column->name + '\0' + std::to_string(static_cast<int>(choice.reading));
    reading += detail::to_bytes(plans_).view();
    return fingerprint_inputs(files_->list(), reading);
  }

  void read_encoded(int partition, detail::FunctionRef<void(const Batch&)> visit) override {
    // The reader is ours alone while it runs, so `visit` may read this source too.
    std::unique_ptr<RowReader> reader = std::move(idle_reader_);
    if (!reader) reader = std::make_unique<RowReader>(*files_, selection_);
    for (const Slice& slice : splits_.slices(partition)) {
      const FilePlan& plan = plans_[slice.file];
      const double row_bytes = plan.bytes_per_row();
      for (const RowRange& range : plan.ranges(slice)) {
        reader->read(slice.file, range, [&](const Batch& batch) {
          runtime_.comm.check();
          runtime_.recorder.stage().input_records += batch.rows;
          runtime_.recorder.stage().input_bytes +=
              static_cast<std::uint64_t>(row_bytes * static_cast<double>(batch.rows));
          visit(batch);
        });
      }
    }
    if (!splits_.is_last_own(partition)) idle_reader_ = std::move(reader);
  }

 private:
  const SplitPlan& plan() const override { return splits_; }

  detail::Runtime& runtime_;
  std::shared_ptr<FileSet> files_;
  Selection selection_;
  std::vector<FilePlan> plans_;
  SplitPlan splits_;
  std::unique_ptr<RowReader> idle_reader_;  ///< The next partition most likely starts where it has stopped.
};

/// Hints also hold whole expressions and aggregates, which may be names or not.
bool is_surely_a_name(const std::string& hint) {
  return hint.find_first_of("()+-*/%^<>=!,:@\"`") == std::string::npos;
}

class ParquetFiles final : public TableFiles {
 public:
  ParquetFiles(detail::Runtime& runtime, std::vector<InputFile> files, const std::string& first_given,
               ReadOptions options)
      : runtime_(runtime),
        keys_(folder_keys(files, first_given)),
        files_(std::make_shared<FileSet>(std::move(files), runtime.memory.budget().total,
                                         [&runtime] { runtime.comm.check(); })),
        options_(std::move(options)) {}

  std::vector<ColumnInfo> columns(const std::vector<std::string>& hints) override {
    runtime_.comm.collectively("list Parquet columns", [&] { current_ = catalog_for(hints); });
    return current_->infos();
  }

  std::unique_ptr<TableSource> scan(const std::vector<ColumnRequest>& requests,
                                    const ScanHints& allowed) override {
    RowFilter* filter = allowed.filter.get();
    std::unique_ptr<TableSource> source;
    runtime_.comm.collectively("open Parquet files", [&] {
      Selection selection(current_ ? current_ : catalog_for({}), requests, files_->name(0));
      source = std::make_unique<ParquetSource>(runtime_, files_, std::move(selection),
                                               filter && filter->has_conditions() ? filter : nullptr,
                                               PartitionCount::of(options_, allowed));
    });
    return source;
  }

  std::string describe() override {
    detail::ByteBuffer text;
    runtime_.comm.collectively("describe a Parquet file", [&] {
      const std::shared_ptr<const Catalog> catalog = catalog_for({});
      const int reader = first_reader(runtime_.hosts, files_->list().front());
      if (runtime_.comm.rank() == reader) text.append(parquet::describe(*files_, *catalog));
      runtime_.comm.broadcast(text, reader);
    });
    return std::string(text.view());
  }

 private:
  /// A job that uses a folder key may rule out most files, which then should not even be opened.
  std::shared_ptr<const Catalog> catalog_for(const std::vector<std::string>& hints) {
    const auto is_key = [&](const std::string& hint) {
      return !match_name(keys_, hint, &FolderKey::name).absent();
    };
    if (std::ranges::any_of(hints, is_key)) {
      if (!sampled_) sampled_ = Catalog::from_sample(runtime_, *files_, keys_);
      const auto is_new = [&](const std::string& hint) {
        return is_surely_a_name(hint) && !(*sampled_)->knows(hint);
      };
      if (*sampled_ && std::ranges::none_of(hints, is_new)) return *sampled_;
    }
    if (!complete_) complete_ = std::make_shared<const Catalog>(runtime_, *files_, keys_);
    return complete_;
  }

  detail::Runtime& runtime_;
  std::vector<FolderKey> keys_;
  std::shared_ptr<FileSet> files_;
  ReadOptions options_;
  std::optional<std::shared_ptr<const Catalog>> sampled_;
  std::shared_ptr<const Catalog> complete_;
  std::shared_ptr<const Catalog> current_;  ///< The one that `columns` has last given.
};

}  // namespace

std::unique_ptr<TableFiles> find_table(detail::Runtime& runtime, std::vector<InputFile> files,
                                       const std::string& first_given, const ReadOptions& options) {
  if (std::ranges::any_of(files, &InputFile::stream))
    throw detail::usage_error("Parquet cannot be read from standard input or a pipe: name the file");
  std::erase_if(files, is_marker_file);
  return std::make_unique<ParquetFiles>(runtime, std::move(files), first_given, options);
}

}  // namespace fanin::io::parquet
