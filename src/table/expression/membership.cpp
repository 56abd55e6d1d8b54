#include <memory>
#include <set>
#include <unordered_set>

#include "table/expression/functions.hpp"

namespace fanin::table::expression {
namespace {

/// A set of members. A short list is searched linearly, which is faster than hashing.
template <class Key>
class Members {
 public:
  void add(Key key) {
    if (all_.insert(key).second && all_.size() <= few) first_.push_back(key);
  }
  bool contains(Key key) const {
    return all_.size() <= few ? std::ranges::count(first_, key) != 0 : all_.contains(key);
  }

 private:
  static constexpr std::size_t few = 8;
  std::vector<Key> first_;
  std::unordered_set<Key> all_;
};

class NumberSet {
 public:
  void add(const Value& number) {
    if (is_double(number)) return doubles_.add(bits(as_real(number)));
    others_.insert(*as_whole(number));
  }
  bool contains(double number) const { return doubles_.contains(bits(number)); }
  bool contains(const Value& number) const {
    return is_double(number) ? contains(as_real(number)) : others_.contains(*as_whole(number));
  }

 private:
  /// The same for 0 and -0.
  static std::uint64_t bits(double number) { return std::bit_cast<std::uint64_t>(number + 0.0); }
  static bool is_double(const Value& number) {
    const auto whole = as_whole(number);
    return !whole || io::order_of_whole_and_real(*whole, as_real(number)) == 0;
  }

  Members<std::uint64_t> doubles_;
  std::set<Int128> others_;  ///< Whole numbers that no double equals.
};

Kernel among_numbers(const std::vector<Value>& members) {
  const auto written = std::make_shared<NumberSet>();
  const auto rounded = std::make_shared<NumberSet>();
  for (const Value& member : members) {
    written->add(member);
    rounded->add(nearest_float32(member).value_or(member));
  }
  return [written, rounded](const Call& call) {
    const io::Column in = call.in(0);
    const NumberSet& set = in.float32 ? *rounded : *written;
    const Number* reals = call.reals(0);
    const bool exact = call.arguments[0]->reals_are_exact();
    call.for_each_present([&](std::size_t row) {
      call.out.set_integer(row, exact ? set.contains(reals[row].real) : set.contains(in[row]));
    });
  };
}

Kernel among_texts(const std::vector<Value>& members) {
  struct TextSet {
    std::vector<std::string> owned;
    Members<std::string_view> members;
  };
  const auto set = std::make_shared<TextSet>();
  for (const Value& member : members) set->owned.push_back(as_text(member));
  for (const std::string& member : set->owned) set->members.add(member);
  return [set](const Call& call) {
    const std::string_view* texts = call.in(0).texts;
    call.for_each_present(
        [&](std::size_t row) { call.out.set_integer(row, set->members.contains(texts[row])); });
  };
}

/// `Key` preserves order, but may map different values to one key. That only causes false positives, which
/// are safe.
template <class Key>
auto member_within(std::set<Key> keys, Key (*key_of)(const Value&)) {
  return [keys = std::make_shared<const std::set<Key>>(std::move(keys)), key_of](const Value& least,
                                                                                 const Value& greatest) {
    const auto first = keys->lower_bound(key_of(least));
    return first != keys->end() && *first <= key_of(greatest);
  };
}

}  // namespace

Function membership_function(const std::vector<Value>& members) {
  if (std::holds_alternative<std::string_view>(members.front())) {
    std::set<std::string> texts;
    for (const Value& member : members) texts.insert(as_text(member));
    return {.name = "in",
            .parameters = {Type::text},
            .result = Type::number,
            .kernel = among_texts(members),
            .has_member_within = member_within(std::move(texts), io::as_text)};
  }
  std::set<double> numbers;
  for (const Value& member : members)
    numbers.insert({as_real(member), as_real(nearest_float32(member).value_or(member))});
  return {.name = "in",
          .parameters = {Type::number},
          .result = Type::number,
          .kernel = among_numbers(members),
          .has_member_within = member_within(std::move(numbers), as_real)};
}

}  // namespace fanin::table::expression
