#include "web/server.h"

#include <gmock/gmock.h>
#include <netinet/in.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <array>
#include <future>
#include <latch>

#include "base/unique_fd.h"

namespace heddle::web {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

class Client {
 public:
  explicit Client(std::uint16_t port) : socket_(::socket(AF_INET, SOCK_STREAM, 0)) {
    const sockaddr_in address{
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const timeval patience{.tv_sec = 20};
    ::setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
    EXPECT_EQ(
        ::connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)), 0);
  }

  void send(const std::string& text) {
    ::send(socket_.get(), text.data(), text.size(), MSG_NOSIGNAL);
  }

  std::string read_until_closed() {
    std::string text;
    std::array<char, 65536> buffer{};
    ssize_t size = 0;
    while ((size = ::recv(socket_.get(), buffer.data(), buffer.size(), 0)) > 0) {
      text.append(buffer.data(), size);
    }
    EXPECT_TRUE(size == 0 || errno == ECONNRESET) << "the connection is still open";
    return text;
  }

 private:
  UniqueFd socket_;
};

// A file of digits and then zeros, of which `length` bytes from the third on are to be sent.
FileRange digits(std::int64_t size, std::int64_t length) {
  UniqueFd file(::memfd_create("digits", MFD_CLOEXEC));
  EXPECT_EQ(::write(file.get(), "0123456789", 10), 10);
  EXPECT_EQ(::ftruncate(file.get(), size), 0);
  return {.file = std::move(file), .offset = 2, .length = length};
}

class Serving : public testing::Test {
 protected:
  void SetUp() override { start({}); }

  void start(Settings settings) {
    Routes routes;
    const Handler echo = [](const Request& request, Reply reply) {
      reply.send({.body = fmt::format("[{}|{}|{}|{}]", *request.parameters.first("word"),
                                      request.query.first("q").value_or(""),
                                      request.user.value_or(""), request.body)});
    };
    routes.add("GET", "/echo/{word}", echo);
    routes.add("PUT", "/echo/{word}", echo);
    routes.add("GET", "/drop", [](const Request&, Reply) {});
    routes.add("GET", "/later",
               [this](const Request&, Reply reply) { held.set_value(std::move(reply)); });
    routes.add("GET", "/long/{count}", [](const Request& request, Reply reply) {
      reply.send({.body = "<",
                  .more = [left = std::stol(*request.parameters.first("count"))](
                              std::string& out) mutable {
                    out.append(1000, 'x');
                    return --left > 0;
                  }});
    });
    routes.add("GET", "/file/{size}/{length}", [](const Request& request, Reply reply) {
      Response response{.body = "<"};
      response.pieces.emplace_back(digits(std::stol(*request.parameters.first("size")),
                                          std::stol(*request.parameters.first("length"))));
      response.pieces.emplace_back("|");
      response.pieces.emplace_back(digits(10, 1));
      reply.send(std::move(response));
    });
    server =
        Server::start({"127.0.0.1", 0}, std::move(settings), policy, std::move(routes)).value();
  }

  [[nodiscard]] std::string exchange(const std::string& text) const {
    Client client(server->port());
    client.send(text);
    return client.read_until_closed();
  }

  [[nodiscard]] std::string call(const std::string& method_and_target,
                                 const std::string& rest = "\r\n") const {
    return exchange(method_and_target + " HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n" +
                    rest);
  }

  config::Site site = config::Site::of({});
  access::Policy policy{site};
  std::promise<Reply> held;
  std::unique_ptr<Server> server;
};

TEST_F(Serving, HandlersGetDecodedPartsAndTheBelievedName) {
  EXPECT_THAT(call("GET /echo/a%2Fb+c/?x&q=1+%26%3d2"), EndsWith("[a/b+c|1 &=2||]"));
  EXPECT_THAT(call("PUT /echo/w?user.name=ann", "Content-Length: 2\r\n\r\nhi"),
              AllOf(HasSubstr("Set-Cookie: hadoop.auth="), EndsWith("[w||ann|hi]")));
}

TEST_F(Serving, OneUsersManyResponsesTakeTurnsWithAnothers) {
  constexpr int kFlood = 50;
  std::vector<Reply> replies;
  std::latch all_came(kFlood);
  int made = 0;
  Routes routes;
  const auto count = [&made] { return Response{.body = fmt::format("[{}]", made++)}; };
  routes.add("GET", "/flood", [&](const Request&, Reply reply) {
    replies.push_back(std::move(reply));
    all_came.count_down();
  });
  routes.add("GET", "/last", [&](const Request&, Reply reply) {
    for (Reply& earlier : replies) {
      earlier.render(count);
    }
    reply.render(count);
  });
  server = Server::start({"127.0.0.1", 0}, {}, policy, std::move(routes)).value();
  std::vector<Client> flood;
  while (flood.size() < kFlood) {
    flood.emplace_back(server->port())
        .send("GET /flood?user.name=greedy HTTP/1.0\r\nHost: localhost\r\n\r\n");
  }
  all_came.wait();
  EXPECT_THAT(call("GET /last?user.name=other"), EndsWith("[1]"));
  for (Client& client : flood) {
    EXPECT_THAT(client.read_until_closed(), StartsWith("HTTP/1.0 200"));
  }
}

TEST_F(Serving, ABodyMayBeLargerThanTheHeaders) {
  const std::string body(1 << 20, 'a');
  EXPECT_TRUE(call("PUT /echo/w?user.name=ann", "Content-Length: 1048576\r\n\r\n" + body)
                  .ends_with("|" + body + "]"));
}

TEST_F(Serving, AnswersByItselfWhereNoHandlerDoes) {
  EXPECT_THAT(call("GET /none"), AllOf(StartsWith("HTTP/1.1 404"), HasSubstr("NotFoundException")));
  EXPECT_THAT(call("PUT /echo/w"), StartsWith("HTTP/1.1 401"));
  EXPECT_THAT(call("POST /echo/w?user.name=ann"), StartsWith("HTTP/1.1 405"));
  EXPECT_THAT(call("OPTIONS /echo/w"),
              AllOf(StartsWith("HTTP/1.1 200"), HasSubstr("Allow: GET, HEAD, PUT, OPTIONS")));
  EXPECT_THAT(call("HEAD /echo/w"), EndsWith("Content-Length: 6\r\n\r\n"));
  EXPECT_THAT(call("GET /drop"), StartsWith("HTTP/1.1 503"));
}

TEST_F(Serving, BadRequestsAreRefusedAndTheServerGoesOn) {
  EXPECT_THAT(exchange("hrpc\x09\x01\x02 nonsense\r\n\r\n"), StartsWith("HTTP/1.1 400"));
  for (const char* target : {"GET /echo/%4", "GET /echo/w?q=%zz", "GET /echo/%-1", "GET echo"}) {
    EXPECT_THAT(call(target), StartsWith("HTTP/1.1 400"));
  }
  EXPECT_THAT(call("GET /" + std::string(70'000, 'a')), StartsWith("HTTP/1.1 431"));
  EXPECT_THAT(call("PUT /echo/w", "Content-Length: 2000000\r\n\r\n"), StartsWith("HTTP/1.1 413"));
  EXPECT_THAT(call("PUT /echo/w", "Content-Length: 2000000\r\n\r\n" + std::string(2'000'000, 'a')),
              StartsWith("HTTP/1.1 413"));
  EXPECT_THAT(call("GET /echo/w"), StartsWith("HTTP/1.1 200"));
}

TEST_F(Serving, NoPartOfARequestMayGrowWithoutEnd) {
  const std::string chunked = "Transfer-Encoding: chunked\r\n\r\n";
  const std::string filler(100'000, 'a');
  std::string many_headers;
  std::string folded_header = "A: b\r\n";
  for (int count = 0; count < 50'000; ++count) {
    many_headers += "A: b\r\n";
    folded_header += count < 5000 ? " c\r\n" : "";
  }
  const std::array requests{many_headers + "\r\n", folded_header + "\r\n",
                            chunked + "1;" + filler + "\r\na\r\n0\r\n\r\n",
                            chunked + "0\r\nTrailer: " + filler + "\r\n\r\n"};
  for (const std::string& rest : requests) {
    EXPECT_THAT(call("PUT /echo/w", rest), StartsWith("HTTP/1.1 431")) << rest.substr(0, 40);
  }
  // Beast throws on a field whose size does not fit 16 bits.
  for (std::size_t size = 65'520; size < 65'540; ++size) {
    for (const std::string& before : {std::string(), chunked + "0\r\n"}) {
      EXPECT_THAT(call("PUT /echo/w", fmt::format("{}A:{:a>{}}\r\n\r\n", before, "", size)),
                  StartsWith("HTTP/1.1 4"));
    }
  }
}

TEST_F(Serving, AConnectionServesRequestsInOrder) {
  EXPECT_THAT(
      exchange("GET /echo/1 HTTP/1.1\r\n\r\nGET /long/2 HTTP/1.1\r\n\r\n"
               "GET /echo/2 HTTP/1.0\r\n\r\n"),
      AllOf(HasSubstr("[1|||]HTTP/1.1 200"),
            HasSubstr("\r\n\r\n7d1\r\n<" + std::string(2000, 'x') + "\r\n0\r\n\r\nHTTP/1.0"),
            EndsWith("[2|||]")));
}

TEST_F(Serving, ALongBodyIsMadeOnlyAsItIsRead) {
  Client stalled(server->port());
  stalled.send("GET /long/1000000000000 HTTP/1.1\r\n\r\n");
  const std::string text = exchange("GET /long/300 HTTP/1.0\r\n\r\n");
  EXPECT_TRUE(text.ends_with("\r\n\r\n<" + std::string(300'000, 'x')));
}

TEST_F(Serving, PiecesFollowTheBodyAndCountInItsLength) {
  EXPECT_THAT(exchange("GET /file/10/3 HTTP/1.1\r\n\r\nHEAD /file/10/4 HTTP/1.1\r\n\r\n"
                       "GET /file/10/0 HTTP/1.0\r\n\r\n"),
              AllOf(HasSubstr("Content-Length: 6\r\n\r\n<234|2HTTP/1.1 200"),
                    HasSubstr("Content-Length: 7\r\n\r\nHTTP/1.0 200"),
                    EndsWith("Content-Length: 3\r\n\r\n<|2")));
}

TEST_F(Serving, AFileIsSentOnlyAsItIsRead) {
  Client stalled(server->port());
  stalled.send("GET /file/1000000000000/900000000000 HTTP/1.1\r\n\r\n");
  Client(server->port()).send("GET /file/1000000000000/900000000000 HTTP/1.1\r\n\r\n");
  EXPECT_TRUE(call("GET /file/9000000/8000008")
                  .ends_with("\r\n\r\n<23456789" + std::string(8'000'000, '\0') + "|2"));
}

TEST_F(Serving, AFileThatIsTooShortCutsTheConnection) {
  EXPECT_THAT(exchange("GET /file/5/8 HTTP/1.1\r\n\r\n"),
              EndsWith("Content-Length: 11\r\n\r\n<234"));
}

TEST_F(Serving, AReplyMayComeFromAnotherThread) {
  Client client(server->port());
  client.send("GET /later HTTP/1.0\r\n\r\n");
  held.get_future().get().render([] { return Response{.body = "late"}; });
  EXPECT_THAT(client.read_until_closed(), EndsWith("late"));
}

TEST_F(Serving, AReplyMayOutliveTheServer) {
  Client client(server->port());
  client.send("GET /later HTTP/1.0\r\n\r\n");
  Reply reply = held.get_future().get();
  server.reset();
  reply.send({.body = "too late"});
  EXPECT_EQ(client.read_until_closed(), "");
}

TEST_F(Serving, AClientThatStopsMidRequestIsDropped) {
  start({.patience = Duration(20)});
  EXPECT_EQ(exchange("GET /echo/w HT"), "");
}

TEST_F(Serving, ConnectionsOfOnePeerAreLimited) {
  start({.max_connections_per_peer = 1});
  Client first(server->port());
  EXPECT_EQ(call("GET /echo/w"), "");
  first.send("GET /echo/w HTTP/1.0\r\n\r\n");
  EXPECT_THAT(first.read_until_closed(), EndsWith("[w|||]"));
}

TEST_F(Serving, ATakenPortIsAnError) {
  const auto second = Server::start({"127.0.0.1", server->port()}, {}, policy, {});
  ASSERT_FALSE(second);
  EXPECT_THAT(second.error().message, HasSubstr(fmt::format("127.0.0.1:{}", server->port())));
}

}  // namespace
}  // namespace heddle::web
