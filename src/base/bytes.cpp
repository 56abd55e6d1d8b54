#include "fanin/detail/base/bytes.hpp"

#include <algorithm>
#include <new>

namespace fanin::detail {

void ByteBuffer::grow(std::size_t needed) {
  const std::size_t capacity = std::max({needed + 1, capacity_ + capacity_ / 2, std::size_t{64}});
  void* data = std::realloc(data_, capacity + padding_bytes);
  if (data == nullptr) throw std::bad_alloc();
  data_ = static_cast<char*>(data);
  capacity_ = capacity;
}

}  // namespace fanin::detail
