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
    start(known_outside);
  }

  bool possible() const { return !states_.empty(); }
  /// Whether its conclusions rely on quotes that it has not seen being well formed.
  bool infers() const { return met_quotes_ && has_guessed_; }
  bool all(bool inside) const {
    return std::ranges::all_of(states_, [&](const State& state) { return state.inside == inside; });
  }

  /// While it is unknown how far away `cut` is, passes quickly over all but the last lines that it has read.
  /// Where those have quotes that matter, it assumes nothing afterwards.
  void skim_to(std::uint64_t cut) {
    constexpr std::size_t kept_bytes = 16 << 10;
    while (window_.text_offset(cut) == Slice::file_end && window_.bytes().size() <= record_limit) {
      std::string_view text = window_.bytes();
      text =
          text.substr(0, after_last_byte(text, text.size() - std::min(text.size(), kept_bytes), is_line_end));
      window_.consume(text.size());
      if (lone_quote(text) < text.size()) {
        met_quotes_ = true;
        start(false);
      }
      if (!window_.fill()) break;
    }
  }

  /// Goes on to the first line that starts at or after `cut`.
  void run_to(std::uint64_t cut) {
    while (window_.offset() < window_.text_offset(cut) && possible()) {
      // Lines whose quotes all come in pairs change nothing.
      const std::string_view text = window_.bytes().substr(0, window_.text_offset(cut) - window_.offset());
      window_.consume(after_last_byte(text, lone_quote(text), is_line_end));
      if (window_.offset() < window_.text_offset(cut) && !take_line()) break;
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

  void start(bool known_outside) {
    states_ = {{false, window_.offset()}};
    if (!known_outside) states_.push_back({true, window_.offset()});
    has_guessed_ = !known_outside;
  }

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
  bool has_guessed_ = false;
};

constexpr std::uint64_t first_look_back = (record_limit >> 12) + 64;

/// The fourth distance passes the record limit, which settles a file without quotes.
std::uint64_t look_back_after(std::uint64_t distance) {
  return distance < record_limit ? std::min(16 * distance, first_look_back << 12) : 2 * distance;
}

}  // namespace

Boundary seek_record(Window& window, std::uint64_t cut, const Dialect& dialect) {
  const std::uint64_t known_start = window.offset();
  const std::uint64_t known_place = window.stored_offset();
  if (window.text_offset(cut) <= known_start) return Boundary::certain;
  if (dialect.quoting != Quoting::csv) {
    const std::uint64_t start = window.reach(cut);
    window.seek(start - 1);
    window.skip_line(start + record_limit + 1);
    return window.offset() <= start + record_limit + 1 ? Boundary::certain : Boundary::malformed;
  }

  for (std::uint64_t distance = first_look_back;; distance = look_back_after(distance)) {
    const std::uint64_t place = window.place_before(cut, distance);
    const bool from_start = place <= known_place;
    from_start ? window.seek(known_start) : window.jump(place);
    const std::uint64_t start = window.offset();
    if (!from_start) window.skip_line(window.text_offset(cut));
    if (window.offset() >= window.text_offset(cut)) continue;

    QuoteStates states(window, dialect, from_start);
    if (distance == first_look_back) states.skim_to(cut);
    states.run_to(cut);
    if (!states.all(true) && !states.all(false)) {
      distance = std::max(distance, std::min(window.text_offset(cut), window.offset()) - start);
      continue;
    }
    while (!states.all(false)) {
      if (!states.take_line()) break;
    }
    if (!states.possible() || !states.all(false)) return Boundary::malformed;
    return states.infers() ? Boundary::inferred : Boundary::certain;
  }
}

}  // namespace fanin::io::text
