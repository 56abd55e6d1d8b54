#pragma once

#include <mpi.h>

#include <cstddef>
#include <vector>

#include "comm/mailbox.hpp"
#include "fanin/detail/base/function_ref.hpp"
#include "tree/walk.hpp"

// Watches the real messages through MPI's profiling interface. One file of a program may include this.

namespace fanin::testing {

struct Traffic {
  std::vector<int> sent_up_to;
  std::size_t bytes_sent = 0;
  int votes = 0;  ///< Messages.
  int collectives = 0;
};

inline Traffic* watched_traffic = nullptr;

inline Traffic traffic_of(detail::FunctionRef<void()> body) {
  Traffic traffic;
  watched_traffic = &traffic;
  body();
  watched_traffic = nullptr;
  return traffic;
}

inline void count_collective() {
  if (watched_traffic != nullptr) ++watched_traffic->collectives;
}

}  // namespace fanin::testing

int MPI_Isend(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request* request) {
  if (auto* traffic = fanin::testing::watched_traffic) {
    if (tag == fanin::detail::ascent_tag) traffic->sent_up_to.push_back(dest);
    if (tag == fanin::detail::Mailbox::vote_tag) ++traffic->votes;
    traffic->bytes_sent += count;
  }
  return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Reduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op, int root,
               MPI_Comm comm) {
  fanin::testing::count_collective();
  return PMPI_Reduce(sendbuf, recvbuf, count, datatype, op, root, comm);
}

int MPI_Allreduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm) {
  fanin::testing::count_collective();
  return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}

int MPI_Bcast(void* buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm) {
  fanin::testing::count_collective();
  return PMPI_Bcast(buffer, count, datatype, root, comm);
}
