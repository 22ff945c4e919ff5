#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/peer.h"
#include "base/unique_fd.h"

namespace heddle::web {

// Names with values, in order. A name may come more than once.
class Fields {
 public:
  void add(std::string name, std::string value) {
    fields_.emplace_back(std::move(name), std::move(value));
  }

  [[nodiscard]] std::optional<std::string> first(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> all(std::string_view name) const;

  [[nodiscard]] auto begin() const { return fields_.begin(); }
  [[nodiscard]] auto end() const { return fields_.end(); }

 private:
  std::vector<std::pair<std::string, std::string>> fields_;
};

struct Request {
  std::string method;
  std::string target;             // the path and the query, as they were sent
  std::vector<std::string> path;  // its segments, decoded: one may hold a slash, or be ".."
  Fields parameters;              // the segments that the route has as {name}
  Fields query;                   // decoded
  Fields headers;                 // with names in lower case
  std::string body;
  std::optional<std::string> user;  // the name that was believed; a write always has one
  Peer peer;
  bool has_known_host = false;  // if not, another site's page may be reading: grant it no rights
  std::size_t connections = 0;  // that the server has now, this one included
};

enum class Status {
  kOk = 200,
  kAccepted = 202,
  kNoContent = 204,
  kFound = 302,
  kNotModified = 304,
  kTemporaryRedirect = 307,
  kBadRequest = 400,
  kUnauthorized = 401,
  kForbidden = 403,
  kNotFound = 404,
  kMethodNotAllowed = 405,
  kContentTooLarge = 413,
  kUnsupportedMediaType = 415,
  kTooManyRequests = 429,
  kHeadersTooLarge = 431,
  kInternalError = 500,
  kNotImplemented = 501,
  kBadGateway = 502,
  kUnavailable = 503,
  kGatewayTimeout = 504,
};

// Part of a regular file. If the file turns out shorter, the connection is cut.
struct FileRange {
  UniqueFd file;
  std::int64_t offset = 0;
  std::int64_t length = 0;
  std::shared_ptr<const void> ticket;  // dropped with the file, for those who count open files
};

using Piece = std::variant<std::string, FileRange>;

// Some more of a body that another thread supplies.
struct Part {
  enum class Sequel { kMore, kEnd, kBroken };  // after the last, the connection is cut

  std::string bytes;
  Sequel sequel = Sequel::kMore;
};

using PartReceiver = std::move_only_function<void(Part)>;

struct Response {
  Status status = Status::kOk;
  std::string content_type = "application/json; charset=utf-8";
  Fields headers;
  std::string body;
  bool ends_connection = false;

  // These follow the body, and count in its Content-Length. Files are sent without being copied.
  std::vector<Piece> pieces;

  // Instead of pieces, for a long body of unknown length. The server calls it again and again, as
  // the reader keeps up, to append some more; it returns false with the last.
  std::move_only_function<bool(std::string&)> more;

  // Instead of `more`, for a body that must be waited for. The server calls it whenever it has room
  // for a part, and drops it when the reader has gone. Any thread may call the receiver, once.
  std::move_only_function<void(PartReceiver)> await_part;

  // Turns the body into XML. The server calls it for a caller who asks for that; see document.h.
  std::function<void(Response&)> to_xml;
};

// Hadoop's RemoteException body. Unless one is given, the class is the usual one for the status.
Response error_response(Status status, std::string_view message, std::string_view java_class = {});

// The way back to a caller. Any thread may use it, once, even after the server is gone. One that is
// dropped unused answers 503.
class Reply {
 public:
  using Render = std::move_only_function<Response()>;
  using Deliver = std::move_only_function<void(Render)>;

  explicit Reply(Deliver deliver) : deliver_(std::move(deliver)) {}
  Reply(Reply&& other) noexcept : deliver_(std::exchange(other.deliver_, nullptr)) {}
  Reply& operator=(Reply&&) = delete;
  ~Reply();

  void send(Response response);

  // Leaves the work of making the response to the server's thread.
  void render(Render make_response);

 private:
  Deliver deliver_;
};

}  // namespace heddle::web
