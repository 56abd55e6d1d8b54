#pragma once

#include <span>
#include <string>
#include <string_view>

namespace CLI {
class App;
}

// The manual page and the shell completions. Both are generated from the options that the program parses.

namespace fanin::jobs {

/// The answer to the scripts in completions/, for the word `typed` that follows `before` in one step. Its
/// first line is "files", "folders" or "words". After "words", each line has a candidate, a tab and its
/// description.
std::string completions(const CLI::App& program, std::span<const std::string> before, std::string_view typed);

/// fanin(1), in roff.
std::string man_page(const CLI::App& program);

}  // namespace fanin::jobs
