#include "table/groupby/large_groups.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "table/groupby/merge_over_ranks.hpp"

namespace fanin::table {
namespace {

using detail::BlockStore;
using detail::Buckets;
using detail::ByteReader;
using detail::Section;

/// A group is large if its records are an eighth of what each rank would get in an even shuffle, and if
/// moving them would cost more than the histograms do.
std::uint64_t least_large_bytes(std::uint64_t all_bytes, std::uint64_t ranks) {
  return std::max(all_bytes / ranks / 8, ranks * (16 << 10));
}

/// The sample has about so many hits in a group that is just large.
constexpr std::uint64_t hits_in_large_group = 32;
constexpr std::size_t most_sampled_keys = 4096;
constexpr std::size_t most_sampled_key_bytes = 1024;

Section section_of_list(std::size_t list) { return static_cast<Section>(list % Buckets::sections); }

/// Encoded keys, with how often the sample has hit each.
using KeyHits = std::map<std::string, std::uint64_t>;

KeyHits most_hit(KeyHits hits, std::size_t count) {
  if (hits.size() <= count) return hits;
  std::vector<std::pair<std::string, std::uint64_t>> ranked(hits.begin(), hits.end());
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.second; });
  ranked.resize(count);
  return {ranked.begin(), ranked.end()};
}

/// Picks one byte at random from every `stride` bytes of some lists, and notes the key of its record.
class KeySampler {
 public:
  KeySampler(Aggregator& aggregator, std::size_t keys, std::uint64_t stride, int rank)
      : aggregator_(aggregator), keys_(keys), stride_(stride), seed_(rank) {
    choose_next();
  }

  KeyHits hits;

  void sample(BlockStore& store, std::size_t list) {
    const std::vector<BlockStore::Shape> shapes = store.shapes(list);
    for (std::size_t block = 0; block < shapes.size(); passed_ += shapes[block++].bytes) {
      if (next_ >= passed_ + shapes[block].bytes) continue;
      store.memory().check();
      sample_block(section_of_list(list), BlockStore::Reader(store, list, block).next());
    }
  }

 private:
  void choose_next() {
    next_ = strides_ * stride_ + detail::hash_words(strides_, seed_) % stride_;
    ++strides_;
  }

  void sample_block(Section section, std::string_view block) {
    for (ByteReader in(block); next_ < passed_ + block.size();) {
      const auto [rows, bounds] = aggregator_.read_records(section, in);
      for (std::size_t row = 0; row + 1 < bounds.size(); ++row) {
        for (; next_ < passed_ + (bounds[row + 1] - block.data()); choose_next()) {
          const std::span key(rows.row(row), keys_);
          if (encoded_size(key) > most_sampled_key_bytes) continue;
          encoded_.resize(encoded_size(key));
          encode_values(key, encoded_.data());
          ++hits[std::string(encoded_.view())];
        }
      }
    }
  }

  Aggregator& aggregator_;
  std::size_t keys_;
  std::uint64_t stride_;
  std::uint64_t seed_;
  std::uint64_t strides_ = 0;
  std::uint64_t passed_ = 0;  ///< The bytes of all earlier blocks.
  std::uint64_t next_ = 0;
  detail::ByteBuffer encoded_;
};

/// The same on all ranks.
KeyHits find_large_keys(Buckets& buckets, Aggregator& aggregator, std::size_t keys,
                        detail::Runtime& runtime) {
  std::vector<std::uint64_t> bytes(buckets.store().lists() / Buckets::sections);
  for (std::size_t bucket = 0; bucket < bytes.size(); ++bucket)
    bytes[bucket] = buckets.bytes(bucket, Section::combiners) + buckets.bytes(bucket, Section::values);
  runtime.comm.sum(bytes);
  const std::uint64_t least_bytes =
      least_large_bytes(std::accumulate(bytes.begin(), bytes.end(), std::uint64_t{0}), runtime.comm.size());
  if (std::ranges::max(bytes) < least_bytes) return {};

  KeySampler sampler(aggregator, keys, least_bytes / hits_in_large_group, runtime.comm.rank());
  for (std::size_t list = 0; list < buckets.store().lists(); ++list) {
    if (bytes[list / Buckets::sections] >= least_bytes) sampler.sample(buckets.store(), list);
  }
  KeyHits hits = merge_over_ranks(runtime, most_hit(std::move(sampler.hits), most_sampled_keys),
                                  [](KeyHits sum, const KeyHits& other) {
                                    for (const auto& [key, count] : other) sum[key] += count;
                                    return most_hit(std::move(sum), most_sampled_keys);
                                  });
  std::erase_if(hits, [](const auto& entry) { return entry.second < hits_in_large_group; });
  // Every rank holds the states and the histograms of all large groups.
  constexpr std::size_t budget_per_result = 16 << 10;
  const std::size_t affordable =
      runtime.memory.budget().working_set() / budget_per_result / aggregator.aggregates().results.size();
  return most_hit(std::move(hits), std::clamp<std::size_t>(affordable, 16, detail::batch_rows));
}

}  // namespace

std::unique_ptr<LargeGroups> LargeGroups::take_from(Buckets& buckets, Aggregator& aggregator,
                                                    std::size_t keys, detail::Runtime& runtime) {
  const AggregateSet& aggregates = aggregator.aggregates();
  if (aggregates.holistic.empty() || runtime.comm.size() == 1) return nullptr;
  const detail::PhaseTimer timer(runtime.recorder, Phase::merging);
  const KeyHits found = find_large_keys(buckets, aggregator, keys, runtime);
  if (found.empty()) return nullptr;

  auto large = std::make_unique<LargeGroups>(keys);
  detail::ByteBuffer encoded;
  for (const auto& [key, hits] : found) encoded.append(key);
  const char* at = encoded.data();
  for (std::size_t row = 0; row < found.size(); ++row) at = large->packed_.decode(row, at, keys);
  const std::span groups(large->groups_.data(), found.size());
  large->keys_.look_up(large->packed_, groups);
  large->keys_.freeze();
  aggregator.add_keys(large->packed_, groups);

  for (const auto& state : aggregates.holistic) state->start_search(runtime.memory);
  const std::size_t count = large->keys_.size();
  for (const Section section : {Section::combiners, Section::values}) {
    Buckets::Lists lists;
    buckets.choose(large->keys_.hashes(), section, lists);
    for (const std::size_t list : std::set(lists.begin(), lists.begin() + count))
      large->take_records(buckets.store(), list, aggregator);
  }
  for (const auto& state : aggregates.holistic) state->search(count, &runtime);

  large->quantiles_.reserve(aggregates.holistic_results.size());
  for (const std::size_t result : aggregates.holistic_results) {
    Quantile& quantile = large->quantiles_.emplace_back();
    quantile.column = keys + result;
    aggregates.results[result].fill(0, count, quantile.by_group);
  }
  aggregator.drain(buckets);
  aggregator.clear();
  return large;
}

void LargeGroups::take_records(BlockStore& store, std::size_t list, Aggregator& aggregator) {
  const Section section = section_of_list(list);
  BlockStore others(store.memory(), 1);
  detail::ByteBuffer taken;
  const auto sort_out = [&](std::string_view block) {
    taken.clear();
    for (ByteReader in(block); !in.done();) {
      const auto [rows, bounds] = aggregator.read_records(section, in);
      keys_.look_up(rows, {groups_.data(), bounds.size() - 1});
      for (std::size_t row = 0; row + 1 < bounds.size(); ++row) {
        const std::string_view record(bounds[row], bounds[row + 1]);
        groups_[row] < keys_.size() ? taken.append(record) : others.append(0, record);
      }
    }
    for (ByteReader in(taken.view()); !in.done();) aggregator.absorb(section, in);
  };

  detail::ByteBuffer copy;
  const std::vector<BlockStore::Shape> shapes = store.shapes(list);
  for (std::size_t block = 0; block < shapes.size(); ++block) {
    store.memory().check();
    if (shapes[block].packed_bytes != 0) {
      sort_out(BlockStore::Reader(store, list, block).next());
    } else {
      // This frees the block, so that the search can use its page.
      copy.resize(shapes[block].bytes);
      store.send_part(list, block, shapes[block], 0, copy.data(), copy.size());
      sort_out(copy.view());
    }
  }
  store.clear(list);
  others.read(0, [&](std::string_view records) { store.append(list, records); });
}

void LargeGroups::fill_in(std::span<io::Column> columns, std::size_t rows) {
  for (std::size_t key = 0; key < packed_.width(); ++key)
    packed_.set_column(key, columns[key], rows, Equality::as_key);
  const std::span groups(groups_.data(), rows);
  keys_.look_up(packed_, groups);
  if (std::ranges::min(groups) == keys_.size()) return;
  for (auto& [column, by_group, filled_in] : quantiles_) {
    const io::Column found = by_group.view();
    filled_in.clear();
    for (std::size_t row = 0; row < rows; ++row)
      filled_in.set(row, groups[row] < keys_.size() ? found[groups[row]] : columns[column][row]);
    columns[column] = filled_in.view();
  }
}

}  // namespace fanin::table
