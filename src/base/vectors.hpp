#pragma once

#include <cstddef>

// Which vector instructions the Highway kernels are compiled for, and which of those run. Include it before
// Highway. Highway's own dispatch needs its shared library, which in 1.0.3 takes 6 ms to load.

#define HWY_WANT_AVX3_DL
#define FANIN_UNUSED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)

/// For the kernels that are compiled for AVX2 and the baseline alone, since they mostly wait for memory.
#define FANIN_ALL_BUT_AVX2 (FANIN_UNUSED_TARGETS | HWY_AVX3 | HWY_AVX3_DL)

/// The best version of a kernel that this processor can run.
#define FANIN_KERNEL(name)                                                                               \
  ::fanin::detail::best_kernel(&HWY_STATIC_DISPATCH(name), HWY_CHOOSE_AVX2(name), HWY_CHOOSE_AVX3(name), \
                               HWY_CHOOSE_AVX3_DL(name))

namespace fanin::detail {

/// Each includes those before it. The last can compress bytes.
enum class Vectors { baseline, avx2, avx512, avx512_bytes };

/// The processor's best. Tests lower it.
extern Vectors usable_vectors;

/// A version that was not compiled is null.
template <class Kernel, class... Others>
Kernel best_kernel(Kernel baseline, Others... others) {
  std::size_t level = 0;
  const auto offer = [&](Kernel other) {
    if (++level <= static_cast<std::size_t>(usable_vectors) && other != nullptr) baseline = other;
  };
  (offer(others), ...);
  return baseline;
}

}  // namespace fanin::detail
