#include "table/expression/skipping.hpp"

#include "table/expression/steps.hpp"

namespace fanin::table::expression {
namespace {

using Extent = io::KnownValues::Extent;

/// For each part of a file, whether a condition may be true in some row, and whether it may be false.
struct Outcomes {
  std::vector<bool> may_be_true;
  std::vector<bool> may_be_false;
};

class PathOrigin final : public io::Origin {
 public:
  explicit PathOrigin(const std::string& path) : path_(path) {}
  const std::string& path() const override { return path_; }
  std::string locate(std::size_t /*row*/) const override { return path_; }

 private:
  const std::string& path_;
};

/// Evaluates the filters on what is known about a file or its parts, with the same kernels as for rows.
/// Min/max statistics are evaluated twice: once with the minima, and once with the maxima.
class ProgramFilter final : public io::RowFilter {
 public:
  explicit ProgramFilter(Program program) : program_(std::move(program)), needed_(program_.steps.size()) {
    for (const Segment& segment : program_.segments) {
      if (segment.filter) needed_[*segment.filter] = true;
    }
    for (std::size_t step = needed_.size(); step-- > 0;) {
      for (const std::size_t argument : program_.steps[step].arguments)
        needed_[argument] = needed_[argument] || needed_[step];
    }
  }

  bool has_conditions() const override { return program_.segments.size() > 1; }
  bool uses(std::size_t request) const override {
    return any_needed([&](const Step& step) { return step.request == request; });
  }

  bool may_pass(const std::string& path) override {
    if (!any_needed([](const Step& step) { return step.function.name == "file"; })) return true;
    if (!by_path_) by_path_.emplace(program_);
    return judge(*by_path_, 1, std::vector<io::KnownValues>(program_.requests.size()), PathOrigin(path))
        .front();
  }

  std::vector<bool> may_pass(std::size_t parts, std::span<const io::KnownValues> known,
                             const io::Origin& file) override {
    if (!least_) least_.emplace(program_);
    return judge(*least_, parts, known, file);
  }

 private:
  template <class Test>
  bool any_needed(Test test) const {
    for (std::size_t step = 0; step < needed_.size(); ++step) {
      if (needed_[step] && test(program_.steps[step])) return true;
    }
    return false;
  }

  std::vector<bool> judge(Steps& least, std::size_t parts, std::span<const io::KnownValues> known,
                          const io::Origin& file) {
    parts_ = parts;
    extents_.assign(needed_.size(), Extent::nothing);
    for (std::size_t step = 0; step < needed_.size(); ++step) {
      if (needed_[step]) extents_[step] = extent_of(program_.steps[step], known);
    }
    compute(least, known, &io::KnownValues::least, file);
    if (std::ranges::count(extents_, Extent::bounds) > 0) {
      if (!greatest_) greatest_.emplace(program_);
      compute(*greatest_, known, &io::KnownValues::greatest, file);
    }
    std::vector<bool> verdicts(parts, true);
    for (const Segment& segment : program_.segments) {
      if (!segment.filter) continue;
      const Outcomes outcomes = outcomes_of(*segment.filter, least);
      for (std::size_t part = 0; part < parts; ++part)
        verdicts[part] = verdicts[part] && outcomes.may_be_true[part];
    }
    return verdicts;
  }

  Extent extent_of(const Step& step, std::span<const io::KnownValues> known) const {
    if (step.request) return known[*step.request].extent;
    const auto count = [&](Extent extent) {
      return std::ranges::count_if(step.arguments,
                                   [&](std::size_t argument) { return extents_[argument] == extent; });
    };
    if (count(Extent::exact) == std::ssize(step.arguments)) return Extent::exact;
    if (count(Extent::nothing) > 0 || count(Extent::bounds) > 1 ||
        extents_[step.arguments.front()] != Extent::bounds)
      return Extent::nothing;
    // These functions are monotonic in a number. Times that are stored as text need not be.
    const std::string_view name = step.function.name;
    const std::optional<std::size_t> request = program_.steps[step.arguments.front()].request;
    const bool of_text = request && (known[*request].least.may_hold(Kind::text) ||
                                     known[*request].greatest.may_hold(Kind::text));
    const bool rises = name == "bin" || name == "floor" || name == "ceil" || name == "epoch" ||
                       ((name == "year" || name == "date") && step.arguments.size() == 1);
    return rises && !of_text ? Extent::bounds : Extent::nothing;
  }

  void compute(Steps& steps, std::span<const io::KnownValues> known, io::Column io::KnownValues::*bound,
               const io::Origin& file) {
    steps.start(file);
    for (std::size_t index = 0; index < needed_.size(); ++index) {
      const Step& step = program_.steps[index];
      if (extents_[index] == Extent::nothing || step.per_file) continue;
      if (!step.request) {
        steps.compute(index, parts_);
      } else {
        const io::KnownValues& values = known[*step.request];
        steps.show(index, values.extent == Extent::exact ? values.least : values.*bound, parts_);
      }
    }
  }

  Outcomes outcomes_of(std::size_t index, Steps& least) {
    const Step& step = program_.steps[index];
    const std::string_view name = step.function.name;
    Outcomes outcomes{std::vector<bool>(parts_, true), std::vector<bool>(parts_, true)};
    if (extents_[index] == Extent::exact) {
      // A fault is an error only if the row is really read.
      for (std::size_t part = 0; part < parts_; ++part) {
        if (least.has_fault(index, part)) continue;
        outcomes.may_be_true[part] = truth(least.column(index), part) == true;
        outcomes.may_be_false[part] = truth(least.column(index), part) == false;
      }
    } else if (name == "not") {
      outcomes = outcomes_of(step.arguments[0], least);
      std::swap(outcomes.may_be_true, outcomes.may_be_false);
    } else if (name == "and" || name == "or") {
      const Outcomes left = outcomes_of(step.arguments[0], least);
      const Outcomes right = outcomes_of(step.arguments[1], least);
      const auto in_both = name == "and" ? &Outcomes::may_be_true : &Outcomes::may_be_false;
      const auto in_either = name == "and" ? &Outcomes::may_be_false : &Outcomes::may_be_true;
      for (std::size_t part = 0; part < parts_; ++part) {
        (outcomes.*in_both)[part] = (left.*in_both)[part] && (right.*in_both)[part];
        (outcomes.*in_either)[part] = (left.*in_either)[part] || (right.*in_either)[part];
      }
    } else if (step.function.float32 == Float32::compared && step.arguments.size() == 2) {
      compare_bounds(index, least, outcomes);
    } else if (step.function.has_member_within && extents_[step.arguments[0]] == Extent::bounds) {
      look_for_members(step, least, outcomes);
    }
    return outcomes;
  }

  void look_for_members(const Step& step, Steps& least, Outcomes& outcomes) {
    const std::size_t bounded = step.arguments[0];
    const io::Column low = least.column(bounded);
    const io::Column high = greatest_->column(bounded);
    // Computed text, such as a date, need not sort byte by byte.
    if (low.may_hold(Kind::text) && !program_.steps[bounded].request) return;
    for (std::size_t part = 0; part < parts_; ++part) {
      if (low.kind(part) != Kind::missing && high.kind(part) != Kind::missing)
        outcomes.may_be_true[part] = step.function.has_member_within(low[part], high[part]);
    }
  }

  void compare_bounds(std::size_t index, Steps& least, Outcomes& outcomes) {
    const Step& step = program_.steps[index];
    const std::array extents{extents_[step.arguments[0]], extents_[step.arguments[1]]};
    if (std::ranges::count(extents, Extent::exact) != 1 || std::ranges::count(extents, Extent::bounds) != 1)
      return;
    const std::size_t bounded = step.arguments[extents[0] == Extent::bounds ? 0 : 1];
    const std::size_t exact = step.arguments[extents[0] == Extent::bounds ? 1 : 0];
    const std::string_view name = step.function.name;
    const bool tests_equality = name == "==" || name == "!=";

    // Compares the left side's minimum and its maximum with the right side, for both "below" and "above".
    const auto holds = [&](Steps& steps, std::string_view relation) {
      std::vector<std::optional<bool>> truths(parts_);
      const bool has_text =
          steps.column(bounded).may_hold(Kind::text) || steps.column(exact).may_hold(Kind::text);
      steps.compute_with(find_function(relation, 2)->kernel, index, parts_);
      for (std::size_t part = 0; part < parts_; ++part) {
        if (!has_text || !program_.steps[bounded].request) {
          truths[part] = truth(steps.column(index), part);
        } else if (tests_equality && steps.column(bounded).kind(part) == Kind::text &&
                   steps.column(exact).kind(part) == Kind::text) {
          // Strings are equal byte by byte, but may be ordered by value, as sizes and times are.
          const int order = steps.column(step.arguments[0])
                                .texts[part]
                                .compare(steps.column(step.arguments[1]).texts[part]);
          truths[part] = relation == "<"    ? order < 0
                         : relation == "<=" ? order <= 0
                         : relation == ">"  ? order > 0
                                            : order >= 0;
        }
      }
      return truths;
    };
    Steps& left_least = extents[0] == Extent::bounds ? least : *greatest_;
    Steps& left_greatest = extents[0] == Extent::bounds ? *greatest_ : least;
    const auto all_below = holds(left_greatest, "<");
    const auto none_above = holds(left_greatest, "<=");
    const auto all_above = holds(left_least, ">");
    const auto none_below = holds(left_least, ">=");
    for (std::size_t part = 0; part < parts_; ++part) {
      const bool may_be_below = none_below[part] != true;
      const bool may_be_above = none_above[part] != true;
      const bool may_be_same = all_below[part] != true && all_above[part] != true;
      const bool if_below = name == "<" || name == "<=" || name == "!=";
      const bool if_above = name == ">" || name == ">=" || name == "!=";
      const bool if_same = name == "==" || name == "<=" || name == ">=";
      const auto may_give = [&](bool truth) {
        return (may_be_below && if_below == truth) || (may_be_above && if_above == truth) ||
               (may_be_same && if_same == truth);
      };
      outcomes.may_be_true[part] = may_give(true);
      outcomes.may_be_false[part] = may_give(false);
    }
  }

  Program program_;
  std::vector<bool> needed_;
  // Both are created on first use. The first knows only the path, and no attributes.
  std::optional<Steps> by_path_;
  std::optional<Steps> least_;
  std::optional<Steps> greatest_;
  std::size_t parts_ = 0;
  std::vector<Extent> extents_;  ///< By step.
};

}  // namespace

std::shared_ptr<io::RowFilter> row_filter(const Program& program) {
  return std::make_shared<ProgramFilter>(program);
}

}  // namespace fanin::table::expression
