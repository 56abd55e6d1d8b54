#include "fanin/detail/codec/codec.hpp"

#include <boost/archive/binary_iarchive.hpp>
#include <boost/archive/binary_oarchive.hpp>
#include <boost/serialization/base_object.hpp>
#include <boost/serialization/shared_ptr.hpp>
#include <boost/serialization/split_member.hpp>
#include <boost/serialization/utility.hpp>
#include <boost/serialization/vector.hpp>
#include <deque>
#include <map>
#include <set>
#include <span>
#include <unordered_map>

#include "support/support.hpp"

namespace codec_test {

struct Plain {
  int a;
  double b;
  bool operator==(const Plain&) const = default;
};

/// Trivially copyable, but its private function leaves `cache` out, and must win.
class Private {
 public:
  int value = 0;
  int cache = 0;

 private:
  friend class boost::serialization::access;
  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& value;
  }
};

struct Free {
  int value = 0;
  int cache = 0;
};
template <class Archive>
void serialize(Archive& archive, Free& free, unsigned /*version*/) {
  archive& BOOST_SERIALIZATION_NVP(free.value);
}

struct Track : std::vector<double> {
  int id = 0;
};
template <class Archive>
void serialize(Archive& archive, Track& track, unsigned /*version*/) {
  archive& static_cast<std::vector<double>&>(track) & track.id;
}

struct InBoost {
  std::string name;
};

struct Derived : Private {
  std::vector<Free> children;
  std::shared_ptr<Free> pointer;
  double corner[2] = {0, 0};
  unsigned version_seen = 0;

  template <class Archive>
  void save(Archive& archive, unsigned /*version*/) const {
    archive << boost::serialization::base_object<Private>(*this) << children << pointer << corner;
  }
  template <class Archive>
  void load(Archive& archive, unsigned version) {
    archive >> boost::serialization::base_object<Private>(*this) >> children >> pointer >> corner;
    version_seen = version;
  }
  BOOST_SERIALIZATION_SPLIT_MEMBER()
};

struct Greedy {
  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    std::conditional_t<Archive::is_loading::value, long, char> field = 0;
    archive& field;
  }
};

}  // namespace codec_test

BOOST_CLASS_VERSION(codec_test::Derived, 3)

namespace boost::serialization {
template <class Archive>
void serialize(Archive& archive, codec_test::InBoost& value, unsigned /*version*/) {
  archive& value.name;
}
}  // namespace boost::serialization

namespace codec_test {

using namespace fanin::detail;

template <class T>
T round_trip(const T& value) {
  return from_bytes<T>(to_bytes(value).view());
}

static_assert(RawBytes<std::pair<long, Plain>> && RawBytes<std::tuple<int, std::array<float, 3>>>);
static_assert(!RawBytes<Private> && !RawBytes<Free> && !RawBytes<std::optional<Free>>);
static_assert(!OwnsBytes<std::pair<int, std::string_view>>::value &&
              !OwnsBytes<std::vector<std::span<int>>>::value);

TEST(Codec, StandardTypes) {
  const auto value = std::tuple(
      std::string("a\0b", 3), std::string(300, 'x'), Plain{1, 2.5}, std::vector<bool>{true, false, true},
      std::map<std::string, std::vector<int>>{{"a", {1, 2}}, {"", {}}}, std::multiset<int>{3, 3, 1},
      std::unordered_map<int, std::string>{{1, "one"}}, std::optional<std::string>("x"),
      std::optional<std::string>(), std::variant<int, std::string>("text"),
      std::array<std::string, 2>{"p", "q"}, std::deque<double>{0.5});
  EXPECT_EQ(round_trip(value), value);
}

TEST(Codec, OwnFunctionsWinOverRawBytes) {
  EXPECT_EQ(round_trip(Private{7, 9}).value, 7);
  EXPECT_EQ(round_trip(Private{7, 9}).cache, 0);
  EXPECT_EQ(round_trip(std::vector<Free>{{7, 9}})[0].value, 7);
  EXPECT_EQ(round_trip(std::vector<Free>{{7, 9}})[0].cache, 0);
  EXPECT_EQ(round_trip(Track{{1.5}, 4}).id, 4);
  EXPECT_EQ(round_trip(InBoost{"x"}).name, "x");
}

struct WithoutDefault {
  explicit WithoutDefault(int given) : number(given) {}
  int number;
};

TEST(Codec, RawPartsNeedNoDefaultConstructor) {
  static_assert(check_storable<std::pair<std::string, WithoutDefault>>());
  EXPECT_EQ(round_trip(std::pair(std::string("a"), WithoutDefault(3))).second.number, 3);
}

TEST(Codec, BasesPointersArraysAndVersions) {
  Derived value;
  value.value = 4;
  value.children = {{1, 0}, {2, 0}};
  value.pointer = std::make_shared<Free>(Free{5, 0});
  value.corner[1] = 2.5;
  const Derived copy = round_trip(value);
  EXPECT_EQ(copy.value, 4);
  EXPECT_EQ(copy.children.at(1).value, 2);
  EXPECT_EQ(copy.pointer->value, 5);
  EXPECT_EQ(copy.corner[1], 2.5);
  EXPECT_EQ(copy.version_seen, 3U);
}

TEST(Codec, LoadingMoreThanWasSavedIsAnError) {
  EXPECT_THAT(fanin::testing::error_of([] { round_trip(Greedy{}); }),
              testing::HasSubstr("serialize function"));
}

}  // namespace codec_test
