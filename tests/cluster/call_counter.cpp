// Preloaded into a simulation, this counts each rank's messages, and its calls on the files under job/. It
// writes them to counts.csv.

#undef _FORTIFY_SOURCE

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <mpi.h>
#include <simgrid/actor.h>
#include <sys/stat.h>
#include <unistd.h>

#include <bit>
#include <cstdarg>
#include <cstdint>
#include <fstream>
#include <map>
#include <numeric>
#include <string_view>

namespace {

struct Counts {
  std::uint64_t opens = 0;
  std::uint64_t other_file_calls = 0;
  // Apart from the shuffle.
  std::uint64_t messages_sent = 0;
  std::uint64_t messages_received = 0;
  std::uint64_t bytes_sent = 0;
  std::uint64_t bytes_received = 0;
  std::uint64_t shuffle_messages = 0;
};

std::map<int, Counts> by_rank;
int finalized_ranks = 0;

Counts& own() { return by_rank[static_cast<int>(sg_actor_self_get_pid()) - 1]; }

bool is_the_jobs(std::string_view path) { return path.starts_with("job") || path.find("/job/") != path.npos; }

template <class Function>
Function* counted(const char* name, const char* path, std::uint64_t Counts::*count) {
  if (is_the_jobs(path)) ++(own().*count);
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

int size_of(MPI_Comm comm) {
  int size = 0;
  PMPI_Comm_size(comm, &size);
  return size;
}

std::uint64_t bytes_of(std::uint64_t count, MPI_Datatype type) {
  int size = 0;
  PMPI_Type_size(type, &size);
  return count * size;
}

/// A good algorithm for it takes log2(P) messages, and brings the result to each rank once.
void count_collective(MPI_Comm comm, std::uint64_t result_bytes) {
  const int steps = std::bit_width(static_cast<unsigned>(size_of(comm) - 1));
  own().messages_sent += steps;
  own().messages_received += steps;
  own().bytes_received += result_bytes;
}

int open_as(const char* name, const char* path, int flags, std::va_list rest) {
  const mode_t mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
  return counted<int(const char*, int, ...)>(name, path, &Counts::opens)(path, flags, mode);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved ones.
extern "C" {

int open(const char* path, int flags, ...) {
  std::va_list rest;
  va_start(rest, flags);
  const int descriptor = open_as("open", path, flags, rest);
  va_end(rest);
  return descriptor;
}
int open64(const char* path, int flags, ...) __attribute__((alias("open")));

int stat(const char* path, struct stat* status) noexcept {
  return counted<decltype(stat)>("stat", path, &Counts::other_file_calls)(path, status);
}
int lstat(const char* path, struct stat* status) noexcept {
  return counted<decltype(lstat)>("lstat", path, &Counts::other_file_calls)(path, status);
}
int access(const char* path, int mode) noexcept {
  return counted<decltype(access)>("access", path, &Counts::other_file_calls)(path, mode);
}
int unlink(const char* path) noexcept {
  return counted<decltype(unlink)>("unlink", path, &Counts::other_file_calls)(path);
}
int remove(const char* path) noexcept {
  return counted<decltype(unlink)>("remove", path, &Counts::other_file_calls)(path);
}
char* realpath(const char* path, char* into) noexcept {
  return counted<decltype(realpath)>("realpath", path, &Counts::other_file_calls)(path, into);
}

int MPI_Isend(const void* from, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request* request) {
  ++own().messages_sent;
  ++by_rank[to].messages_received;
  own().bytes_sent += bytes_of(count, type);
  by_rank[to].bytes_received += bytes_of(count, type);
  return PMPI_Isend(from, count, type, to, tag, comm, request);
}
int MPI_Bcast(void* data, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  count_collective(comm, bytes_of(count, type));
  return PMPI_Bcast(data, count, type, root, comm);
}
int MPI_Allreduce(const void* from, void* into, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  count_collective(comm, bytes_of(count, type));
  return PMPI_Allreduce(from, into, count, type, op, comm);
}
int MPI_Allgather(const void* from, int sent, MPI_Datatype sent_type, void* into, int count,
                  MPI_Datatype type, MPI_Comm comm) {
  count_collective(comm, bytes_of(count, type) * size_of(comm));
  return PMPI_Allgather(from, sent, sent_type, into, count, type, comm);
}
int MPI_Allgatherv(const void* from, int sent, MPI_Datatype sent_type, void* into, const int* counts,
                   const int* offsets, MPI_Datatype type, MPI_Comm comm) {
  count_collective(comm, bytes_of(std::reduce(counts, counts + size_of(comm)), type));
  return PMPI_Allgatherv(from, sent, sent_type, into, counts, offsets, type, comm);
}
int MPI_Alltoall(const void* from, int sent, MPI_Datatype sent_type, void* into, int count, MPI_Datatype type,
                 MPI_Comm comm) {
  own().shuffle_messages += size_of(comm) - 1;
  return PMPI_Alltoall(from, sent, sent_type, into, count, type, comm);
}
int MPI_Alltoallv(const void* from, const int* sent, const int* sent_offsets, MPI_Datatype sent_type,
                  void* into, const int* counts, const int* offsets, MPI_Datatype type, MPI_Comm comm) {
  for (int to = 0; to < size_of(comm); ++to) own().shuffle_messages += sent[to] != 0 ? 1 : 0;
  return PMPI_Alltoallv(from, sent, sent_offsets, sent_type, into, counts, offsets, type, comm);
}

int MPI_Finalize() {
  if (++finalized_ranks == size_of(MPI_COMM_WORLD)) {
    std::ofstream file("counts.csv");
    file << "opens,other_file_calls,messages_sent,messages_received,bytes_sent,bytes_received,shuffle_"
            "messages\n";
    for (const auto& [rank, counts] : by_rank) {
      file << counts.opens << ',' << counts.other_file_calls << ',' << counts.messages_sent << ','
           << counts.messages_received << ',' << counts.bytes_sent << ',' << counts.bytes_received << ','
           << counts.shuffle_messages << '\n';
    }
  }
  return PMPI_Finalize();
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
