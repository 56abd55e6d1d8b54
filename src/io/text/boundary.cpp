#include "io/text/boundary.hpp"

#include <algorithm>
#include <vector>

#include "io/text/characters.hpp"
#include "io/text/record.hpp"

namespace fanin::io::text {
namespace {

/// The first quote that is not one of two in a row, or the text's size.
std::size_t lone_quote(std::string_view text) {
  std::size_t at = text.find('"');
  while (at < text.size() && text.substr(at, 2) == "\"\"") at = text.find('"', at + 2);
  return std::min(at, text.size());
}

/// A line starts either between records or inside quotes. This follows each assumption that is still possible
/// through the lines, until the grammar or the limit on a record's length has ruled out the others.
class QuoteStates {
 public:
  QuoteStates(Window& window, const Dialect& dialect, bool known_outside)
      : window_(window), dialect_(dialect) {
    states_.push_back({false, window.offset()});
    if (!known_outside) states_.push_back({true, window.offset()});
  }

  bool possible() const { return !states_.empty(); }
  bool met_quotes() const { return met_quotes_; }
  bool all(bool inside) const {
    return std::ranges::all_of(states_, [&](const State& state) { return state.inside == inside; });
  }

  /// Goes on to the first line that starts at or after `cut`.
  void run_to(std::uint64_t cut) {
    while (window_.offset() < cut && possible()) {
      // Lines whose quotes all come in pairs change nothing.
      const std::string_view text = window_.bytes().substr(0, cut - window_.offset());
      window_.consume(after_last_byte(text, lone_quote(text), is_line_end));
      if (window_.offset() < cut && !take_line()) break;
    }
    drop_overlong();
  }

  /// Returns false at the text's end.
  bool take_line() {
    drop_overlong();
    const std::string_view line = window_.peek_line();
    const std::size_t end = line.size();
    met_quotes_ = met_quotes_ || line.find('"') != std::string_view::npos;
    std::erase_if(states_, [&](State& state) {
      const auto shape = record_.parse(line, true, dialect_, state.inside);
      if (!state.inside) state.since = window_.offset();
      state.inside = shape == Record::Shape::unclosed;
      return shape == Record::Shape::after_quote || end > record_limit;
    });
    const bool more = end < window_.bytes().size();
    window_.consume(more ? end + 1 : end);
    return more;
  }

 private:
  struct State {
    bool inside;
    std::uint64_t since;  ///< If inside, the record started no later than this.
  };

  void drop_overlong() {
    std::erase_if(states_, [&](const State& state) {
      return state.inside && window_.offset() - state.since > record_limit;
    });
  }

  Window& window_;
  const Dialect& dialect_;
  std::vector<State> states_;
  Record record_;
  bool met_quotes_ = false;
};

}  // namespace

Boundary seek_record(Window& window, std::uint64_t cut, const Dialect& dialect) {
  const std::uint64_t known_start = window.offset();
  if (cut <= known_start) return Boundary::certain;
  if (dialect.quoting != Quoting::csv) {
    window.seek(cut - 1);
    window.skip_line(cut + record_limit + 1);
    return window.offset() <= cut + record_limit + 1 ? Boundary::certain : Boundary::malformed;
  }

  // The fourth distance passes the record limit, which settles a file without quotes.
  for (std::uint64_t distance = (record_limit >> 12) + 64;; distance *= 16) {
    const bool from_start = distance >= cut - known_start;
    window.seek(from_start ? known_start : cut - distance);
    if (!from_start) window.skip_line(cut);
    if (window.offset() >= cut) continue;

    QuoteStates states(window, dialect, from_start);
    states.run_to(cut);
    if (!states.all(true) && !states.all(false)) continue;
    while (!states.all(false)) {
      if (!states.take_line()) break;
    }
    if (!states.possible() || !states.all(false)) return Boundary::malformed;
    return states.met_quotes() && !from_start ? Boundary::inferred : Boundary::certain;
  }
}

}  // namespace fanin::io::text
