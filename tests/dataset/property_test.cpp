// Random chains of operators against a plain model. The model's keys and values are numbers; each set of
// types says how those are spelled.

#include <map>
#include <random>
#include <set>

#include "dataset/pairs.hpp"

namespace fanin::testing {
namespace {

using Model = std::vector<Pair>;

struct Boxed {
  std::string label;
  Long number = 0;

  auto operator<=>(const Boxed&) const = default;
  friend std::size_t hash_value(const Boxed& box) { return box.number; }
  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& label& number;
  }
};

/// `make` rises with its number. `variety` picks among spellings that must count as equal.
template <class T>
struct Spelling;
template <>
struct Spelling<Long> {
  static Long make(Long number, Long /*variety*/ = 0) { return number << 20; }
  static Long number(Long item) { return item >> 20; }
};
template <>
struct Spelling<double> {
  static constexpr Long not_a_number = 1 << 24;
  static double make(Long number, Long variety = 0) {
    const double sign = variety % 2 == 0 ? 1 : -1;
    return number == not_a_number ? std::copysign(std::nan(variety % 3 == 0 ? "1" : "2"), sign)
           : number == 0          ? sign * 0.0
                                  : number / 4.0;
  }
  static Long number(double item) { return std::isnan(item) ? not_a_number : static_cast<Long>(item * 4); }
};
template <>
struct Spelling<std::string> {
  static std::string make(Long number, Long /*variety*/ = 0) {
    return std::to_string(100'000'000 + number) + std::string(number % 12, '\0');
  }
  static Long number(const std::string& item) { return std::stol(item) - 100'000'000; }
};
template <>
struct Spelling<std::tuple<double, CompactString>> {
  static std::tuple<double, CompactString> make(Long number, Long variety = 0) {
    return {Spelling<double>::make(number == Spelling<double>::not_a_number ? number : number / 3, variety),
            Spelling<std::string>::make(number)};
  }
  static Long number(const std::tuple<double, CompactString>& item) {
    return Spelling<std::string>::number(std::get<1>(item).str());
  }
};
template <>
struct Spelling<Boxed> {
  static Boxed make(Long number, Long /*variety*/ = 0) { return {"a label too long to lie inline", number}; }
  static Long number(const Boxed& item) { return item.number; }
};

constexpr Long modulus = 10'007;
Long add(Long a, Long b) { return (a + b) % modulus; }

std::map<Long, std::vector<Long>> grouped(const Model& model) {
  std::map<Long, std::vector<Long>> groups;
  for (const auto& [key, value] : model) groups[key].push_back(value);
  return groups;
}

Model reduced(const Model& model) {
  Model sums;
  for (const auto& [key, values] : grouped(model))
    sums.emplace_back(key, std::accumulate(values.begin(), values.end(), Long{0}, add));
  return sums;
}

/// A missing side counts as -1.
Long joined_value(Long left, Long right) { return add(2 * (left + 1), 3 * (right + 1)); }

Model joined(const Model& left, const Model& right, bool keep_left, bool keep_right) {
  auto lefts = grouped(left);
  auto rights = grouped(right);
  for (const auto& [key, value] : keep_left ? left : Model()) rights.try_emplace(key, 1, -1);
  for (const auto& [key, value] : keep_right ? right : Model()) lefts.try_emplace(key, 1, -1);
  Model pairs;
  for (const auto& [key, values] : lefts) {
    for (const Long a : values) {
      for (const Long b : rights[key]) pairs.emplace_back(key, joined_value(a, b));
    }
  }
  return pairs;
}

template <class K, class V>
class Chain {
 public:
  using Record = std::pair<K, V>;
  using Data = Dataset<Record>;

  Chain(const Context& ctx, unsigned seed, Long records)
      : ctx_(ctx), random_(seed), data_(source(records, model_)) {}

  static constexpr int operators = 14;
  int pick(int choices) { return static_cast<int>(random_() % choices); }

  void apply(int choice) {
    SCOPED_TRACE("operator " + std::to_string(choice));
    ShuffleOptions how{.partitions = pick(2) == 0 ? std::nullopt : std::optional(1 + pick(9)),
                       .map_side_combine = pick(3) > 0};
    if (choice < 5) return narrow(choice);
    if (choice < 11) return shuffle(choice, how);
    Model other_model;
    const Data other = source(std::ssize(model_) / 4 + 3, other_model);
    two_sided(choice, other, other_model, how);
  }

  void check() const { EXPECT_TRUE(sorted(numbers()) == sorted(model_)) << data_.explain(); }

 private:
  static Long of(const V& item) { return Spelling<V>::number(item); }
  static Long of(const std::optional<V>& item) { return item ? of(*item) : -1; }
  static Record record(Pair pair, Long variety) {
    return {Spelling<K>::make(pair.first, variety), Spelling<V>::make(pair.second)};
  }
  static V sum(const CompactBuffer<V>& values) {
    Long total = 0;
    for (const V& value : values) total = add(total, of(value));
    return Spelling<V>::make(total);
  }

  Model numbers() const {
    Model pairs;
    for (const auto& [key, value] : data_.collect()) pairs.emplace_back(Spelling<K>::number(key), of(value));
    return pairs;
  }

  Data source(Long records, Model& model) {
    const Long keys = 1 + records / (1 + pick(4));
    std::vector<Record> spelled;
    for (Long i = 0; i < records; ++i) {
      const Long key = pick(static_cast<int>(keys));
      spelled.push_back(
          record(model.emplace_back(key == 1 ? Spelling<double>::not_a_number : key, pick(5)), i));
    }
    return ctx_.parallelize(std::move(spelled), 1 + pick(11));
  }

  void narrow(int choice) {
    if (choice == 0) {
      data_ = data_.filter([](const Record& item) { return of(item.second) % 4 != 1; });
      std::erase_if(model_, [](Pair pair) { return pair.second % 4 == 1; });
    } else if (choice == 1) {
      data_ = data_.map([](const Record& item) {
        return record({Spelling<K>::number(item.first) / 2, of(item.second)}, of(item.second));
      });
      for (Pair& pair : model_) pair.first /= 2;
    } else if (choice == 2) {
      data_ = data_.union_with(data_);
      const Model copy = model_;
      model_.insert(model_.end(), copy.begin(), copy.end());
    } else {
      data_ = choice == 3 ? data_.coalesce(1 + pick(4)) : data_.cache();
    }
  }

  void shuffle(int choice, const ShuffleOptions& how) {
    if (choice == 5)
      data_ = data_.reduce_by_key([](const V& a, const V& b) { return Spelling<V>::make(add(of(a), of(b))); },
                                  how);
    if (choice == 6) data_ = data_.group_by_key(how).map_values(sum);
    if (choice <= 6) model_ = reduced(model_);
    if (choice == 7) data_ = data_.partition_by(how);
    if (choice == 8) data_ = data_.repartition(1 + pick(9));
    if (choice == 9) {
      data_ = data_.distinct(how);
      const std::set<Pair> distinct(model_.begin(), model_.end());
      model_.assign(distinct.begin(), distinct.end());
    }
    if (choice == 10) {
      data_ = data_.sort_by_key({.partitions = how.partitions});
      EXPECT_TRUE(std::ranges::is_sorted(numbers(), {}, &Pair::first));
    }
  }

  void two_sided(int choice, const Data& other, const Model& other_model, const ShuffleOptions& how) {
    const auto both = [](const auto& sides) {
      return Spelling<V>::make(joined_value(of(sides.first), of(sides.second)));
    };
    if (choice == 11) {
      data_ = data_.cogroup(other, how).map_values([](const auto& sides) {
        return Spelling<V>::make(add(of(sum(sides.first)), of(sum(sides.second))));
      });
      model_.insert(model_.end(), other_model.begin(), other_model.end());
      model_ = reduced(model_);
    } else if (choice == 12 ||
               !std::same_as<K, Long>) {  // The other joins differ in nothing that depends on types.
      data_ = data_.full_outer_join(other, how).map_values(both);
      model_ = joined(model_, other_model, true, true);
    } else if constexpr (std::same_as<K, Long>) {
      const int kind = pick(3);
      data_ = kind == 0   ? data_.join(other, how).map_values(both)
              : kind == 1 ? data_.left_outer_join(other, how).map_values(both)
                          : data_.right_outer_join(other, how).map_values(both);
      model_ = joined(model_, other_model, kind == 1, kind == 2);
    }
  }

  const Context& ctx_;
  std::mt19937 random_;
  Model model_;
  Data data_;
};

template <class Types>
class Chains : public ::testing::Test {};
using ChainTypes = ::testing::Types<Chain<Long, Long>, Chain<double, Long>, Chain<std::string, Long>,
                                    Chain<std::tuple<double, CompactString>, Long>, Chain<Boxed, Boxed>>;
TYPED_TEST_SUITE(Chains, ChainTypes);

TYPED_TEST(Chains, AgreeWithTheModel) {
  const Context ctx(MPI_COMM_WORLD);
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    TypeParam chain(ctx, seed, std::array{0, 3, 40, 1500}[seed % 4]);
    for (int step = 0; step < 6; ++step) chain.apply(chain.pick(TypeParam::operators));
    chain.check();
  }
}

TYPED_TEST(Chains, AgreeWithTheModelWhenTheySpill) {
  const Context ctx(MPI_COMM_WORLD, tiny_budget());
  // Together the two chains have every operator that stores records.
  for (const std::vector<int>& steps : {std::vector{4, 8, 9, 10, 5}, {7, 12, 3, 11, 6}}) {
    const auto before = ctx.metrics().disk_bytes_spilled;
    TypeParam chain(ctx, steps[0], Long{35'000} * (ctx.size() + 1));
    for (const int step : steps) chain.apply(step);
    chain.check();
    EXPECT_GT(on_all_ranks(ctx.metrics().disk_bytes_spilled - before), 0U);
  }
}

}  // namespace
}  // namespace fanin::testing
