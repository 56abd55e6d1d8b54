/* fanin's tables for C, and for languages that call C. The calls are those of fanin/table.hpp.
 *
 * - A call that can fail returns a status, and fanin_last_error() then says why. A call that is marked
 *   collective must be made by all ranks of the context, and fails on all of them or on none.
 * - A new handle is returned through the last argument, which is NULL after a failure. Free each handle once,
 *   in any order: a table keeps its context and its inputs alive. Freeing NULL does nothing.
 * - A list of strings ends with NULL, and NULL itself is the empty list. Strings are copied.
 * - Options are a list of "name=value", with the names of the C++ options. Flags are "true" or "false", and
 *   an option that is a list is repeated: FANIN_LIST("on=year", "on=station", "how=left").
 * - One thread at a time may use a context and its tables. */
#ifndef FANIN_H
#define FANIN_H

#include <mpi.h>
#include <stddef.h>
#include <stdint.h>

#include "fanin/arrow.h"

/* NOLINTBEGIN(modernize-use-using): this is C */
#ifdef __cplusplus
extern "C" {
#else
#define FANIN_LIST(...) ((const char* const[]){__VA_ARGS__, NULL})
#endif

/* NOLINTBEGIN(modernize-use-using): this is C. */
typedef const char* const* fanin_list;
typedef struct fanin_context fanin_context;
typedef struct fanin_table fanin_table;
/* A table's rows in this rank's memory. */
typedef struct fanin_rows fanin_rows;

typedef enum fanin_status {
  FANIN_OK = 0,
  FANIN_FAILED = 1,      /* Something went wrong on a rank. */
  FANIN_INPUT_ERROR = 2, /* Bad data. The message names the place. */
  FANIN_USAGE_ERROR = 3, /* An invalid call. */
  FANIN_CANCELLED = 4,
  FANIN_SUSPENDED = 5 /* The job saved a checkpoint on request. Run it again to resume. */
} fanin_status;

/* The message of this thread's last failure. It is valid until the next failure. */
const char* fanin_last_error(void);
/* The rank on which that failure arose, or -1 if it has not been shared with the other ranks. */
int fanin_last_error_rank(void);
const char* fanin_version(void);

/* ---- Contexts ----
 * Options: memory (such as 512M), scratch, metrics, overwrite_metrics, checkpoint_seconds, progress (true,
 * false or bar), and language (c or python), which sets the syntax of options in messages. */

/* For a program that has started MPI. It duplicates `comm`. Collective. */
fanin_status fanin_context_create(MPI_Comm comm, fanin_list options, fanin_context** context);
/* The same from a Fortran handle. */
fanin_status fanin_context_create_f(MPI_Fint comm, fanin_list options, fanin_context** context);
/* A context on MPI_COMM_WORLD. It initialises MPI if needed. Collective. */
fanin_status fanin_context_create_world(fanin_list options, fanin_context** context);
/* Finalises MPI if fanin_context_create_world has initialised it. */
void fanin_finalize(void);
/* Call it before this process starts a launcher. A shell under `srun --pty`, or a rank's child process,
 * inherits another launcher's environment variables without being a rank. This unsets them. */
void fanin_forget_inherited_launch(void);

int fanin_context_rank(const fanin_context* context);
int fanin_context_size(const fanin_context* context);
/* The first makes the running action, or else the next one, fail on every rank. One rank's call is enough.
 * The second asks a save with a checkpoint to save its progress and stop. Both are thread-safe and
 * async-signal-safe. */
void fanin_context_cancel(fanin_context* context);
void fanin_context_suspend(fanin_context* context);
/* Ends the work on a context, and writes its metrics. Ranks that are still in an action get an error instead
 * of waiting forever. It is optional. Collective. */
fanin_status fanin_context_close(fanin_context* context);
/* The same for a rank that has failed in its own code: the other ranks' action fails with `message`. If they
 * do not answer within seconds, it aborts the job. */
fanin_status fanin_context_abandon(fanin_context* context, const char* message);
/* Closes the context automatically at the start of MPI_Finalize, if it is still open then. */
fanin_status fanin_context_close_with_mpi(fanin_context* context);
void fanin_context_free(fanin_context* context);
/* Prints `message` and aborts all of MPI_COMM_WORLD. Any ranks may call it: the context's rank 0 acts at
 * once, and the others about 2 s later, so that a shared failure is printed once. `context` may be NULL. */
void fanin_abort(const fanin_context* context, const char* message);

/* ---- Arrays ---- */

typedef enum fanin_type {
  FANIN_CELL = 0,   /* Only in a schema: a cell of a text file, whose type depends on its use. */
  FANIN_NUMBER = 1, /* Only in a schema: a computed number, an integer or a float like its operands. */
  FANIN_INT8 = 2,
  FANIN_INT16 = 3,
  FANIN_INT32 = 4,
  FANIN_INT64 = 5,
  FANIN_UINT8 = 6,
  FANIN_UINT16 = 7,
  FANIN_UINT32 = 8,
  FANIN_UINT64 = 9,
  FANIN_FLOAT32 = 10,
  FANIN_FLOAT64 = 11,
  FANIN_TEXT = 12,    /* Fields of `width` bytes, padded with blanks or zeros. */
  FANIN_STRINGS = 13, /* Each element is a `const char*`, or NULL. */
  FANIN_BYTES = 14,   /* Fields of `width` bytes, padded with zeros alone. */
  FANIN_UTF32 = 15,   /* The same, of 32-bit code points. */
  FANIN_OFFSETS = 16  /* rows + 1 int64_t offsets into `text`. */
} fanin_type;

/* One rank's share of a column. Set what you need, and leave the rest zero. NaN and empty text are missing
 * values. */
typedef struct fanin_array {
  const char* name;
  const void* data;
  int64_t rows;
  int32_t type;                         /* A fanin_type. */
  int64_t row_stride;                   /* In bytes, such as a struct's size. 0 means contiguous. */
  int64_t components;                   /* k of an N x k column. */
  int64_t component_stride;             /* In bytes. 0 means contiguous. For x(n,k) in Fortran, set both. */
  int64_t width;                        /* Of a field of text, in bytes. */
  const char* units;                    /* For a time, CF units such as "days since 1850-01-01". */
  const char* calendar;                 /* Of a time. */
  const void* fill;                     /* A number of the array's type that stands for a missing value. */
  const uint8_t* mask;                  /* One byte for each element, row-major. Nonzero means missing. */
  const char* text;                     /* For FANIN_OFFSETS. */
  const struct fanin_array* dictionary; /* The elements are indices into it. A negative one is missing. */
} fanin_array;

/* ---- Sources ---- */

/* Options: those of fanin::ReadOptions, such as table, delimiter, skip and missing. Collective. */
fanin_status fanin_read_table(fanin_context* context, fanin_list paths, fanin_list options,
                              fanin_table** table);
/* This rank's rows. The structs are copied, but not the elements: each action reads those again, so they must
 * stay at the same address while any table derived from this one is in use. */
fanin_status fanin_from_arrays(fanin_context* context, const fanin_array* arrays, size_t count,
                               fanin_table** table);
/* The same, and calls `release(owner)` once no table needs the elements, or at once if it fails. If either
 * is NULL, nothing is called. */
fanin_status fanin_from_owned_arrays(fanin_context* context, const fanin_array* arrays, size_t count,
                                     void (*release)(void* owner), void* owner, fanin_table** table);
/* This rank's rows. Takes ownership of the stream, even on failure, and does not copy its batches. */
fanin_status fanin_from_arrow(fanin_context* context, struct ArrowArrayStream* stream, fanin_table** table);
void fanin_table_free(fanin_table* table);

/* ---- Operations, which are lazy and local ---- */

/* With `name` NULL, `expression` is "NAME=EXPRESSION". */
fanin_status fanin_let(const fanin_table* table, const char* name, const char* expression,
                       fanin_table** result);
fanin_status fanin_where(const fanin_table* table, const char* condition, fanin_table** result);
fanin_status fanin_select(const fanin_table* table, fanin_list columns, fanin_table** result);
/* Options of these two: weight, sort, depth. */
fanin_status fanin_group_by(const fanin_table* table, fanin_list keys, fanin_list aggregates,
                            fanin_list options, fanin_table** result);
fanin_status fanin_transform(const fanin_table* table, fanin_list keys, fanin_list aggregates,
                             fanin_list options, fanin_table** result);
/* Options: on, how, name. */
fanin_status fanin_join(const fanin_table* table, const fanin_table* other, fanin_list options,
                        fanin_table** result);
fanin_status fanin_order_by(const fanin_table* table, fanin_list columns, fanin_table** result);
fanin_status fanin_limit(const fanin_table* table, int64_t rows, fanin_table** result);
fanin_status fanin_union_with(const fanin_table* table, const fanin_table* other, fanin_table** result);
fanin_status fanin_cache(const fanin_table* table, fanin_table** result);
/* Options of these three: those in fanin/numeric_options.hpp. `init` may be NULL. */
fanin_status fanin_stats(const fanin_table* table, fanin_list options, fanin_table** result);
fanin_status fanin_logreg(const fanin_table* table, fanin_list options, fanin_table** result);
fanin_status fanin_kmeans(const fanin_table* table, const fanin_table* init, fanin_list options,
                          fanin_table** result);

/* ---- Actions, which are collective ---- */

/* Options: overwrite, pretty, command, checkpoint. `rows` may be NULL. */
fanin_status fanin_save(const fanin_table* table, const char* path, fanin_list options, int64_t* rows);
fanin_status fanin_count(const fanin_table* table, int64_t* rows);
/* The first gives all rows to every rank, and the second gives each rank its own. */
fanin_status fanin_collect(const fanin_table* table, fanin_rows** rows);
fanin_status fanin_collect_local(const fanin_table* table, fanin_rows** rows);
/* The same as a stream of one batch. Options: to (all, own or root), decode_times. */
fanin_status fanin_to_arrow(const fanin_table* table, fanin_list options, struct ArrowArrayStream* stream);
/* The table's columns, without any rows. It reads none. */
fanin_status fanin_schema(const fanin_table* table, fanin_rows** columns);
/* The query plan. The text is valid until this thread asks for another. */
fanin_status fanin_explain(const fanin_table* table, const char** plan);

/* ---- Collected rows. These calls are local. ---- */

/* The strings are valid as long as the rows are. Unknown ones are empty. */
typedef struct fanin_column {
  const char* name;
  int32_t type; /* A fanin_type, up to FANIN_TEXT. */
  const char* units;
  const char* calendar;
  fanin_list dimensions;
} fanin_column;

int64_t fanin_rows_size(const fanin_rows* rows);
int64_t fanin_rows_column_count(const fanin_rows* rows);
/* `index` counts from 0. */
fanin_status fanin_rows_column(const fanin_rows* rows, int64_t index, fanin_column* column);
/* The bytes of the column's longest value, as text. */
fanin_status fanin_rows_text_width(const fanin_rows* rows, const char* name, int64_t* width);
/* Copies the column `into->name` to `into->data`, which must be writable and hold `into->rows` rows.
 * - The type is numeric, FANIN_TEXT (padded with blanks) or FANIN_BYTES (with at least one zero). A value
 *   that an integer or a field cannot hold is an error.
 * - The strides are respected. With `components`, the columns are NAME[0], NAME[1], ...
 * - A missing value becomes `*fill`, or else NaN or empty text. In an integer it needs `fill` or `mask`,
 *   which is written to as well. */
fanin_status fanin_rows_read(const fanin_rows* rows, const fanin_array* into);
void fanin_rows_free(fanin_rows* rows);

/* ---- The caller's own functions ----
 * A callback must set `*error`: to NULL for success, or to a message, which fails the action on every rank.
 * Leaving it unset is a failure, so that an interrupted interpreter cannot silently lose rows.
 * A batch is a stream as from fanin_to_arrow, of which the callback may take ownership. Options: batch_rows,
 * decode_times. */

/* Called about 100 times a second during an action. `text` is for the terminal, and mostly empty: it is the
 * progress that would otherwise go to standard error. */
typedef void (*fanin_watcher)(void* user, const char* text, const char** error);
void fanin_context_watch(fanin_context* context, fanin_watcher watcher, void* user);

/* Maps one batch to new rows, and points `arrays` to them. They must stay valid until the next call. */
typedef void (*fanin_mapper)(void* user, struct ArrowArrayStream* batch, const fanin_array** arrays,
                             size_t* count, const char** error);
/* `columns` declares the names, types and units of the result. Their rows are ignored. */
fanin_status fanin_map_batches(const fanin_table* table, fanin_mapper mapper, void* user,
                               const fanin_array* columns, size_t count, fanin_list options,
                               fanin_table** result);

/* How to work on accumulators of the caller's own type. */
typedef struct fanin_aggregator {
  void* user;
  void (*load)(void* user, const void* bytes, size_t size, void** accumulator, const char** error);
  /* The bytes must stay valid until the next call. */
  void (*save)(void* user, void* accumulator, const void** bytes, size_t* size, const char** error);
  void (*add)(void* user, void* accumulator, struct ArrowArrayStream* batch, const char** error);
  void (*merge)(void* user, void* left, void* right, const char** error);
  void (*destroy)(void* user, void* accumulator);
} fanin_aggregator;
/* Adds each partition's batches to a copy of the serialised accumulator `zero`, then merges along a tree.
 * Every rank gets the result, and must destroy it. More options: depth, neutral_zero. Collective. */
fanin_status fanin_tree_aggregate(const fanin_table* table, const fanin_aggregator* aggregator,
                                  const void* zero, size_t zero_size, fanin_list options, void** result);
/* NOLINTEND(modernize-use-using) */

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-use-using) */
#endif
