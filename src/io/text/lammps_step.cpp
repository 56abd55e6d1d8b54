#include "io/text/lammps_step.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include "fanin/error.hpp"
#include "io/text/characters.hpp"

namespace fanin::io::text {
namespace {

enum class DumpItem { units, time, timestep, count, box, dimension, grid_size, rows };

struct ItemLine {
  DumpItem item;
  std::string_view rest;  ///< What follows the item's own name.
};

/// `line` starts with `item_mark`.
ItemLine read_item_line(std::string_view line) {
  constexpr std::array<std::string_view, 7> names{"UNITS",      "TIME",      "TIMESTEP", "NUMBER OF",
                                                  "BOX BOUNDS", "DIMENSION", "GRID SIZE"};
  line = trim(line.substr(item_mark.size()), '\t');
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::size_t size = names[i].size();
    if (line.starts_with(names[i]) && (line.size() == size || is_white_space(line[size])))
      return {static_cast<DumpItem>(i), trim(line.substr(size), '\t')};
  }
  return {DumpItem::rows, line};
}

/// Each function that reads a value returns false if the text ends before it.
class StepParser {
 public:
  StepParser(std::string_view text, DumpStep::Locate locate, DumpStep& step)
      : text_(text), locate_(locate), step_(step) {}

  bool parse() {
    while (next_line()) {
      if (!line_.starts_with(item_mark)) refuse("stands where an ITEM line should");
      const auto [item, rest] = read_item_line(line_);
      if (item == DumpItem::rows) return read_columns(rest);
      if (!read_item(item, rest)) return false;
    }
    return false;
  }

 private:
  bool next_line() {
    const std::size_t start = find_byte(text_, end_, [](char c) { return !is_white_space(c); });
    end_ = find_byte(text_, start, is_line_end);
    unread_ = line_ = text_.substr(start, end_ - start);
    return end_ < text_.size();
  }

  [[noreturn]] void refuse(std::string_view fault) const {
    throw detail::input_error(fmt::format("{}, in the header of {}: {} {}", locate_(line_.data()),
                                          step_.label(), detail::in_quotes(line_), fault));
  }

  template <class T>
  T take_number() {
    const std::string_view word = take_word(unread_);
    T number{};
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
    if (error == std::errc() && end == word.data() + word.size()) return number;
    if (find_item(line_) != std::string_view::npos) refuse("starts another step, so this one is cut off");
    refuse(std::is_integral_v<T> ? "is not a whole number" : "lacks a number");
  }

  void add_real(std::string_view name, double value) {
    step_.fields.push_back({name, value == value ? Value(value) : Value()});
  }

  bool read_item(DumpItem item, std::string_view rest) {
    if (std::exchange(seen_[static_cast<std::size_t>(item)], true))
      refuse("starts another step, so this one is cut off");
    if (item == DumpItem::box) return read_box(rest);
    if (!next_line()) return false;
    switch (item) {
      case DumpItem::units: step_.units = take_word(unread_); break;
      case DumpItem::time: add_real("time", take_number<double>()); break;
      case DumpItem::timestep:
        step_.fields.insert(step_.fields.begin(), {"timestep", take_number<std::int64_t>()});
        break;
      case DumpItem::count:
        step_.noun = rest;
        step_.rows = take_number<std::uint64_t>();
        break;
      case DumpItem::grid_size:
        step_.noun = "GRID CELLS";
        step_.rows = 1;
        for (int axis = 0; axis < 3; ++axis) step_.rows *= take_number<std::uint32_t>();
        break;
      default: break;
    }
    return true;
  }

  bool read_box(std::string_view kind) {
    const std::size_t width = kind.starts_with("abc") ? 4 : kind.starts_with("xy") ? 3 : 2;
    std::array<std::array<double, 4>, 3> numbers{};
    for (auto& axis : numbers) {
      if (!next_line()) return false;
      for (std::size_t i = 0; i < width; ++i) axis[i] = take_number<double>();
    }
    const auto& [x, y, z] = numbers;
    if (width == 4) {
      constexpr std::array<std::string_view, 12> names{"avecx", "avecy", "avecz", "originx",
                                                       "bvecx", "bvecy", "bvecz", "originy",
                                                       "cvecx", "cvecy", "cvecz", "originz"};
      for (std::size_t i = 0; i < names.size(); ++i) add_real(names[i], numbers[i / 4][i % 4]);
      return true;
    }
    // The file has the bounds of an upright box around the tilted one.
    const double xy = x[2];
    const double xz = y[2];
    const double yz = z[2];
    add_real("xlo", x[0] - std::min({0.0, xy, xz, xy + xz}));
    add_real("xhi", x[1] - std::max({0.0, xy, xz, xy + xz}));
    add_real("ylo", y[0] - std::min(0.0, yz));
    add_real("yhi", y[1] - std::max(0.0, yz));
    add_real("zlo", z[0]);
    add_real("zhi", z[1]);
    add_real("xy", xy);
    add_real("xz", xz);
    add_real("yz", yz);
    return true;
  }

  bool read_columns(std::string_view rest) {
    if (step_.noun.empty() || !rest.starts_with(step_.noun))
      refuse("is an unknown item, or no ITEM: NUMBER OF comes before it");
    if (step_.find("timestep") == nullptr) refuse("has no ITEM: TIMESTEP before it");
    step_.columns = trim(rest.substr(step_.noun.size()), '\t');
    if (step_.columns.empty()) refuse("names no columns (add their names to it)");
    step_.bytes = end_ + 1;
    return true;
  }

  std::string_view text_;
  DumpStep::Locate locate_;
  DumpStep& step_;
  std::size_t end_ = 0;  ///< Of the line.
  std::string_view line_;
  std::string_view unread_;  ///< Of the line.
  std::array<bool, static_cast<std::size_t>(DumpItem::rows)> seen_{};
};

}  // namespace

std::size_t find_item(std::string_view text) {
  // Rows hardly ever hold a colon.
  constexpr std::size_t letters = item_mark.size() - 1;
  for (std::size_t colon = text.find(':', letters); colon != text.npos; colon = text.find(':', colon + 1)) {
    if (text.substr(colon - letters).starts_with(item_mark)) return colon - letters;
  }
  return text.npos;
}

std::size_t find_last_item(std::string_view text) {
  while (const auto* colon = static_cast<const char*>(memrchr(text.data(), ':', text.size()))) {
    text = {text.data(), colon + 1};
    if (text.ends_with(item_mark)) return text.size() - item_mark.size();
    text.remove_suffix(1);
  }
  return text.npos;
}

bool starts_with_header_item(std::string_view text) {
  return text.starts_with(item_mark) &&
         read_item_line(text.substr(0, find_byte(text, 0, is_line_end))).item != DumpItem::rows;
}

std::string_view take_word(std::string_view& text) {
  const std::size_t start = find_byte(text, 0, [](char c) { return !is_blank(c); });
  const std::string_view word = text.substr(start, find_byte(text, start, is_blank) - start);
  text.remove_prefix(start + word.size());
  return word;
}

bool DumpStep::parse(std::string_view text, Locate locate) {
  fields.clear();
  units.clear();
  noun.clear();
  return StepParser(text, locate, *this).parse();
}

const Value* DumpStep::find(std::string_view name) const {
  const auto field = std::ranges::find(fields, name, &Field::name);
  return field != fields.end() ? &field->value : nullptr;
}

std::string DumpStep::label() const {
  const Value* timestep = find("timestep");
  return timestep != nullptr ? "the step at timestep " + as_text(*timestep) : "a step";
}

}  // namespace fanin::io::text
