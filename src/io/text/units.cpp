#include "io/text/units.hpp"

#include <algorithm>
#include <string>

#include "io/text/characters.hpp"

namespace fanin::io::text {
namespace {

/// These may have one of SI's prefixes.
constexpr std::string_view unit_symbols =
    "m g s A K mol Hz N Pa J W V S T L l M eV Wh Ah bar pc yr Jy B b bp t Bq Gy Sv rad cal Ohm ohm \u03A9 eq "
    "Da";

/// In lower case and in the singular.
constexpr std::string_view unit_words =
    "c f h d y hr min sec msec second millisecond minute hour day week month year ha ft mi inch lb oz gal "
    "acre mph kph "
    "kt knot meter metre kilometer kilometre gram kilogram tonne ton liter litre kelvin celsius fahrenheit "
    "volt watt "
    "amp pascal psi atm torr mmhg deg degc degf degk degree radian sr arcsec arcmin mas mag dex erg au msun "
    "lsun sun "
    "solmass angstrom \u00C5 north east percent pct ppm ppb ppt ppmv psu pss ntu db rpm cfs count per usd "
    "eur gbp "
    "jpy chf \u20AC \u00A3 thousand million billion byte unit unitless dimensionless utc gmt mjd jd yyyy yy "
    "dd hh ss "
    "int integer long float double real numeric number date time datetime timestamp ts rn avg smp tot max "
    "std";

bool is_unit_token(std::string_view token) {
  const std::string lower = in_lower_case(token);
  if (is_among(token, unit_symbols) || is_among(lower, unit_words)) return true;
  if (lower.size() > 3 && lower.ends_with('s') && is_among(lower.substr(0, lower.size() - 1), unit_words))
    return true;
  for (const std::string_view prefix :
       {"T", "G", "M", "k", "h", "d", "c", "m", "u", "\u00B5", "\u03BC", "\xB5", "n", "p", "f"}) {
    if (token.starts_with(prefix) && token != prefix && is_among(token.substr(prefix.size()), unit_symbols))
      return true;
  }
  return false;
}

}  // namespace

bool is_dashes(std::string_view cell) {
  return cell.find_first_not_of("-=_+:| ") == std::string_view::npos &&
         cell.find_first_of("-=_") != cell.npos;
}

bool names_a_unit(std::string_view cell) {
  if (cell.size() > 64 || cell.find_first_of("#@!?<>=") != std::string_view::npos) return false;
  std::string text(cell);
  bool found = false;
  // The degree sign in UTF-8 and Latin-1, and others that are units by themselves.
  for (const std::string_view sign : {"\u00B0", "\xB0", "%", "\u2030", "$"}) {
    for (std::size_t at = 0; (at = text.find(sign)) != std::string::npos; found = true)
      text.replace(at, sign.size(), " ");
  }
  for (const std::string_view mark : {"\u00B2", "\u00B3", "\u00B9", "\u207B", "\u00B7"}) {
    for (std::size_t at = 0; (at = text.find(mark)) != std::string::npos;) text.replace(at, mark.size(), " ");
  }
  const auto is_in_token = [](char c) { return is_letter(c) || static_cast<unsigned char>(c) >= 0x80; };

  // Digits before the first word make a value, unless they are a scale. So do those of "EUR 5".
  const std::size_t first = find_byte(text, 0, is_in_token);
  const std::size_t digit = find_byte(text, 0, is_digit);
  const std::string_view number = std::string_view(text).substr(digit);
  const bool is_scale = number.starts_with("1/") || number.starts_with("10^") || number.starts_with("10**");
  if (!number.empty() && !is_scale && (digit < first || text[digit - 1] == ' ')) return false;

  // Any others are powers, as in m2 and s-1.
  const auto are_digits = [](char left, char right) { return is_digit(left) && is_digit(right); };
  if (!is_scale && std::ranges::adjacent_find(text, are_digits) != text.end()) return false;

  for (std::size_t start = first; start < text.size(); found = true) {
    const std::size_t end = find_byte(text, start, [&](char c) { return !is_in_token(c); });
    if (!is_unit_token(std::string_view(text).substr(start, end - start))) return false;
    start = find_byte(text, end, is_in_token);
  }
  return found;
}

}  // namespace fanin::io::text
