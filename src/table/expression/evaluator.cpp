#include "table/expression/evaluator.hpp"

#include <fmt/format.h>

#include "io/encoding/packed_numbers.hpp"

namespace fanin::table::expression {
namespace {

bool is_needed(Guard guard, std::size_t argument, const io::Column& first, std::size_t row) {
  if (argument == 0) return true;
  switch (guard) {
    case Guard::branches: return truth(first, row) == (argument == 1);
    case Guard::if_true: return truth(first, row) == true;
    case Guard::unless_true: return truth(first, row) != true;
    default: return true;
  }
}

}  // namespace

Evaluator::Evaluator(Program program)
    : program_(std::move(program)), slots_(program_.steps.size()), outputs_(program_.outputs.size()) {
  for (std::size_t step = 0; step < slots_.size(); ++step) {
    slots_[step].values.request = program_.steps[step].request;
    slots_[step].values.uniform = program_.steps[step].per_file;
    slots_[step].values.literal = program_.steps[step].literal;
    for (const std::size_t argument : program_.steps[step].arguments) {
      slots_[step].arguments.push_back(&slots_[argument].values);
    }
  }
}

void Evaluator::run(const io::Batch& batch, detail::FunctionRef<void(const io::Batch&)> visit) {
  input_ = &batch;
  rows_ = batch.rows;
  if (file_ != path()) start_file();
  faults_.resize(file_faults_);
  for (const Segment& segment : program_.segments) {
    for (const std::size_t step : segment.steps) compute(step, rows_);
    if (segment.filter) filter(segment);
    if (rows_ == 0) return;
  }
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    raise_faults(program_.outputs[i]);
    outputs_[i] = slots_[program_.outputs[i]].values.column();
  }
  visit({rows_, outputs_, *this});
}

void Evaluator::start_file() {
  file_.reset();
  faults_.clear();
  for (std::size_t step = 0; step < slots_.size(); ++step) {
    if (program_.steps[step].per_file) compute(step, io::batch_rows);
  }
  file_faults_ = faults_.size();
  file_ = path();
}

void Evaluator::compute(std::size_t index, std::size_t rows) {
  const Step& step = program_.steps[index];
  Slot& slot = slots_[index];
  slot.faults.clear();
  if (!step.request) {
    slot.values.buffer.clear();
    failures_.clear();
    const bool float32 = settle_float32(index);
    step.function.kernel({rows, slot.arguments, slot.values.buffer, input_->origin, failures_});
    slot.values.show_buffer(rows, float32);
    for (const auto& [row, reason] : failures_) {
      Fault fault{index, reason};
      for (std::size_t i = 0; i < std::min(slot.arguments.size(), fault.values.size()); ++i)
        fault.values[i] = slot.arguments[i]->column()[row];
      add_fault(row, fault);
    }
    if (!faults_.empty()) inherit_faults(index, rows);
  } else if (rows == input_->rows) {
    slot.values.show(input_->columns[*step.request], rows);
  } else {
    slot.values.gather(input_->columns[*step.request], Selection(kept_.data(), rows));
  }
  if ((slot.values.column().present & step.refused) != 0) refuse_kinds(index, rows);
  if (!slot.faults.empty()) slot.blank_faults(rows);
}

bool Evaluator::round_literals(std::size_t index) {
  const Step& step = program_.steps[index];
  const std::size_t first = step.function.guard == Guard::branches ? 1 : 0;
  const bool any =
      std::any_of(step.arguments.begin() + first, step.arguments.end(),
                  [&](std::size_t argument) { return slots_[argument].values.column().float32; });
  bool all = any;
  for (std::size_t i = first; i < step.arguments.size(); ++i) {
    StepColumn& given = slots_[step.arguments[i]].values;
    StepColumn& used = any && given.literal ? given.rounded_to_float32() : given;
    slots_[index].arguments[i] = &used;
    all &= used.column().float32;
  }
  return all;
}

bool Evaluator::settle_float32(std::size_t index) {
  const Float32 rule = program_.steps[index].function.float32;
  if (rule == Float32::as_stored)
    return is_float32_attribute(std::string(slots_[index].arguments[0]->column().texts[0]));
  return rule != Float32::widened && round_literals(index) && rule == Float32::kept;
}

void Evaluator::inherit_faults(std::size_t index, std::size_t rows) {
  const Step& step = program_.steps[index];
  Slot& slot = slots_[index];
  // Backwards, so that the leftmost fault stands.
  for (std::size_t i = step.arguments.size(); i-- > 0;) {
    const std::vector<std::uint32_t>& inherited = slots_[step.arguments[i]].faults;
    if (inherited.empty()) continue;
    slot.faults.resize(io::batch_rows);
    for (std::size_t row = 0; row < rows; ++row) {
      if (inherited[row] != 0 && is_needed(step.function.guard, i, slot.arguments[0]->column(), row)) {
        slot.faults[row] = inherited[row];
      }
    }
  }
}

void Evaluator::refuse_kinds(std::size_t step, std::size_t rows) {
  const io::Column column = slots_[step].values.column();
  for (std::size_t row = 0; row < rows; ++row) {
    if ((io::bit(column.kind(row)) & program_.steps[step].refused) != 0)
      add_fault(row, {step, {}, {column[row]}});
  }
}

void Evaluator::Slot::blank_faults(std::size_t rows) {
  const io::Column column = values.column();
  values.buffer.present = 0;
  for (std::size_t row = 0; row < rows; ++row)
    values.buffer.set(row, faults[row] != 0 ? Value() : column[row]);
  values.show_buffer(rows, column.float32);
}

void Evaluator::add_fault(std::size_t row, const Fault& fault) {
  faults_.push_back(fault);
  std::vector<std::uint32_t>& faults = slots_[fault.step].faults;
  faults.resize(io::batch_rows);
  faults[row] = static_cast<std::uint32_t>(faults_.size());
}

void Evaluator::raise_faults(std::size_t step) const {
  const std::vector<std::uint32_t>& faults = slots_[step].faults;
  for (std::size_t row = 0; row < std::min(rows_, faults.size()); ++row) {
    if (faults[row] != 0) throw detail::input_error(locate(row) + ", " + describe(faults_[faults[row] - 1]));
  }
}

std::string Evaluator::describe(const Fault& fault) const {
  const Step& step = program_.steps[fault.step];
  const std::string first = shown(fault.values[0]);
  if (fault.reason.empty()) {
    const auto* text = std::get_if<std::string_view>(fault.values.data());
    if (text == nullptr) {
      return fmt::format("{}: {} is a number, not text (text() or date() converts it)", step.label, first);
    }
    return step.label + ": " + not_a_number(*text);
  }
  const std::string_view name = step.function.name;
  if (is_operator(name))
    return fmt::format("{}: {} {} {}: {}", step.label, first, name, shown(fault.values[1]), fault.reason);
  std::string arguments = first;
  for (std::size_t i = 1; i < std::min(step.arguments.size(), fault.values.size()); ++i)
    arguments += ", " + shown(fault.values[i]);
  return fmt::format("{}: {}({}): {}", step.label, name, arguments, fault.reason);
}

void Evaluator::filter(const Segment& segment) {
  raise_faults(*segment.filter);
  const std::size_t count =
      io::find_true_rows(slots_[*segment.filter].values.column(), rows_, 0, passing_.data());
  if (count == rows_) return;

  const Selection passing(passing_.data(), count);
  const auto compact = [passing](auto& values) {
    for (std::size_t i = 0; i < passing.size(); ++i) values[i] = values[passing[i]];
  };
  if (rows_ == input_->rows) {
    std::ranges::copy(passing, kept_.begin());
  } else {
    compact(kept_);
  }
  rows_ = count;
  for (const std::size_t step : segment.carried) {
    Slot& slot = slots_[step];
    slot.values.gather(slot.values.column(), passing);
    if (!slot.faults.empty()) compact(slot.faults);
  }
}

Value Evaluator::column_attribute(std::size_t column, const std::string& name) const {
  const std::optional<std::size_t> request = program_.steps[program_.outputs[column]].request;
  return request ? input_->origin.column_attribute(*request, name) : Value();
}

std::string Evaluator::locate(std::size_t row) const {
  return input_->origin.locate(rows_ == input_->rows ? row : kept_[row]);
}

}  // namespace fanin::table::expression
