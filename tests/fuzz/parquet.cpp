// Reads any bytes as a Parquet file. Each column must be refused with an `Error`, or give as many rows as
// the plan has.

#include <fcntl.h>
#include <mpi.h>
#include <sanitizer/lsan_interface.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "fanin/detail/base/file.hpp"
#include "fanin/detail/base/hash.hpp"
#include "io/parquet_module.hpp"
#include "io/row_filter.hpp"

namespace {

using namespace fanin;
using namespace fanin::io;

detail::Runtime* runtime = nullptr;
volatile std::uint64_t digest = 0;

void look_at(const Column& column, std::size_t rows) {
  for (std::size_t row = 0; row < rows; ++row) {
    if (column.kind(row) != Kind::text) continue;
    if (column.texts[row].empty()) std::abort();
    digest = detail::hash_bytes({column.texts[row].data(), column.texts[row].size() + detail::padding_bytes});
  }
}

/// Makes the reader decode the statistics.
class CuriousFilter final : public RowFilter {
 public:
  bool has_conditions() const override { return true; }
  bool uses(std::size_t /*request*/) const override { return true; }
  bool may_pass(const std::string& /*path*/) override { return true; }
  std::vector<bool> may_pass(std::size_t parts, std::span<const KnownValues> known,
                             const Origin& /*file*/) override {
    for (const KnownValues& values : known) look_at(values.least, parts), look_at(values.greatest, parts);
    return std::vector<bool>(parts, true);
  }
};

void read_column(TableFiles& table, const ColumnRequest& request) try {
  const auto source = table.scan({request}, {std::make_shared<CuriousFilter>()});
  runtime->comm.collectively("read", [&] {
    // Backwards, so that it skips rows to reach a partition.
    for (int partition = source->placement().partitions(); partition-- > 0;) {
      std::uint64_t rows = 0;
      source->read(partition, [&](const Batch& batch) {
        look_at(batch.columns[0], batch.rows);
        rows += batch.rows;
        // A few bytes may well hold billions of rows.
        if (rows > 20'000) throw Error("enough");
      });
      if (rows != source->rows(partition)) std::abort();
    }
  });
} catch (const Error& error) {
  // Any other exception of a collective operation comes as an `Error` of this kind.
  if (error.kind() == Error::Kind::failed && error.cause() != "enough") throw;
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const __lsan::ScopedDisabler lasts_until_exit;
  MPI_Init(nullptr, nullptr);
  // libFuzzer saves the input of a crash only if MPI's handlers are gone.
  for (const int signal : {SIGABRT, SIGBUS, SIGFPE}) std::signal(signal, SIG_DFL);
  runtime = new detail::Runtime(MPI_COMM_SELF, {.memory = 64 << 20});
  parquet_module();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const detail::File memory(memfd_create("table", 0), "table");
  memory.write(bytes);
  const InputFile file{.path = "/proc/self/fd/" + std::to_string(memory.descriptor()), .size = size};
  const auto table = parquet_module().find_table(*runtime, {file}, file.path, {.partitions = 2});
  std::vector<ColumnInfo> columns;
  try {
    columns = table->columns({});
  } catch (const Error& error) {
    if (error.kind() == Error::Kind::failed) throw;
  }
  constexpr std::size_t most_columns = 2;
  for (const ColumnInfo& column : std::span(columns).last(std::min(columns.size(), most_columns)))
    read_column(*table, {column.name, size % 2 == 0 ? Reading::key : Reading::any});
  return 0;
}
