#pragma once

#include <filesystem>
#include <limits>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "fanin/detail/dataset/narrow.hpp"
#include "fanin/detail/io/source.hpp"
#include "fanin/strings.hpp"

// The file sources: from the columns of the readers to typed records.

namespace fanin {

namespace detail {

/// How the ranks share a source's partitions.
enum class Dealing {
  in_blocks,  ///< As the source has placed them.
  in_turns,   ///< Round-robin, a few at a time. Every rank must be able to read all of them.
  by_weight,  ///< As evenly as possible, in any order.
};

/// The node of a file source. `read` turns one of its partitions into batches.
NodePtr source_node(const std::shared_ptr<Session>& session, const char* name,
                    const std::shared_ptr<io::Source>& source, Compute read,
                    Dealing dealing = Dealing::in_blocks);
NodePtr text_node(const std::shared_ptr<Session>& session, const Paths& paths, const TextOptions& options);
std::shared_ptr<io::TableSource> open_table(Session& session, const char* name, const Paths& paths,
                                            const std::vector<std::string>& columns,
                                            std::initializer_list<io::Reading> readings,
                                            const ReadOptions& options);

/// One column of a batch, with the careful conversions and their errors.
struct TypedColumn {
  const io::Batch& batch;
  const io::Column& column;
  const std::string& name;

  /// A whole number from `least` to `most`.
  Int128 whole(std::size_t row, Int128 least, Int128 most) const;
  std::string text(std::size_t row) const;

  template <class T>
  T get(std::size_t row) const {
    if constexpr (is_instance<T, std::optional>) {
      return column.kind(row) == io::Kind::missing ? T() : T(get<typename T::value_type>(row));
    } else if constexpr (IsString<T>) {
      if (!column.all(io::Kind::text)) return text(row);
      return T(Word{column.texts[row], column.texts[row].end() + padding_bytes});
    } else if constexpr (std::floating_point<T>) {
      return static_cast<T>(column.all(io::Kind::real) ? column.numbers[row].real : column.real(row));
    } else {
      static_assert(
          std::integral<T>,
          "fanin: a column is read as an integer, a float, a std::string, or a std::optional of one");
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8_t is a number.
      constexpr Int128 least = std::numeric_limits<T>::min();
      constexpr Int128 most = std::numeric_limits<T>::max();
      const bool plain = column.all(io::Kind::integer) && column.numbers[row].integer >= least &&
                         column.numbers[row].integer <= most;
      return static_cast<T>(plain ? column.numbers[row].integer : whole(row, least, most));
    }
  }
};

template <class T>
inline constexpr io::Kind kind_of = std::integral<T>         ? io::Kind::integer
                                    : std::floating_point<T> ? io::Kind::real
                                                             : io::Kind::text;
template <class T>
inline constexpr io::Kind kind_of<std::optional<T>> = kind_of<T>;

template <class T>
inline constexpr io::Reading reading_of =
    kind_of<T> == io::Kind::text ? io::Reading::key : io::Reading::number;

template <class... Ts>
void emit_tuples(const io::Batch& batch, const std::vector<std::string>& names,
                 Emitter<std::tuple<Ts...>>& emit) {
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    const std::array<TypedColumn, sizeof...(I)> columns{TypedColumn{batch, batch.columns[I], names[I]}...};
    emit.emit_each(batch.rows,
                   [&](std::size_t row) { return std::tuple<Ts...>{columns[I].template get<Ts>(row)...}; });
  }(std::index_sequence_for<Ts...>());
}

template <class... Ts>
NodePtr table_node(const std::shared_ptr<Session>& session, const char* name, const Paths& paths,
                   const std::vector<std::string>& columns, const ReadOptions& options) {
  using Row = std::tuple<Ts...>;
  const auto source = open_table(*session, name, paths, columns, {reading_of<Ts>...}, options);
  return source_node(session, name, source,
                     emitting<Row>([source, columns](Node& /*self*/, int partition, Emitter<Row>& emit) {
                       source->read(partition,
                                    [&](const io::Batch& batch) { emit_tuples(batch, columns, emit); });
                     }),
                     options.split_by_ranks ? Dealing::by_weight : Dealing::in_blocks);
}

/// The rows of a node whose records are `io::Batch`es.
template <class... Ts>
NodePtr tuples_node(const NodePtr& batches, std::vector<std::string> names) {
  using Row = std::tuple<Ts...>;
  return defined_by<Row>(narrow_node(
      batches, "rows", false,
      emitting<Row>([names = std::move(names)](Node& self, int partition, Emitter<Row>& emit) {
        self.parent().each_batch<io::Batch>(
            partition, [&](std::span<io::Batch> batch) { emit_tuples(batch.front(), names, emit); });
      })));
}

}  // namespace detail
}  // namespace fanin
