#include "table/groupby/dense_aggregator.hpp"

#include <numeric>

namespace fanin::table {
namespace {

/// An array of up to this many places is worth its while for any number of rows.
constexpr std::uint64_t few_places = 1 << 14;
/// Beyond this many values a dictionary leaves the cache, and is no faster than a hash map of whole keys.
constexpr std::uint64_t most_axis_values = 1 << 18;

std::size_t bytes_of_place(const GroupByQuery& query) {
  using Function = Aggregate::Function;
  std::size_t bytes = sizeof(std::int64_t);
  for (const Aggregate& aggregate : query.aggregates) {
    const bool weighted = aggregate.weight || query.weight;
    switch (aggregate.function) {
      case Function::rows: break;
      case Function::count:
      case Function::min:
      case Function::max: bytes += 16; break;
      case Function::sum:
      case Function::mean: bytes += weighted ? 64 : 32; break;
      case Function::top: bytes += 16 * static_cast<std::size_t>(aggregate.parameter); break;
      default: bytes += 104;
    }
  }
  return bytes;
}

}  // namespace

DenseStates::DenseStates(const GroupByQuery& query)
    : aggregates(query), rows(aggregates.state<RowCounts>(no_input)) {}

std::size_t DenseStates::bytes() const {
  std::size_t total = storage.bytes();
  for (const State* state : aggregates.states()) total += state->bytes();
  return total;
}

void DenseStates::reset(std::size_t places) {
  storage.clear();
  for (State* state : aggregates.states()) state->clear();
  grow_to(places);
}

void DenseStates::grow_to(std::size_t places) {
  storage.reserve(places);
  storage.grow_to(places);
}

void DenseStates::finish() {
  for (State* state : aggregates.states()) state->finish(storage);
}

void DenseStates::moves(const DenseLayout& from, const DenseLayout& to, const DenseLayout::Recoding& recoding,
                        DenseLayout::VisitMoves visit) {
  const auto counts = rows.items(storage);
  from.moves_to(to, recoding, counts.first, counts.stride, record_groups, visit);
}

void DenseStates::export_record(std::span<const Group> from, std::span<const Group> to,
                                detail::ByteBuffer& out) const {
  const bool consecutive = to.back() - to.front() + 1 == to.size();
  put_varint(out, 2 * to.size() + (consecutive ? 1 : 0));
  out.append({reinterpret_cast<const char*>(to.data()), consecutive ? sizeof(Group) : to.size_bytes()});
  for (const auto& state : aggregates.bounded) state->export_groups(from, out);
}

void DenseStates::import_record(detail::ByteReader& in, Group first_place) {
  std::array<Group, record_groups> room;
  const std::size_t header = in.varint();
  const std::span groups(room.data(), header / 2);
  if (header % 2 == 1) {
    std::iota(groups.begin(), groups.end(), detail::load<Group>(in.take(sizeof(Group))) - first_place);
  } else {
    std::memcpy(groups.data(), in.take(groups.size_bytes()), groups.size_bytes());
    for (Group& group : groups) group -= first_place;
  }
  for (const auto& state : aggregates.bounded) state->import_groups(groups, storage, in);
}

bool DenseAggregator::suits(const GroupByQuery& query) {
  return std::ranges::none_of(query.aggregates, [](const Aggregate& aggregate) {
    return aggregate.function == Aggregate::Function::count_distinct ||
           aggregate.function == Aggregate::Function::approx_distinct;
  });
}

DenseAggregator::DenseAggregator(const GroupByQuery& query, std::uint64_t expected_rows, Aggregator& hashed,
                                 detail::Buckets& buckets)
    : keys_(query.keys.size()),
      expected_rows_(expected_rows),
      hashed_(hashed),
      buckets_(buckets),
      charge_(buckets.store().memory()),
      index_(keys_),
      states_(query),
      most_bytes_(buckets.store().memory().budget().working_set() / 2),
      place_bytes_(bytes_of_place(query)) {}

bool DenseAggregator::add(const io::Batch& batch) {
  const io::Batch inputs = batch.with(batch.columns.subspan(keys_));
  // The order of texts is learnt by the hash aggregator's states.
  const auto holds_text = [&](std::size_t input) { return inputs.columns[input].may_hold(io::Kind::text); };
  if (given_up_ || !index_.suits(batch) || std::ranges::any_of(states_.aggregates.ordered_inputs, holds_text))
    return false;
  const detail::PhaseTimer timer(buckets_.store().memory().recorder(), Phase::combining);
  rows_ += batch.rows;
  if (!make_room(batch)) return false;
  const BatchGroups groups = index_.locate();
  if (rows_ == batch.rows && groups.ascending) states_.storage.keep_fields_apart();
  states_.rows.partial_sums().expect_dense(std::max(rows_, expected_rows_));
  lookahead_.watch(batch);
  update(inputs, groups);

  const std::size_t bytes = states_.bytes();
  charge_.set(bytes + index_.bytes());
  // Every value of a quantile travels anyway, so gathering them pays only while it brings several to a group.
  const std::size_t most_held = std::max<std::size_t>(16 << 20, states_.storage.size() << 10);
  if (bytes > (states_.aggregates.holistic.empty() ? most_bytes_ : std::min(most_bytes_, most_held))) {
    given_up_ = states_.storage.bytes() > most_bytes_ / 2;
    drain();
  }
  return true;
}

bool DenseAggregator::make_room(const io::Batch& batch) {
  if (try_to_fit(batch)) return true;
  // Keys that move on, as sorted ones do, start a new array. Sparse integers get one more chance, in a
  // dictionary.
  const std::size_t places = states_.storage.size();
  const bool was_dense = drain_groups() >= places / 4;
  for (const bool by_value : {true, false}) {
    index_.clear(by_value);
    states_.reset(0);
    if (was_dense && (places > few_places || !by_value) && index_.suits(batch) && try_to_fit(batch))
      return true;
  }
  index_.clear();
  charge_.set(0);
  given_up_ = true;
  return false;
}

bool DenseAggregator::try_to_fit(const io::Batch& batch) {
  if (!index_.take(batch)) return false;
  if (index_.fits()) return true;
  const auto is_large = [](const KeyAxis& axis) { return axis.values().size() > most_axis_values; };
  if (std::ranges::any_of(index_.axes(), is_large) || index_.bytes() > most_bytes_ / 2) return false;

  // A grid's axes fill their array. Keys that vary from row to row may leave most of it empty.
  const bool is_grid = std::ranges::none_of(batch.columns.first(keys_), [](const io::Column& key) {
    return key.encoding == io::Encoding::flat || key.encoding == io::Encoding::dictionary;
  });
  const std::uint64_t rows = std::max(rows_, expected_rows_);
  std::optional<DenseLayout> layout = index_.larger_layout(
      std::min<std::uint64_t>(few_places + (is_grid ? 2 * rows : rows / 2), most_bytes_ / 2 / place_bytes_),
      true);
  if (!layout) return false;

  if (layout->extends(index_.layout())) {
    states_.grow_to(layout->places());
  } else if (!states_.aggregates.holistic.empty()) {
    drain_groups();
    states_.reset(layout->places());
  } else {
    detail::ByteBuffer records;
    states_.finish();
    states_.moves(index_.layout(), *layout, {},
                  [&](auto from, auto to) { states_.export_record(from, to, records); });
    states_.reset(layout->places());
    for (detail::ByteReader in(records.view()); !in.done();) states_.import_record(in, 0);
  }
  index_.set_layout(std::move(*layout));
  return true;
}

void DenseAggregator::update(const io::Batch& inputs, const BatchGroups& groups) {
  const bool has_runs = !groups.runs.empty() && (!groups.ascending || states_.storage.keeps_fields_apart());
  const GroupedRuns runs{inputs,           groups.runs,           groups.base,
                         groups.ascending, groups.most_per_group, states_.storage};
  by_row_.clear();
  for (State* state : states_.aggregates.states()) {
    if (!has_runs || !state->update_runs(runs)) by_row_.push_back(state);
  }
  if (by_row_.empty()) return;
  const Group* places = index_.places();
  flatten_(inputs, [&](const io::Batch& plain) {
    states_.rows.update_with(
        by_row_, {{std::exchange(places, places + plain.rows), plain.rows}, states_.storage, plain.columns},
        lookahead_);
  });
}

void DenseAggregator::drain() {
  drain_groups();
  states_.reset(given_up_ ? 0 : index_.layout().places());
  if (given_up_) index_.clear();
  charge_.set(states_.bytes());
}

std::size_t DenseAggregator::drain_groups() {
  if (states_.storage.size() == 0) return 0;
  detail::Recorder& recorder = buckets_.store().memory().recorder();
  const detail::PhaseTimer timer(recorder, Phase::combining);
  std::vector<io::Column> dictionaries;
  for (const KeyAxis& axis : index_.axes()) dictionaries.push_back(DenseKeys::dictionary_of(axis));
  DenseKeys keys;
  std::size_t count = 0;
  states_.finish();
  states_.moves(index_.layout(), index_.layout(), {}, [&](std::span<const Group> groups, auto /*same*/) {
    hashed_.add_groups(keys.at(index_.layout(), dictionaries, groups), groups, states_.aggregates, buckets_);
    count += groups.size();
  });
  recorder.stage().shuffle_records += count;
  has_drained_ |= count > 0;
  return count;
}

io::Column DenseKeys::dictionary_of(const KeyAxis& axis) {
  return axis.coding() == KeyAxis::Coding::dictionary ? axis.values().dictionary(nullptr) : io::Column();
}

std::span<const io::Column> DenseKeys::at(const DenseLayout& layout, std::span<const io::Column> dictionaries,
                                          std::span<const Group> places) {
  columns_.assign(dictionaries.begin(), dictionaries.end());
  positions_.resize(columns_.size());
  integers_.resize(columns_.size());
  for (std::size_t key = 0; key < columns_.size(); ++key) {
    positions_[key].resize(places.size());
    layout.positions(key, places, positions_[key].data());
    columns_[key].codes = positions_[key].data();
    if (columns_[key].encoding == io::Encoding::dictionary) continue;
    integers_[key].resize(places.size());
    for (std::size_t i = 0; i < places.size(); ++i)
      integers_[key][i].integer = layout.range(key).first + positions_[key][i];
    columns_[key] = {.present = bit(io::Kind::integer), .numbers = integers_[key].data()};
  }
  return columns_;
}

}  // namespace fanin::table
