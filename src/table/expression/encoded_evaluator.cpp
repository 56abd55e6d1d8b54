#include "table/expression/encoded_evaluator.hpp"

namespace fanin::table::expression {

using io::Encoding;

EncodedEvaluator::EncodedEvaluator(Steps& steps)
    : steps_(steps),
      program_(steps.program()),
      results_(program_.steps.size()),
      outputs_(program_.outputs.size()) {
  for (const Segment& segment : program_.segments) {
    if (segment.filter) add_filters(*segment.filter);
  }
  for (std::size_t step = 0; step < results_.size(); ++step) {
    const auto* bins = program_.steps[step].function.kernel.target<Bins>();
    if (bins == nullptr || bins->float16) continue;
    const std::size_t argument = program_.steps[step].arguments.front();
    const Step& inner = program_.steps[argument];
    const bool of_logarithm = BinCodes::is_logarithm(inner.function.name);
    results_[step].bins.emplace(*bins, of_logarithm ? inner.function.name : "");
    results_[step].binned = of_logarithm ? inner.arguments.front() : argument;
  }
}

void EncodedEvaluator::add_filters(std::size_t step) {
  if (program_.steps[step].function.name != "and") {
    filters_.emplace_back().step = step;
    return;
  }
  for (const std::size_t part : program_.steps[step].arguments) add_filters(part);
}

std::optional<io::Batch> EncodedEvaluator::run(const io::Batch& batch) {
  if (too_large_ || !start(batch)) return std::nullopt;
  while (next_filter_ < filters_.size()) {
    if (!filter(filters_[next_filter_++])) return std::nullopt;
    if (rows_ == 0) return rows();
  }
  if (!finish(program_.outputs)) return std::nullopt;
  for (std::size_t i = 0; i < outputs_.size(); ++i) outputs_[i] = results_[program_.outputs[i]].column;
  return rows();
}

bool EncodedEvaluator::start(const io::Batch& batch) {
  steps_.start(batch.origin);
  rows_ = batch.rows;
  runs_ = batch.runs;
  origin_ = &batch.origin;
  next_filter_ = bytes_ = 0;
  for (std::size_t index = 0; index < results_.size(); ++index) {
    const Step& step = program_.steps[index];
    Result& result = results_[index];
    result.ready = step.request || step.per_file;
    if (step.request) {
      result.column = batch.columns[*step.request];
      if ((result.column.present & step.refused) != 0) return false;
    } else if (step.per_file) {
      result.column = steps_.column(index);
      result.column.encoding = Encoding::constant;
      result.column.stamp = io::joint_stamp(steps_.file_stamp(), index + 1);
    }
  }
  return !steps_.has_faults();
}

bool EncodedEvaluator::filter(Filter& filter) {
  if (!finish({&filter.step, 1}) || !take_memory(rows_ * sizeof(std::uint32_t))) return false;
  filter.selection.choose(rows(), results_[filter.step].column);
  if (filter.selection.rows() == rows_) return true;
  rows_ = filter.selection.rows();
  runs_ = filter.selection.batch({}).runs;
  origin_ = &filter.selection;
  if (rows_ == 0) return true;

  bool fits = true;
  each_needed([&](std::size_t step) {
    Result& result = results_[step];
    if (!result.ready || result.column.encoding == Encoding::constant) return !result.ready;
    auto buffers = std::ranges::find(filter.buffers, step, [](const auto& entry) { return entry.first; });
    auto& own = buffers != filter.buffers.end() ? *buffers : filter.buffers.emplace_back();
    own.first = step;
    fits = fits && take_memory(rows_ * sizeof(Number));
    if (fits) result.column = filter.selection.take(result.column, own.second);
    return false;
  });
  return fits;
}

void EncodedEvaluator::each_needed(detail::FunctionRef<bool(std::size_t)> visit) {
  std::vector<bool> needed(results_.size());
  for (const std::size_t step : program_.outputs) needed[step] = true;
  for (std::size_t i = next_filter_; i < filters_.size(); ++i) needed[filters_[i].step] = true;
  for (std::size_t step = results_.size(); step-- > 0;) {
    if (!needed[step] || !visit(step)) continue;
    for (const std::size_t argument : program_.steps[step].arguments) needed[argument] = true;
  }
}

bool EncodedEvaluator::finish(std::span<const std::size_t> steps) {
  const std::uint64_t mark = ++marks_;
  return std::ranges::all_of(steps, [&](std::size_t step) { return compute_encoded(step, mark); }) &&
         compute_flat(steps);
}

bool EncodedEvaluator::compute_encoded(std::size_t step, std::uint64_t mark) {
  Result& result = results_[step];
  if (result.ready || std::exchange(result.mark, mark) == mark) return true;
  for (const std::size_t argument : program_.steps[step].arguments) {
    if (!compute_encoded(argument, mark)) return false;
  }
  if (const std::optional<io::Column> form = form_of(step)) return compute({&step, 1}, {&step, 1}, *form);
  return !result.bins || code_bins(step);
}

std::optional<io::Column> EncodedEvaluator::form_of(std::size_t step) const {
  io::Column form{.encoding = Encoding::constant};
  std::uint64_t stamp = io::joint_stamp(steps_.file_stamp(), step + 1);
  bool mixed = false;
  bool irregular = false;  // Then the stamps do not say which row has which entry.
  for (const std::size_t argument : program_.steps[step].arguments) {
    if (!results_[argument].ready) return std::nullopt;
    const io::Column& column = results_[argument].column;
    stamp = io::joint_stamp(stamp, column.stamp);
    if (column.encoding == Encoding::constant) continue;
    irregular |=
        column.encoding == Encoding::dictionary || (column.encoding == Encoding::runs && runs_.length == 0);
    if (form.encoding == Encoding::constant) form = io::encoded_like(column, form);
    mixed |= form.encoding != column.encoding ||
             (form.encoding == Encoding::dictionary &&
              (form.codes != column.codes || form.dictionary_size != column.dictionary_size));
  }
  const bool costs_more = form.encoding == Encoding::dictionary &&
                          form.dictionary_size > (stamp != 0 ? io::most_encoded_rows : rows_);
  if (mixed || costs_more) {
    form = {};
    stamp = irregular ? 0 : io::joint_stamp(stamp, rows_ << 32 | runs_.length);
  }
  form.stamp = stamp;
  return form.encoding != Encoding::flat || stamp != 0 ? std::optional(form) : std::nullopt;
}

bool EncodedEvaluator::code_bins(std::size_t step) {
  Result& result = results_[step];
  if (!compute_flat({&result.binned, 1}) || !take_memory(rows_ * sizeof(std::uint32_t))) return false;
  const io::Column& values = results_[result.binned].column;
  if (values.encoding != Encoding::flat || values.all(Kind::missing)) return true;
  const std::optional<io::Column> coded = (*result.bins)(values, rows_);
  result.ready = coded.has_value();
  coded ? void(result.column = *coded) : result.bins.reset();
  return true;
}

bool EncodedEvaluator::compute_flat(std::span<const std::size_t> wanted) {
  if (std::ranges::all_of(wanted, [&](std::size_t step) { return results_[step].ready; })) return true;
  std::vector<bool> runs_now(results_.size());
  for (const std::size_t step : wanted) runs_now[step] = !results_[step].ready;
  std::vector<bool> is_kept = runs_now;
  for (std::size_t step = results_.size(); step-- > 0;) {
    for (std::size_t i = 0; runs_now[step] && i < program_.steps[step].arguments.size(); ++i) {
      const std::size_t argument = program_.steps[step].arguments[i];
      runs_now[argument] = !results_[argument].ready;
    }
  }
  // What is computed along the way is kept too if it will be needed again.
  each_needed([&](std::size_t step) {
    is_kept[step] = is_kept[step] || runs_now[step];
    return !runs_now[step] && !results_[step].ready;
  });
  std::vector<std::size_t> steps;
  std::vector<std::size_t> kept;
  for (std::size_t step = 0; step < results_.size(); ++step) {
    if (runs_now[step]) steps.push_back(step);
    if (is_kept[step]) kept.push_back(step);
  }
  return compute(steps, kept, {});
}

bool EncodedEvaluator::compute(std::span<const std::size_t> steps, std::span<const std::size_t> kept,
                               const io::Column& form) {
  const std::size_t count = rows().entries(form);
  if (!take_memory(kept.size() * count * (sizeof(Number) + 1))) return false;
  if (form.stamp == 0 || results_[kept.front()].stored_stamp != form.stamp) {
    std::vector<std::size_t> inputs;
    for (const std::size_t step : steps) {
      for (const std::size_t argument : program_.steps[step].arguments) {
        if (results_[argument].ready && !program_.steps[argument].per_file) inputs.push_back(argument);
      }
    }
    std::ranges::sort(inputs);
    inputs.erase(std::ranges::unique(inputs).begin(), inputs.end());
    for (const std::size_t step : kept) results_[step].store.clear(), results_[step].stored_stamp = 0;

    for (std::size_t first = 0; first < count; first += io::batch_rows) {
      const std::size_t size = std::min(io::batch_rows, count - first);
      for (const std::size_t step : inputs) {
        Result& input = results_[step];
        const bool repeats = input.column.encoding == Encoding::constant;
        if (repeats && first > 0) continue;
        const bool by_entry = form.encoding != Encoding::flat && !repeats;
        steps_.show(step,
                    input.flatten(by_entry ? io::entries_of(input.column) : input.column, runs_, first, size),
                    size);
      }
      for (const std::size_t step : steps) steps_.compute(step, size);
      if (steps_.has_faults()) return false;
      for (const std::size_t step : kept) {
        const io::Column& column = steps_.column(step);
        results_[step].store.append(column, size);
        for (std::size_t row = 0; row < size && column.may_hold(Kind::text); ++row)
          bytes_ +=
              sizeof(std::string_view) + (column.kind(row) == Kind::text ? column.texts[row].size() : 0);
      }
      if (!take_memory(0)) return false;
    }
  }
  for (const std::size_t step : kept) {
    Result& result = results_[step];
    result.column = io::encoded_like(form, result.store.view());
    result.column.stamp = result.stored_stamp = form.stamp;
    result.ready = true;
  }
  return true;
}

bool EncodedEvaluator::take_memory(std::size_t bytes) {
  bytes_ += bytes;
  too_large_ = bytes_ > program_.encoded_bytes;
  return !too_large_;
}

}  // namespace fanin::table::expression
