// How datasets are cut and read. The rules for types and attributes are tested on files from h5py, in
// tests/program/test_hdf5.py.

#include <fcntl.h>

#include <map>
#include <numeric>
#include <random>
#include <thread>

#include "fanin/detail/base/file.hpp"
#include "fanin/detail/io/source.hpp"
#include "io/hdf5/attribute.hpp"
#include "io/hdf5/box.hpp"
#include "support/support.hpp"

namespace fanin::io::hdf5 {
namespace {

using namespace fanin::testing;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// A filter that changes nothing, and counts the chunks that are read through it.
constexpr H5Z_filter_t counting_filter = 300;
std::uint64_t chunks_decoded = 0;

/// A dataset whose cells hold their own numbers.
struct Numbered {
  std::string name;
  Shape shape;
  hid_t type = H5T_STD_I64LE;
  Shape chunk;
  std::vector<H5Z_filter_t> filters;
};

class Hdf5Tables : public ::testing::Test {
 protected:
  Hdf5Tables() {
    const auto count = [](unsigned flags, std::size_t, const unsigned*, std::size_t bytes, std::size_t*,
                          void**) {
      chunks_decoded += (flags & H5Z_FLAG_REVERSE) != 0 ? 1 : 0;
      return bytes;
    };
    const H5Z_class2_t filter{H5Z_CLASS_T_VERS, counting_filter, 1, 1, "counting", nullptr, nullptr, count};
    check(H5Zregister(&filter));
  }

  std::string make_file(const std::vector<Numbered>& datasets) {
    std::string path = folder / (std::to_string(files_made++) + ".h5");
    if (world_rank() == 0) {
      const Handle file(H5Fcreate(path.c_str(), H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT));
      write_attribute(file, "title", "made up");
      for (const Numbered& dataset : datasets) add_dataset(file, dataset);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return path;
  }

  /// With v(y, x), its two dimension scales, and a plain dataset.
  std::string make_grid() {
    std::string path = make_file({{"y", {2}}, {"x", {3}}, {"v", {2, 3}}, {"plain", {2}}});
    if (world_rank() == 0) {
      const Handle file(H5Fopen(path.c_str(), H5F_ACC_RDWR, H5P_DEFAULT));
      std::array<hobj_ref_t, 2> scales{};
      for (std::size_t axis = 0; const char* name : {"y", "x"}) {
        write_attribute(Handle(H5Dopen2(file, name, H5P_DEFAULT)), "CLASS", "DIMENSION_SCALE");
        check(H5Rcreate(&scales.at(axis++), file, name, H5R_OBJECT, -1));
      }
      const std::array lists{hvl_t{1, scales.data()}, hvl_t{1, &scales[1]}};
      const Handle type(H5Tvlen_create(H5T_STD_REF_OBJ));
      const Handle space(H5Screate_simple(1, Shape{2}.data(), nullptr));
      const Handle attribute(
          H5Acreate_by_name(file, "v", "DIMENSION_LIST", type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
      check(H5Awrite(attribute, type, lists.data()));
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return path;
  }

  static void add_dataset(hid_t file, const Numbered& wanted) {
    const int axes = static_cast<int>(wanted.shape.size());
    const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
    if (!wanted.chunk.empty()) check(H5Pset_chunk(creation, axes, wanted.chunk.data()));
    const unsigned level = 1;
    for (const H5Z_filter_t id : wanted.filters) {
      check(H5Pset_filter(creation, id, 0, id == H5Z_FILTER_DEFLATE ? 1 : 0, &level));
    }
    const Shape unlimited(axes, H5S_UNLIMITED);
    const Handle space(
        H5Screate_simple(axes, wanted.shape.data(), wanted.chunk.empty() ? nullptr : unlimited.data()));
    const Handle dataset(
        H5Dcreate2(file, wanted.name.c_str(), wanted.type, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    std::vector<std::int64_t> numbers(cell_count(wanted.shape));
    std::iota(numbers.begin(), numbers.end(), 0);
    check(H5Dwrite(dataset, H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, numbers.data()));
    write_attribute(dataset, "units", "m");
  }

  void read_own(TableSource& source, detail::FunctionRef<void(int partition, const Batch&)> visit) {
    runtime.comm.collectively("read", [&] {
      for (const int partition : source.placement().owned_by(world_rank())) {
        source.read(partition, [&](const Batch& batch) { visit(partition, batch); });
      }
    });
  }

  std::vector<std::uint64_t> summed(std::vector<std::uint64_t> values) {
    runtime.comm.collectively("sum", [&] { runtime.comm.sum(values); });
    return values;
  }

  std::vector<std::uint64_t> partition_rows(TableSource& source) {
    std::vector<std::uint64_t> rows(source.placement().partitions());
    read_own(source, [&](int partition, const Batch& batch) { rows[partition] += batch.rows; });
    return summed(rows);
  }

  detail::Runtime runtime{MPI_COMM_WORLD, {}};
  std::filesystem::path folder = shared_folder();
  int files_made = 0;
};

std::int64_t number_at(const Column& column, std::size_t row) {
  return column.kind(row) == Kind::real ? static_cast<std::int64_t>(column.numbers[row].real)
                                        : column.numbers[row].integer;
}

Numbered random_layout(std::mt19937& random, std::string name, const Shape& shape) {
  const std::array types{H5T_STD_I64LE,  H5T_STD_U64BE,  H5T_STD_I32LE,     H5T_STD_U32BE,
                         H5T_IEEE_F32LE, H5T_IEEE_F64BE, H5T_NATIVE_LDOUBLE};
  const std::vector<std::vector<H5Z_filter_t>> pipelines{
      {},
      {H5Z_FILTER_DEFLATE},
      {H5Z_FILTER_SHUFFLE, H5Z_FILTER_DEFLATE},
      {H5Z_FILTER_SHUFFLE, H5Z_FILTER_DEFLATE, H5Z_FILTER_FLETCHER32},
      {H5Z_FILTER_FLETCHER32, H5Z_FILTER_SHUFFLE, H5Z_FILTER_DEFLATE},
      {H5Z_FILTER_SHUFFLE}};
  Numbered dataset{std::move(name), shape, types[random() % types.size()]};
  if (random() % 4 == 0) return dataset;
  for (const hsize_t length : shape)
    dataset.chunk.push_back(1 + length / 12 + random() % length / (1 + random() % 4));
  dataset.filters = pipelines[random() % pipelines.size()];
  return dataset;
}

TEST_F(Hdf5Tables, EveryCellIsReadOnceWhateverTheLayoutsAndCuts) {
  std::mt19937 random(1);
  for (int round = 0; round < 45; ++round) {
    Shape shape(1 + round % 3);
    for (hsize_t& length : shape) length = 1 + random() % std::array{30000, 250, 45}[round % 3];
    Shape vectors = shape;
    const std::int64_t width = 2 + random() % 3;
    vectors.push_back(width);
    const std::string path = make_file({random_layout(random, "a", shape), random_layout(random, "b", shape),
                                        random_layout(random, "v", vectors)});
    const auto source = find_table(runtime, {path}, {.partitions = 1 + random() % 20})
                            ->open({{"a"}, {"v[" + std::to_string(width - 1) + "]"}, {"b"}, {"v[1]"}});

    std::vector<std::uint64_t> visits(cell_count(shape));
    std::uint64_t mismatches = 0;
    read_own(*source, [&](int, const Batch& batch) {
      for (std::size_t row = 0; row < batch.rows; ++row) {
        const std::int64_t cell = number_at(batch.columns[0], row);
        ++visits.at(cell);
        mismatches += number_at(batch.columns[1], row) != (cell + 1) * width - 1 ||
                      number_at(batch.columns[2], row) != cell ||
                      number_at(batch.columns[3], row) != cell * width + 1;
      }
    });
    EXPECT_EQ(mismatches, 0) << "round " << round;
    const std::vector<std::uint64_t> rows = partition_rows(*source);
    for (int partition = 0; partition < std::ssize(rows); ++partition)
      EXPECT_EQ(source->rows(partition), rows[partition]) << "round " << round;
    EXPECT_EQ(std::ranges::count(summed(visits), 1), cell_count(shape)) << "round " << round;
  }
}

TEST_F(Hdf5Tables, NoChunkIsDecodedTwice) {
  const auto counted = [](const char* name, const Shape& shape, const Shape& chunk) {
    return Numbered{name, shape, H5T_STD_I64LE, chunk, {counting_filter}};
  };
  const std::string path =
      make_file({counted("a", {200'000}, {20'000}), counted("b", {200'000}, {8'000}),
                 counted("v", {200'000, 3}, {40'000, 1}), counted("grid", {90, 60, 50}, {45, 30, 20})});
  const std::vector<std::pair<std::vector<ColumnRequest>, std::uint64_t>> cases{
      {{{"a"}, {"b"}, {"a"}}, 10 + 25}, {{{"v[0]"}, {"v[1]"}, {"a"}}, 2 * 5 + 10}, {{{"grid"}}, 2 * 2 * 3}};
  for (const auto& [requests, chunks] : cases) {
    chunks_decoded = 0;
    partition_rows(*find_table(runtime, {path}, {.partitions = 7})->open(requests));
    EXPECT_THAT(summed({chunks_decoded}), ElementsAre(chunks));
  }
}

TEST_F(Hdf5Tables, PartitionsAreEvenAcrossFilesAndDoNotDependOnRanks) {
  const std::vector<std::string> paths{make_file({{"x", {10}}}), make_file({}), make_file({{"x", {0}}}),
                                       make_file({{"x", {2}}})};
  EXPECT_THAT(partition_rows(*find_table(runtime, paths, {.partitions = 4})->open({{"x"}})),
              ElementsAre(3, 3, 3, 3));
  EXPECT_THAT(partition_rows(*find_table(runtime, paths, {})->open({})), ElementsAre(12));

  const auto large = find_table(runtime, {make_file({{"x", {3 << 17}}})}, {})->open({{"x"}});
  const Counts before = runtime.recorder.finished();
  EXPECT_THAT(partition_rows(*large), ElementsAre(1 << 17, 1 << 17, 1 << 17));
  EXPECT_EQ(large->weight(1), 1 << 20);
  const Counts& after = runtime.recorder.finished();
  EXPECT_THAT(summed({after.input_records - before.input_records, after.input_bytes - before.input_bytes}),
              ElementsAre(3 << 17, 3 << 20));
}

TEST_F(Hdf5Tables, ABatchKnowsItsPlaceAndAttributes) {
  const std::string path = make_file({{"x", {5000}}});
  read_own(*find_table(runtime, {path}, {.partitions = 2})->open({{"x"}}), [&](int, const Batch& batch) {
    EXPECT_EQ(batch.origin.locate(3),
              path + ", /, row " + std::to_string(batch.columns[0].numbers[3].integer));
    EXPECT_TRUE(batch.origin.attribute("/title") == std::vector{Value("made up")});
    EXPECT_TRUE(batch.origin.attribute("/x/units") == std::vector{Value("m")});
    EXPECT_TRUE(batch.origin.column_attribute(0, "units") == Value("m"));
    EXPECT_TRUE(batch.origin.attribute("/no/such").empty());
  });
}

TEST_F(Hdf5Tables, ColumnsKnowTheirTypesAndUnits) {
  const auto table = find_table(
      runtime,
      {make_file({{"a", {9}, H5T_IEEE_F32BE}, {"b", {9}, H5T_STD_U16LE}, {"c", {9}, H5T_IEEE_F64LE}})}, {});
  const std::vector<ColumnInfo> columns = table->columns({});
  ASSERT_EQ(columns.size(), 3);
  EXPECT_EQ(columns[0].type, ColumnType::float32);
  EXPECT_EQ(columns[1].type, ColumnType::uint16);
  EXPECT_EQ(columns[2].units, "m");
  read_own(*table->open({{"a"}, {"c"}}), [&](int, const Batch& batch) {
    EXPECT_TRUE(batch.columns[0].float32);
    EXPECT_FALSE(batch.columns[1].float32);
  });
}

TEST_F(Hdf5Tables, AGridVariableNamesItsDimensions) {
  const auto table = find_table(runtime, {make_grid()}, {});
  std::map<std::string, std::vector<std::string>> dimensions;
  for (const ColumnInfo& column : table->columns({"v[0]"})) dimensions[column.name] = column.dimensions;
  EXPECT_THAT(dimensions["v"], ElementsAre("y", "x"));
  EXPECT_THAT(dimensions["v[0]"], ElementsAre("y"));
  EXPECT_THAT(dimensions["x"], ElementsAre("x"));
  EXPECT_THAT(dimensions.at("plain"), ElementsAre());
}

TEST_F(Hdf5Tables, AFileThatIsRewrittenBetweenTwoPartitionsStopsTheJob) {
  const std::string path = make_file({{"x", {100}}});
  const auto source = find_table(runtime, {path}, {.partitions = 2 * world_size()})->open({{"x"}});
  const std::string other = read_file(make_file({{"x", {100}, H5T_IEEE_F64LE}}));
  std::this_thread::sleep_for(std::chrono::milliseconds(20));  // Longer than a tick of the kernel's clock.
  const auto rewrite = [&](int partition, const Batch&) {
    if (partition == 0) detail::File(path, O_WRONLY).write_at(0, other);
  };
  EXPECT_THAT(error_of([&] { read_own(*source, rewrite); }), HasSubstr("changed while the job ran"));
}

TEST_F(Hdf5Tables, AFileThatShrinksAfterPlanningStopsTheJob) {
  const std::string path = make_file({{"x", {100}}});
  const auto source = find_table(runtime, {path}, {})->open({{"x"}});
  write_file(path, read_file(make_file({{"x", {50}}})));
  EXPECT_THAT(error_of([&] { partition_rows(*source); }), HasSubstr("changed while the job ran"));
}

}  // namespace
}  // namespace fanin::io::hdf5
