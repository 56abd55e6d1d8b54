#include "fanin/detail/shuffle/exchange.hpp"

#include <numeric>

#include "support/support.hpp"

namespace fanin::detail {
namespace {

std::string record_from(int rank, std::size_t list, int index) {
  return std::to_string(rank * 1000 + index) +
         std::string(list * index * index, static_cast<char>('a' + list));
}

/// Exchanges some records in each of `lists` lists, and checks what has arrived.
void exchange_records(Runtime& runtime, std::size_t lists, int records) {
  const auto owner = [&](std::size_t list) { return static_cast<int>(list * 5 % runtime.comm.size()); };
  BlockStore store(runtime.memory, lists);
  runtime.comm.collectively("test", [&] {
    for (int index = 0; index < records; ++index) {
      for (std::size_t list = 1; list < store.lists(); ++list)
        store.append(list, record_from(runtime.comm.rank(), list, index));
    }
    exchange(runtime, store, owner);
  });
  for (std::size_t list = 0; list < store.lists(); ++list) {
    std::string expected;
    for (int rank = 0; list > 0 && owner(list) == runtime.comm.rank() && rank < runtime.comm.size(); ++rank) {
      for (int index = 0; index < records; ++index) expected += record_from(rank, list, index);
    }
    std::string found;
    store.read(list, [&](std::string_view block) { found += block; });
    EXPECT_TRUE(found == expected) << "list " << list;
  }
}

TEST(Exchange, DeliversListsInSourceOrderWhateverTheRoundSize) {
  for (const char* route : {"flat", "2"}) {
    for (const std::size_t round_bytes : {7, 5000, 1 << 20}) {
      Runtime runtime(MPI_COMM_WORLD,
                      {.memory = Budget::minimum, .round_bytes = round_bytes, .shuffle = route});
      const int records = round_bytes < 100 ? 4 : 100;
      exchange_records(runtime, 6, records);
      const Metrics& metrics = runtime.recorder.finished();
      EXPECT_LE(std::max(metrics.bytes_sent, metrics.bytes_received), metrics.rounds * round_bytes);
      EXPECT_EQ(metrics.memory_bytes_spilled > 0, records == 100);
      EXPECT_EQ(metrics.shuffles_by_host, route[0] == '2' && runtime.comm.size() > 2 ? 1 : 0);
    }
  }
}

TEST(Exchange, GoesByHostOnHostsOfAnySizesAndInAnyOrderOfRanks) {
  for (std::vector<int> hosts :
       {std::vector{0, 1, 0, 1, 0, 1, 0}, {0, 0, 1, 2, 0, 2, 0}, {0, 1, 1, 1, 1, 1, 1}}) {
    Runtime runtime(MPI_COMM_WORLD, {.shuffle = "hosts"});
    hosts.resize(runtime.comm.size());
    runtime.hosts.host_of_rank = hosts;
    runtime.recorder.keeps_traffic = true;
    runtime.recorder.begin_stage("test");
    exchange_records(runtime, 15, 10);
    if (runtime.comm.size() < 3) continue;

    // Beyond its own host, a rank talks to one rank of each host for each rail that it serves.
    const int own_host = hosts[runtime.comm.rank()];
    const auto& peers = runtime.recorder.finished().stages.back().bytes_to_rank;
    for (const auto& [peer, bytes] : peers) {
      const auto place_of = [&](int rank) {
        return std::count(hosts.begin(), hosts.begin() + rank, hosts[rank]);
      };
      if (hosts[peer] == own_host) continue;
      EXPECT_EQ(place_of(peer) % std::ranges::count(hosts, own_host), place_of(runtime.comm.rank()));
    }
    EXPECT_EQ(runtime.recorder.finished().shuffles_by_host, 1);
  }
}

TEST(Exchange, AnUnknownRouteIsRefused) {
  EXPECT_THAT(testing::error_of([] { Runtime(MPI_COMM_WORLD, {.shuffle = "ring"}); }),
              ::testing::HasSubstr("\"ring\" is not auto, flat, hosts or a number of ranks"));
}

TEST(Communicator, GathersAndSpreadsPartsOfAnySize) {
  Runtime runtime(MPI_COMM_WORLD, {.round_bytes = 7000});
  Communicator& comm = runtime.comm;
  for (const std::size_t unit : {0, 10, 3000, 40'000}) {
    const auto text_of = [&](int rank) {
      std::string text((rank + 1) % 3 * unit, ' ');
      std::iota(text.begin(), text.end(), static_cast<unsigned char>(rank));
      return text;
    };
    const int root = unit == 10 ? 0 : comm.size() / 2;
    comm.collectively("test", [&] {
      const auto everywhere = comm.all_gather(text_of(comm.rank()));
      const auto on_root = comm.gather(text_of(comm.rank()), root);
      ByteBuffer spread(text_of(comm.rank()));
      comm.broadcast(spread, root);
      EXPECT_TRUE(spread.view() == text_of(root));
      EXPECT_EQ(std::ssize(on_root), comm.rank() == root ? comm.size() : 0);
      for (int rank = 0; rank < comm.size(); ++rank) EXPECT_TRUE(everywhere.at(rank).view() == text_of(rank));
      for (int rank = 0; rank < std::ssize(on_root); ++rank)
        EXPECT_TRUE(on_root[rank].view() == text_of(rank));
    });
  }
}

TEST(Communicator, SumsFewAndManyValues) {
  Runtime runtime(MPI_COMM_WORLD, {});
  const std::uint64_t ranks = runtime.comm.size();
  for (const std::size_t count : {0, 1, 8, 9}) {
    std::vector<std::uint64_t> values(count);
    std::iota(values.begin(), values.end(), runtime.comm.rank());
    runtime.comm.collectively("test", [&] { runtime.comm.sum(values); });
    for (std::size_t i = 0; i < count; ++i) EXPECT_EQ(values[i], ranks * i + ranks * (ranks - 1) / 2);
  }
}

TEST(Communicator, PollsWhileItWaits) {
  Runtime runtime(MPI_COMM_WORLD, {});
  Communicator& comm = runtime.comm;
  runtime.on_tick = [&] {  // Rank 0 answers the others from within its vote.
    for (int rank = 1; rank < comm.size() && comm.rank() == 0; ++rank) {
      if (comm.has_message(rank, 1)) comm.send(rank, 2, comm.receive(rank, 1));
    }
  };
  comm.collectively("test", [&] {
    if (comm.rank() > 0) {
      comm.send(0, 1, ByteBuffer("echo"));
      EXPECT_EQ(comm.receive(0, 2).view(), "echo");
    }
    comm.barrier();
  });
}

TEST(Communicator, ClearsAwayTheMessagesOfAFailedOperation) {
  Runtime runtime(MPI_COMM_WORLD, {});
  Communicator& comm = runtime.comm;
  const int next = (comm.rank() + 1) % comm.size();
  const int previous = (comm.rank() + comm.size() - 1) % comm.size();
  const auto failing = [&] {
    comm.send(next, 1, ByteBuffer(std::string(1 << 20, 's')));
    if (comm.rank() == 0) throw Error("stale");
    comm.receive(previous, 2);
  };
  EXPECT_THAT(testing::error_of([&] { comm.collectively("failing", failing); }),
              ::testing::HasSubstr("stale (rank 0, in failing)"));
  comm.collectively("next", [&] {
    comm.send(next, 1, ByteBuffer("fresh"));
    EXPECT_EQ(comm.receive(previous, 1).view(), "fresh");
  });
}

TEST(Placement, GivesEachPartitionToOneRankInBlocks) {
  for (const int partitions : {0, 1, 5, 7, 100}) {
    const Placement placement(partitions, 7);
    int next = 0;
    for (int rank = 0; rank < 7; ++rank) {
      EXPECT_NEAR(placement.owned_by(rank).size(), partitions / 7.0, 1);
      for (const int partition : placement.owned_by(rank)) {
        EXPECT_EQ(partition, next++);
        EXPECT_EQ(placement.owner(partition), rank);
      }
    }
    EXPECT_EQ(next, partitions);
  }
  EXPECT_EQ(Placement::balanced(std::vector<std::uint64_t>{90, 30, 30, 30}, 2), Placement({0, 1, 1, 1}));
}

}  // namespace
}  // namespace fanin::detail
