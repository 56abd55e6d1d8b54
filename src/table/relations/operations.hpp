#pragma once

#include "fanin/table.hpp"
#include "table/arrays/array_rows.hpp"
#include "table/relations/relation.hpp"

// The relations that implement `Table`'s operations.

namespace fanin::table {

// Sources.

Binder scan_files(std::shared_ptr<io::TableFiles> files, const Names& paths);
Binder scan_arrays(const std::shared_ptr<detail::Session>& session, ArrayRows rows);
/// `batches` has these columns.
Binder scan_batches(detail::NodePtr batches, Columns columns);

Binder with_let(Binder input, expression::Syntax definition);
Binder with_filter(Binder input, expression::Syntax condition);
Binder selection(Binder input, Names columns);
Binder grouping(Binder input, Names keys, Names aggregates, GroupOptions options);
Binder transformation(Binder input, Names keys, Names aggregates, GroupOptions options);
Binder joining(Binder left, Binder right, JoinOptions options);
Binder ordering(Binder input, Names columns);
Binder limiting(Binder input, std::uint64_t rows);
Binder union_of(Binder first, Binder second);
Binder caching(Binder input);
Binder mapping(Binder input, BatchMapper mapper, const std::vector<NamedArray>& columns,
               BatchOptions options);
Binder statistics(Binder input, StatsOptions options);
Binder regression(Binder input, LogregOptions options);
/// `init` may be empty.
Binder clustering(Binder input, KmeansOptions options, Binder init);

/// Sorts `input` by its first `keys` columns, which must be unique.
RelationPtr ordered_by_keys(RelationPtr input, std::size_t keys);

}  // namespace fanin::table
