#pragma once

#include <memory>
#include <string>
#include <vector>

namespace fanin {

/// A dataset's link to a parent.
struct Dependency {
  int id;            ///< The parent's.
  std::string name;  ///< The operator that made the parent.
  bool shuffle;      ///< Otherwise it is narrow: records stay in their partitions.
};

namespace detail {

/// The description of a dataset and its ancestors. It holds no data, so it outlasts parents that are freed.
struct Lineage {
  struct Parent {
    std::shared_ptr<const Lineage> lineage;
    bool shuffle;
  };

  int id = 0;
  const char* name = "";
  int partitions = 0;
  std::string partitioner;
  std::vector<Parent> parents;
  int depth = 0;
  bool by_key = false;    ///< It needs partitioning by key, but its parents' partitioner saves the shuffle.
  bool shuffled = false;  ///< Its shuffle has run, and is kept.
  bool cached = false;
  bool cut_short = false;  ///< Its parents were dropped, so that the lineage of a long loop stays bounded.

  void add_parent(std::shared_ptr<const Lineage> parent, bool shuffle);
  std::vector<Dependency> dependencies() const;
  std::string explain() const;
};

}  // namespace detail
}  // namespace fanin
