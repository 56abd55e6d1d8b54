#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "fanin/error.hpp"
#include "io/names.hpp"
#include "table/expression/evaluator.hpp"

namespace fanin::testing {

using io::Value;

/// A file of typed cells, as HDF5 has them.
struct MemoryFile {
  std::string path = "t";
  std::map<std::string, std::vector<Value>> columns;
  std::multimap<std::string, Value> attributes;  ///< A column's are named "COLUMN/NAME".
  std::set<std::string> float32;                 ///< Columns whose reals are rounded to float32.
  io::CellFormat format;
};

class MemoryReader final : private io::Origin {
 public:
  MemoryReader(const MemoryFile& file, const std::vector<io::ColumnRequest>& requests)
      : file_(file), requests_(requests) {}

  void read(std::size_t batch_rows, detail::FunctionRef<void(const io::Batch&)> visit) {
    const std::size_t total = file_.columns.begin()->second.size();
    std::vector<io::ColumnBuffer> buffers(requests_.size());
    std::vector<io::Column> columns(requests_.size());
    for (first_ = 0; first_ < total; first_ += batch_rows) {
      const std::size_t rows = std::min(batch_rows, total - first_);
      for (std::size_t i = 0; i < requests_.size(); ++i) columns[i] = load(requests_[i], rows, buffers[i]);
      visit({rows, columns, *this});
    }
  }

 private:
  io::Column load(const io::ColumnRequest& request, std::size_t rows, io::ColumnBuffer& buffer) const {
    const auto position =
        io::match_name(file_.columns, request.name, [](const auto& entry) { return entry.first; }).position();
    if (!position) throw detail::input_error("the reader has no column " + request.name);
    const auto& [name, cells] = *std::next(file_.columns.begin(), *position);
    const bool float32 = file_.float32.contains(name);
    buffer.clear();
    for (std::size_t row = 0; row < rows; ++row) {
      const Value& cell = cells[first_ + row];
      const auto* real = std::get_if<double>(&cell);
      buffer.set(row, float32 && real != nullptr ? Value(double{static_cast<float>(*real)}) : cell);
    }
    io::Column column = buffer.view();
    column.float32 = float32;
    if (request.reading == io::Reading::number && column.may_hold(io::Kind::text)) {
      throw detail::input_error("the reader refuses text in " + request.name);
    }
    return column;
  }
  const std::string& path() const override { return file_.path; }
  std::string locate(std::size_t row) const override {
    return path() + ", row " + std::to_string(first_ + row);
  }
  const io::CellFormat& cell_format() const override { return file_.format; }
  std::vector<Value> attribute(const std::string& name) const override {
    std::vector<Value> values;
    for (const auto& [key, value] : file_.attributes) {
      if (key == name) values.push_back(value);
    }
    return values;
  }
  Value column_attribute(std::size_t column, const std::string& name) const override {
    const std::vector<Value> values = attribute(requests_[column].name + "/" + name);
    return values.empty() ? Value() : values.front();
  }

  const MemoryFile& file_;
  const std::vector<io::ColumnRequest>& requests_;
  std::size_t first_ = 0;
};

struct Expressions {
  std::vector<std::string> lets;
  std::vector<std::string> wheres;
};

inline table::expression::Program program_for(const MemoryFile& first, const Expressions& expressions,
                                              const std::vector<io::ColumnRequest>& requests) {
  using namespace table::expression;
  std::vector<io::ColumnInfo> columns;
  columns.reserve(first.columns.size());
  for (const auto& [name, cells] : first.columns) columns.push_back({name});
  Formulas formulas(columns);
  for (const std::string& let : expressions.lets) formulas.add_let(parse_let(detail::setting("let"), let));
  std::vector<std::size_t> conditions(expressions.wheres.size());
  std::ranges::transform(expressions.wheres, conditions.begin(), [&](const std::string& where) {
    return formulas.add_condition(parse_expression(detail::setting("where"), where));
  });
  std::vector<OutputRequest> outputs(requests.size());
  std::ranges::transform(requests, outputs.begin(), [&](const io::ColumnRequest& request) {
    return OutputRequest{formulas.add_reading(formulas.add_name(request.name), request.reading),
                         request.reading, request.decoded_time};
  });
  return make_program(formulas, conditions, outputs);
}

inline void evaluate(const std::vector<MemoryFile>& files, const Expressions& expressions,
                     const std::vector<io::ColumnRequest>& requests, std::size_t batch_rows,
                     detail::FunctionRef<void(const io::Batch&)> visit) {
  const table::expression::Program program = program_for(files.front(), expressions, requests);
  table::expression::Evaluator evaluator(program);
  for (const MemoryFile& file : files) {
    MemoryReader(file, program.requests).read(batch_rows, [&](const io::Batch& batch) {
      evaluator.run(batch, visit);
    });
  }
}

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

/// The resulting rows with blanks between them, and commas between their cells.
inline std::string derived_rows(const std::vector<MemoryFile>& files, const Expressions& expressions,
                                const std::vector<io::ColumnRequest>& requests,
                                std::size_t batch_rows = io::batch_rows) {
  std::string text;
  evaluate(files, expressions, requests, batch_rows, [&](const io::Batch& batch) {
    for (std::size_t row = 0; row < batch.rows; ++row) {
      for (std::size_t i = 0; i < batch.columns.size(); ++i) {
        text += (i > 0 ? "," : text.empty() ? "" : " ") + cell_text(batch.columns[i][row]);
      }
    }
  });
  return text;
}

}  // namespace fanin::testing
