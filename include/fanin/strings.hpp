#pragma once

#include <filesystem>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

namespace fanin {

/// An argument that is one string, or a list of them.
struct Strings {
  Strings() = default;
  Strings(const char* one) : list{one} {}
  Strings(std::string one) : list{std::move(one)} {}
  Strings(const std::filesystem::path& one) : list{one.string()} {}
  Strings(std::vector<std::string> all) : list(std::move(all)) {}
  Strings(std::initializer_list<std::string> all) : list(all) {}

  std::vector<std::string> list;
};

/// Files, globs, folders or "-".
using Paths = Strings;

}  // namespace fanin
