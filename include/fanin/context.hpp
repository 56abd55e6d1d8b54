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

/// The ranks of a job, and the factory for its datasets and tables: Spark's `SparkContext`.
///
/// Every rank runs the same code. A "collective" call must be made by all ranks, in the same order. A "local"
/// call does not communicate.
class Context {
 public:
  /// For a program that already uses MPI. Duplicates `comm`, and neither initialises nor finalises MPI.
  /// Collective.
  explicit Context(MPI_Comm comm, const Options& options = {});

  int rank() const { return runtime().comm.rank(); }
  int size() const { return runtime().comm.size(); }
  /// This rank's counts so far. Local.
  const Metrics& metrics() const { return runtime().recorder.finished(); }
  /// The time since the context was made. Local.
  double elapsed_seconds() const { return runtime().recorder.elapsed_seconds(); }
  /// The number of rows in each file that `ReadOptions::bad_rows` has named. Local.
  std::map<std::string, std::uint64_t> bad_rows() const;
  /// Writes all ranks' metrics to the file that `Options::metrics` names, if any. `run` calls this when the
  /// job has succeeded. Collective.
  void write_metrics() const;
  /// Makes the running action, or else the next one, throw on every rank. One rank's call is enough.
  /// Thread-safe and async-signal-safe.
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

  /// Partitions a vector that is the same on every rank. The default number of partitions depends only on its
  /// length.
  template <class T>
  Dataset<T> parallelize(std::vector<T> elements, std::optional<int> partitions = {}) const {
    const std::size_t count = elements.size();
    std::optional<std::uint64_t> content;  // Detects vectors that differ between ranks or runs.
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

  /// A custom source. `function(index, emit)` produces partition `index` on the rank that owns it, and is
  /// called again whenever that partition is recomputed.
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

  /// A table of each rank's own rows, which are not copied. All ranks pass the same columns. `owner` is kept
  /// alive for as long as any table may read the arrays.
  Table from_arrays(std::vector<NamedArray> arrays, std::shared_ptr<const void> owner = {}) const;
  /// The same from Arrow. Reads the whole stream, and keeps its batches without copying them.
  Table from_arrow(ArrowStream stream) const;

  // The file sources are collective. They list and check their files at once, and read them lazily.

  /// Reads delimited text, Parquet, HDF5 or netCDF. The format is detected from the content.
  Table read_table(const Paths& paths, const ReadOptions& options = {}) const;

  /// What `fanin schema` prints for the first input: its tables, columns and attributes, or its header and
  /// delimiter.
  std::string describe_table(const Paths& paths, const ReadOptions& options = {}) const;

  /// Lines, without their ends.
  Dataset<std::string> text_file(const Paths& paths, const TextOptions& options = {}) const;

  /// The named columns of delimited text. Each type is an integer, a float, `std::string`, or a
  /// `std::optional` of one. Without `std::optional`, a missing value becomes NaN or "", and is an error for
  /// an integer.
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

  /// Loads a file that `Dataset<T>::checkpoint` has written, without checking which inputs it came from.
  template <class T>
  Dataset<T> read_checkpoint(const std::string& path) const {
    return Dataset<T>(detail::stored_node(session_, path, detail::stored_type<T>()));
  }
  /// Removes what `{.checkpoint = folder}` has saved. Call it after saving the result. Collective.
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

/// This process's rank according to its launcher's environment, which is known before `MPI_Init`. Empty
/// without a launcher.
std::optional<int> launched_rank();

/// Initialises MPI, runs `job` with a context on all ranks, and finalises MPI. Returns the exit status. An
/// error on any rank, SIGTERM or SIGINT ends the job on all ranks, with one message.
int run(int argc, char** argv, const std::function<void(Context&)>& job, const Options& options = {});

}  // namespace fanin
