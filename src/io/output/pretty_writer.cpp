#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "io/output/column_spool.hpp"
#include "io/output/pending_text.hpp"
#include "io/output/row_text.hpp"
#include "io/output/writer.hpp"

namespace fanin::io::output {
namespace {

/// A longer cell pushes the rest of its row aside, so that it does not widen every row.
constexpr std::size_t widest_column = 60;

/// The places that printable text takes on a terminal, up to `widest_column`: what fmt does not pad.
std::size_t display_width(std::string_view text) {
  return widest_column - (fmt::formatted_size("{:{}}", text, widest_column) - text.size());
}

std::string printable_cell(const Column& column, std::size_t row) {
  std::array<char, number_bytes> scratch;
  return detail::printable(cell_text(column, row, scratch));
}

class PrettyWriter : public Writer {
 public:
  PrettyWriter(const Destination& destination, const std::vector<OutputColumn>& columns)
      : destination_(destination) {
    for (const OutputColumn& column : columns) {
      names_.push_back(detail::printable(column.name));
      styles_.push_back({display_width(names_.back()), column.kind == Kind::text});
      spools_.emplace_back(destination.runtime().memory);
    }
  }

  void write(int part, std::size_t rows, std::span<const Column> columns) override {
    parts_.add(part, rows);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      spools_[i].write(rows, columns[i]);
      for (std::size_t row = 0; row < rows; ++row) {
        styles_[i].widen(
            {display_width(printable_cell(columns[i], row)), columns[i].kind(row) == Kind::text});
      }
    }
  }

  void commit() override {
    detail::Runtime& runtime = destination_.runtime();
    merge_over_ranks(runtime.comm, styles_, [](Style& style, const Style& other) { style.widen(other); });
    PendingText pending(runtime.memory);
    if (runtime.comm.rank() == 0) {
      pending.write(PendingText::header_part, line([&](std::size_t i) { return names_[i]; }));
      pending.write(PendingText::header_part,
                    line([&](std::size_t i) { return std::string(styles_[i].width, '-'); }));
    }
    std::deque<ColumnSpool::Reader> readers(spools_.begin(), spools_.end());
    for (const Part& part : parts_.list()) {
      for (std::uint64_t done = 0, rows = 0; done < part.size && !readers.empty(); done += rows) {
        runtime.comm.check();
        for (ColumnSpool::Reader& reader : readers) rows = reader.next();
        for (std::size_t row = 0; row < rows; ++row) {
          pending.write(part.number,
                        line([&](std::size_t i) { return printable_cell(readers[i].column(), row); }));
        }
      }
    }
    pending.commit(destination_);
  }

 private:
  struct Style {
    std::size_t width;
    bool text;  ///< Text is aligned on the left, numbers on the right.

    void widen(const Style& other) { *this = {std::max(width, other.width), text || other.text}; }
  };

  std::string line(detail::FunctionRef<std::string(std::size_t)> cell) const {
    std::string text;
    for (std::size_t i = 0; i < styles_.size(); ++i) {
      text += fmt::format(fmt::runtime(styles_[i].text ? "{:<{}}  " : "{:>{}}  "), cell(i), styles_[i].width);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    return text + '\n';
  }

  const Destination& destination_;
  std::vector<std::string> names_;
  std::vector<Style> styles_;
  std::deque<ColumnSpool> spools_;
  Parts parts_;
};

}  // namespace

std::unique_ptr<Writer> pretty_writer(const Destination& destination,
                                      const std::vector<OutputColumn>& columns) {
  return std::make_unique<PrettyWriter>(destination, columns);
}

}  // namespace fanin::io::output
