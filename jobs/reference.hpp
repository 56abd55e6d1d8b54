#pragma once

#include <span>
#include <string>
#include <string_view>

namespace CLI {
class App;
}

// What shells and `man` are told about the program. All of it comes from the options that it parses.

namespace fanin::jobs {

/// The answer to the scripts in completions/, for the word `typed` that follows `before` in one step. Its
/// first line is "files", "folders" or "words". After "words", each line has a candidate, a tab and its
/// description.
std::string completions(const CLI::App& program, std::span<const std::string> before, std::string_view typed);

/// fanin(1), in roff.
std::string man_page(const CLI::App& program);

}  // namespace fanin::jobs
