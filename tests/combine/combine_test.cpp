#include <map>
#include <random>

#include "fanin/detail/combine/aggregator.hpp"
#include "fanin/detail/combine/combine_policy.hpp"
#include "fanin/detail/combine/compact_buffer.hpp"
#include "support/support.hpp"

namespace fanin::detail {
namespace {

using ::testing::ElementsAre;

static_assert(std::ranges::contiguous_range<CompactBuffer<int>>);

TEST(CompactBuffer, HoldsTwoInlineThenDoublesFromEight) {
  CompactBuffer<int> buffer;
  std::vector<std::size_t> capacities;
  for (int i = 0; i < 17; ++i) {
    buffer.push_back(i);
    if (capacities.empty() || capacities.back() != buffer.capacity()) capacities.push_back(buffer.capacity());
  }
  EXPECT_THAT(capacities, ElementsAre(2, 8, 16, 32));
  EXPECT_THROW(buffer.at(17), std::out_of_range);
}

TEST(CompactBuffer, BehavesAsAVectorAndDestroysWhatItMakes) {
  const auto item = std::make_shared<int>();
  using Item = std::pair<int, std::shared_ptr<int>>;
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    CompactBuffer<Item> buffer;
    std::vector<Item> model;
    for (int step = 0; step < 10; ++step) {
      const auto choice = random() % 6;
      if (choice < 2 || model.empty()) {
        buffer.push_back(model.emplace_back(step, item));
      } else if (choice == 2) {
        buffer.append(buffer);
        std::ranges::copy(std::vector(model), std::back_inserter(model));
      } else if (choice == 3) {
        buffer.push_back(buffer.front());
        model.push_back(model.front());
      } else if (choice == 4) {
        CompactBuffer<Item> copy = buffer;
        buffer = std::move(copy);
      } else {
        buffer.resize(model.size() / 2);
        model.resize(model.size() / 2);
      }
      ASSERT_TRUE(std::ranges::equal(buffer, model));
      ASSERT_EQ(item.use_count(), 1 + 2 * std::ssize(model));
    }
  }
  EXPECT_EQ(item.use_count(), 1);
}

TEST(CompactBuffer, IsSerializable) {
  const CompactBuffer<std::string> texts{"a", "b", std::string(50, 'c')};
  EXPECT_EQ(from_bytes<CompactBuffer<std::string>>(to_bytes(texts).view()), texts);
  EXPECT_EQ(from_bytes<CompactBuffer<int>>(to_bytes(CompactBuffer<int>{7}).view()), CompactBuffer<int>{7});
}

TEST(Aggregator, CombinesValuesAndCombiners) {
  const Aggregator<double, char, std::string> spell([](char letter) { return std::string(1, letter); },
                                                    [](std::string& word, char letter) { word += letter; },
                                                    std::plus());
  const auto words = spell.combine_values_by_key(
      std::vector<std::pair<double, char>>{{-0.0, 'a'}, {NAN, 'x'}, {0.0, 'b'}, {-NAN, 'y'}});
  ASSERT_EQ(words.size(), 2U);
  EXPECT_EQ(words[0].second + words[1].second, "abxy");
  EXPECT_FALSE(std::signbit(words[0].first));
  EXPECT_THAT(spell.combine_combiners_by_key(std::multimap<double, std::string>{{1, "ab"}, {1, "cd"}}),
              ElementsAre(std::pair(1.0, "abcd")));
}

struct Clashing {
  int number;
  bool operator==(const Clashing&) const = default;
  friend std::size_t hash_value(Clashing key) { return key.number / 5; }
};

TEST(GroupIndex, KeepsKeysWithOneHashApartAndTheirValuesInOrder) {
  const auto fold = [](std::uint64_t state, std::uint64_t value) { return state * 31 + value; };
  const Aggregator<Clashing, std::uint64_t, std::uint64_t> ordered(std::identity(), fold, fold);
  for (const int keys : {50, 60'000}) {
    std::mt19937 random(1);
    std::vector<std::pair<Clashing, std::uint64_t>> pairs;
    std::map<int, std::uint64_t> expected;
    for (std::uint64_t i = 0; i < 200'000; ++i) {
      const int key = pairs.emplace_back(Clashing{static_cast<int>(random() % keys)}, i).first.number;
      expected[key] = fold(expected[key], i);
    }
    std::map<int, std::uint64_t> found;
    for (const auto& [key, state] : ordered.combine_values_by_key(pairs))
      ASSERT_TRUE(found.emplace(key.number, state).second);
    EXPECT_TRUE(found == expected);
  }
}

TEST(GroupIndex, DoesNotGrowWhenItOnlyLooks) {
  struct Absent {
    std::uint64_t hash(std::size_t row) const { return hash_words(row); }
    bool equal(std::size_t /*row*/, std::size_t /*group*/) const { return false; }
    void prefetch(std::size_t /*group*/) const {}
    void found(std::size_t /*row*/, std::size_t /*group*/) const {}
    void absent(std::size_t /*row*/) const {}
  };
  GroupIndex index;
  const std::size_t bytes = index.bytes();
  index.look_up(batch_rows, Absent(), false);
  EXPECT_EQ(index.bytes(), bytes);
}

TEST(GroupIndex, FindsKeysThatComeAfterALongTimeWithoutNewOnes) {
  const Aggregator<int, int, int> sum{std::identity(), std::plus(), std::plus()};
  std::vector<std::pair<int, int>> pairs;
  for (const int keys : {50, 200}) {
    for (int i = 0; i < 100'000; ++i) pairs.emplace_back(i % keys, 1);
  }
  const auto sums = sum.combine_values_by_key(pairs);
  ASSERT_EQ(sums.size(), 200U);
  for (const auto& [key, count] : sums) EXPECT_EQ(count, key < 50 ? 2500 : 500) << key;
}

TEST(GroupIndex, FindsIntegersOfAnyStride) {
  const Aggregator<std::uint64_t, int, int> sum{std::identity(), std::plus(), std::plus()};
  for (const int shift : {0, 16, 32, 44, 57}) {
    std::vector<std::pair<std::uint64_t, int>> pairs(100'000);
    for (std::uint64_t i = 0; i < pairs.size(); ++i) pairs[i] = {i % 100 << shift, 1};
    EXPECT_THAT(
        sum.combine_values_by_key(pairs),
        ::testing::AllOf(::testing::SizeIs(100), ::testing::Each(::testing::Pair(::testing::_, 1000))));
  }
}

TEST(PerfectHash, StaysEmptyForHashesThatItCannotTellApart) {
  PerfectHash perfect;
  perfect.build(std::vector<std::uint64_t>{std::uint64_t{1} << 32, std::uint64_t{2} << 32});
  EXPECT_TRUE(perfect.empty());
}

TEST(PerfectHash, FindsNearlyEveryHashAndNeverPointsOutside) {
  PerfectHash perfect;
  for (const std::size_t count : {1U, 100U, 2048U, 10'000U, 32'768U}) {
    std::vector<std::uint64_t> hashes(count);
    for (std::size_t i = 0; i < count; ++i) hashes[i] = hash_key(i);
    perfect.build(hashes);
    std::size_t missed = 0;
    for (std::size_t i = 0; i < count; ++i) {
      missed += perfect.view()(hashes[i]) != i ? 1 : 0;
      ASSERT_LT(perfect.view()(hash_key(count + i)), count);
    }
    EXPECT_LE(missed, count / 200) << count;
  }
}

TEST(Hash, SpreadsStridesEvenlyInItsHighAndLowBits) {
  for (int shift = 0; shift <= 48; shift += 4) {
    std::array<int, 64> high{};
    std::array<int, 64> low{};
    for (std::uint64_t i = 0; i < 64'000; ++i) {
      ++high.at(hash_key(i << shift) >> 58);
      ++low.at(hash_key(i << shift) & 63);
    }
    EXPECT_LT(std::max(std::ranges::max(high), std::ranges::max(low)), 1200) << shift;
  }
}

/// The share of 50 million rows that bypass the table, when a table of g groups gets `new_share(g)` new keys.
template <class NewShare>
double bypassed_share(NewShare new_share) {
  CombinePolicy policy({1 << 30});
  double groups = 0;
  int bypassed = 0;
  constexpr int batches = 50'000;
  for (int batch = 0; batch < batches; ++batch) {
    if (!policy.combining()) {
      policy.bypassed(1000);
      ++bypassed;
      continue;
    }
    groups += 1000 * new_share(groups, batch);
    const auto size = static_cast<std::size_t>(groups);
    if (policy.combined(1000, size, 40 * size) != CombinePolicy::Verdict::go_on) groups = 0;
  }
  return static_cast<double>(bypassed) / batches;
}

TEST(CombinePolicy, BypassesOnlyWhileKeysWouldNotFit) {
  EXPECT_EQ(bypassed_share([](double groups, int /*batch*/) { return 1 - groups / 1e6; }), 0);
  EXPECT_EQ(bypassed_share([](double /*groups*/, int /*batch*/) { return 0.1; }), 0);
  EXPECT_GT(bypassed_share([](double groups, int /*batch*/) { return 1 - groups / 1e8; }), 0.9);
  EXPECT_LT(bypassed_share([](double groups, int batch) { return batch < 500 ? 1 : 1 - groups / 1e4; }), 0.1);
}

}  // namespace
}  // namespace fanin::detail
