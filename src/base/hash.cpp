#include "fanin/detail/base/hash.hpp"

// Inlining saves a call for each key, and loses nothing: the shared library has no SIMD dispatch either.
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace fanin::detail {

std::uint64_t hash_bytes(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace fanin::detail
