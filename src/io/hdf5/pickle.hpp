#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace fanin::io::hdf5 {

/// The structure of a Python value pickled with protocol 0, as PyTables stores it in an attribute. No code is
/// executed: a call is kept as its function and its arguments.
class Pickle {
 public:
  struct Node {
    std::string text;                ///< Of a string or a number, or a function's module and name.
    std::vector<std::size_t> items;  ///< Of a list, a tuple or a call. A dict has keys and values in turn.
  };

  /// A pickle that cannot be read has an empty root.
  explicit Pickle(std::string_view bytes);

  const Node& root() const { return nodes_[root_]; }
  /// An empty node if there is no such item or key.
  const Node& item(const Node& sequence, std::size_t index) const;
  const Node& value(const Node& dict, std::string_view key) const;

 private:
  std::vector<Node> nodes_{1};
  std::size_t root_ = 0;
};

}  // namespace fanin::io::hdf5
