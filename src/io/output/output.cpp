#include "fanin/detail/io/output.hpp"

#include <algorithm>

#include "io/hdf5_module.hpp"
#include "io/output/format.hpp"
#include "io/output/output_role.hpp"
#include "io/output/writer.hpp"
#include "io/parquet_module.hpp"

namespace fanin::io {
namespace {

/// The cells of `column` from `first` on.
Column rows_from(Column column, std::size_t first) {
  const auto advance = [first](auto*& array) { array = array != nullptr ? array + first : nullptr; };
  advance(column.kinds);
  advance(column.numbers);
  advance(column.wides);
  advance(column.texts);
  return column;
}

class FormattedOutput : public Output {
 public:
  FormattedOutput(detail::Runtime& runtime, const OutputSpec& spec, detail::FileRole role)
      : runtime_(runtime), destination_(runtime, spec, role) {
    if (!is_binary(spec.format)) return;
    spec.format == Format::parquet ? void(parquet_module()) : void(hdf5_module());
    if (destination_.is_stream()) {
      throw detail::usage_error(output::name_of(spec.format) +
                                " cannot be written to standard output, a pipe or a device: name a file");
    }
  }

  void start(std::vector<OutputColumn> columns) override {
    columns_ = std::move(columns);
    switch (destination_.spec().format) {
      case Format::hdf5:
      case Format::netcdf: writer_ = hdf5_module().writer(destination_, columns_); break;
      case Format::parquet: writer_ = parquet_module().writer(destination_, columns_); break;
      case Format::pretty: writer_ = output::pretty_writer(destination_, columns_); break;
      default:
        writer_ = (destination_.is_folder() ? output::text_parts_writer : output::text_writer)(destination_,
                                                                                               columns_);
    }
  }

  void write(int part, std::size_t rows, std::span<const Column> columns) override {
    if (!writer_ || columns.size() != columns_.size())
      throw Error("rows must have the columns that the result started with");
    const detail::PhaseTimer timer(runtime_.recorder, Phase::writing);
    if (destination_.is_folder()) part = file_of(part);
    for (std::size_t first = 0; first < rows; first += batch_rows) {
      batch_.clear();
      for (std::size_t i = 0; i < columns.size(); ++i)
        batch_.emplace_back(rows_from(columns[i], first)).float32 = columns_[i].float32;
      writer_->write(part, std::min(batch_rows, rows - first), batch_);
    }
    rows_ += rows;
  }

  std::uint64_t commit() override {
    const detail::PhaseTimer timer(runtime_.recorder, Phase::writing);
    const std::unique_ptr<output::Writer> writer = std::move(writer_);
    std::uint64_t rows = 0;
    runtime_.comm.collectively("write the result", [&] {
      if (!writer) throw Error("a result must be started before it is committed");
      rows = runtime_.comm.sum(rows_);
      writer->commit();
    });
    destination_.release();
    return rows;
  }

  std::uint64_t commit(const detail::Placement& parts, detail::FunctionRef<void(int)> produce) override {
    const auto produce_part = [&](int part) {
      file_of(part);  // A part without rows does not end a file.
      produce(part);
    };
    if (writer_ && (destination_.can_grow() || destination_.is_folder()) &&
        writer_->commit_while_producing(parts, produce_part)) {
      writer_.reset();
      destination_.release();
      return runtime_.comm.sum(rows_);
    }
    for (const int part : parts.owned_by(runtime_.comm.rank())) produce_part(part);
    return commit();
  }

  bool writes_early() const override {
    const Format format = destination_.spec().format;
    return destination_.can_grow() &&
           (format == Format::csv || format == Format::tsv || format == Format::lines);
  }

 private:
  /// In a folder, a rank's consecutive parts share a file, which has the number of the first.
  int file_of(int part) {
    if (!last_part_ || (part != *last_part_ && part != *last_part_ + 1)) first_part_of_file_ = part;
    last_part_ = part;
    return first_part_of_file_;
  }

  detail::Runtime& runtime_;
  output::Destination destination_;
  std::unique_ptr<output::Writer> writer_;
  std::vector<Column> batch_;
  std::vector<OutputColumn> columns_;
  std::uint64_t rows_ = 0;
  std::optional<int> last_part_;
  int first_part_of_file_ = 0;
};

}  // namespace

std::unique_ptr<Output> open_output(detail::Runtime& runtime, const OutputSpec& spec) {
  return open_output_as(detail::FileRole::result, runtime, spec);
}

std::unique_ptr<Output> open_output_as(detail::FileRole role, detail::Runtime& runtime,
                                       const OutputSpec& spec) {
  std::unique_ptr<Output> opened;
  runtime.comm.collectively("open the output", [&] {
    output::refuse_misleading_ending(spec);
    opened = std::make_unique<FormattedOutput>(runtime, spec, role);
  });
  return opened;
}

}  // namespace fanin::io
