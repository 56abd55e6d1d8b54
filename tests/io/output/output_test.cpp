#include "fanin/detail/io/output.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <deque>
#include <limits>
#include <random>

#include "fanin/detail/io/source.hpp"
#include "support/support.hpp"

namespace fanin::io {
namespace {

namespace fs = std::filesystem;
using namespace fanin::testing;
using namespace std::string_view_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Row = std::vector<Value>;

constexpr Value nothing{};
constexpr std::int64_t least_int = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t greatest_int = std::numeric_limits<std::int64_t>::max();
constexpr Int128 two_to_64 = Int128{1} << 64;

class Outputs : public ::testing::Test {
 protected:
  /// Row i is part i / `part_rows`, and the parts go round the ranks.
  void write_rows(Output& output, const std::vector<std::string>& names, const std::vector<Row>& rows,
                  std::size_t part_rows = 1) {
    std::vector<OutputColumn> columns;
    columns.reserve(names.size());
    for (const std::string& name : names) columns.push_back({name});
    output.start(columns);
    std::vector<ColumnBuffer> buffers(names.size());
    std::vector<Column> batch(names.size());
    runtime.comm.collectively("write", [&] {
      for (int part = world_rank(); part * part_rows < rows.size(); part += world_size()) {
        const std::size_t count = std::min(part_rows, rows.size() - part * part_rows);
        for (std::size_t column = 0; column < names.size(); ++column) {
          ColumnBuffer& buffer = buffers[column];
          buffer.clear();
          for (std::size_t row = 0; row < count; ++row) {
            const Value& value = rows[part * part_rows + row][column];
            const auto* text = std::get_if<std::string_view>(&value);
            buffer.set(row, text != nullptr ? buffer.keep(*text) : value);
          }
          batch[column] = buffer.view();
        }
        output.write(part, count, batch);
      }
    });
  }

  std::string save(const fs::path& name, const std::vector<std::string>& names, const std::vector<Row>& rows,
                   std::optional<Format> format = {}, std::size_t part_rows = 1) {
    std::string path = name.has_parent_path() ? name : folder / name;
    const auto output = open_output(runtime, {path, format.value_or(format_of(path)), true});
    write_rows(*output, names, rows, part_rows);
    EXPECT_EQ(output->commit(), rows.size());
    return path;
  }

  void expect_rows(const std::string& path, const std::vector<ColumnRequest>& requests,
                   const std::vector<Row>& rows) {
    const auto source = find_table(runtime, {path}, {.partitions = 1})->open(requests);
    if (source->placement().owner(0) != world_rank()) return;
    std::size_t next = 0;
    const std::string error = error_of([&] {
      source->read(0, [&](const Batch& batch) {
        for (std::size_t row = 0; row < batch.rows; ++row) {
          for (std::size_t i = 0; i < requests.size(); ++i) {
            EXPECT_TRUE(next + row < rows.size() && batch.columns[i][row] == rows[next + row][i])
                << path << ", row " << next + row << ", column " << i;
          }
        }
        next += batch.rows;
      });
    });
    EXPECT_EQ(error, "(no error)");
    EXPECT_EQ(next, rows.size()) << path;
  }

  std::vector<std::string> listing() {
    MPI_Barrier(MPI_COMM_WORLD);
    std::vector<std::string> names;
    for (const auto& entry : fs::directory_iterator(folder)) names.push_back(entry.path().filename());
    std::ranges::sort(names);
    MPI_Barrier(MPI_COMM_WORLD);
    return names;
  }

  detail::Runtime runtime{MPI_COMM_WORLD, {.memory = detail::Budget::minimum}};
  fs::path folder = shared_folder();
};

TEST_F(Outputs, EndingsChooseTheFormat) {
  EXPECT_EQ(format_of("a.TSV"), Format::tsv);
  EXPECT_EQ(format_of("a.csv.h5"), Format::hdf5);
  EXPECT_EQ(format_of("a.NC"), Format::netcdf);
  EXPECT_EQ(format_of("a.pq"), Format::parquet);
  EXPECT_EQ(format_of("a.h5/result"), Format::csv);
  EXPECT_EQ(format_of("a.tsv.zst"), Format::tsv);
  EXPECT_EQ(format_of("a.GZ"), Format::csv);
  EXPECT_THAT(error_of([&] { format_of("a.h5.gz"); }), HasSubstr("only text"));
  EXPECT_EQ(format_of("run.1e-3"), Format::csv);
  for (const std::string ending : {".xz", ".nc3", ".zarr", ".npz", ".orc", ".fits", ".png", ".json"})
    EXPECT_THAT(error_of([&] { format_of("a.csv" + ending); }),
                HasSubstr("cannot write " + ending + " files"));
}

TEST_F(Outputs, TextIsNotWrittenUnderAnotherFormatsEnding) {
  const auto refusal = [&](const char* name, Format format) {
    return error_of([&] { open_output(runtime, {folder / name, format}); });
  };
  EXPECT_THAT(refusal("a.h5", Format::csv), HasSubstr("names HDF5"));
  EXPECT_THAT(refusal("a.json", Format::csv), HasSubstr("cannot write .json files"));
  EXPECT_THAT(refusal("a.tar.gz", Format::lines), HasSubstr("cannot write .tar files"));
  EXPECT_THAT(refusal("a.gz", Format::pretty), HasSubstr("not compressed"));
  EXPECT_EQ(refusal("a.jsonl.gz", Format::lines), "(no error)");
  EXPECT_EQ(refusal("a.json", Format::lines), "(no error)");
}

TEST_F(Outputs, CsvQuotesOnlyWhatWouldBeMisread) {
  const std::vector<Row> rows{{"two words"sv, 0.1},   {"a,b"sv, 1e21},        {"say \"hi\""sv, -0.0},
                              {" edge"sv, least_int}, {"#tag"sv, -two_to_64}, {"a\nb"sv, "#f00"sv},
                              {"a;b"sv, nothing},     {nothing, nothing},     {nothing, 100000.0}};
  EXPECT_EQ(
      read_file(save("a.csv", {"#k", "v w"}, rows)),
      "\"#k\",v w\ntwo words,0.1\n\"a,b\",1e+21\n\"say \"\"hi\"\"\",-0.0\n\" edge\",-9223372036854775808\n"
      "\"#tag\",-18446744073709551616\n\"a\nb\",#f00\n\"a;b\",\n,\"\"\n,100000\n");
}

TEST_F(Outputs, RandomTablesReadBackUnchanged) {
  const std::vector<std::string_view> pieces{"a", "b", " ",  "\t", ",", ";", "|", "\"", "#", "\xEF\xBB\xBF",
                                             "é", "7", "NA", "\n", "\r"};
  std::mt19937_64 random(1);
  for (int round = 0; round < 60; ++round) {
    const std::string name = std::array{"a.csv", "a.tsv", "a.h5"}[round % 3];
    const std::size_t usable = pieces.size() - (name == "a.tsv" ? 2 : 0);
    const std::size_t keys = 1 + random() % 3;
    const bool with_number = random() % 2 == 0;
    std::vector<std::string> names{"first key", "b;", "c"};
    names.resize(keys);
    std::vector<ColumnRequest> requests;
    requests.reserve(keys + 1);
    for (const std::string& key : names) requests.push_back({key, Reading::key});
    if (with_number) requests.push_back({names.emplace_back("v"), Reading::number});

    std::deque<std::string> texts;
    std::vector<Row> rows(random() % 12);
    for (Row& row : rows) {
      for (std::size_t key = 0; key < keys; ++key) {
        std::string& text = texts.emplace_back();
        for (std::size_t left = random() % (round < 30 ? 4 : 30); left > 0; --left)
          text += pieces[random() % usable];
        row.push_back(text.empty() ? nothing : std::string_view(text));
      }
      const double fraction =
          std::ldexp(static_cast<double>(random() >> 11 | 1), -1 - static_cast<int>(random() % 1000));
      if (with_number) row.push_back(random() % 4 == 0 ? nothing : fraction);
    }
    SCOPED_TRACE("round " + std::to_string(round));
    expect_rows(save(name, names, rows), requests, rows);
  }
}

TEST_F(Outputs, TsvRefusesLineBreaks) {
  EXPECT_THAT(error_of([&] { save("a.tsv", {"k"}, {{"a\nb"sv}}); }), HasSubstr("write CSV"));
  EXPECT_THAT(listing(), IsEmpty());
}

TEST_F(Outputs, LinesAreWrittenAsTheyAre) {
  EXPECT_EQ(read_file(save("a.txt", {"line"}, {{" a,\"b\""sv}, {""sv}, {"#"sv}}, Format::lines)),
            " a,\"b\"\n\n#\n");
}

TEST_F(Outputs, PrettyAlignsAcrossRanksAndEscapes) {
  const std::string text = read_file(
      save("a.txt", {"k", "sum"}, {{"é"sv, 1L}, {"日本語"sv, 1234.5}, {"b"sv, nothing}}, Format::pretty));
  EXPECT_EQ(text, "k          sum\n------  ------\né            1\n日本語  1234.5\nb\n");
  EXPECT_EQ(read_file(save("b.txt", {"\33[2J"}, {{"\33]0;\n\a"sv}}, Format::pretty)).find_first_of("\33\a"),
            std::string::npos);
}

TEST_F(Outputs, Hdf5KeepsEveryValue) {
  const std::vector<std::string> names{"int", "uint", "mixed", "text", "none"};
  const std::vector<ColumnRequest> requests{{"int"}, {"uint"}, {"mixed"}, {"text"}, {"none"}};
  const std::vector<Row> rows{{least_int, two_to_64 - 1, 1L << 60, "µ"sv, nothing},
                              {nothing, nothing, 0.5, 12L, nothing},
                              {7L, 1L, nothing, nothing, nothing}};
  std::vector<Row> stored = rows;
  stored[0][2] = 0x1p60;
  stored[1][3] = "12"sv;
  expect_rows(save("a.h5", names, rows), requests, stored);
  expect_rows(save("empty.h5", names, {}), requests, {});
}

TEST_F(Outputs, Hdf5RefusesWhatItWouldChange) {
  const std::vector<std::pair<std::vector<Row>, std::string>> cases{
      {{{two_to_64}}, "beyond 64 bits"},
      {{{-1L}, {two_to_64 - 1}}, "beyond 64 bits"},
      {{{(1L << 53) + 1}, {0.5}}, "a float would round"},
      {{{least_int}, {greatest_int}, {nothing}}, "both ends"},
      {{{"a\0b"sv}}, "zero byte"}};
  for (const auto& refused : cases) {
    EXPECT_THAT(error_of([&] { save("a.h5", {"x"}, refused.first); }),
                AllOf(HasSubstr(refused.second), HasSubstr("CSV")));
  }
  EXPECT_THAT(listing(), IsEmpty());
}

TEST_F(Outputs, LargeResultsSpillAndReachAFolderThatOnlyOneRankSees) {
  const std::string filler(300, 'x');
  std::vector<Row> rows;
  for (std::int64_t i = 0; i < 8000L * world_size(); ++i)
    rows.push_back({i, std::string_view(filler).substr(i % 7)});
  const fs::path before = fs::current_path();
  const fs::path own = folder / std::to_string(world_rank());
  fs::create_directory(own);
  fs::current_path(own);
  for (const std::string name : {"a.csv", "a.h5"}) {
    expect_rows(save(name, {"i", "text"}, rows, {}, 1000), {{"i"}, {"text"}}, rows);
    save("./" + name, {"i", "text"}, rows, {}, 1000);
    expect_rows(folder / "0" / name, {{"i"}, {"text"}}, rows);
  }
  EXPECT_EQ(fs::is_empty(own), world_rank() != 0);
  EXPECT_GT(runtime.recorder.finished().memory_bytes_spilled, 0);
  fs::current_path(before);
}

TEST_F(Outputs, PartsAreWrittenInOrderWhileTheyAreProduced) {
  std::mt19937 random(1);
  for (const int parts : {0, 1, 5, 40}) {
    std::vector<int> owners;
    std::vector<std::int64_t> starts{0};
    std::string expected = "n\n";
    for (int part = 0; part < parts; ++part) {
      owners.push_back(static_cast<int>(random() % world_size()));
      // Some parts are empty, and some are several pieces long.
      starts.push_back(starts.back() + (random() % 3 == 0 ? 0 : part % 16 == 1 ? 400'000 : random() % 3000));
    }
    for (std::int64_t number = 0; number < starts.back(); ++number) expected += std::to_string(number) + '\n';

    const std::string path = folder / "growing.csv";
    const auto output = open_output(runtime, {path, Format::csv, true});
    EXPECT_TRUE(output->writes_early());
    runtime.comm.collectively("write", [&] {
      output->start({{"n"}});
      const std::uint64_t rows = output->commit(detail::Placement(owners), [&](int part) {
        std::vector<Number> numbers;
        for (std::int64_t number = starts[part]; number < starts[part + 1]; ++number)
          numbers.push_back({number});
        const Column column{.present = bit(Kind::integer), .numbers = numbers.data()};
        output->write(part, numbers.size(), {&column, 1});
      });
      EXPECT_EQ(rows, starts.back());
    });
    EXPECT_TRUE(read_file(path) == expected) << parts;
  }
}

TEST_F(Outputs, APartThatFailsWhileOthersWaitForItLeavesNothing) {
  const auto output = open_output(runtime, {folder / "failing.csv"});
  const auto write = [&] {
    output->start({{"n"}});
    output->commit(detail::Placement(world_size(), world_size()), [](int part) {
      if (part == 0) throw Error("no such part");
    });
  };
  EXPECT_THAT(error_of([&] { runtime.comm.collectively("write", write); }), HasSubstr("no such part"));
  if (world_rank() == 0) {
    EXPECT_TRUE(fs::is_empty(folder));
  }
}

TEST_F(Outputs, RefusesBeforeAnyWork) {
  const std::string old = write_file(folder / "a.csv", "old");
  EXPECT_THAT(error_of([&] { open_output(runtime, {old}); }), HasSubstr("pass overwrite = true"));
  EXPECT_THAT(error_of([&] { open_output(runtime, {folder / "no" / "a.csv"}); }), HasSubstr("No such file"));
  EXPECT_THAT(error_of([&] { open_output(runtime, {folder, Format::csv, true}); }), HasSubstr("is a folder"));
  EXPECT_THAT(error_of([&] { open_output(runtime, {"", Format::hdf5}); }), HasSubstr("name a file"));
  EXPECT_THAT(listing(), ElementsAre("a.csv"));
}

TEST_F(Outputs, KeepsAFileThatAppearsMeanwhile) {
  const auto output = open_output(runtime, {folder / "a.csv"});
  write_rows(*output, {"k"}, {{1L}});
  const std::string other = write_file(folder / "a.csv", "theirs");
  EXPECT_THAT(error_of([&] { output->commit(); }), HasSubstr("already exists"));
  EXPECT_EQ(read_file(other), "theirs");
  EXPECT_THAT(listing(), ElementsAre("a.csv"));
}

TEST_F(Outputs, AnOlderResultSurvivesAFailedWriteOnTheLastRank) {
  const std::string filler(1000, 'x');
  const std::vector<Row> rows(700, {std::string_view(filler)});
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{100'000, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  for (const std::string name : {"a.csv", "a.h5"}) {
    const std::string old = write_file(folder / name, "old");
    if (world_rank() == world_size() - 1) setrlimit(RLIMIT_FSIZE, &small);
    const std::string error = error_of([&] { save(name, {"k"}, rows, {}, 10); });
    setrlimit(RLIMIT_FSIZE, &before);
    EXPECT_THAT(error, HasSubstr("cannot write " + old));
    EXPECT_EQ(read_file(old), "old");
  }
  std::signal(SIGXFSZ, handler);
  EXPECT_THAT(listing(), ElementsAre("a.csv", "a.h5"));
}

TEST_F(Outputs, ReportsAFullDeviceAndAClosedPipe) {
  EXPECT_THAT(error_of([&] { save("/dev/full", {"k"}, {{1L}, {2L}}); }), HasSubstr("No space left"));

  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  const auto output = open_output(runtime, {"/dev/fd/" + std::to_string(ends[1])});
  for (const int end : ends) close(end);
  write_rows(*output, {"k"}, {{1L}, {2L}});
  EXPECT_THAT(error_of([&] { output->commit(); }), HasSubstr("Broken pipe"));
}

TEST_F(Outputs, ReplacesALinksTargetAndKeepsItPrivate) {
  const std::string target = write_file(folder / "target", "old");
  if (world_rank() == 0) {
    fs::permissions(target, fs::perms::owner_read | fs::perms::owner_write);
    fs::create_symlink("target", folder / "a.csv");
  }
  save("a.csv", {"k"}, {{1L}});
  EXPECT_EQ(read_file(target), "k\n1\n");
  EXPECT_EQ(fs::status(target).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_THAT(listing(), ElementsAre("a.csv", "target"));
}

TEST_F(Outputs, AnyNameThatTheFileSystemTakesWorks) {
  for (const std::string& name : {std::string("nfs:12:30.h5"), std::string(252, 'x') + ".h5"})
    expect_rows(save(name, {"k"}, {{1L}, {2L}}), {{"k"}}, {{1L}, {2L}});
  EXPECT_THAT(error_of([&] { open_output(runtime, {folder / std::string(256, 'x')}); }),
              HasSubstr("too long"));
}

TEST_F(Outputs, Hdf5HoldsManyColumns) {
  std::vector<std::string> names;
  Row row;
  for (std::int64_t i = 0; i < 100; ++i) names.push_back("c" + std::to_string(i)), row.emplace_back(i);
  expect_rows(save("a.h5", names, {row, row}), {{"c0"}, {"c57"}, {"c99"}}, {{0L, 57L, 99L}, {0L, 57L, 99L}});
}

}  // namespace
}  // namespace fanin::io
