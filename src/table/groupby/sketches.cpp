// approx_distinct: HyperLogLog with 4,096 registers, for a standard error of 1.6%.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "table/groupby/aggregate_set.hpp"

namespace fanin::table {
namespace {

/// A small set is kept as the hashes' marks, which count it all but exactly. The estimate depends on the set
/// alone, not on the order or the grouping of its additions.
class Sketch {
 public:
  /// The first 26 bits of a hash, and one more than the number of zeros that follow them.
  static std::uint32_t mark_of(std::uint64_t hash) {
    return static_cast<std::uint32_t>(hash >> (64 - mark_bits) << 6) |
           (std::countl_zero(hash << mark_bits | 1ULL << (mark_bits - 1)) + 1);
  }

  std::size_t bytes() const { return marks_.capacity() * sizeof(std::uint32_t) + registers_.capacity(); }

  void add(std::uint32_t mark) {
    if (!registers_.empty()) return raise(mark);
    const auto place = std::ranges::lower_bound(marks_, mark);
    if (place != marks_.end() && *place == mark) return;
    marks_.insert(place, mark);
    if (marks_.size() > most_marks) make_dense();
  }

  void merge(const Sketch& other) {
    for (const std::uint32_t mark : other.marks_) add(mark);
    if (other.registers_.empty()) return;
    make_dense();
    for (std::size_t i = 0; i < register_count; ++i)
      registers_[i] = std::max(registers_[i], other.registers_[i]);
  }

  /// Ertl's estimator, which has no bias to correct between small and large sets.
  std::int64_t estimate() const {
    if (registers_.empty()) return std::ssize(marks_);
    constexpr double count = register_count;
    double sum = 0;
    for (const std::uint8_t zeros : registers_) sum += zeros != 0 ? std::ldexp(1.0, -zeros) : 0;
    double power = static_cast<double>(std::ranges::count(registers_, 0)) / count;
    double empty_term = power;
    for (int k = 0; k < 40; ++k) empty_term += std::ldexp(power *= power, k);
    return std::llround(count * count / (2 * std::numbers::ln2 * (sum + count * empty_term)));
  }

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& marks_& registers_;
  }

 private:
  static constexpr int register_bits = 12;
  static constexpr int mark_bits = 26;
  static constexpr std::size_t register_count = 1 << register_bits;
  static constexpr std::size_t most_marks = 1024;

  void raise(std::uint32_t mark) {
    const std::uint32_t between = mark >> 6 << (32 - mark_bits + register_bits);
    const auto zeros = between != 0 ? std::countl_zero(between) + 1 : mark_bits - register_bits + (mark & 63);
    std::uint8_t& held = registers_[mark >> (32 - register_bits)];
    held = std::max(held, static_cast<std::uint8_t>(zeros));
  }

  void make_dense() {
    registers_.resize(register_count);
    for (const std::uint32_t mark : std::exchange(marks_, {})) raise(mark);
  }

  std::vector<std::uint32_t> marks_;
  std::vector<std::uint8_t> registers_;
};

std::uint64_t hash_of(const PackedValue& cell) {
  return detail::hash_words(
      detail::hash_words(cell.is_far() ? detail::hash_bytes(cell.far_bytes()) : cell.low, cell.high));
}

class Sketches final : public BoundedState {
 public:
  explicit Sketches(std::size_t input) : input_(input) {}

  const Sketch& operator[](std::size_t group) const { return sketches_[group]; }
  std::size_t bytes() const override { return sketches_.bytes() + heap_; }
  void clear() override {
    sketches_.clear();
    heap_ = 0;
  }

  void update(const GroupedBatch& rows) override {
    packed_.set_column(0, rows.inputs[input_], rows.groups.size(), Equality::by_value);
    change_each(rows, [this](Sketch& sketch, std::size_t row) {
      if (const PackedValue& cell = *packed_.row(row); cell.high != 0)
        sketch.add(Sketch::mark_of(hash_of(cell)));
    });
  }
  void encode(Group group, detail::ByteBuffer& out) const override { detail::encode(out, sketches_[group]); }
  void merge(const GroupedBatch& rows, std::span<detail::ByteReader> encoded) override {
    change_each(
        rows, [&](Sketch& sketch, std::size_t row) { sketch.merge(detail::decoded<Sketch>(encoded[row])); });
  }

 private:
  template <class Change>
  void change_each(const GroupedBatch& rows, Change change) {
    update_each(sketches_, rows, [&](Sketch& sketch, std::size_t row) {
      heap_ -= sketch.bytes();
      change(sketch, row);
      heap_ += sketch.bytes();
    });
  }

  std::size_t input_;
  PackedRows packed_{1};
  SideArray<Sketch> sketches_;
  std::size_t heap_ = 0;
};

}  // namespace

void add_approx_distinct(AggregateSet& aggregates, const Aggregate& aggregate, std::size_t input) {
  aggregates.add_result(aggregate.name, io::Kind::integer,
                        [&state = aggregates.state<Sketches>(input)](io::ColumnBuffer& column,
                                                                     std::size_t row, std::size_t group) {
                          column.set_integer(row, state[group].estimate());
                        });
}

}  // namespace fanin::table
