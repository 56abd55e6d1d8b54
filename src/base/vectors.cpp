#include "base/vectors.hpp"

namespace fanin::detail {
namespace {

/// No processor has these features without the others that Highway's targets count on.
Vectors best_vectors() noexcept {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (!(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma")))
    return Vectors::baseline;
  if (!(__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq")))
    return Vectors::avx2;
  return __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512bitalg")
             ? Vectors::avx512_bytes
             : Vectors::avx512;
#else
  return Vectors::baseline;
#endif
}

}  // namespace

Vectors usable_vectors = best_vectors();

}  // namespace fanin::detail
