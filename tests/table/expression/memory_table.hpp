#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "fanin/base/error.hpp"
#include "io/letter_case.hpp"
#include "table/expression/derive.hpp"
#include "table/expression/step_column.hpp"

namespace fanin::testing {

using io::Value;

/// A file of typed cells, as HDF5 has them.
struct MemoryFile {
  std::string path = "t";
  std::map<std::string, std::vector<Value>> columns;
  std::map<std::string, Value> attributes;  ///< A column's are named "COLUMN/NAME".
};

/// One partition for each file.
class MemorySource final : public io::TableSource, io::Origin {
 public:
  MemorySource(std::vector<MemoryFile> files, std::vector<io::ColumnRequest> requests, std::size_t batch_rows)
      : files_(std::move(files)), requests_(std::move(requests)), batch_rows_(batch_rows) {}

  const detail::Placement& placement() const override { return placement_; }
  std::vector<std::string> hosts(int /*partition*/) const override { return {}; }
  std::uint64_t weight(int /*partition*/) const override { return 0; }
  std::uint64_t fingerprint() const override { return 1; }
  bool repeatable() const override { return true; }

  void read(int partition, detail::FunctionRef<void(const io::Batch&)> visit) override {
    file_ = &files_[partition];
    const std::size_t total = file_->columns.begin()->second.size();
    std::vector<io::ColumnBuffer> buffers(requests_.size());
    std::vector<io::Column> columns(requests_.size());
    for (first_ = 0; first_ < total; first_ += batch_rows_) {
      const std::size_t rows = std::min(batch_rows_, total - first_);
      for (std::size_t i = 0; i < requests_.size(); ++i) {
        const std::vector<Value>& cells = cells_of(requests_[i].name);
        buffers[i].clear();
        for (std::size_t row = 0; row < rows; ++row) buffers[i].set(row, cells[first_ + row]);
        columns[i] = buffers[i].view();
        if (requests_[i].reading == io::Reading::number && columns[i].may_hold(io::Kind::text)) {
          throw detail::input_error("the reader refuses text in " + requests_[i].name);
        }
      }
      visit({rows, columns, *this});
    }
  }

 private:
  const std::vector<Value>& cells_of(const std::string& wanted) const {
    for (const auto& [name, cells] : file_->columns) {
      if (io::equal_ignoring_case(name, wanted)) return cells;
    }
    throw detail::input_error("the reader has no column " + wanted);
  }
  const std::string& path() const override { return file_->path; }
  std::string locate(std::size_t row) const override {
    return path() + ", row " + std::to_string(first_ + row);
  }
  std::vector<Value> attribute(const std::string& name) const override {
    if (!file_->attributes.contains(name)) return {};
    return {file_->attributes.at(name)};
  }
  Value column_attribute(std::size_t column, const std::string& name) const override {
    const std::vector<Value> values = attribute(requests_[column].name + "/" + name);
    return values.empty() ? Value() : values.front();
  }

  std::vector<MemoryFile> files_;
  std::vector<io::ColumnRequest> requests_;
  std::size_t batch_rows_;
  detail::Placement placement_{static_cast<int>(files_.size()), 1};
  const MemoryFile* file_ = nullptr;
  std::size_t first_ = 0;
};

struct MemoryTable final : io::TableFiles {
  explicit MemoryTable(std::vector<MemoryFile> files, std::size_t batch_rows = io::batch_rows)
      : files(std::move(files)), batch_rows(batch_rows) {}

  std::vector<io::ColumnInfo> columns(const std::vector<std::string>& given) override {
    hints = given;
    std::vector<io::ColumnInfo> infos;
    for (const auto& [name, cells] : files.front().columns) {
      infos.push_back({name, !std::holds_alternative<std::string_view>(cells.front())});
    }
    return infos;
  }
  std::unique_ptr<io::TableSource> open(const std::vector<io::ColumnRequest>& given) override {
    requests = given;
    return std::make_unique<MemorySource>(files, given, batch_rows);
  }

  std::vector<MemoryFile> files;
  std::size_t batch_rows;
  // What it was last asked.
  std::vector<std::string> hints;
  std::vector<io::ColumnRequest> requests;
};

/// Shows the kind too: `_` is missing, `2` whole, `2.0` real and `'2'` text.
inline std::string cell_text(const Value& value) {
  std::string text = io::as_text(value);
  switch (static_cast<io::Kind>(value.index())) {
    case io::Kind::missing: return "_";
    case io::Kind::text: return "'" + text + "'";
    case io::Kind::real: return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
    default: return text;
  }
}

/// The rows of a derived table with blanks between them, and commas between their cells.
inline std::string derived_rows(std::vector<MemoryFile> files, const table::Derivation& derivation,
                                const std::vector<io::ColumnRequest>& requests,
                                std::size_t batch_rows = io::batch_rows) {
  const auto table = table::derive(std::make_unique<MemoryTable>(std::move(files), batch_rows), derivation);
  const auto source = table->open(requests);
  std::string text;
  for (int partition = 0; partition < source->placement().partitions(); ++partition) {
    source->read(partition, [&](const io::Batch& batch) {
      for (std::size_t row = 0; row < batch.rows; ++row) {
        for (std::size_t i = 0; i < batch.columns.size(); ++i) {
          text += (i > 0 ? "," : text.empty() ? "" : " ") + cell_text(batch.columns[i][row]);
        }
      }
    });
  }
  return text;
}

}  // namespace fanin::testing
