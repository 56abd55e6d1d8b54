#include "io/hdf5/pickle.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <map>

namespace fanin::io::hdf5 {
namespace {

void append_utf8(std::string& text, std::uint32_t code) {
  const int later_bytes = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  const std::uint32_t lead = later_bytes == 0 ? 0 : 0xFF80 >> later_bytes;
  text += static_cast<char>(lead | code >> 6 * later_bytes);
  for (int i = later_bytes; i-- > 0;) text += static_cast<char>(0x80 | (code >> 6 * i & 0x3F));
}

/// From Python's "raw-unicode-escape": Latin-1, with escapes for the other characters.
std::string unescaped(std::string_view line) {
  std::string text;
  for (std::size_t at = 0; at < line.size(); ++at) {
    std::uint32_t code = static_cast<unsigned char>(line[at]);
    const std::string_view rest = line.substr(at);
    const std::size_t digits = rest.starts_with("\\u") ? 4 : rest.starts_with("\\U") ? 8 : 0;
    if (digits != 0 && rest.size() >= 2 + digits) {
      std::from_chars(rest.data() + 2, rest.data() + 2 + digits, code, 16);
      at += 1 + digits;
    }
    append_utf8(text, code);
  }
  return text;
}

}  // namespace

Pickle::Pickle(std::string_view bytes) {
  std::vector<std::size_t> stack;
  std::vector<std::size_t> marks;
  std::map<std::string_view, std::size_t> memo;
  const auto line = [&] {
    const std::string_view text = bytes.substr(0, bytes.find('\n'));
    bytes.remove_prefix(std::min(bytes.size(), text.size() + 1));
    return text;
  };
  const auto push = [&](std::string text, std::vector<std::size_t> items = {}) {
    stack.push_back(nodes_.size());
    nodes_.push_back({std::move(text), std::move(items)});
  };
  const auto pop = [&](std::size_t count) {
    std::vector<std::size_t> items(stack.end() - static_cast<std::ptrdiff_t>(count), stack.end());
    stack.resize(stack.size() - count);
    return items;
  };

  while (!bytes.empty()) {
    const char code = bytes.front();
    bytes.remove_prefix(1);
    const std::size_t operands = code == 's'                                 ? 3
                                 : code == 'a' || code == 'b' || code == 'R' ? 2
                                 : code == 'p' || code == '.'                ? 1
                                                                             : 0;
    if (stack.size() < operands) return;
    switch (code) {
      case 'V': push(unescaped(line())); break;
      case 'S': {  // Python 2's string, in quotes.
        const std::string_view quoted = line();
        push(std::string(quoted.size() < 2 ? quoted : quoted.substr(1, quoted.size() - 2)));
        break;
      }
      case 'I':
      case 'L':
      case 'F': push(std::string(line())); break;
      case 'N': push(""); break;
      case 'c': {
        const std::string module(line());
        push(module + "." + std::string(line()));
        break;
      }
      case '(': marks.push_back(stack.size()); break;
      case 'l':
      case 't':
      case 'd':
        if (marks.empty() || marks.back() > stack.size()) return;
        push("", pop(stack.size() - marks.back()));
        marks.pop_back();
        break;
      case 'R': push("", pop(2)); break;
      case 'a':
      case 'b':
      case 's':
        for (const std::size_t added : pop(operands - 1)) nodes_[stack.back()].items.push_back(added);
        break;
      case 'p': memo[line()] = stack.back(); break;
      case 'g': stack.push_back(memo[line()]); break;
      case '.': root_ = stack.back(); return;
      default: return;
    }
  }
}

const Pickle::Node& Pickle::item(const Node& sequence, std::size_t index) const {
  return nodes_[index < sequence.items.size() ? sequence.items[index] : 0];
}

const Pickle::Node& Pickle::value(const Node& dict, std::string_view key) const {
  std::size_t index = 0;
  while (index < dict.items.size() && item(dict, index).text != key) index += 2;
  return item(dict, index + 1);
}

}  // namespace fanin::io::hdf5
