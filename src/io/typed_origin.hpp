#pragma once

#include <string>

#include "fanin/detail/io/source.hpp"

namespace fanin::io {

/// An origin that knows how its attributes are stored.
class TypedOrigin : public Origin {
 public:
  virtual bool is_float32_attribute(const std::string& path) const = 0;
};

inline bool has_float32_attribute(const Origin& origin, const std::string& path) {
  const auto* typed = dynamic_cast<const TypedOrigin*>(&origin);
  return typed != nullptr && typed->is_float32_attribute(path);
}

}  // namespace fanin::io
