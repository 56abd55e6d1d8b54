#include "table/groupby/sums.hpp"

#include "table/groupby/result_columns.hpp"
#include "table/groupby/row_counts.hpp"

namespace fanin::table {
namespace {

using detail::ByteBuffer;
using detail::ByteReader;
using detail::Int128;
using io::Kind;

// The tiers that an encoded sum has.
constexpr unsigned has_whole = 1;
constexpr unsigned has_floats = 2;
constexpr unsigned has_wide = 4;

/// Adds without error. Otherwise it changes nothing and returns false.
bool add_if_exact(double& sum, double number) {
  const double result = sum + (number + 0.0);
  if (!(result - sum == number) || !(result - number == sum)) [[unlikely]] {
    return false;
  }
  sum = result;
  return true;
}

/// Of a positive number: the e for which 2^e is at most that, and 2^(e + 1) is more. Subnormal ones give
/// -1023.
int exponent_of(double number) { return static_cast<int>(std::bit_cast<std::uint64_t>(number) >> 52) - 1023; }

std::optional<SumPlan> plan_sum(const Terms& terms, std::span<const Piece> pieces, std::size_t rows) {
  const auto [least, greatest] = terms.of_values;
  if (greatest == 0) return SumPlan();
  constexpr int double_digits = std::numeric_limits<double>::digits;
  if (terms.weights == nullptr) {
    const int digits = terms.values.narrow ? std::numeric_limits<float>::digits : double_digits;
    return SumPlan::of(exponent_of(greatest) + 1, exponent_of(least) + 1 - digits, rows);
  }
  Magnitudes weights = terms.weights->magnitudes();
  if (!terms.weights->by_row() && weights.greatest > 1024 * weights.least) {
    // A weight that is far from the others, such as the cosine at a pole, then slows only its own chunk.
    weights = {INFINITY, 0};
    for (const Piece& piece : pieces) {
      const double size = std::abs(*piece.factors);
      if (size > 0) weights = {std::min(weights.least, size), std::max(weights.greatest, size)};
    }
  }
  if (weights.greatest == 0) weights = {1, 1};
  return SumPlan::of(exponent_of(greatest) + exponent_of(weights.greatest) + 3,
                     exponent_of(least) + exponent_of(weights.least) + 1 - double_digits, rows);
}

}  // namespace

[[gnu::always_inline]] inline void Sums::add_floats(detail::TwoDoubles floats, Group group,
                                                    GroupStorage& storage) {
  add(floats.high, group, storage);
  add(floats.low, group, storage);
}

void Sums::clear() {
  wides_.clear();
  has_plain_sums_ = false;
  allowed_ = {};
}

void Sums::update(const GroupedBatch& rows) {
  if (!rows.has_one_group()) return add_rows(rows, rows.inputs[input_]);
  by_kind(rows.inputs[input_], rows.groups.size(), [&](std::size_t count, const io::Column& column) {
    if (column.all(Kind::integer)) return add_integers(column, count, 0, rows.storage);
    if (!column.all(Kind::real)) return add_rows({rows.groups.first(count), rows.storage, {}}, column);
    const Reals values{column.numbers, false, false};
    add_terms({values, magnitudes_of(values, count)}, std::array{Piece{0, static_cast<std::uint32_t>(count)}},
              count, 0, rows.storage);
  });
}

void Sums::add_rows(const GroupedBatch& rows, const io::Column column) {
  const auto is_left = [&](PartialSums::Account& account) {
    if (!column.may_hold(account.kind)) return false;
    if (rows.partial_sums == nullptr) return true;
    partial_sums_ = rows.partial_sums;
    return !partial_sums_->add(account, column, rows);
  };
  const auto wide_of = [&](std::size_t row) {
    return [&, row]() -> auto& { return wides_.get(rows.groups[row], rows.storage); };
  };
  if (is_left(integer_account_)) {
    update_kind(Kind::integer, column, wholes_, rows,
                [&, numbers = column.numbers](std::int64_t& sum, std::size_t row) {
                  detail::add_whole(sum, numbers[row].integer, wide_of(row));
                });
  }
  const bool floats_are_left = is_left(float_account_);
  if (floats_are_left && column.float32 && column.all(Kind::real) && !narrow_sums_round_) {
    add_narrow_rows(rows, column.numbers);
  } else if (floats_are_left) {
    update_kind(Kind::real, column, floats_, rows,
                [&, numbers = column.numbers](detail::TwoDoubles& sum, std::size_t row) {
                  sum.add(numbers[row].real, wide_of(row));
                });
  }
  for (std::size_t row = 0; column.may_hold(Kind::wide) && row < rows.groups.size(); ++row) {
    if (column.kind(row) == Kind::wide) wide_of(row)().add(column.wides[row]);
  }
}

/// It adds first, and then makes up for whatever that has rounded off, which is mostly nothing.
void Sums::add_narrow_rows(const GroupedBatch& rows, const io::Number* numbers) {
  const std::size_t count = rows.groups.size();
  const double* values = &numbers->real;
  std::array<double, detail::batch_rows> before;
  update_each(uppers_, rows,
              [&](double& sum, std::size_t row) { sum = (before[row] = sum) + (values[row] + 0.0); });
  has_plain_sums_ = true;
  allowed_ = {};
  std::size_t rounded = 0;
  for (std::size_t row = 0; (row += first_rounding(before.data() + row, values + row, count - row)) < count;
       ++row) {
    detail::TwoDoubles exact{before[row]};
    if (!exact.try_add(values[row])) continue;  // The sum is infinite, and has no error.
    const Group group = rows.groups[row];
    if (!add_if_exact(lowers_.array(rows.storage)[group], exact.low)) add(exact.low, group, rows.storage);
    ++rounded;
  }
  narrow_sums_round_ = rounded > detail::batch_rows / 8;
}

bool Sums::update_runs(const GroupedRuns& rows) {
  const io::Column& column = rows.inputs.columns[input_];
  if (column.encoding != io::Encoding::flat) return false;
  if (column.all(Kind::integer) && !rows.ascending) {
    rows.each([&](std::size_t row, std::size_t count, Group group) {
      add_integers(io::entries_of(column, row), count, group, rows.storage);
    });
    return true;
  }
  const std::optional<Reals> values = Reals::of(column);
  if (!values) return false;
  const Terms terms{*values, magnitudes_in(column, rows.inputs.rows)};
  if (rows.ascending) {
    start_each(terms.of_values, values->narrow, rows);
    for (const auto [row, count, first, lines] : rows.runs)
      add_each(values->from(row), {count, lines, rows.inputs.runs.length}, rows.base + first, rows.storage);
    return true;
  }
  unit_weights_.each_chunk(rows, [&](Group group, std::span<const Piece> pieces, std::size_t count) {
    add_terms(terms, pieces, count, group, rows.storage);
  });
  return true;
}

void Sums::add_terms(const Terms& terms, std::span<const Piece> pieces, std::size_t rows, Group group,
                     GroupStorage& storage) {
  const bool by_row = terms.weights != nullptr && terms.weights->by_row();
  Reals values = terms.values;
  values.may_miss |= terms.weights != nullptr && terms.weights->may_miss();
  const auto each_term = [&](auto visit) {
    for (const Piece& piece : pieces) {
      for (std::size_t row = piece.row; row < piece.row + piece.rows; ++row) {
        const double term = values[row] * piece.factors[by_row ? row - piece.row : 0];
        if (!std::isnan(term) && !visit(term)) return;
      }
    }
  };
  const std::optional<SumPlan> plan = plan_sum(terms, pieces, rows);
  if (!plan) return each_term([&](double term) { return add(term, group, storage), true; });

  bool added = false;
  for (const double part : sum_exactly(*plan, values, by_row, pieces)) {
    if (part != 0) add(part, group, storage);
    added |= part != 0;
  }
  // Even a sum of 0 makes the result a float, unless all terms are missing.
  if (added || floats_[group].used()) return;
  const auto is_missing = [&](const Piece& piece) {
    return count_missing(values.from(piece.row), piece.rows) == piece.rows;
  };
  if (!std::ranges::all_of(pieces, is_missing))
    each_term([&](double) { return add(0, group, storage), false; });
}

std::optional<Sums::Allowed> Sums::allow(int top, int bottom, std::uint64_t least_additions) {
  const int highest = top + 2;
  for (const int parts : {1, 2}) {
    // The spare bits go to more additions and to smaller values in equal shares.
    constexpr int most_carries = 24;
    const int least_carries = std::max<int>(std::bit_width(least_additions), 7);
    std::optional<Allowed> best;
    for (int carries = least_carries; carries <= most_carries; ++carries) {
      const int lowest = bottom - (carries - least_carries) / parts;
      const std::optional<SumPlan> plan = SumPlan::of(highest, lowest, std::size_t{1} << carries);
      if (!plan || plan->parts > parts) break;
      best = {*plan, highest, lowest, std::uint64_t{1} << carries, top, bottom};
    }
    if (best) return best;
  }
  return std::nullopt;
}

void Sums::start_each(const Magnitudes& magnitudes, bool narrow, const GroupedRuns& rows) {
  const std::uint64_t additions = rows.most_per_group;
  const bool all_zero = magnitudes.greatest == 0;
  const int digits = narrow ? std::numeric_limits<float>::digits : std::numeric_limits<double>::digits;
  const int top = all_zero ? allowed_.top : exponent_of(magnitudes.greatest) + 1;
  const int bottom = all_zero ? allowed_.bottom : exponent_of(magnitudes.least) + 1 - digits;
  rows_since_flush_ += rows.inputs.rows;
  adds_plainly_ = additions <= allowed_.additions && top <= allowed_.top && bottom >= allowed_.bottom;

  // A flush passes over all groups, and so must be rare.
  if (!adds_plainly_ && (!has_plain_sums_ || rows_since_flush_ >= 8 * rows.storage.size())) {
    // A plan that also suits the earlier values will last longer.
    std::optional<Allowed> allowed;
    if (allowed_.additions > 0)
      allowed = allow(std::max(top, allowed_.seen_top), std::min(bottom, allowed_.seen_bottom), additions);
    if (!allowed) allowed = allow(top, bottom, additions);
    if (!allowed) return;
    flush_plain_sums(rows.storage);
    allowed_ = *allowed;
    adds_plainly_ = has_plain_sums_ = true;
  }
  if (adds_plainly_) allowed_.additions -= additions;
}

void Sums::add_each(Reals values, const Block& block, Group first, GroupStorage& storage) {
  if (adds_plainly_) {
    double* lowers = allowed_.plan.parts == 2 ? lowers_.array(storage) + first : nullptr;
    return add_each_in_parts(allowed_.plan, values, block, uppers_.array(storage) + first, lowers);
  }
  for (std::size_t line = 0; line < block.lines; ++line) {
    const Reals own = values.from(line * block.stride);
    for (std::size_t done = 0; done < block.count; ++done) {
      done += table::add_each(own.from(done), block.count - done, floats_.array(storage) + first + done);
      if (done < block.count) add(own[done], first + done, storage);
    }
  }
}

void Sums::flush_plain_sums(GroupStorage& storage) {
  rows_since_flush_ = 0;
  allowed_ = {};
  if (!std::exchange(has_plain_sums_, false)) return;
  for (Group group = 0; group < storage.size(); ++group) {
    if (!plain_sum(group).used()) continue;
    add_floats(plain_sum(group), group, storage);
    uppers_.for_writing(storage)[group] = -0.0;
    if (lowers_.exists()) lowers_.array(storage)[group] = 0;
  }
}

/// The halves of a batch's integers, shifted to be positive, sum without overflow.
void Sums::add_integers(const io::Column& column, std::size_t count, Group group, GroupStorage& storage) {
  const Int128 sum = io::with_integers(column, [count](const auto* numbers) {
    constexpr std::uint64_t shift = std::uint64_t{1} << 63;
    std::uint64_t lows = 0;
    std::uint64_t highs = 0;
#pragma omp simd reduction(+ : lows, highs)
    for (std::size_t row = 0; row < count; ++row) {
      const std::uint64_t shifted = static_cast<std::uint64_t>(numbers[row]) ^ shift;
      lows += shifted & UINT32_MAX;
      highs += shifted >> 32;
    }
    return (Int128{highs} << 32) + lows - Int128{shift} * count;
  });
  const auto wide = [&]() -> auto& { return wides_.get(group, storage); };
  if (sum != static_cast<std::int64_t>(sum)) return wide().add(sum);
  detail::add_whole(wholes_.for_writing(storage)[group], static_cast<std::int64_t>(sum), wide);
}

void Sums::finish(GroupStorage& storage) {
  if (partial_sums_ != nullptr) partial_sums_->flush(storage);
  if (floats_.exists()) flush_plain_sums(storage);
}

bool Sums::fill_plainly(std::size_t first, std::size_t count, const ValueCounts& values, bool as_means,
                        io::ColumnBuffer& column) const {
  const bool holds_floats = floats_.exists() || uppers_.exists();
  if (!wides_.empty() || (holds_floats && wholes_.exists())) return false;
  const auto counts = values.reader(first, count);
  const auto wholes = wholes_.reader(first, count);
  if (!holds_floats && !as_means) {
    fill_integers(column, count, wholes,
                  [=](std::size_t row, std::int64_t /*sum*/) { return counts(row) == 0; });
    return true;
  }
  bool plain = true;
  const auto fill = [&](auto sum_of) {
    fill_reals(column, count, [&](std::size_t row) -> double {
      const detail::TwoDoubles parts = sum_of(row);
      const double sum = parts.high + parts.low;
      if (counts(row) == 0) return NAN;
      // Without floats, the sum is the integer 0. A mean may be finite where its sum is not.
      plain &= parts.used() && !std::isinf(sum);
      return as_means ? sum / static_cast<double>(counts(row)) : sum;
    });
  };
  if (!holds_floats) {
    fill([=](std::size_t row) { return detail::TwoDoubles{static_cast<double>(wholes(row))}; });
  } else if (floats_.exists()) {
    fill(floats_.reader(first, count));
  } else {
    fill([uppers = uppers_.reader(first, count), lowers = lowers_.reader(first, count)](std::size_t row) {
      return detail::TwoDoubles{uppers(row), lowers(row)};
    });
  }
  return plain;
}

void Sums::encode(Group group, ByteBuffer& out) const {
  const detail::SumParts sum = (*this)[group];
  put_varint(out, (sum.whole != 0 ? has_whole : 0) | (sum.floats.used() ? has_floats : 0) |
                      (sum.wide != nullptr ? has_wide : 0));
  if (sum.whole != 0) detail::encode(out, sum.whole);
  if (sum.floats.used()) detail::encode(out, sum.floats);
  if (sum.wide != nullptr) detail::encode(out, *sum.wide);
}

void Sums::merge(const GroupedBatch& rows, std::span<ByteReader> encoded) {
  for (std::size_t row = 0; row < rows.groups.size(); ++row) {
    ByteReader& in = encoded[row];
    const Group group = rows.groups[row];
    const auto rest = [&]() -> auto& { return wides_.get(group, rows.storage); };
    const std::uint64_t tiers = in.varint();
    if ((tiers & has_whole) != 0)
      detail::add_whole(wholes_.for_writing(rows.storage)[group], detail::decoded<std::int64_t>(in), rest);
    if ((tiers & has_floats) != 0) add_floats(detail::decoded<detail::TwoDoubles>(in), group, rows.storage);
    if ((tiers & has_wide) != 0) rest().merge(detail::decoded<detail::WideSum>(in));
  }
}

void Sums::export_groups(std::span<const Group> groups, ByteBuffer& out) const {
  const bool any_wide = !wides_.empty() && std::ranges::any_of(groups, [&](Group group) {
    return wides_.find(group) != nullptr;
  });
  const bool has_two = floats_.exists() || lowers_.exists();
  put_varint(out, any_wide ? has_wide : has_two ? has_floats : 0);
  if (any_wide) return BoundedState::export_groups(groups, out);
  wholes_.export_to(groups, out);
  if (!has_two) return uppers_.export_to(groups, out);
  if (floats_.exists()) return floats_.export_to(groups, out);
  GroupField<detail::TwoDoubles>::export_values(groups, out,
                                                [this](Group group) { return plain_sum(group); });
}

void Sums::import_groups(std::span<const Group> groups, GroupStorage& storage, ByteReader& in) {
  const std::uint64_t tier = in.varint();
  if (tier == has_wide) return BoundedState::import_groups(groups, storage, in);
  const auto wide_of = [&](Group group) {
    return [&, group]() -> auto& { return wides_.get(group, storage); };
  };
  wholes_.import(groups, storage, in, [&](std::int64_t& sum, std::int64_t more, Group group) {
    detail::add_whole(sum, more, wide_of(group));
  });
  if (tier == has_floats) {
    return floats_.import(groups, storage, in,
                          [&](detail::TwoDoubles& sum, detail::TwoDoubles more, Group group) {
                            if (!sum.used()) {
                              sum = more;
                            } else if (more.used()) {
                              sum.add(more.high, wide_of(group));
                              sum.add(more.low, wide_of(group));
                            }
                          });
  }
  std::vector<std::pair<Group, double>> failed;
  has_plain_sums_ = true;
  allowed_ = {};
  uppers_.import(groups, storage, in, [&](double& sum, double more, Group group) {
    if (detail::TwoDoubles{more}.used() && !add_if_exact(sum, more)) failed.emplace_back(group, more);
  });
  for (const auto& [group, number] : failed) add(number, group, storage);
}

}  // namespace fanin::table
