#include "table/expression/steps.hpp"

#include <fmt/format.h>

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

Steps::Steps(Program program) : program_(std::move(program)), slots_(program_.steps.size()) {
  for (std::size_t step = 0; step < slots_.size(); ++step) {
    slots_[step].values.request = program_.steps[step].request;
    slots_[step].values.uniform = program_.steps[step].per_file;
    slots_[step].values.literal = program_.steps[step].literal;
    for (const std::size_t argument : program_.steps[step].arguments) {
      slots_[step].arguments.push_back(&slots_[argument].values);
    }
  }
}

void Steps::start(const io::Origin& origin) {
  origin_ = &origin;
  faults_.resize(file_faults_);
  if (file_ == origin.path()) return;
  file_.reset();
  faults_.clear();
  file_faults_ = 0;
  for (std::size_t step = 0; step < slots_.size(); ++step) {
    if (program_.steps[step].per_file) compute(step, io::batch_rows);
  }
  file_faults_ = faults_.size();
  file_ = origin.path();
  file_stamp_ = io::new_stamp();
}

void Steps::show(std::size_t step, const io::Column& column, std::size_t rows) {
  slots_[step].faults.clear();
  slots_[step].values.show(column, rows);
  settle(step, rows);
}

void Steps::gather(std::size_t step, const io::Column& column, Selection rows) {
  slots_[step].faults.clear();
  slots_[step].values.gather(column, rows);
  settle(step, rows.size());
}

void Steps::keep(std::size_t step, Selection rows) {
  Slot& slot = slots_[step];
  slot.values.gather(slot.values.column(), rows);
  for (std::size_t i = 0; i < rows.size() && !slot.faults.empty(); ++i) slot.faults[i] = slot.faults[rows[i]];
}

void Steps::compute(std::size_t step, std::size_t rows) {
  compute_with(program_.steps[step].function.kernel, step, rows);
}

void Steps::compute_with(const Kernel& kernel, std::size_t step, std::size_t rows) {
  Slot& slot = slots_[step];
  slot.faults.clear();
  slot.values.buffer.clear();
  failures_.clear();
  const bool float32 = settle_float32(step);
  kernel({rows, slot.arguments, slot.values.buffer, *origin_, failures_});
  slot.values.show_buffer(rows, float32);
  for (const auto& [row, reason] : failures_) {
    Fault fault{step, reason};
    for (std::size_t i = 0; i < std::min(slot.arguments.size(), fault.values.size()); ++i)
      fault.values[i] = slot.arguments[i]->column()[row];
    add_fault(row, fault);
  }
  if (!faults_.empty()) inherit_faults(step, rows);
  settle(step, rows);
}

void Steps::settle(std::size_t step, std::size_t rows) {
  Slot& slot = slots_[step];
  if ((slot.values.column().present & program_.steps[step].refused) != 0) refuse_kinds(step, rows);
  if (!slot.faults.empty()) slot.blank_faults(rows);
}

bool Steps::round_literals(std::size_t index) {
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

bool Steps::settle_float32(std::size_t index) {
  const Float32 rule = program_.steps[index].function.float32;
  if (rule == Float32::as_stored)
    return origin_->is_float32_attribute(std::string(slots_[index].arguments[0]->column().texts[0]));
  return rule != Float32::widened && round_literals(index) && rule == Float32::kept;
}

void Steps::inherit_faults(std::size_t index, std::size_t rows) {
  const Step& step = program_.steps[index];
  Slot& slot = slots_[index];
  // In reverse, so that the leftmost argument's fault wins.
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

void Steps::refuse_kinds(std::size_t step, std::size_t rows) {
  const io::Column column = slots_[step].values.column();
  for (std::size_t row = 0; row < rows; ++row) {
    if ((io::bit(column.kind(row)) & program_.steps[step].refused) != 0)
      add_fault(row, {step, {}, {column[row]}});
  }
}

void Steps::Slot::blank_faults(std::size_t rows) {
  const io::Column column = values.column();
  values.buffer.present = 0;
  for (std::size_t row = 0; row < rows; ++row)
    values.buffer.set(row, faults[row] != 0 ? Value() : column[row]);
  values.show_buffer(rows, column.float32);
}

void Steps::add_fault(std::size_t row, const Fault& fault) {
  faults_.push_back(fault);
  std::vector<std::uint32_t>& faults = slots_[fault.step].faults;
  faults.resize(io::batch_rows);
  faults[row] = static_cast<std::uint32_t>(faults_.size());
}

void Steps::raise_faults(std::size_t step, std::size_t rows, const io::Origin& place) const {
  for (std::size_t row = 0; row < rows && !slots_[step].faults.empty(); ++row) {
    if (has_fault(step, row))
      throw detail::input_error(place.locate(row) + ", " + describe(faults_[slots_[step].faults[row] - 1]));
  }
}

std::string Steps::describe(const Fault& fault) const {
  const Step& step = program_.steps[fault.step];
  const std::string first = shown(fault.values[0]);
  if (fault.reason.empty()) {
    const auto* text = std::get_if<std::string_view>(fault.values.data());
    if (text == nullptr) {
      return fmt::format("{}: {} is a number, not text (text() or date() converts it)", step.label, first);
    }
    return step.label + ": " + origin_->not_a_number(*text);
  }
  const std::string_view name = step.function.name;
  if (is_operator(name))
    return fmt::format("{}: {} {} {}: {}", step.label, first, name, shown(fault.values[1]), fault.reason);
  std::string arguments = first;
  for (std::size_t i = 1; i < std::min(step.arguments.size(), fault.values.size()); ++i)
    arguments += ", " + shown(fault.values[i]);
  return fmt::format("{}: {}({}): {}", step.label, name, arguments, fault.reason);
}

}  // namespace fanin::table::expression
