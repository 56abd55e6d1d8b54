// Tests of text, and conversions to it and from it.

#include <fmt/format.h>

#include "table/expression/functions.hpp"
#include "table/expression/utf8.hpp"
#include "table/quantity.hpp"
#include "table/time/durations.hpp"
#include "table/time/time_axis.hpp"
#include "table/time/timestamps.hpp"

namespace fanin::table::expression {
namespace {

template <class Test>
Kernel text_test(Test test) {
  return [test](const Call& call) {
    const std::string_view* texts = call.in(0).texts;
    const std::string_view* parts = call.in(1).texts;
    call.for_each_present([&](std::size_t row) { call.out.set_integer(row, test(texts[row], parts[row])); });
  };
}

void text_length(const Call& call) {
  call.for_each_present([&](std::size_t row) {
    call.out.set_integer(row, static_cast<std::int64_t>(count_characters(call.in(0).texts[row])));
  });
}

void append_as_text(std::string& out, const io::Column& column, std::size_t row) {
  if (column.kind(row) == Kind::text) {
    out += column.texts[row];
  } else if (column.kind(row) == Kind::integer) {
    const fmt::format_int digits(column.numbers[row].integer);
    out.append(digits.data(), digits.size());
  } else if (column.kind(row) == Kind::real && column.float32) {
    out += fmt::to_string(static_cast<float>(column.numbers[row].real));
  } else {
    out += as_text(column[row]);
  }
}

/// With one argument, this is `text`.
void concatenate(const Call& call) {
  std::string joined;
  call.for_each_present([&](std::size_t row) {
    if (call.arguments.size() == 1 && call.in(0).kind(row) == Kind::text) {
      return set_text_or_missing(call.out, row, call.in(0).texts[row]);
    }
    joined.clear();
    for (const StepColumn* argument : call.arguments) append_as_text(joined, argument->column(), row);
    set_text_or_missing(call.out, row, call.out.keep(joined));
  });
}

template <LetterCase wanted>
void in_case(const Call& call) {
  std::string changed;
  call.for_each_present([&](std::size_t row) {
    change_case(call.in(0).texts[row], wanted, changed);
    call.out.set_text(row, call.out.keep(changed));
  });
}

void convert_to_number(const Call& call) {
  const io::Column in = call.in(0);
  const io::CellFormat& format = call.origin.cell_format();
  call.for_each_present([&](std::size_t row) {
    const Value number = in.kind(row) == Kind::text ? format.parse(in.texts[row]) : in[row];
    if (std::holds_alternative<std::string_view>(number)) return call.fail(row, {});
    call.out.set(row, number);
  });
}

void set_billionths(io::ColumnBuffer& out, std::size_t row, Int128 billionths) {
  const Int128 whole = billionths / second_ns;
  if (whole * second_ns == billionths) return out.set_whole(row, whole);
  out.set_real(row, static_cast<double>(billionths) / second_ns);
}

void size_in_bytes(const Call& call) {
  const io::Column in = call.in(0);
  const char decimal_point = call.arguments[0]->literal ? '.' : call.origin.cell_format().decimal_point;
  call.for_each_present([&](std::size_t row) {
    if (in.kind(row) != Kind::text) return call.out.set(row, in[row]);
    if (const auto size = parse_size(in.texts[row], decimal_point))
      return set_billionths(call.out, row, *size);
    if (means_no_amount(in[row], call.origin)) return call.out.set_missing(row);
    call.fail(row, "not a size, such as 512M, 12.5G or 4000Mn");
  });
}

/// Reads durations that are written as text, or counted in a column's units, as xarray and pandas store them.
class DurationKernel {
 public:
  void operator()(const Call& call) {
    const io::Column in = call.in(0);
    if ((in.present & number_kinds) != 0 && path_ != call.origin.path()) read_units(call);
    call.for_each_present([&](std::size_t row) {
      if (in.kind(row) != Kind::text && unit_ns_ != 0) return convert(in, row, call.out);
      const auto length = in.kind(row) == Kind::text ? parse_duration(in.texts[row]) : std::nullopt;
      if (length) return set_billionths(call.out, row, *length);
      if (means_no_amount(in[row], call.origin)) return call.out.set_missing(row);
      call.fail(row, "not a duration, such as 03:04, 1-02:03:04, or a column with units such as \"hours\"");
    });
  }

 private:
  void read_units(const Call& call) {
    path_ = call.origin.path();
    const std::optional<std::size_t> request = call.arguments.front()->request;
    unit_ns_ = nanoseconds_in_unit(request ? as_text(call.origin.column_attribute(*request, "units")) : "");
  }

  void convert(const io::Column& in, std::size_t row, io::ColumnBuffer& out) const {
    if (in.kind(row) == Kind::integer)
      return set_billionths(out, row, Int128{in.numbers[row].integer} * unit_ns_);
    // The factor is a whole number, so the result is rounded once.
    const std::int64_t factor = unit_ns_ < second_ns ? second_ns / unit_ns_ : unit_ns_ / second_ns;
    out.set_real(row, unit_ns_ < second_ns ? in.real(row) / static_cast<double>(factor)
                                           : in.real(row) * static_cast<double>(factor));
  }

  std::optional<std::string> path_;
  std::int64_t unit_ns_ = 0;
};

}  // namespace

bool means_no_amount(const Value& value, const io::Origin& origin) {
  const auto* text = std::get_if<std::string_view>(&value);
  if (text == nullptr) return is_missing(value);
  // "0?" is the memory of a job that asked for none, in sacct.
  return means_no_time(*text) || *text == "0?" || is_missing(origin.cell_format().parse(*text));
}

std::vector<Function> text_functions() {
  using enum Type;
  using Text = std::string_view;
  return {
      {"contains", {text, text}, number, text_test([](Text a, Text b) { return a.find(b) != Text::npos; })},
      {"starts_with", {text, text}, number, text_test([](Text a, Text b) { return a.starts_with(b); })},
      {"ends_with", {text, text}, number, text_test([](Text a, Text b) { return a.ends_with(b); })},
      {"length", {text}, number, text_length},
      {"lower", {text}, text, in_case<LetterCase::lower>},
      {"upper", {text}, text, in_case<LetterCase::upper>},
      {.name = "concat", .parameters = {written}, .result = text, .kernel = concatenate, .variadic = true},
      {"text", {written}, text, concatenate},
      {"number", {any}, number, convert_to_number, Guard::none, Float32::kept},
      {"bytes", {any}, number, size_in_bytes},
      {"seconds", {time}, number, DurationKernel()},
  };
}

}  // namespace fanin::table::expression
