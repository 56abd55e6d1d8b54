#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "fanin/detail/comm/communicator.hpp"
#include "io/encoding/flatten.hpp"
#include "table/groupby/aggregate_set.hpp"

namespace fanin::table {

/// The faults of a group-by's input that no single cell shows, and the types of its keys.
class InputChecks {
 public:
  /// Passes the batches of one of this rank's partitions to a visitor again, if that can be done.
  using Reread = std::function<void(int, detail::FunctionRef<void(const io::Batch&)>)>;

  /// `columns[i]` is the place of the aggregates' input i in a batch. The keys come first there.
  InputChecks(const AggregateSet& aggregates, std::size_t keys, const std::vector<std::size_t>& columns,
              Reread reread);

  /// What an input of `min` or `max` has held. They take numbers or text, but not both.
  struct Contents {
    bool has_numbers = false;  ///< Other than 0, of which the `TextOrder` knows.
    int first_text_partition = -1;
    std::string first_text;

    template <class Archive>
    void serialize(Archive& archive, unsigned /*version*/) {
      archive& has_numbers& first_text_partition& first_text;
    }
  };
  /// All that the checks remember, for a checkpoint: the kinds of each key, and those contents. Each
  /// `TextOrder` follows them as the `first_text` of a further entry, which checkpoints of 0.1.0 lack.
  using Seen = std::pair<std::vector<unsigned>, std::vector<Contents>>;
  Seen seen() const;
  void add(const Seen& earlier);

  /// The batch may be encoded.
  void check(const io::Batch& batch, int partition);
  /// Checks what the ranks have seen between them. Returns the type that each key is stored as. Collective.
  std::vector<io::Kind> finish(detail::Communicator& comm);

 private:
  struct OrderedInput : Contents {
    std::size_t column;
    std::string name;
    std::size_t position;  ///< In `Seen`, which has an entry for each aggregate.
    TextOrder* order;
    bool resumed_by_bytes = false;  ///< From a checkpoint of 0.1.0, which knew no other order.
  };
  struct WeightInput {
    std::size_t column;
    std::string name;
    std::string refused_negative_by;
    std::uint64_t sound_stamp = 0;  ///< Of entries that had no fault.
  };

  /// False if an encoded batch has no fault, and nothing new to remember.
  bool needs_rows(const io::Batch& batch);
  void check_rows(const io::Batch& batch, int partition);
  static void check_texts(const io::Batch& batch, const OrderedInput& input);
  static void check_weights(const io::Batch& batch, const WeightInput& input);
  [[noreturn]] void refuse_text(const OrderedInput& input, const std::string& place) const;
  /// Reads the partition again to find the line, since finding lines for every text column would be slow.
  [[noreturn]] void refuse_earlier_text(const OrderedInput& input) const;

  Reread reread_;
  std::vector<OrderedInput> ordered_;
  std::size_t ordered_aggregates_;
  std::vector<WeightInput> weights_;
  std::vector<unsigned> key_kinds_;
  io::BatchFlattener flatten_;
};

}  // namespace fanin::table
