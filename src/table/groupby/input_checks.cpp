#include "table/groupby/input_checks.hpp"

#include <fmt/core.h>

#include <cfloat>

#include "io/text/number.hpp"

namespace fanin::table {
namespace {

std::optional<std::size_t> first_of_kinds(unsigned kinds, const io::Column& column, std::size_t rows) {
  for (std::size_t row = 0; (column.present & kinds) != 0 && row < rows; ++row) {
    if ((bit(column.kind(row)) & kinds) != 0) return row;
  }
  return std::nullopt;
}

/// As text, they would be put in the wrong order. Only HDF5 can hold text that reads as a number.
void refuse_numbers_as_text(const io::Batch& batch, const io::Column& column, const std::string& name) {
  for (std::size_t row = 0; column.may_hold(io::Kind::text) && row < batch.rows; ++row) {
    if (column.kind(row) != io::Kind::text) continue;
    const std::string_view text = column.texts[row];
    const bool is_number = (bit(static_cast<io::Kind>(io::parse_cell(text).index())) & io::number_kinds) != 0;
    if (!is_number && !io::is_number_with_commas(text)) continue;
    throw detail::input_error(fmt::format(
        "{}, column {}: {}", batch.origin.locate(row), detail::in_quotes(name),
        is_number ? detail::in_quotes(text) + " is stored as text, and would not be ordered as a number"
                  : io::why_not_a_number(text)));
  }
}

}  // namespace

InputChecks::InputChecks(const AggregateSet& aggregates, std::size_t keys,
                         const std::vector<std::size_t>& columns, io::TableSource& source)
    : source_(source), least_weight_(aggregates.needs_positive_weights ? 0 : -DBL_MAX), key_kinds_(keys) {
  for (const std::size_t input : aggregates.ordered_inputs)
    ordered_.push_back({{}, columns[input], aggregates.inputs[input]->name});
  if (const auto input = aggregates.weight_input)
    weight_ = {columns[*input], aggregates.inputs[*input]->name};
}

void InputChecks::add(const Seen& earlier) {
  for (std::size_t key = 0; key < key_kinds_.size(); ++key) key_kinds_[key] |= earlier.first.at(key);
  for (std::size_t i = 0; i < ordered_.size(); ++i) {
    Contents& own = ordered_[i];
    const bool has_numbers = own.has_numbers || earlier.second.at(i).has_numbers;
    if (own.first_text_partition < 0) own = earlier.second.at(i);
    own.has_numbers = has_numbers;
  }
}

void InputChecks::check(const io::Batch& batch, int partition) {
  for (std::size_t key = 0; key < key_kinds_.size(); ++key) {
    for (const io::Kind kind : {io::Kind::real, io::Kind::text}) {
      if ((key_kinds_[key] & bit(kind)) == 0 && first_of_kinds(bit(kind), batch.columns[key], batch.rows))
        key_kinds_[key] |= bit(kind);
    }
  }
  for (OrderedInput& input : ordered_) {
    const io::Column& column = batch.columns[input.column];
    input.has_numbers = input.has_numbers || first_of_kinds(io::number_kinds, column, batch.rows);
    refuse_numbers_as_text(batch, column, input.name);
    if (input.first_text_partition >= 0) continue;
    if (const auto row = first_of_kinds(bit(io::Kind::text), column, batch.rows)) {
      input.first_text = column.texts[*row];
      input.first_text_partition = partition;
      if (input.has_numbers) refuse_text(input, batch.origin.locate(*row) + ", ");
    }
  }
  if (weight_) check_weights(batch);
}

void InputChecks::check_weights(const io::Batch& batch) const {
  const io::Column column = batch.columns[weight_->first];
  if (column.all(io::Kind::real)) {
    // No test in the loop: the sum is 0 unless a weight is negative or infinite.
    double faults = 0;
#pragma omp simd reduction(+ : faults)
    for (std::size_t row = 0; row < batch.rows; ++row)
      faults += std::abs(column.numbers[row].real) - column.numbers[row].real;
    if (faults == 0) return;
  }
  for (std::size_t row = 0; row < batch.rows; ++row) {
    const double weight = column.real(row);
    if (!(weight < least_weight_ || weight > DBL_MAX)) continue;
    throw detail::input_error(fmt::format(
        "{}, column {}: the weight {} is {}", batch.origin.locate(row), detail::in_quotes(weight_->second),
        weight, std::isinf(weight) ? "not finite" : "negative, and var and std need weights of 0 or more"));
  }
}

std::vector<io::Kind> InputChecks::finish(detail::Communicator& comm) {
  for (const OrderedInput& input : ordered_) {
    if (comm.any(input.has_numbers) && input.first_text_partition >= 0) refuse_earlier_text(input);
  }
  std::vector<io::Kind> kinds;
  kinds.reserve(key_kinds_.size());
  for (const unsigned seen : key_kinds_)
    kinds.push_back(static_cast<io::Kind>(comm.max(std::bit_width(seen | bit(io::Kind::integer)) - 1)));
  return kinds;
}

void InputChecks::refuse_text(const OrderedInput& input, const std::string& place) const {
  throw detail::input_error(fmt::format("{}column {} has numbers, but {}", place,
                                        detail::in_quotes(input.name),
                                        io::why_not_a_number(input.first_text)));
}

void InputChecks::refuse_earlier_text(const OrderedInput& input) const {
  if (source_.repeatable()) {
    source_.read(input.first_text_partition, [&](const io::Batch& batch) {
      const auto row = first_of_kinds(bit(io::Kind::text), batch.columns[input.column], batch.rows);
      if (row) refuse_text(input, batch.origin.locate(*row) + ", ");
    });
  }
  refuse_text(input, "");
}

}  // namespace fanin::table
