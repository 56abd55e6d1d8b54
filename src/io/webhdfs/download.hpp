#pragma once

#include <curl/curl.h>

#include <array>
#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>

#include "io/input_reader.hpp"

namespace fanin::io::webhdfs {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// Why a request has failed. Its text comes from outside, and may hold credentials.
struct Failure : std::runtime_error {
  enum class Kind {
    lasting,
    passing,
    unavailable,  ///< Passing, if the server has answered before. Otherwise the address is likely to be
                  ///< wrong.
    absent,       ///< There is no such file.
  };

  Failure(const std::string& reason, Kind kind, long status = 0)
      : runtime_error(reason), kind(kind), status(status) {}

  Kind kind;
  long status;  ///< Of HTTP, or 0 without an answer.
};

/// Such as "node7:9864".
std::string server_of(const std::string& url);
/// For one part of a path, or a parameter's value.
std::string escaped(std::string_view text);
std::string unescaped(std::string_view text);

/// One HTTP GET, whose body is streamed. It follows no redirects and uses no proxy. A thread's downloads
/// share a connection pool.
class Download {
 public:
  /// Waits for the answer's headers. Any wait fails after `longest_silence`. `heartbeat` must outlive it.
  Download(const std::string& url, Seconds longest_silence, const Heartbeat& heartbeat);
  Download(const Download&) = delete;
  Download& operator=(const Download&) = delete;
  ~Download() = default;

  long status() const;
  /// Absolute, or empty if it is no redirect.
  std::string location() const;
  std::optional<std::uint64_t> stated_length() const;
  const std::string& server() const { return server_; }

  /// Returns 0 only at the true end of the body. On a failure, it first returns the bytes that did arrive,
  /// and then throws.
  std::size_t read(char* into, std::size_t size);
  /// The rest of the body, or its first `limit` bytes.
  std::string read_text(std::size_t limit);

 private:
  struct Pool;
  /// Takes a transfer out of its pool, and ends it.
  struct Ending {
    std::shared_ptr<Pool> pool;
    void operator()(CURL* transfer) const;
  };

  static std::size_t receive(char* bytes, std::size_t /*one*/, std::size_t size, void* self);
  void wait();
  Failure failure() const;

  std::string server_;
  Seconds longest_silence_;
  const Heartbeat& heartbeat_;
  std::array<char, CURL_ERROR_SIZE> error_text_{};
  std::optional<CURLcode> result_;
  std::span<char> room_;  ///< What is left of the caller's buffer, during `read`.
  std::string surplus_;   ///< Data that did not fit there. The transfer pauses until it is consumed.
  std::unique_ptr<CURL, Ending> transfer_;
};

}  // namespace fanin::io::webhdfs
