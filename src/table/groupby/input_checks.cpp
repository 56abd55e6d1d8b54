#include "table/groupby/input_checks.hpp"

#include <fmt/format.h>

#include <cfloat>

#include "io/text/number.hpp"
#include "table/groupby/extreme_kernels.hpp"
#include "table/groupby/place_kernels.hpp"
#include "table/groupby/run_kernels.hpp"

namespace fanin::table {
namespace {

std::optional<std::size_t> first_of_kinds(unsigned kinds, const io::Column& column, std::size_t rows) {
  for (std::size_t row = 0; (column.present & kinds) != 0 && row < rows; ++row) {
    if ((bit(column.kind(row)) & kinds) != 0) return row;
  }
  return std::nullopt;
}

/// As text, it would be put in the wrong order. Only HDF5 can hold text that reads as a number.
void refuse_number_as_text(const io::Batch& batch, std::size_t row, std::string_view text,
                           const std::string& name) {
  const bool is_number = io::may_be_number(text) &&
                         (bit(static_cast<io::Kind>(io::parse_cell(text).index())) & io::number_kinds) != 0;
  if (!is_number && !io::is_number_with_commas(text)) return;
  throw detail::input_error(fmt::format(
      "{}, column {}: {}", batch.origin.locate(row), detail::in_quotes(name),
      is_number ? detail::in_quotes(text) + " is stored as text, and would not be ordered as a number"
                : io::why_not_a_number(text)));
}

}  // namespace

InputChecks::InputChecks(const AggregateSet& aggregates, std::size_t keys,
                         const std::vector<std::size_t>& columns, Reread reread)
    : reread_(std::move(reread)), ordered_aggregates_(aggregates.ordered_inputs.size()), key_kinds_(keys) {
  for (std::size_t position = 0; position < ordered_aggregates_; ++position) {
    const std::size_t input = aggregates.ordered_inputs[position];
    if (std::ranges::count(ordered_, aggregates.text_order(input), &OrderedInput::order) == 0)
      ordered_.push_back(
          {{}, columns[input], aggregates.inputs[input]->name, position, aggregates.text_order(input)});
  }
  for (const auto& [input, refused_negative_by] : aggregates.weights)
    weights_.push_back({columns[input], aggregates.inputs[input]->name, refused_negative_by});
}

InputChecks::Seen InputChecks::seen() const {
  std::vector<Contents> contents(ordered_aggregates_);
  for (const OrderedInput& input : ordered_) {
    contents[input.position] = static_cast<const Contents&>(input);
    contents.push_back({.first_text = std::string(detail::to_bytes(*input.order).view())});
  }
  return {key_kinds_, contents};
}

void InputChecks::add(const Seen& earlier) {
  const auto& [kinds, contents] = earlier;
  for (std::size_t key = 0; key < key_kinds_.size(); ++key) key_kinds_[key] |= kinds.at(key);
  std::size_t next_order = ordered_aggregates_;
  for (OrderedInput& input : ordered_) {
    Contents& own = input;
    const Contents& other = contents.at(input.position);
    const bool has_numbers = own.has_numbers || other.has_numbers;
    if (own.first_text_partition < 0) own = other;
    own.has_numbers = has_numbers;
    if (next_order == contents.size()) {
      const std::string padded = other.first_text + std::string(detail::padding_bytes, ' ');
      input.order->see({padded.data(), other.first_text.size()});
      input.resumed_by_bytes = true;
      continue;
    }
    detail::ByteBuffer padded;
    padded.append(contents[next_order++].first_text);
    input.order->merge(detail::from_bytes<TextOrder>(padded.view()));
  }
}

void InputChecks::check(const io::Batch& batch, int partition) {
  if (batch.is_plain() || needs_rows(batch))
    flatten_(batch, [&](const io::Batch& plain) { check_rows(plain, partition); });
}

bool InputChecks::needs_rows(const io::Batch& batch) {
  for (std::size_t key = 0; key < key_kinds_.size(); ++key) {
    if ((batch.columns[key].present & ~key_kinds_[key] & (bit(io::Kind::real) | bit(io::Kind::text))) != 0)
      return true;
  }
  for (const OrderedInput& input : ordered_) {
    const io::Column& column = batch.columns[input.column];
    if (column.may_hold(io::Kind::text) || (!input.has_numbers && !column.all(io::Kind::missing)))
      return true;
  }
  for (WeightInput& input : weights_) {
    const io::Column& column = batch.columns[input.column];
    if (column.stamp != 0 && column.stamp == input.sound_stamp) continue;
    const std::size_t entries = batch.entries(column);
    const std::optional<Reals> reals = Reals::of(column);
    if (reals ? std::isinf(magnitudes_in(column, entries).greatest) : !column.all(io::Kind::integer))
      return true;
    if (!input.refused_negative_by.empty() &&
        (reals ? extreme_of(*reals, entries, false) < 0 : integer_bounds(column, entries).first < 0))
      return true;
    input.sound_stamp = column.stamp;
  }
  return false;
}

void InputChecks::check_rows(const io::Batch& batch, int partition) {
  for (std::size_t key = 0; key < key_kinds_.size(); ++key) {
    for (const io::Kind kind : {io::Kind::real, io::Kind::text}) {
      if ((key_kinds_[key] & bit(kind)) == 0 && first_of_kinds(bit(kind), batch.columns[key], batch.rows))
        key_kinds_[key] |= bit(kind);
    }
  }
  for (OrderedInput& input : ordered_) {
    const io::Column& column = batch.columns[input.column];
    for (std::size_t row = 0;
         !input.has_numbers && (column.present & io::number_kinds) != 0 && row < batch.rows; ++row) {
      if (column.real(row) == 0) input.order->see_zero();
      input.has_numbers = std::abs(column.real(row)) > 0;
    }
    if (column.may_hold(io::Kind::text)) check_texts(batch, input);
    if (input.first_text_partition >= 0) continue;
    if (const auto row = first_of_kinds(bit(io::Kind::text), column, batch.rows)) {
      input.first_text = column.texts[*row];
      input.first_text_partition = partition;
      if (input.has_numbers) refuse_text(input, batch.origin.locate(*row) + ", ");
    }
  }
  for (const WeightInput& input : weights_) check_weights(batch, input);
}

void InputChecks::check_texts(const io::Batch& batch, const OrderedInput& input) {
  const io::Column column = batch.columns[input.column];
  input.order->set_decimal_point(batch.origin.cell_format().decimal_point);
  for (std::size_t row = 0; row < batch.rows; ++row) {
    if (column.kind(row) == io::Kind::text && !input.order->see(column.texts[row]))
      refuse_number_as_text(batch, row, column.texts[row], input.name);
  }
}

void InputChecks::check_weights(const io::Batch& batch, const WeightInput& input) {
  const io::Column column = batch.columns[input.column];
  if (column.all(io::Kind::real)) {
    // No test in the loop: the sum is 0 unless a weight is negative or infinite.
    double faults = 0;
#pragma omp simd reduction(+ : faults)
    for (std::size_t row = 0; row < batch.rows; ++row)
      faults += std::abs(column.numbers[row].real) - column.numbers[row].real;
    if (faults == 0) return;
  }
  const double least = input.refused_negative_by.empty() ? -DBL_MAX : 0;
  for (std::size_t row = 0; row < batch.rows; ++row) {
    const double weight = column.real(row);
    if (!(weight < least || weight > DBL_MAX)) continue;
    throw detail::input_error(fmt::format(
        "{}, column {}: the weight {} is {}", batch.origin.locate(row), detail::in_quotes(input.name), weight,
        std::isinf(weight) ? "not finite"
                           : fmt::format("negative, and {} needs weights of 0 or more",
                                         detail::in_quotes(input.refused_negative_by))));
  }
}

std::vector<io::Kind> InputChecks::finish(detail::Communicator& comm) {
  for (const OrderedInput& input : ordered_) {
    const bool has_text = input.first_text_partition >= 0;
    if (comm.any(input.has_numbers) && has_text) refuse_earlier_text(input);
    if (!comm.any(has_text)) continue;
    TextOrder all;
    for (const detail::ByteBuffer& bytes : comm.all_gather(detail::to_bytes(*input.order).view()))
      all.merge(detail::from_bytes<TextOrder>(bytes.view()));
    all.settle(input.name);
    if (all.has_stray_zero() && has_text) refuse_earlier_text(input);
    if (all.by_meaning() && input.resumed_by_bytes) {
      throw detail::input_error(fmt::format(
          "the checkpoint has compared the sizes, durations or times of column {} as text: remove it",
          detail::in_quotes(input.name)));
    }
    *input.order = std::move(all);
  }
  std::vector<io::Kind> kinds;
  kinds.reserve(key_kinds_.size());
  for (const unsigned seen : key_kinds_)
    kinds.push_back(static_cast<io::Kind>(comm.max(std::bit_width(seen | bit(io::Kind::integer)) - 1)));
  return kinds;
}

void InputChecks::refuse_text(const OrderedInput& input, const std::string& place) const {
  if (const auto quantity = read_quantity(input.first_text);
      quantity && quantity->kind != Quantity::Kind::no_time) {
    throw detail::input_error(
        fmt::format("{}column {} has numbers, but {} is {} (to compare them all, use {})", place,
                    detail::in_quotes(input.name), detail::in_quotes(input.first_text),
                    noun_for(quantity->kind), conversion_of(input.name, quantity->kind)));
  }
  throw detail::input_error(fmt::format("{}column {} has numbers, but {}", place,
                                        detail::in_quotes(input.name),
                                        io::why_not_a_number(input.first_text)));
}

void InputChecks::refuse_earlier_text(const OrderedInput& input) const {
  reread_(input.first_text_partition, [&](const io::Batch& batch) {
    const auto row = first_of_kinds(bit(io::Kind::text), batch.columns[input.column], batch.rows);
    if (row) refuse_text(input, batch.origin.locate(*row) + ", ");
  });
  refuse_text(input, "");
}

}  // namespace fanin::table
