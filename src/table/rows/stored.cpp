#include "table/rows/stored.hpp"

#include <numeric>

#include "fanin/detail/dataset/checkpoint.hpp"
#include "fanin/detail/shuffle/exchange.hpp"
#include "table/rows/batch_codec.hpp"

namespace fanin::table {
namespace {

using detail::Buckets;
using detail::Node;
using detail::NodePtr;
using detail::Section;

std::size_t list_of(int partition) { return Buckets::list(partition, Section::first); }

void store_batch(Buckets& buckets, int partition, const io::Batch& batch) {
  encode_batch(batch, partition,
               [&](std::size_t bytes) { return buckets.store().append(list_of(partition), bytes); });
}

/// Lets a checkpoint put saved records back into their partitions. It aggregates nothing.
class SavedRecords final : public detail::CombineState {
 public:
  std::size_t groups() const override { return 0; }
  std::size_t bytes() const override { return 0; }
  void clear() override {}
  void drain(Buckets& /*into*/) override {}
  void absorb(Section /*section*/, detail::ByteReader& /*block*/) override {}
  void finish() override {}
  std::string too_large(const std::string& /*limit*/) const override { return {}; }

  void scatter(Section /*section*/, detail::ByteReader& block, Buckets& into) override {
    const auto header = detail::load<BatchHeader>(block.position());
    into.store().append(list_of(header.partition), {block.take(header.bytes), header.bytes});
  }
};

/// A node with the partitions of `input`, whose stage calls `fill` to store rows in their buckets.
NodePtr storing_node(const NodePtr& input, const char* name, bool moves_rows,
                     std::function<void(Node& self, Buckets&)> fill) {
  NodePtr node = narrow_node(
      input, name, false, [](Node& /*self*/, int /*partition*/, detail::Sink /*sink*/) {}, moves_rows);
  node->set_stage({[fill = std::move(fill)](Node& self) {
                     auto buckets = std::make_unique<Buckets>(self.runtime().memory, self.partitions(), 1);
                     fill(self, *buckets);
                     self.buckets = std::move(buckets);
                   },
                   true});
  return node;
}

/// Reads the first rows of a node. The ranks read in rounds, each twice as many of its own partitions as in
/// the last, until the partitions that have been read from the start hold enough rows.
class FirstRows {
 public:
  FirstRows(Node& input, std::uint64_t limit)
      : input_(input), limit_(limit), read_(input.runtime().memory, input.partitions(), 1) {}

  void store(Buckets& into) {
    std::vector<std::uint64_t> counts = read_enough();
    std::uint64_t left = limit_;
    for (int partition = 0; partition < input_.partitions() && left > 0; ++partition) {
      if (fault_ && partition == fault_->first && counts[partition] - 1 < left) throw fault_->second;
      std::uint64_t wanted = std::min(left, std::max<std::uint64_t>(counts[partition], 1) - 1);
      left -= wanted;
      read_.store().read(list_of(partition), [&](std::string_view block) {
        decoder_->decode(block, [&](const io::Batch& batch) {
          const std::size_t rows = std::min<std::uint64_t>(batch.rows, wanted);
          if (rows > 0) store_batch(into, partition, {rows, batch.columns, batch.origin});
          wanted -= rows;
        });
      });
      read_.store().clear(list_of(partition));
    }
  }

 private:
  struct Enough {};

  /// Returns 1 + the number of rows that were kept for each partition that has been read, and 0 for the
  /// others.
  std::vector<std::uint64_t> read_enough() {
    detail::Communicator& comm = input_.runtime().comm;
    const std::vector<int>& own = input_.own_partitions();
    std::vector<std::uint64_t> own_counts(input_.partitions());
    for (std::size_t next = 0, end = 1;; end *= 2) {
      for (; next < std::min(end, own.size()) && !done(); ++next) own_counts[own[next]] = 1 + read(own[next]);
      std::vector<std::uint64_t> counts = own_counts;
      comm.sum(counts);
      const auto unread = std::ranges::find(counts, 0);
      const std::uint64_t rows =
          std::accumulate(counts.begin(), unread, std::uint64_t{0}) - (unread - counts.begin());
      if (!comm.any(rows < limit_ && next < own.size() && !done())) return counts;
    }
  }

  bool done() const { return own_rows_ >= limit_ || fault_; }

  std::uint64_t read(int partition) {
    const std::uint64_t before = own_rows_;
    try {
      each_batch(input_, partition, [&](const io::Batch& batch) {
        if (!decoder_) decoder_.emplace(first_positions(batch.columns.size()), ResultOrigin(""));
        store_batch(read_, partition, batch);
        own_rows_ += batch.rows;
        if (done()) throw Enough{};
      });
    } catch (const Enough&) {  // NOLINT(bugprone-empty-catch)
    } catch (const Error& error) {
      // Bad input counts only if it comes before the limit, so that the outcome does not depend on the ranks.
      if (error.kind() != Error::Kind::input || error.rank() >= 0) throw;
      fault_.emplace(partition, error);
    }
    return own_rows_ - before;
  }

  Node& input_;
  std::uint64_t limit_;
  Buckets read_;
  std::optional<BatchDecoder> decoder_;
  std::uint64_t own_rows_ = 0;
  std::optional<std::pair<int, Error>> fault_;
};

}  // namespace

NodePtr store_rows(const NodePtr& input, const std::string& checkpoint) {
  return storing_node(input, "store", !checkpoint.empty(), [checkpoint](Node& self, Buckets& buckets) {
    SavedRecords saved;
    detail::MapSide side(saved, buckets, false);
    map_partitions_resumably(self, checkpoint, {.sides = {&side}}, [&](int partition) {
      each_batch(self.parent(), partition,
                 [&](const io::Batch& batch) { store_batch(buckets, partition, batch); });
    });
    // Any rank may have restored a partition.
    if (!checkpoint.empty()) exchange(self.runtime(), buckets, self.placement());
  });
}

NodePtr store_first_rows(const NodePtr& input, std::uint64_t limit) {
  NodePtr node = storing_node(input, "limit", false, [limit](Node& self, Buckets& buckets) {
    FirstRows(self.parent(), limit).store(buckets);
  });
  node->define(limit);
  return node;
}

NodePtr read_stored(const NodePtr& stored, std::vector<std::size_t> positions, ResultOrigin origin) {
  const std::uint64_t definition = detail::hash_key(positions);
  NodePtr node =
      narrow_node(stored, "stored rows", false,
                  [positions = std::move(positions), origin = std::move(origin)](Node& self, int partition,
                                                                                 detail::Sink sink) {
                    BatchDecoder decoder(positions, origin);
                    self.parent().buckets->store().read(list_of(partition), [&](std::string_view block) {
                      self.runtime().comm.check();
                      decoder.decode(block, [&](const io::Batch& batch) { emit_batch(sink, batch); });
                    });
                  });
  node->define(definition);
  return node;
}

NodePtr read_stored(const NodePtr& stored, std::size_t width, ResultOrigin origin) {
  return read_stored(stored, first_positions(width), std::move(origin));
}

NodePtr resumable(Execution& execution, const NodePtr& input, std::size_t width, ResultOrigin origin) {
  const std::string checkpoint = execution.next_checkpoint(*input);
  return checkpoint.empty() ? input : read_stored(store_rows(input, checkpoint), width, std::move(origin));
}

}  // namespace fanin::table
