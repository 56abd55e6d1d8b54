#include "table/expression/syntax.hpp"

#include <boost/spirit/home/x3.hpp>

namespace fanin::table::expression {
namespace grammar {
namespace {

namespace x3 = boost::spirit::x3;

/// Bounds the parser's recursion.
constexpr std::size_t nesting_limit = 100;

/// Collects terms from the grammar's semantic actions. The grammar never backtracks over an action, so none
/// needs to be undone.
class Builder {
 public:
  explicit Builder(Syntax& syntax) : syntax_(syntax) {}

  void leaf(Term::Form form, std::string_view token) { add({form, unquoted(token), offset(token)}); }
  void define(std::string_view token) { syntax_.name = unquoted(token); }

  /// Starts a call whose first `operands` arguments have been seen.
  void open(std::string_view token, std::size_t operands) {
    if (calls_.size() == nesting_limit) {
      throw syntax_.mistake(offset(token), "nested more than " + std::to_string(nesting_limit) + " deep");
    }
    calls_.emplace_back(token, values_.size() - operands);
  }
  void close() {
    const auto [token, first] = calls_.back();
    calls_.pop_back();
    if (token == "(") return;
    if (token.starts_with("not") && token.find_first_of(" \t\r\n") != std::string_view::npos) {
      add_call("in", offset(token), first);
      return add_call("not", offset(token), first);
    }
    add_call(token, offset(token), first);
  }

 private:
  /// A doubled quote is an escaped quote. A name in backquotes may be followed by an index.
  static std::string unquoted(std::string_view token) {
    const char quote = token.front();
    if (quote != '"' && quote != '`') return std::string(token);
    std::string text;
    for (std::size_t i = 1; i < token.size(); ++i) {
      if (token[i] == quote) ++i;
      if (i < token.size()) text += token[i];
    }
    return text;
  }
  std::size_t offset(std::string_view token) const { return token.data() - syntax_.source.data(); }
  void add_call(std::string_view name, std::size_t at, std::size_t first) {
    Term call{Term::Form::call, std::string(name), at, {values_.begin() + first, values_.end()}};
    values_.resize(first);
    add(std::move(call));
  }
  void add(Term term) {
    values_.push_back(syntax_.terms.size());
    syntax_.terms.push_back(std::move(term));
  }

  Syntax& syntax_;
  std::vector<std::size_t> values_;
  std::vector<std::pair<std::string_view, std::size_t>> calls_;
};

/// Matches `token` without blanks inside, and hands its text to `action`.
template <class Token, class Action>
auto on(const Token& token, Action action) {
  return x3::raw[x3::lexeme[token]][([action](auto& context) {
    const auto range = x3::_attr(context);
    action(x3::get<Builder>(context), std::string_view(range.begin(), range.end()));
  })];
}

template <class Token>
auto leaf(Term::Form form, const Token& token) {
  return x3::omit[on(token, [form](Builder& builder, std::string_view text) { builder.leaf(form, text); })];
}

/// Parses a call named by `token`. It takes the preceding `operands` as arguments, and `rest` must follow.
template <class Token, class Rest>
auto call(std::size_t operands, const Token& token, const Rest& rest) {
  const auto open = [operands](Builder& builder, std::string_view text) { builder.open(text, operands); };
  return (x3::omit[on(token, open)] >> rest)[([](auto& context) { x3::get<Builder>(context).close(); })];
}

using x3::char_;
using x3::expect;
using x3::lit;

const auto blank = char_(" \t\r\n");
const auto digits = +char_('0', '9');
const auto letter = char_("a-zA-Z_") | ~char_('\0', '\x7f');
const auto word_part = letter | char_("0-9.");
const auto keyword = [](const char* text) { return lit(text) >> !word_part; };
const auto word = !(keyword("and") | keyword("or") | keyword("not")) >> letter >> *word_part;
const auto quoted = [](char quote) {
  return lit(quote) >> *(~char_(quote) | (lit(quote) >> lit(quote))) >> lit(quote);
};
const auto component = -('[' >> digits >> ']');
const auto number = ((digits >> -('.' >> -digits)) | ('.' >> digits)) >>
                    -(char_("eE") >> -char_("-+") >> digits);
const auto relation = lit("==") | "!=" | "<=" | ">=" | '<' | '>';

const x3::rule<class Disjunction> disjunction = "a value";
const x3::rule<class Negation> negation = "a value";
const x3::rule<class Sum> sum = "a value";
const x3::rule<class Signed> signed_power = "a value";
const x3::rule<class Primary> primary = "a value";

const auto closing = expect[lit(')')];
const x3::rule<class List> list = "a value";
const auto list_def = expect[disjunction] >> *(',' >> expect[disjunction]) >> closing;
const auto arguments = '(' >> (')' | list);
const auto element = -('[' >> expect[disjunction] >> expect[lit(']')]);
const auto membership = -(keyword("not") >> +blank) >> keyword("in");
const auto primary_def = leaf(Term::Form::number, number) | leaf(Term::Form::text, quoted('"')) |
                         leaf(Term::Form::quoted_name, quoted('`') >> component) |
                         call(0, lit("attr") >> &(*blank >> '('), arguments >> element) |
                         call(0, word >> &(*blank >> '('), arguments) |
                         leaf(Term::Form::name, word >> component) |
                         call(0, lit('('), expect[disjunction] >> closing);
const auto signed_power_def =
    call(0, char_("-+"), expect[signed_power]) | (primary >> -call(1, lit('^'), expect[signed_power]));
const x3::rule<class Product> product = "a value";
const auto product_def = signed_power >> *call(1, char_("*/%") >> !lit('*'), expect[signed_power]);
const auto sum_def = product >> *call(1, char_("-+"), expect[product]);
const auto negation_def =
    call(0, keyword("not"), expect[negation]) |
    (sum >> -(call(1, relation, expect[sum]) | call(1, membership, expect[lit('(')] >> list)));
const x3::rule<class Conjunction> conjunction = "a value";
const auto conjunction_def = negation >> *call(1, keyword("and"), expect[negation]);
const auto disjunction_def = conjunction >> *call(1, keyword("or"), expect[conjunction]);

BOOST_SPIRIT_DEFINE(disjunction, conjunction, negation, sum, product, signed_power, primary, list)

const auto definition =
    on(word | quoted('`'), [](Builder& builder, std::string_view text) { builder.define(text); }) >>
    x3::lexeme['=' >> !lit('=')];

/// A hint for syntax from other languages, based on the text where the parser stopped.
std::string advice(std::string_view rest) {
  constexpr std::pair<std::string_view, std::string_view> habits[] = {
      {"==", "join comparisons with and"},
      {"!=", "join comparisons with and"},
      {"<", "join comparisons with and"},
      {">", "join comparisons with and"},
      {"=", "write == to compare"},
      {"&", "write and"},
      {"|", "write or"},
      {"!", "write not"},
      {"**", "write ^ for a power"},
      {"'", "text goes in double quotes"},
      {"\"", "are the quotes closed?"},
      {"`", "are the back quotes closed?"},
      {"[", "a component is written as NAME[0]"},
  };
  for (const auto& [start, text] : habits) {
    if (rest.starts_with(start)) return " (" + std::string(text) + ")";
  }
  return {};
}

Syntax parse(Syntax syntax, bool is_let) {
  Builder builder(syntax);
  const std::string_view source = syntax.source;
  const char* next = source.data();
  const char* const end = next + source.size();
  const auto run = [&](const auto& parser) {
    return x3::phrase_parse(next, end, x3::with<Builder>(builder)[parser], blank);
  };
  const auto expected = [&](const char* where, const std::string& what) {
    const std::size_t at =
        std::min(source.find_first_not_of(" \t\r\n", where - source.data()), source.size());
    return syntax.mistake(at, "expected " + what + advice(source.substr(at)));
  };

  if (is_let && !run(definition)) {
    throw expected(source.data(), "NAME=EXPRESSION, with back quotes around an unusual name");
  }
  try {
    run(expect[disjunction]);
  } catch (const x3::expectation_failure<const char*>& failure) {
    throw expected(failure.where(), failure.which());
  }
  if (next != end) throw expected(next, "an operator");
  return syntax;
}

}  // namespace
}  // namespace grammar

Syntax parse_expression(std::string option, std::string source) {
  return grammar::parse({std::move(option), std::move(source)}, false);
}

Syntax parse_let(std::string option, std::string source) {
  return grammar::parse({std::move(option), std::move(source)}, true);
}

}  // namespace fanin::table::expression
