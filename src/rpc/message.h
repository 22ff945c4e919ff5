#pragma once

#include <string_view>

namespace google::protobuf {
class MessageLite;
}

namespace heddle::rpc {

using Message = google::protobuf::MessageLite;

// False for bytes that are not such a message, or that lack a required field. It logs nothing.
[[nodiscard]] bool parse(std::string_view bytes, Message& message);

// A method's name on the wire, tied to its two message types.
template <class RequestType, class ResponseType>
struct Method {
  using Request = RequestType;
  using Response = ResponseType;

  std::string_view name;
};

}  // namespace heddle::rpc
