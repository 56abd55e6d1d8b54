#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "fanin/detail/io/source.hpp"
#include "io/text/window.hpp"

namespace fanin::io::text {

/// Whole lines at a window's start, enough of them to judge a table by. The view lasts as `Window::bytes`
/// does.
struct FirstLines {
  std::string_view text;
  bool whole = false;  ///< Nothing follows the text.

  /// The same text gives the same lines, however it is read.
  static FirstLines peek(Window& window, std::string_view comment);
};

/// The first lines of a table, after those that the options skip.
struct Sample {
  std::string name;
  std::string text;
  bool whole = false;  ///< Nothing follows the text.
  std::uint64_t first_line = 1;

  /// Moves the window to the sample's start: it passes over all but the end of a very long block of comments.
  static Sample take(Window& window, const ReadOptions& options);
  bool blank() const;

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& name& text& whole& first_line;
  }
};

}  // namespace fanin::io::text
