#pragma once

#include <concepts>
#include <memory>
#include <span>
#include <string>
#include <typeinfo>
#include <utility>

#include "fanin/detail/base/partitions.hpp"
#include "fanin/detail/codec/value_hash.hpp"
#include "fanin/detail/combine/key.hpp"
#include "fanin/error.hpp"

namespace fanin {
namespace detail {

class PartitionRule {
 public:
  explicit PartitionRule(int partitions) : partitions_(checked_partitions(partitions)) {}
  virtual ~PartitionRule() = default;
  int partitions() const { return partitions_; }
  virtual const char* name() const = 0;
  virtual bool equals(const PartitionRule& other) const = 0;

  /// A hash of the rule's constructor arguments, other than its count. It is part of a checkpoint's
  /// fingerprint.
  std::uint64_t arguments = 0;

 private:
  int partitions_;
};

/// A rule that looks at keys, not just at their hashes.
template <class K>
class KeyRule : public PartitionRule {
 public:
  using PartitionRule::PartitionRule;
  virtual int partition(const K& key) const = 0;
};

template <class P, class K>
concept UserPartitioner = requires(const P& partitioner, const K& key) {
  { partitioner.num_partitions() } -> std::integral;
  { partitioner.partition(key) } -> std::integral;
};

[[noreturn]] void throw_bad_partition(long long partition, int partitions, const std::string& key);

template <class K, class P>
class UserRule final : public KeyRule<K> {
 public:
  explicit UserRule(P user) : KeyRule<K>(static_cast<int>(user.num_partitions())), user_(std::move(user)) {
    this->arguments = hash_words(hash_bytes(typeid(P).name()), value_hash(user_));
  }
  const char* name() const override { return "custom"; }
  int partition(const K& key) const override {
    const auto chosen = static_cast<long long>(user_.partition(key));
    if (chosen < 0 || chosen >= this->partitions())
      throw_bad_partition(chosen, this->partitions(), describe_key(key));
    return static_cast<int>(chosen);
  }
  bool equals(const PartitionRule& other) const override {
    const auto* twin = dynamic_cast<const UserRule*>(&other);
    if constexpr (std::equality_comparable<P>) return twin != nullptr && twin->user_ == user_;
    return twin != nullptr && std::is_empty_v<P>;
  }

 private:
  P user_;
};

}  // namespace detail

class HashPartitioner;
class RangePartitioner;

/// Maps each key to a partition. It is a cheap handle, and converts to false if it is empty.
///
/// A custom partitioner is any type with `int num_partitions() const` and `int partition(const K&) const`,
/// which must give the same answers on every rank. If it has `operator==`, an operator skips its shuffle when
/// its input already has an equal partitioner.
class Partitioner {
 public:
  Partitioner() = default;
  explicit Partitioner(std::shared_ptr<const detail::PartitionRule> rule) : rule_(std::move(rule)) {}
  /// Rejects custom partitioners that derive from this class, because copying would slice them.
  template <class P>
    requires(!std::same_as<P, Partitioner> && std::is_base_of_v<Partitioner, P> &&
             !std::same_as<P, HashPartitioner> && !std::same_as<P, RangePartitioner>)
  Partitioner(const P& /*derived*/) {
    static_assert(std::is_void_v<P>,
                  "fanin: a partitioner of your own must not derive from fanin's; it needs only "
                  "num_partitions() and partition(key)");
  }

  template <class K, class P>
  static Partitioner of(P partitioner) {
    if constexpr (std::derived_from<P, Partitioner>) {
      return Partitioner(std::as_const(partitioner));
    } else if constexpr (detail::UserPartitioner<P, K>) {
      return Partitioner(std::make_shared<detail::UserRule<K, P>>(std::move(partitioner)));
    } else {
      static_assert(detail::UserPartitioner<P, K>,
                    "fanin: a partitioner needs the members num_partitions() and partition(key); a count is "
                    "passed as {.partitions = n}");
      return {};
    }
  }

  explicit operator bool() const { return rule_ != nullptr; }
  /// 0 if it is empty.
  int num_partitions() const { return rule_ ? rule_->partitions() : 0; }
  /// "hash", "range", "custom" or "none".
  std::string name() const { return rule_ ? rule_->name() : "none"; }
  bool operator==(const Partitioner& other) const;

  template <class K>
  int partition(const K& key) const {
    const auto* rule = key_rule<K>();
    return rule ? rule->partition(key)
                : static_cast<int>(detail::scale_hash(detail::hash_key(key), num_partitions()));
  }

  /// Null for a hash partitioner.
  template <class K>
  const detail::KeyRule<K>* key_rule() const {
    const auto* rule = dynamic_cast<const detail::KeyRule<K>*>(rule_.get());
    if (rule == nullptr && name() != "hash")
      throw detail::usage_error("the partitioner is not one for this type of key");
    return rule;
  }
  const std::shared_ptr<const detail::PartitionRule>& rule() const { return rule_; }

 private:
  std::shared_ptr<const detail::PartitionRule> rule_;
};

/// Spreads keys of any type evenly, by their hashes.
class HashPartitioner : public Partitioner {
 public:
  explicit HashPartitioner(int partitions);
};

}  // namespace fanin
