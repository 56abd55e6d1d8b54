#pragma once

#include "bindings/calls.hpp"

namespace fanin::bindings {

/// With the strides that the caller has left out.
NamedArray named_array(const fanin_array& described);
std::vector<NamedArray> named_arrays(const fanin_array* described, std::size_t count);

}  // namespace fanin::bindings
