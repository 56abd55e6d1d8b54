#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/names.hpp"
#include "table/expression/rewriting.hpp"
#include "table/join/join.hpp"
#include "table/relations/join_keys.hpp"
#include "table/relations/operations.hpp"
#include "table/relations/projection.hpp"
#include "table/rows/readings.hpp"

namespace fanin::table {
namespace {

/// In the order of `JoinKind`.
constexpr std::array<std::string_view, 6> kind_names{"lookup", "inner", "left", "full", "semi", "anti"};

JoinKind kind_named(const std::string& name) {
  if (const auto position = io::match_name(kind_names, name.empty() ? "lookup" : name).position())
    return static_cast<JoinKind>(*position);
  throw detail::usage_error(fmt::format("{}: {} is not one of {}", detail::setting("how"),
                                        detail::in_quotes(name), fmt::join(kind_names, ", ")));
}

void mix(io::ColumnInfo& column, const io::ColumnInfo& other, const JoinKey& key) {
  if (!key.as_text && (column.type != other.type || column.type == ColumnType::cell))
    column.type = ColumnType::number;
  if (column.bins != other.bins) column.bins.reset();
  if (column.date_calendar != other.date_calendar) column.date_calendar.clear();
  column.float16 &= other.float16;
  column.has_words |= other.has_words;
  column.integer_ids = false;
  column.sets_words_aside &= other.sets_words_aside;
}

class Joining final : public Relation {
 public:
  Joining(RelationPtr left, RelationPtr right, const Names& on, JoinKind kind, const std::string& prefix)
      : left_(std::move(left)),
        right_(std::move(right)),
        kind_(kind),
        keys_(bind_join_keys(left_, right_, on, kind == JoinKind::full)) {
    for (const io::ColumnInfo& column : left_->columns()) {
      const JoinKey* key = merged_key(column.name, &JoinKey::left);
      add(column, {column.name,
                   key != nullptr && kind == JoinKind::full ? std::optional(key->right.name) : std::nullopt});
      // A full join mixes the values of both sides in such a key.
      if (sources_.back().right) mix(columns_.back(), *find_column(right_->columns(), key->right.name), *key);
    }
    if (kind == JoinKind::semi || kind == JoinKind::anti) return;
    for (io::ColumnInfo column : right_->columns()) {
      const bool merged = merged_key(column.name, &JoinKey::right) != nullptr;
      const bool listed = column.visibility == io::Visibility::listed;
      if (column.visibility == io::Visibility::internal || (merged && prefix.empty()) ||
          (!listed && expression::is_origin_call(column.name)))
        continue;
      const std::string source = std::exchange(column.name, prefix + column.name);
      if (merged) column.visibility = io::Visibility::by_name;
      column.dimensions.clear();
      add(std::move(column), {std::nullopt, source});
    }
  }

  Stream open(const Demand& demand) override {
    describe(demand);
    Requests left;
    Requests right;
    JoinSpec spec{.kind = kind_};
    for (const JoinKey& key : keys_) {
      spec.key_names.push_back(key.name);
      left.push_back(key.left);
      right.push_back(key.right);
    }
    std::vector<ColumnReading> readings;
    for (const io::ColumnRequest& request : demand.requests) {
      const std::size_t position = position_of_unique(request.name);
      // A word in a row that the join drops must not become an error.
      const io::ColumnInfo& column = columns_[position];
      const bool read_later = request.reading == io::Reading::number && column.has_words &&
                              !column.sets_words_aside && (drops_left_rows() || !sources_[position].left);
      spec.outputs.push_back(add_output(
          position, read_later ? io::ColumnRequest{request.name, io::Reading::key} : request, left, right));
      spec.outputs.back().float32 = column.type == ColumnType::float32;
      readings.emplace_back(column, read_later ? request.reading : io::Reading::key);
    }
    spec.left_width = left.size();
    spec.right_width = right.size();

    Stream probed = left_->open(demand.of_input(left));
    Demand right_demand = demand.of_drained_input(right);
    right_demand.split_by_ranks = demand.split_by_ranks;
    Stream held = right_->open(right_demand);
    probed.node = with_comparable_keys(probed.node, keys_, &JoinKey::left, left_->columns());
    held.node = with_comparable_keys(held.node, keys_, &JoinKey::right, right_->columns());
    // Build on the smaller side of an inner join. The other side may then be read twice.
    if (kind_ == JoinKind::inner && !demand.read_twice && probed.bytes && held.bytes &&
        *held.bytes / 4 > *probed.bytes) {
      swap_sides(spec, probed, held);
    }
    const detail::NodePtr node = join_rows(
        demand.execution, probed.node, held.node, spec,
        {demand.ordered() && kind_ == JoinKind::lookup, demand.read_twice, demand.leeway == Leeway::all},
        origin_of("the joined table", columns_));
    return {reread(node, std::move(readings)),
            spec.multiplies() && kind_ != JoinKind::inner ? std::nullopt : probed.bytes};
  }

  bool pushes_filters() const override { return kind_ != JoinKind::full; }
  bool take_filter(const expression::Syntax& condition) override {
    const auto push = [&](RelationPtr& input, std::optional<std::string> Source::*side) {
      const auto moved = expression::renamed(
          condition, [&](const std::string& name) { return sources_[position_of_unique(name)].*side; });
      if (moved) add_filter(input, *moved);
      return moved.has_value();
    };
    return pushes_filters() && !(drops_left_rows() && may_meet_words(condition)) &&
           (push(left_, &Source::left) || (kind_ == JoinKind::inner && push(right_, &Source::right)));
  }

 private:
  /// A column's names in the inputs that it comes from.
  struct Source {
    std::optional<std::string> left;
    std::optional<std::string> right;
  };

  bool drops_left_rows() const {
    return kind_ == JoinKind::inner || kind_ == JoinKind::semi || kind_ == JoinKind::anti;
  }

  /// Whether the condition parses numbers from a column that is known to contain words.
  bool may_meet_words(const expression::Syntax& condition) const {
    expression::Clauses clauses(columns_);
    clauses.add_condition(condition);
    const expression::Program program = clauses.compile({});
    return std::ranges::any_of(program.steps, [&](const expression::Step& step) {
      return step.request && (step.refused & bit(io::Kind::text)) != 0 &&
             find_column(columns_, program.requests[*step.request].name)->has_words;
    });
  }

  void add(io::ColumnInfo column, Source source) {
    columns_.push_back(std::move(column));
    sources_.push_back(std::move(source));
  }

  const JoinKey* merged_key(const std::string& name, io::ColumnRequest JoinKey::*side) const {
    const auto key = std::ranges::find_if(
        keys_, [&](const JoinKey& key) { return key.merged && (key.*side).name == name; });
    return key != keys_.end() ? &*key : nullptr;
  }

  std::size_t position_of_unique(const std::string& name) const {
    const io::NameMatch match = io::match_name(columns_, name, &io::ColumnInfo::name);
    if (match.ambiguous() && sources_[match.candidates.front()].left &&
        !sources_[match.candidates.back()].left) {
      throw detail::input_error(
          fmt::format("both tables of the join have a column {} (to tell them apart, give the joined one a "
                      "prefix with {})",
                      detail::in_quotes(name), detail::setting("name")));
    }
    return position_of(columns_, name);
  }

  /// Asks the inputs for a column of the result.
  JoinSpec::Output add_output(std::size_t position, io::ColumnRequest request, Requests& left,
                              Requests& right) const {
    const auto& [left_name, right_name] = sources_[position];
    const io::ColumnInfo& column = columns_[position];
    if (left_name && right_name) {
      const JoinKey& key = *merged_key(*left_name, &JoinKey::left);
      if (column.type == ColumnType::number) request.reading = io::Reading::number;
      if (key.left.decoded_time && !request.decoded_time)
        throw detail::input_error(
            fmt::format("the join's key {} has other units on each side (join on date() or epoch() of it)",
                        detail::in_quotes(key.name)));
    }
    const auto after_keys = [&](Requests& requests, const std::string& name) {
      request.name = name;
      Requests others(requests.begin() + std::ssize(keys_), requests.end());
      const std::size_t found = add_request(others, request);
      if (keys_.size() + found == requests.size()) requests.push_back(request);
      return found;
    };
    JoinSpec::Output output;
    if (right_name) output.right = after_keys(right, *right_name);
    if (!left_name) return output;
    // A text key can serve for both comparison and output. A numeric key cannot: it may be rounded, or change
    // type.
    request.name = *left_name;
    const auto key = std::ranges::find(keys_, request, &JoinKey::left);
    const bool reuses_key =
        key != keys_.end() && !holds_numbers(column.type) && request.reading == io::Reading::key;
    output.left = reuses_key ? key - keys_.begin() : keys_.size() + after_keys(left, *left_name);
    return output;
  }

  static void swap_sides(JoinSpec& spec, Stream& left, Stream& right) {
    std::vector<std::size_t> held = first_positions(spec.keys());
    for (JoinSpec::Output& output : spec.outputs) {
      if (output.left) held.push_back(*output.left);
      output = output.left
                   ? JoinSpec::Output{.right = held.size() - 1 - spec.keys(), .float32 = output.float32}
                   : JoinSpec::Output{.left = spec.keys() + *output.right, .float32 = output.float32};
    }
    spec.left_width = std::exchange(spec.right_width, held.size());
    left.node = picked(left.node, std::move(held));
    std::swap(left, right);
  }

  void describe(const Demand& demand) const {
    Names keys;
    for (const JoinKey& key : keys_) keys.push_back(key.merged ? key.name : key.name + "=" + key.right.name);
    demand.describe(
        fmt::format("join ({}) on {}", kind_names[static_cast<std::size_t>(kind_)], joined(keys)));
  }

  RelationPtr left_;
  RelationPtr right_;
  JoinKind kind_;
  std::vector<JoinKey> keys_;
  std::vector<Source> sources_;  ///< For each column.
};

}  // namespace

Binder joining(Binder left, Binder right, JoinOptions options) {
  const JoinKind kind = kind_named(options.how);
  const std::string prefix = options.name.empty() ? "" : options.name + ".";
  return [left = std::move(left), right = std::move(right), keys = std::move(options.on.list), kind,
          prefix](Names left_hints) {
    Names right_hints;
    for (const std::string& hint : left_hints) {
      if (hint.starts_with(prefix) && !expression::is_origin_call(hint))
        right_hints.push_back(hint.substr(prefix.size()));
    }
    // The left side is bound only once, so that a chain of joins does not take exponential time.
    const Names right_grid = keys.empty() ? grid_of(right(right_hints)->columns(), right_hints) : Names();
    add_join_hints(keys.empty() ? right_grid : keys, left_hints, right_hints);
    RelationPtr first = left(left_hints);
    const Names on =
        keys.empty() ? shared_dimensions(grid_of(first->columns(), left_hints), right_grid) : keys;
    return std::make_unique<Joining>(std::move(first), right(right_hints), on, kind, prefix);
  };
}

}  // namespace fanin::table
