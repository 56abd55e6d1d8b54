#pragma once

#include <optional>
#include <vector>

#include "fanin/comm/communicator.hpp"
#include "table/groupby/aggregate_set.hpp"

namespace fanin::table {

/// The faults of a group-by's input that no single cell shows, and the types of its keys.
class InputChecks {
 public:
  /// `columns[i]` is the place of the aggregates' input i in a batch. The keys come first there.
  InputChecks(const AggregateSet& aggregates, std::size_t keys, const std::vector<std::size_t>& columns,
              io::TableSource& source);

  /// What an input of `min` or `max` has held. They take numbers or text, but not both.
  struct Contents {
    bool has_numbers = false;
    int first_text_partition = -1;
    std::string first_text;

    template <class Archive>
    void serialize(Archive& archive, unsigned /*version*/) {
      archive& has_numbers& first_text_partition& first_text;
    }
  };
  /// All that the checks remember, for a checkpoint: the kinds of each key, and those contents.
  using Seen = std::pair<std::vector<unsigned>, std::vector<Contents>>;
  Seen seen() const { return {key_kinds_, {ordered_.begin(), ordered_.end()}}; }
  void add(const Seen& earlier);

  void check(const io::Batch& batch, int partition);
  /// Checks what the ranks have seen between them. Returns the type that each key is stored as. Collective.
  std::vector<io::Kind> finish(detail::Communicator& comm);

 private:
  struct OrderedInput : Contents {
    std::size_t column;
    std::string name;
  };

  void check_weights(const io::Batch& batch) const;
  [[noreturn]] void refuse_text(const OrderedInput& input, const std::string& place) const;
  /// Reads the partition again to find the line, since finding lines for every text column would be slow.
  [[noreturn]] void refuse_earlier_text(const OrderedInput& input) const;

  io::TableSource& source_;
  std::vector<OrderedInput> ordered_;
  std::optional<std::pair<std::size_t, std::string>> weight_;
  double least_weight_;
  std::vector<unsigned> key_kinds_;
};

}  // namespace fanin::table
