#include <mpi.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#include "support/support.hpp"

namespace fanin::testing {
namespace {

std::filesystem::path root_folder() {
  static const long id = [] {
    long pid = getpid();
    MPI_Bcast(&pid, 1, MPI_LONG, 0, MPI_COMM_WORLD);
    return pid;
  }();
  return std::filesystem::temp_directory_path() / ("fanin-test-" + std::to_string(id));
}

/// Ranks other than 0 print their failures and nothing else.
class FailurePrinter : public ::testing::EmptyTestEventListener {
  void OnTestPartResult(const ::testing::TestPartResult& result) override {
    if (result.failed()) std::cerr << "rank " << world_rank() << ": " << result << '\n';
  }
};

}  // namespace

int world_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

int world_size() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

std::filesystem::path shared_folder() {
  static int made = 0;
  auto folder = root_folder() / std::to_string(made++);
  if (world_rank() == 0) std::filesystem::create_directories(folder);
  MPI_Barrier(MPI_COMM_WORLD);
  return folder;
}

std::string write_file(const std::filesystem::path& path, std::string_view content) {
  MPI_Barrier(MPI_COMM_WORLD);
  if (world_rank() == 0) std::ofstream(path, std::ios::binary) << content;
  MPI_Barrier(MPI_COMM_WORLD);
  return path;
}

std::string read_file(const std::filesystem::path& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

std::string error_of(detail::FunctionRef<void()> body) {
  try {
    body();
  } catch (const Error& error) {
    return error.what();
  }
  return "(no error)";
}

}  // namespace fanin::testing

int main(int argc, char** argv) {
  using namespace fanin::testing;
  {
#ifdef __SANITIZE_ADDRESS__
    const __lsan::ScopedDisabler mpi_may_leak;
#endif
    MPI_Init(&argc, &argv);
  }
  testing::InitGoogleMock(&argc, argv);
  if (world_rank() != 0) {
    auto& listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
    listeners.Append(new FailurePrinter);
  }
  const auto root = root_folder();
  const int status = RUN_ALL_TESTS();
  MPI_Barrier(MPI_COMM_WORLD);
  if (world_rank() == 0) std::filesystem::remove_all(root);
#ifdef __SANITIZE_ADDRESS__
  __lsan_do_leak_check();  // While MPI's plug-ins are loaded, their leaks can be told from ours.
#endif
  MPI_Finalize();
  return status;
}
