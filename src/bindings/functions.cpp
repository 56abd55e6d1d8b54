// The C interface's calls that run the user's callbacks on batches.

#include <boost/serialization/string.hpp>

#include "bindings/arrays.hpp"
#include "bindings/options.hpp"

namespace fanin::bindings {
namespace {

/// Holds the user's accumulator, or its serialised bytes. It is deserialised lazily, so one that only passes
/// through a rank stays as bytes, and a copy shares nothing with its original.
class Accumulator {
 public:
  Accumulator() = default;
  explicit Accumulator(std::string bytes) : bytes_(std::move(bytes)) {}
  Accumulator(const Accumulator& other) : bytes_(other.saved()) {}
  Accumulator(Accumulator&& other) noexcept { *this = std::move(other); }
  Accumulator& operator=(const Accumulator& other) { return *this = Accumulator(other); }
  Accumulator& operator=(Accumulator&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    std::swap(aggregator_, other.aggregator_);
    std::swap(object_, other.object_);
    return *this;
  }
  ~Accumulator() {
    if (aggregator_ != nullptr) aggregator_->destroy(aggregator_->user, object_);
  }

  void* loaded(const fanin_aggregator& aggregator) {
    if (aggregator_ == nullptr) {
      call_back(Error::Kind::failed, aggregator.load, aggregator.user, bytes_.data(), bytes_.size(),
                &object_);
      aggregator_ = &aggregator;
      std::string().swap(bytes_);
    }
    return object_;
  }
  /// Leaves it to the caller to destroy.
  void* release(const fanin_aggregator& aggregator) {
    loaded(aggregator);
    aggregator_ = nullptr;
    return object_;
  }

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    if constexpr (Archive::is_saving::value) {
      const std::string bytes = saved();
      archive << bytes;
    } else {
      archive >> bytes_;
    }
  }

 private:
  std::string saved() const {
    if (aggregator_ == nullptr) return bytes_;
    const void* bytes = nullptr;
    std::size_t size = 0;
    call_back(Error::Kind::failed, aggregator_->save, aggregator_->user, object_, &bytes, &size);
    return {static_cast<const char*>(bytes), size};
  }

  std::string bytes_;
  const fanin_aggregator* aggregator_ = nullptr;  ///< Null until it is loaded.
  void* object_ = nullptr;
};

}  // namespace
}  // namespace fanin::bindings

using namespace fanin::bindings;
using fanin::Error;

fanin_status fanin_map_batches(const fanin_table* table, fanin_mapper mapper, void* user,
                               const fanin_array* columns, size_t count, fanin_list options,
                               fanin_table** result) {
  return new_table(table, result, [&] {
    given(mapper, "the function");
    const auto map = [mapper, user](fanin::ArrowStream batch) {
      const fanin_array* arrays = nullptr;
      size_t made = 0;
      call_back(Error::Kind::failed, mapper, user, batch.get(), &arrays, &made);
      return named_arrays(arrays, made);
    };
    return table->table.map_batches(map, named_arrays(columns, count), batch_options(options));
  });
}

fanin_status fanin_tree_aggregate(const fanin_table* table, const fanin_aggregator* aggregator,
                                  const void* zero, size_t zero_size, fanin_list options, void** result) {
  if (result != nullptr) *result = nullptr;
  return collective_call(table, [&] {
    void*& total = given(result, "the place for the result");
    const fanin_aggregator& own = given(aggregator, "the aggregator");
    if (own.load == nullptr || own.save == nullptr || own.add == nullptr || own.merge == nullptr ||
        own.destroy == nullptr)
      throw wrong_call("a function of the aggregator is NULL");
    const auto add = [&own](Accumulator& into, fanin::ArrowStream&& batch) {
      call_back(Error::Kind::failed, own.add, own.user, into.loaded(own), batch.get());
    };
    const auto merge = [&own](Accumulator& left, Accumulator&& right) {
      call_back(Error::Kind::failed, own.merge, own.user, left.loaded(own), right.loaded(own));
    };
    const BatchTreeOptions chosen = batch_tree_options(options);
    const Accumulator start(
        zero_size > 0 ? std::string(&given(static_cast<const char*>(zero), "the zero"), zero_size) : "");
    total = table->table.batches(chosen).tree_aggregate(start, add, merge, chosen).release(own);
  });
}
