#include "table/groupby/dense_merge.hpp"

namespace fanin::table {

/// What the other ranks need to know of one rank's array.
struct DenseMerge::Description {
  std::uint64_t places = 0;
  std::vector<std::size_t> order;
  std::vector<CodeRange> ranges;
  std::vector<std::string> values;  ///< Encoded and padded. Empty for an axis of integers.

  static Description of(const DenseIndex& index) {
    Description own{index.layout().places(), index.layout().order()};
    for (const KeyAxis& axis : own.places > 0 ? std::span(index.axes()) : std::span<const KeyAxis>()) {
      own.ranges.push_back(axis.range());
      detail::ByteBuffer bytes;
      const io::Column values = axis.values().view();
      for (std::size_t code = 0; code < axis.values().size(); ++code) {
        const std::array value{packed_at(values, code, Equality::as_key)};
        const std::size_t size = encoded_size(value);
        encode_values(value, bytes.extend(size));
      }
      own.values.emplace_back(bytes.view()).append(bytes.empty() ? 0 : detail::padding_bytes, '\0');
    }
    return own;
  }

  void serialize(auto& archive, unsigned /*version*/) { archive& places& order& ranges& values; }
};

std::unique_ptr<DenseMerge> DenseMerge::start(const GroupByQuery& query, DenseAggregator* dense,
                                              detail::Communicator& comm, detail::Buckets& buckets) {
  // Every rank looks up the values of all ranks' axes, which must be less work than hashing its own groups.
  const detail::Budget& budget = buckets.store().memory().budget();
  const bool can_merge =
      dense != nullptr && !dense->has_drained() && dense->states().aggregates.holistic.empty();
  if (comm.any(!can_merge)) return nullptr;
  const detail::ByteBuffer own = detail::to_bytes(Description::of(dense->index()));
  const std::uint64_t all_places = comm.sum(dense->index().layout().places());
  constexpr std::uint64_t few_bytes = 256 << 10;
  const std::uint64_t most_bytes =
      std::min<std::uint64_t>(few_bytes + 8 * all_places / comm.size(), budget.working_set() / 8);
  if (comm.sum(own.size()) > most_bytes || all_places == 0) return nullptr;

  const detail::PhaseTimer timer(buckets.store().memory().recorder(), Phase::combining);
  std::vector<Description> descriptions;
  for (const detail::ByteBuffer& bytes : comm.all_gather(own.view()))
    descriptions.push_back(detail::from_bytes<Description>(bytes.view()));
  auto merge = std::make_unique<DenseMerge>(query);
  DenseLayout::Recoding recoding;
  if (!merge->unite(descriptions, comm.rank(), recoding) || !merge->share_out(buckets, comm.size(), budget))
    return nullptr;
  merge->send(*dense, recoding, buckets);
  return merge;
}

bool DenseMerge::unite(const std::vector<Description>& descriptions, int rank,
                       DenseLayout::Recoding& own_recoding) {
  const Description& first =
      *std::ranges::find_if(descriptions, [](const Description& one) { return one.places > 0; });
  const std::size_t keys = first.ranges.size();
  for (const std::string& values : first.values)
    axes_.emplace_back(values.empty() ? KeyAxis::Coding::integers : KeyAxis::Coding::dictionary);
  own_recoding.resize(keys);
  std::vector<CodeRange> ranges(keys);
  std::uint64_t all_places = 0;
  PackedRows packed(1);
  io::ColumnBuffer buffer;
  for (const Description& description : descriptions) {
    all_places += description.places;
    for (std::size_t key = 0; key < description.ranges.size(); ++key) {
      if (description.values[key].empty() != first.values[key].empty()) return false;
      if (first.values[key].empty()) {
        ranges[key] = ranges[key].with(description.ranges[key]);
        continue;
      }
      const char* at = description.values[key].data();
      for (std::size_t left = description.ranges[key].count; left > 0;) {
        const std::size_t count = std::min(left, detail::batch_rows);
        for (std::size_t i = 0; i < count; ++i) at = packed.decode(i, at, 1);
        unpack_column(packed.row(0), 1, count, buffer);
        axes_[key].take(buffer.view(), count);
        left -= count;
        if (&description != &descriptions[rank]) continue;
        std::vector<Group>& codes = own_recoding[key];
        codes.resize(codes.size() + count);
        axes_[key].add_offsets({}, 0, 1, std::span(codes).last(count));
      }
      ranges[key] = axes_[key].range();
    }
  }
  // The ranks' arrays may lie far apart in it.
  constexpr std::uint64_t most_sparseness = 4;
  std::optional<DenseLayout> layout =
      DenseLayout::of(ranges, first.order, most_sparseness * all_places + 4096);
  if (!layout) return false;
  layout_ = std::move(*layout);
  for (const KeyAxis& axis : axes_) dictionaries.push_back(DenseKeys::dictionary_of(axis));
  return true;
}

bool DenseMerge::share_out(const detail::Buckets& buckets, int partitions, const detail::Budget& budget) {
  constexpr std::size_t cached_places = 8192;
  const std::size_t partition_places = (layout_.places() + partitions - 1) / partitions;
  used_buckets_ = std::min((partition_places + cached_places - 1) / cached_places, buckets.per_partition());
  bucket_places_ = (partition_places + used_buckets_ - 1) / used_buckets_;
  // Any state may come to need its largest form, such as a sum that spans all doubles.
  constexpr std::size_t largest_state_bytes = 1024;
  return bucket_places_ * states_.aggregates.results.size() * largest_state_bytes <=
         std::max<std::size_t>(budget.working_set(), 16 << 20);
}

std::size_t DenseMerge::bucket_of(Group place, const detail::Buckets& buckets) const {
  const std::size_t number = place / bucket_places_;
  return number / used_buckets_ * buckets.per_partition() + number % used_buckets_;
}

void DenseMerge::send(DenseAggregator& dense, const DenseLayout::Recoding& recoding,
                      detail::Buckets& buckets) const {
  DenseStates& states = dense.states();
  detail::Memory& memory = buckets.store().memory();
  detail::ByteBuffer record;
  states.finish();
  states.moves(dense.index().layout(), layout_, recoding,
               [&](std::span<const Group> from, std::span<const Group> to) {
                 memory.recorder().stage().shuffle_records += to.size();
                 while (!to.empty()) {
                   const std::size_t bucket_end = (to.front() / bucket_places_ + 1) * bucket_places_;
                   const std::size_t count = std::ranges::lower_bound(to, bucket_end) - to.begin();
                   record.clear();
                   states.export_record(from.first(count), to.first(count), record);
                   buckets.store().append(
                       detail::Buckets::list(bucket_of(to.front(), buckets), detail::Section::combiners),
                       record.view());
                   from = from.subspan(count);
                   to = to.subspan(count);
                 }
               });
}

Group DenseMerge::load(detail::Buckets& buckets, std::size_t bucket) {
  detail::Memory& memory = buckets.store().memory();
  memory.check();
  const detail::PhaseTimer timer(memory.recorder(), Phase::merging);
  const std::size_t number =
      bucket / buckets.per_partition() * used_buckets_ + bucket % buckets.per_partition();
  const auto first_place = static_cast<Group>(number * bucket_places_);
  states_.reset(std::min(bucket_places_, layout_.places() - first_place));
  buckets.store().read(detail::Buckets::list(bucket, detail::Section::combiners),
                       [&](std::string_view block) {
                         for (detail::ByteReader in(block); !in.done();)
                           states_.import_record(in, first_place);
                       });
  states_.finish();
  return first_place;
}

void DenseMerge::recombine(detail::Buckets& buckets, std::size_t bucket) {
  const Group first_place = load(buckets, bucket);
  const std::size_t list = detail::Buckets::list(bucket, detail::Section::combiners);
  buckets.store().clear(list);
  const auto counts = states_.rows.items(states_.storage);
  std::vector<Group> from;
  std::vector<Group> to;
  detail::ByteBuffer record;
  for (Group group = 0; group < states_.storage.size();) {
    from.clear();
    to.clear();
    for (; group < states_.storage.size() && from.size() < DenseStates::record_groups; ++group) {
      if (counts[group] == 0) continue;
      from.push_back(group);
      to.push_back(first_place + group);
    }
    if (from.empty()) break;
    record.clear();
    states_.export_record(from, to, record);
    buckets.store().append(list, record.view());
  }
}

void DenseMerge::reduce(detail::Buckets& buckets, int partition, const io::Origin& origin,
                        detail::FunctionRef<void(const io::Batch&)> visit) {
  for (std::size_t i = 0; i < used_buckets_; ++i) {
    const std::size_t bucket = partition * buckets.per_partition() + i;
    if (buckets.bytes(bucket) == 0) continue;
    const Group first_place = load(buckets, bucket);
    buckets.done_with(bucket);
    hand_on(first_place, origin, visit);
  }
}

void DenseMerge::hand_on(Group first_place, const io::Origin& origin,
                         detail::FunctionRef<void(const io::Batch&)> visit) {
  const auto& results = states_.aggregates.results;
  results_.resize(results.size());
  const auto counts = states_.rows.items(states_.storage);
  std::vector<io::Column> columns;
  std::vector<io::ColumnFlattener> pickers(results.size());
  std::array<Group, detail::batch_rows> places;
  std::array<std::uint32_t, detail::batch_rows> rows;
  for (std::size_t first = 0; first < states_.storage.size(); first += detail::batch_rows) {
    const std::size_t size = std::min(detail::batch_rows, states_.storage.size() - first);
    std::size_t count = 0;
    for (std::size_t row = 0; row < size; ++row) {
      rows[count] = static_cast<std::uint32_t>(row);
      places[count] = static_cast<Group>(first_place + first + row);
      count += counts[first + row] != 0 ? 1 : 0;
    }
    if (count == 0) continue;
    const std::span keys = keys_.at(layout_, dictionaries, {places.data(), count});
    columns.assign(keys.begin(), keys.end());
    for (std::size_t i = 0; i < results.size(); ++i) {
      results[i].fill(first, size, results_[i]);
      io::Column& column = columns.emplace_back(results_[i].view());
      if (count == size) continue;
      column =
          pickers[i](io::encoded_like({.encoding = io::Encoding::dictionary, .codes = rows.data()}, column),
                     {}, 0, count);
    }
    visit({count, columns, origin});
  }
}

}  // namespace fanin::table
