#include "table/arrays/arrow_builder.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "table/arrays/key_spellings.hpp"
#include "table/arrays/typed_numbers.hpp"
#include "table/rows/readings.hpp"

namespace fanin::table {
namespace {

struct ColumnSurvey {
  NumberSurvey numbers;
  bool is_text = false;
  bool is_binary = false;  ///< Its text is not UTF-8.
};

void merge_surveys(std::vector<ColumnSurvey>& surveys, detail::Communicator& comm) {
  const std::string_view own(reinterpret_cast<const char*>(surveys.data()),
                             surveys.size() * sizeof(ColumnSurvey));
  for (const detail::ByteBuffer& bytes : comm.all_gather(own)) {
    for (std::size_t i = 0; i < surveys.size(); ++i) {
      const auto other = detail::load<ColumnSurvey>(bytes.data() + i * sizeof(ColumnSurvey));
      surveys[i].numbers.merge(other.numbers);
      surveys[i].is_text |= other.is_text;
      surveys[i].is_binary |= other.is_binary;
    }
  }
}

void add_metadata(const io::ColumnInfo& column, bool has_units, bool has_all_groups, ArrowColumn& into) {
  const auto add = [&](const char* key, std::string value) {
    if (!value.empty()) into.metadata.emplace_back(key, std::move(value));
  };
  if (has_units) {
    add("units", column.units);
    add("calendar", column.calendar);
  }
  add("fanin:dimensions", fmt::format("{}", fmt::join(column.dimensions, "\n")));
  add("fanin:key", column.key ? "true" : "");
  add("fanin:bin_width", column.bins ? column.bins->width : "");
  add("fanin:date_calendar", column.date_calendar);
  add("fanin:counts", column.counts && has_all_groups ? "true" : "");
}

}  // namespace

ArrowBuilder::ArrowBuilder(Columns columns, Options options)
    : columns_(std::move(columns)), options_(options) {
  for (io::ColumnInfo& column : columns_) {
    if (column.bins)
      std::tie(column.units, column.calendar) = std::tie(column.bins->units, column.bins->calendar);
  }
  reset();
}

void ArrowBuilder::reset() {
  size_ = 0;
  values_.clear();
  for (const io::ColumnInfo& column : columns_) values_.emplace_back().is_text = !holds_numbers(column.type);
}

void ArrowBuilder::append(const io::Batch& batch, std::size_t first, std::size_t rows) {
  for (std::size_t i = 0; i < values_.size(); ++i) {
    const io::Column& column = batch.columns[i];
    Values& values = values_[i];
    for (std::size_t row = first; !values.is_text && column.may_hold(io::Kind::text) && row < first + rows;
         ++row) {
      if (column.kind(row) == io::Kind::text) turn_into_text(values);
    }
    if (values.is_text) {
      values.texts.append(column, first, rows, columns_[i].format.decimal_point);
    } else {
      values.numbers.append(column, first, rows);
    }
  }
  size_ += rows;
}

void ArrowBuilder::turn_into_text(Values& values) {
  if (values.texts.size() < values.numbers.size())
    values.texts.append(values.numbers.view(), 0, values.numbers.size(), '.');
  values.is_text = true;
}

bool ArrowBuilder::read_cells(const io::ColumnInfo& column, Values& values) const {
  if (column.has_words || (options_.is_piece && !column.numeric)) return false;
  ColumnReading reading(column, io::Reading::any, ColumnReading::As::plain_numbers);
  const ResultOrigin origin = origin_of("the result", {column});
  const auto buffer = std::make_unique_for_overwrite<io::ColumnBuffer>();
  for (std::size_t first = 0; first < size_; first += io::batch_rows) {
    const std::size_t rows = std::min(io::batch_rows, size_ - first);
    buffer->clear();
    for (std::size_t row = 0; row < rows; ++row) {
      const std::string_view cell = values.texts[first + row];
      cell.empty() ? buffer->set_missing(row) : buffer->set_text(row, cell);
    }
    const io::Column cells = buffer->view();
    const io::Column numbers = reading.read(cells, {rows, {&cells, 1}, origin});
    for (std::size_t row = 0; numbers.may_hold(io::Kind::text) && row < rows; ++row) {
      if (numbers.kind(row) != io::Kind::text) continue;
      if (!options_.is_piece) return false;
      throw detail::input_error(
          fmt::format("the column {} has numbers, but also {}, and batches need one type: select text() or "
                      "number() of it first",
                      detail::in_quotes(column.name), detail::in_quotes(numbers.texts[row])));
    }
    values.numbers.append(numbers, 0, rows);
  }
  return true;
}

ArrowStream ArrowBuilder::finish(detail::Communicator* comm) {
  std::vector<ColumnSurvey> surveys(columns_.size());
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    Values& values = values_[i];
    if (columns_[i].type == ColumnType::cell) values.is_text = !read_cells(columns_[i], values);
    surveys[i].is_text = values.is_text;
    if (values.is_text) {
      surveys[i].is_binary = !values.texts.is_utf8();
    } else {
      surveys[i].numbers = NumberTyping(columns_[i], options_.decode_times).survey(values.numbers);
    }
  }
  if (comm != nullptr) merge_surveys(surveys, *comm);

  std::vector<ArrowColumn> results(columns_.size());
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const io::ColumnInfo& column = columns_[i];
    auto& [numbers, is_text, is_binary] = surveys[i];
    Values& values = values_[i];
    if (column.type == ColumnType::cell && !is_text && !options_.is_piece) {
      const bool shows_no_number = (numbers.present & io::number_kinds) == 0 && !column.numeric;
      is_text = shows_no_number || !numbers.has_type() ||
                (column.key && spellings_collide(values.texts, values.numbers, comm));
    }
    ArrowColumn& result = results[i];
    result.name = column.name;
    bool has_units = true;
    if (is_text) {
      turn_into_text(values);
      if (values.texts.may_have_empty)
        result.mark_nulls(size_, [&](std::size_t row) { return values.texts[row].empty(); });
      result.format = is_binary ? "Z" : "U";
      result.elements = std::move(values.texts.offsets);
      result.text = std::move(values.texts.bytes);
    } else if (numbers.has_type()) {
      has_units =
          !NumberTyping(column, options_.decode_times).convert(std::move(values.numbers), numbers, result);
    } else {
      throw detail::input_error(fmt::format(
          "the column {} has fractions, and whole numbers that a float would round: select text() of "
          "it, or multiply it by 1.0",
          detail::in_quotes(column.name)));
    }
    add_metadata(column, has_units, options_.has_all_groups, result);
  }
  const std::size_t rows = size_;
  reset();
  return export_arrow(std::move(results), rows);
}

void each_arrow_batch(detail::Node& rows, int partition, const Columns& columns, const BatchOptions& options,
                      detail::FunctionRef<void(ArrowStream)> visit) {
  ArrowBuilder builder(columns, {.decode_times = options.decode_times, .is_piece = true});
  each_batch(rows, partition, [&](const io::Batch& batch) {
    for (std::size_t first = 0; first < batch.rows;) {
      const std::size_t count = std::min(batch.rows - first, options.batch_rows - builder.size());
      builder.append(batch, std::exchange(first, first + count), count);
      if (builder.size() < options.batch_rows) continue;
      rows.runtime().comm.check();
      visit(builder.finish());
    }
  });
  if (builder.size() > 0) visit(builder.finish());
}

void check_batch_options(const BatchOptions& options) {
  if (options.batch_rows == 0)
    throw detail::usage_error(detail::setting("batch_rows") + " must be at least 1");
}

}  // namespace fanin::table
