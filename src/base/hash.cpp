#include "fanin/detail/base/hash.hpp"

// The shared library picks no vector unit either, and inlining saves a call for each key.
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace fanin::detail {

std::uint64_t hash_bytes(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace fanin::detail
