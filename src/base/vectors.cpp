#include "base/vectors.hpp"

#include <algorithm>
#include <array>

#include "base/limits.hpp"
#include "fanin/error.hpp"
#include "fanin/simd.hpp"

namespace fanin::detail {
namespace {

/// By `Vectors`. Users need not tell the two levels of AVX-512 apart.
constexpr std::array<std::string_view, 4> vector_names{"baseline", "avx2", "avx512", "avx512"};

const std::string vector_cap = environment("FANIN_SIMD").value_or("avx512");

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

Vectors capped_vectors() noexcept {
  auto level = static_cast<std::size_t>(best_vectors());
  const bool cap_is_lower = std::count(vector_names.begin(), vector_names.begin() + level, vector_cap) > 0;
  while (cap_is_lower && vector_names[level] != vector_cap) --level;
  return static_cast<Vectors>(level);
}

}  // namespace

Vectors usable_vectors = capped_vectors();

}  // namespace fanin::detail

std::string_view fanin::instruction_set() {
  using namespace detail;
  if (std::ranges::count(vector_names, vector_cap) == 0)
    throw usage_error("FANIN_SIMD is " + in_quotes(vector_cap) + ", but must be baseline, avx2 or avx512");
  return vector_names[static_cast<std::size_t>(usable_vectors)];
}
