// What the kernels on `Reals` share. A file of kernels includes it after Highway, once for each instruction
// set.

/// Calls a kernel with the pointer to some `Reals`, and further arguments.
#define FANIN_ON_REALS(name, reals, ...)                                                              \
  ((reals).narrow ? FANIN_KERNEL(name<float>)(static_cast<const float*>((reals).values), __VA_ARGS__) \
                  : FANIN_KERNEL(name<double>)(static_cast<const double*>((reals).values), __VA_ARGS__))

HWY_BEFORE_NAMESPACE();
namespace fanin::table::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Doubles = hn::ScalableTag<double>;
using OneDouble = hn::CappedTag<double, 1>;
constexpr std::size_t double_lanes = hn::MaxLanes(Doubles());

template <class Tag, class T>
HWY_INLINE hn::Vec<Tag> load_doubles(Tag tag, const T* values) {
  if constexpr (std::is_same_v<T, float>) {
    return hn::PromoteTo(tag, hn::LoadU(hn::Rebind<float, Tag>(), values));
  } else {
    return hn::LoadU(tag, values);
  }
}

/// The greatest or the least lane.
template <bool Greatest, class Tag>
HWY_INLINE hn::TFromD<Tag> extreme_lane(Tag tag, hn::Vec<Tag> vector) {
  if constexpr (HWY_TARGET == HWY_EMU128) {  // Its reductions turn an infinity into the nearest finite value.
    std::array<hn::TFromD<Tag>, hn::MaxLanes(Tag())> lanes;
    hn::StoreU(vector, tag, lanes.data());
    return Greatest ? std::ranges::max(lanes) : std::ranges::min(lanes);
  }
  return hn::GetLane(Greatest ? hn::MaxOfLanes(tag, vector) : hn::MinOfLanes(tag, vector));
}

/// Calls `step(tag, i)` for each whole vector of doubles, and then for each value that is left.
template <class Step>
HWY_INLINE void each_vector(std::size_t count, Step step) {
  std::size_t i = 0;
#pragma GCC unroll 2
  for (; i + double_lanes <= count; i += double_lanes) step(Doubles(), i);
  for (; i < count; ++i) step(OneDouble(), i);
}

}  // namespace fanin::table::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
