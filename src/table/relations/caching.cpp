#include "table/relations/operations.hpp"
#include "table/relations/projection.hpp"
#include "table/rows/readings.hpp"
#include "table/rows/stored.hpp"

namespace fanin::table {
namespace {

/// What the actions on a cached table share.
struct Cache {
  Binder input;  ///< Until the rows are stored.
  Columns columns;
  detail::NodePtr stored;
};

class Caching final : public Relation {
 public:
  Caching(std::shared_ptr<Cache> cache, const Names& hints) : cache_(std::move(cache)) {
    if (!cache_->stored) input_ = cache_->input(hints);
    columns_ = input_ ? listed_columns(input_->columns()) : cache_->columns;
    for (io::ColumnInfo& column : columns_) column.sets_words_aside = false;
  }

  Stream open(const Demand& demand) override {
    demand.describe(cache_->stored ? "read the cache: " + joined(names_of(demand.requests)) : "cache");
    const detail::NodePtr stored = cache_->stored ? cache_->stored : fill(demand);
    std::vector<std::size_t> positions;
    for (const io::ColumnRequest& request : demand.requests)
      positions.push_back(position_of(columns_, request.name));
    return {reread(read_stored(stored, std::move(positions), origin_of("the cached table", columns_)),
                   columns_, demand.requests)};
  }

 private:
  detail::NodePtr fill(const Demand& demand) {
    Demand all = demand.of_drained_input({});
    all.order = Order::exact;
    for (const io::ColumnInfo& column : columns_) all.requests.push_back({column.name, io::Reading::key});
    demand.execution.uses_epoch_calendar = true;  // A later action may.
    // Once standard input or a pipe is in the cache, it can be read again.
    const bool reads_stream = demand.execution.reads_stream;
    const detail::NodePtr input = input_->open(all).node;
    demand.execution.reads_stream = reads_stream;
    detail::NodePtr stored = store_rows(input, demand.execution.next_checkpoint(*input));
    if (demand.execution.only_explains()) return stored;
    stored->run_action("cache", [] {});
    *cache_ = {nullptr, columns_, stored};
    return stored;
  }

  std::shared_ptr<Cache> cache_;
  RelationPtr input_;
};

}  // namespace

Binder caching(Binder input) {
  return [cache = std::make_shared<Cache>(Cache{std::move(input)})](const Names& hints) {
    return as_source(std::make_unique<Caching>(cache, hints));
  };
}

}  // namespace fanin::table
