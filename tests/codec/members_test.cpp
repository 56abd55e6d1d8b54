#include <cstring>
#include <map>

#include "fanin/detail/codec/value_hash.hpp"
#include "fanin/exact_sum.hpp"
#include "support/support.hpp"

namespace fanin::detail {
namespace {

template <class Member>
struct Holding {
  std::optional<int> before;
  Member member;
  double after;
};
struct Base {
  const char* text;
};
struct Inheriting : Base {
  int number;
};
struct NeedsArgument {
  explicit NeedsArgument(int given) : number(given) {}
  int number;
};
struct WithSerialize {
  int* shared;
  template <class Archive>
  void serialize(Archive& /*archive*/, unsigned /*version*/) {}
};
union Either {
  int whole;
  float real;
};
struct Bits {
  unsigned low : 3;
  unsigned high : 5;
};

template <class... Members>
constexpr bool all_raw = (RawBytes<Holding<Members>> && ...);
template <class... Members>
constexpr bool none_owns = (!OwnsBytes<Holding<Members>>::value && ...);

// NOLINTBEGIN(modernize-avoid-c-arrays)
static_assert(
    all_raw<int, const int, char[300], double[3][3], std::array<float, 100'000>, std::optional<double>,
            std::variant<int, double>, Holding<Holding<int>>, NeedsArgument, Either, Bits>);
static_assert(none_owns<int*, const char*, void (*)(), std::string_view, std::span<int>, int&, const int&,
                        std::reference_wrapper<int>, const char* [2], std::array<int*, 2>,
                        std::optional<std::string_view>, std::variant<int, int*>, Holding<Holding<int*>>,
                        Holding<int*>[2], Inheriting, WithSerialize>);
struct LatePointer {
  NeedsArgument first;
  char name[300];
  const int* pointer;
};
// NOLINTEND(modernize-avoid-c-arrays)
static_assert(!OwnsBytes<std::vector<std::pair<int, LatePointer>>>::value);
static_assert(OwnsBytes<WithSerialize>::value);

TEST(ValueHash, SeesValuesAndNotPadding) {
  struct Padded {
    char unit;
    double scale;
  };
  const auto hash_over = [](int filling) {
    std::vector<Padded> items(1);
    std::memset(items.data(), filling, sizeof(Padded));
    items[0].unit = 'm';
    items[0].scale = 2;
    return value_hash(items);
  };
  EXPECT_EQ(hash_over(0), hash_over(0x55));
  EXPECT_NE(value_hash(ExactSum() + 1), value_hash(ExactSum() + 2));
  EXPECT_NE(value_hash(std::vector<double>(2)), value_hash(std::vector<double>(3)));
  using Nested = std::map<std::string, std::optional<int>>;
  EXPECT_NE(value_hash(Nested{{"a", 0}}), value_hash(Nested{{"a", std::nullopt}}));
}

}  // namespace
}  // namespace fanin::detail
