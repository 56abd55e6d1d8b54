#pragma once

#include <array>
#include <cstddef>
#include <iterator>
#include <string_view>

#include "fanin/detail/base/compact_string.hpp"

namespace fanin {

/// The words of a text, as an input range of views into it. Only one iteration may be in progress at a time.
class Words {
 public:
  class iterator {
   public:
    using iterator_category = std::input_iterator_tag;
    using value_type = Word;
    using difference_type = std::ptrdiff_t;
    using reference = Word;
    using pointer = void;

    iterator() = default;
    Word operator*() const {
      return {{text_.data() + edge_[0], edge_[1] - edge_[0]}, text_.data() + text_.size()};
    }
    iterator& operator++() {
      edge_ += 2;
      if (edge_ == end_) [[unlikely]] {
        *this = iterator(words_, edge_[-1]);
      }
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(const iterator& other) const { return edge_ == other.edge_; }

   private:
    friend class Words;
    iterator(const Words* words, std::size_t from) : words_(words), text_(words->text_) {
      if (const std::size_t count = words->find_edges(from); count != 0) {
        edge_ = words->edges_.data();
        end_ = edge_ + count;
      }
    }

    const Words* words_ = nullptr;
    std::string_view text_;
    const std::size_t* edge_ = nullptr;
    const std::size_t* end_ = nullptr;
  };

  explicit Words(std::string_view text) : text_(text) {}
  iterator begin() const { return {this, 0}; }
  iterator end() const { return {}; }

 private:
  /// Fills `edges_` with the start and end offsets of the next few hundred words. Returns the number of
  /// offsets.
  std::size_t find_edges(std::size_t from) const;

  std::string_view text_;
  mutable std::array<std::size_t, 640> edges_;
};

/// A word is a run of bytes between ASCII white space. The text must outlive the words.
inline Words words(std::string_view text) { return Words(text); }

}  // namespace fanin
