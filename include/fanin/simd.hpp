#pragma once

#include <string_view>

namespace fanin {

/// The vector instructions that fanin uses in this process: "avx512", "avx2" or "baseline" (SSE2 on x86-64,
/// NEON on aarch64). That is the best set of the processor, unless the environment variable FANIN_SIMD names
/// a lower one when the library is loaded. Results do not depend on it, except that without fused
/// multiply-add (the baseline of x86-64) the last bits of variances and of fitted models may differ.
/// Throws a usage error if FANIN_SIMD has another value. So does the constructor of `Context`.
std::string_view instruction_set();

}  // namespace fanin
