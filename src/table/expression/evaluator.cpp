#include "table/expression/evaluator.hpp"

#include "io/encoding/packed_numbers.hpp"

namespace fanin::table::expression {

void Evaluator::run(const io::Batch& batch, detail::FunctionRef<void(const io::Batch&)> visit) {
  if (batch.is_plain()) return run_plain(batch, visit);
  if (!encoded_) encoded_.emplace(steps_);
  const std::optional<io::Batch> result = encoded_->run(batch);
  if (!result) return flatten_(batch, [&](const io::Batch& plain) { run_plain(plain, visit); });
  input = &result->origin;
  has_all_rows_ = true;
  if (result->rows > 0) visit({result->rows, result->columns, *this, result->runs});
}

void Evaluator::run_plain(const io::Batch& batch, detail::FunctionRef<void(const io::Batch&)> visit) {
  const Program& program = steps_.program();
  input = &batch.origin;
  rows_ = batch.rows;
  has_all_rows_ = true;
  steps_.start(batch.origin);
  for (const Segment& segment : program.segments) {
    for (const std::size_t step : segment.steps) {
      const std::optional<std::size_t> request = program.steps[step].request;
      if (!request) {
        steps_.compute(step, rows_);
      } else if (has_all_rows_) {
        steps_.show(step, batch.columns[*request], rows_);
      } else {
        steps_.gather(step, batch.columns[*request], Selection(kept_.data(), rows_));
      }
    }
    if (segment.filter) filter(segment);
    if (rows_ == 0) return;
  }
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    steps_.raise_faults(program.outputs[i], rows_, *this);
    outputs_[i] = steps_.column(program.outputs[i]);
  }
  visit({rows_, outputs_, *this});
}

void Evaluator::filter(const Segment& segment) {
  steps_.raise_faults(*segment.filter, rows_, *this);
  const std::size_t count = io::find_true_rows(steps_.column(*segment.filter), rows_, 0, passing_.data());
  if (count == rows_) return;
  for (std::size_t i = 0; i < count; ++i) kept_[i] = has_all_rows_ ? passing_[i] : kept_[passing_[i]];
  rows_ = count;
  has_all_rows_ = false;
  for (const std::size_t step : segment.carried) steps_.keep(step, Selection(passing_.data(), count));
}

Value Evaluator::column_attribute(std::size_t column, const std::string& name) const {
  const Program& program = steps_.program();
  const std::optional<std::size_t> request = program.steps[program.outputs[column]].request;
  return request ? input->column_attribute(*request, name) : Value();
}

std::string Evaluator::locate(std::size_t row) const {
  return input->locate(has_all_rows_ ? row : kept_[row]);
}

}  // namespace fanin::table::expression
