#pragma once

#include <mpi.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <vector>

#include "fanin/arrays.hpp"
#include "fanin/arrow_stream.hpp"
#include "fanin/counter.hpp"
#include "fanin/dataset.hpp"

namespace fanin {

class Context;

namespace detail {
const std::shared_ptr<Session>& session_of(const Context& ctx);
}

/// The ranks of a job, and the source of its datasets. Every rank runs the same code on it.
class Context {
 public:
  /// For a program that already uses MPI. It duplicates `comm`, and leaves MPI's lifetime alone. Collective.
  explicit Context(MPI_Comm comm, const Options& options = {});

  int rank() const { return runtime().comm.rank(); }
  int size() const { return runtime().comm.size(); }
  /// This rank's counts so far. Local.
  const Metrics& metrics() const { return runtime().recorder.finished(); }
  /// The time since the context was made. Local.
  double elapsed_seconds() const { return runtime().recorder.elapsed_seconds(); }
  /// For each file of `ReadOptions::bad_rows`, how many rows it lists. Local.
  std::map<std::string, std::uint64_t> bad_rows() const;
  /// Writes all ranks' metrics to the file that `Options::metrics` names, if any. `run` ends with it.
  /// Collective.
  void write_metrics() const;
  /// Makes the running action, or else the next, throw on every rank. One rank is enough. It is safe in a
  /// signal handler or another thread.
  void cancel() const noexcept { runtime().comm.cancel(); }

  /// Returns the `value` of rank `root` on every rank. Collective.
  template <class T>
  T broadcast(T value, int root = 0) const {
    if constexpr (detail::check_storable<T>()) {
      broadcast_bytes(
          root, [&] { return detail::to_bytes(value); },
          [&](std::string_view bytes) { value = detail::from_bytes<T>(bytes); });
    }
    return value;
  }

  /// All ranks must make their counters in the same order.
  template <class T>
  Counter<T> counter(const std::string& name) const {
    return {*session_, name};
  }

  // ---- Sources ----

  /// Slices a vector that is the same on every rank. The default partitions depend on its length alone.
  template <class T>
  Dataset<T> parallelize(std::vector<T> elements, std::optional<int> partitions = {}) const {
    const std::size_t count = elements.size();
    std::optional<std::uint64_t> content;  // So that ranks, or runs, with different vectors are noticed.
    if constexpr (detail::ComparesByValue<T>::value && detail::IsHashable<T>::value)
      content = detail::hash_key(elements);
    auto data = sliced<T>("parallelize", count, partitions, content.value_or(0),
                          [elements = std::move(elements)](std::size_t i) -> T { return elements[i]; });
    if (!content) detail::node_of(data)->define(std::nullopt);
    return data;
  }

  /// The numbers from `begin` up to, but not including, `end`.
  Dataset<std::int64_t> range(std::int64_t begin, std::int64_t end, std::optional<int> partitions = {}) const;

  /// No elements, and no partitions.
  template <class T>
  Dataset<T> empty() const {
    return Dataset<T>(
        local_source("empty", 0, 0, [](detail::Node& /*self*/, int /*partition*/, detail::Sink /*sink*/) {}));
  }

  /// `function(index, emit)` makes partition `index`, on the rank that owns it, each time that it is needed.
  template <class T, class F>
  Dataset<T> generate(int partitions, F function) const {
    auto produce = [function = std::move(function)](detail::Node& /*self*/, int index,
                                                    Emitter<T>& emit) mutable {
      auto&& own = detail::own_copy<detail::StatelessOf<F, int&, Emitter<T>&>>(function);
      own(index, emit);
    };
    return Dataset<T>(detail::defined_by<F>(local_source("generate", detail::checked_partitions(partitions),
                                                         0, detail::emitting<T>(std::move(produce)))));
  }

  /// One partition for each rank, with that rank's data. A container is copied or moved in. A view such as
  /// `std::span` is not copied: its elements are read by each action, and must outlive it. Collective.
  template <std::ranges::random_access_range Data>
  auto from_local(Data data) const {
    using T = std::ranges::range_value_t<Data>;
    auto produce = [data = std::move(data)](detail::Node& self, int /*partition*/,
                                            detail::Sink sink) mutable {
      if constexpr (detail::RawBytes<T> && std::ranges::contiguous_range<Data>) {
        detail::emit_in_batches(std::span(const_cast<T*>(std::ranges::data(data)), std::ranges::size(data)),
                                self.runtime().memory, sink);
      } else {
        Emitter<T>::run(self.runtime().memory, sink, [&](Emitter<T>& emit) {
          emit.emit_each(std::ranges::distance(data),
                         [first = std::ranges::begin(data)](std::ptrdiff_t i) -> T { return first[i]; });
        });
      }
    };
    const auto node = local_source("from_local", size(), session_->next_source_number(), std::move(produce));
    node->define(std::nullopt);
    return Dataset<T>(node);
  }

  /// A table of this rank's rows, which are not copied. All ranks give the same columns. `owner` is kept
  /// for as long as a table may read them.
  Table from_arrays(std::vector<NamedArray> arrays, std::shared_ptr<const void> owner = {}) const;
  /// The same from Arrow. It reads the stream to its end, and keeps the batches.
  Table from_arrow(ArrowStream stream) const;

  // The file sources are collective. They list and check their files at once, and read them lazily.

  /// Text tables or HDF5, told apart by their content.
  Table read_table(const Paths& paths, const ReadOptions& options = {}) const;

  /// Whole lines that tell people how `read_table` reads the first input: its tables, columns and attributes,
  /// or its header and separator.
  std::string describe_table(const Paths& paths, const ReadOptions& options = {}) const;

  /// Lines, without their ends.
  Dataset<std::string> text_file(const Paths& paths, const TextOptions& options = {}) const;

  /// The named columns of CSV or other text tables. A type is an integer, a float, `std::string`, or a
  /// `std::optional` of one. Otherwise a missing value is NaN or the empty string, and an error in an
  /// integer.
  template <class... Ts>
  Dataset<std::tuple<Ts...>> read_csv(const Paths& paths, const std::vector<std::string>& columns,
                                      const ReadOptions& options = {}) const {
    return Dataset<std::tuple<Ts...>>(
        detail::table_node<Ts...>(session_, "read_csv", paths, columns, options));
  }

  /// The same for HDF5. The group or compound dataset is `{.table = "/path"}`.
  template <class... Ts>
  Dataset<std::tuple<Ts...>> read_hdf5(const Paths& paths, const std::vector<std::string>& columns,
                                       const ReadOptions& options = {}) const {
    return Dataset<std::tuple<Ts...>>(
        detail::table_node<Ts...>(session_, "read_hdf5", paths, columns, options));
  }

  /// The same for Parquet. A date or a timestamp is the number that it stores, such as days since 1970.
  template <class... Ts>
  Dataset<std::tuple<Ts...>> read_parquet(const Paths& paths, const std::vector<std::string>& columns,
                                          const ReadOptions& options = {}) const {
    return Dataset<std::tuple<Ts...>>(
        detail::table_node<Ts...>(session_, "read_parquet", paths, columns, options));
  }

  /// What `Dataset<T>::checkpoint` has stored, whatever it was made from.
  template <class T>
  Dataset<T> read_checkpoint(const std::string& path) const {
    return Dataset<T>(detail::stored_node(session_, path, detail::stored_type<T>()));
  }
  /// Removes what `{.checkpoint = folder}` has saved, once the result is safe. Collective.
  void remove_checkpoint(const std::string& folder) const;

 private:
  friend const std::shared_ptr<detail::Session>& detail::session_of(const Context& ctx);

  detail::Runtime& runtime() const { return session_->runtime; }
  static int default_slices(std::uint64_t count);
  detail::NodePtr local_source(const char* name, int partitions, std::uint64_t identity,
                               detail::Compute compute) const;
  void broadcast_bytes(int root, detail::FunctionRef<detail::ByteBuffer()> save,
                       detail::FunctionRef<void(std::string_view)> load) const;

  template <class T, class At>
  Dataset<T> sliced(const char* name, std::uint64_t count, std::optional<int> partitions,
                    std::uint64_t identity, At at) const {
    auto produce = [count, at = std::move(at)](detail::Node& self, int partition, Emitter<T>& emit) {
      const std::uint64_t first = detail::slice_start(count, partition, self.partitions());
      emit.emit_each(detail::slice_start(count, partition + 1, self.partitions()) - first,
                     [&at, first](std::size_t i) { return at(first + i); });
    };
    return Dataset<T>(
        local_source(name, detail::checked_partitions(partitions.value_or(default_slices(count))),
                     detail::hash_words(count, identity), detail::emitting<T>(std::move(produce))));
  }

  std::shared_ptr<detail::Session> session_;
};

/// This process's rank as its launcher gave it, which is known before MPI starts. Nothing without a launcher.
std::optional<int> launched_rank();

/// Starts MPI, runs `job` with a context on all ranks, and ends MPI. Returns the exit status. An error on any
/// rank, SIGTERM and SIGINT end the job on all, with one message.
int run(int argc, char** argv, const std::function<void(Context&)>& job, const Options& options = {});

}  // namespace fanin
