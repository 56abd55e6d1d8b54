#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fanin/detail/base/function_ref.hpp"
#include "io/webhdfs/address.hpp"
#include "io/webhdfs/download.hpp"

namespace fanin::io::webhdfs {

/// Makes requests to one name node, with retries and backoff.
class Client {
 public:
  /// `is_known` says that the server has answered before.
  Client(Address address, Heartbeat heartbeat, bool is_known);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() = default;

  const Address& address() const { return address_; }

  /// Makes one attempt, through any redirects. Throws a `Failure` unless the answer is a success. The client
  /// must outlive the result.
  std::unique_ptr<Download> get(const std::string& path, const std::string& operation);
  /// The server of the last request, if a redirect led to it. Otherwise empty.
  const std::string& data_node() const { return data_node_; }

  /// Retries `attempt` until it throws no `Failure`. A permanent failure, or a timeout, becomes an `Error`
  /// about `path`.
  void patiently(const std::string& path, detail::FunctionRef<void()> attempt);

 private:
  void sleep(Seconds time) const;

  Address address_;
  Heartbeat heartbeat_;
  Seconds timeout_;
  bool is_known_;
  std::string data_node_;
};

}  // namespace fanin::io::webhdfs
