#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/ids.h"
#include "protocol/master_key.h"
#include "web/http.h"

// The bytes of MapReduce's shuffle. These functions are pure, and take any input.
namespace heddle::node {

inline constexpr std::string_view kShuffleName = "mapreduce";
inline constexpr std::string_view kShuffleVersion = "1.0.0";

// A reducer asks for 20 at a time. Each holds a descriptor until it is sent.
inline constexpr std::size_t kMostMapsInFetch = 256;

// GET /mapOutput?job=JOB&reduce=N&map=ID,ID
struct Fetch {
  ApplicationId application;
  std::uint32_t partition = 0;
  std::vector<std::string> maps;  // each is the name of one folder
  bool keep_alive = false;
  std::string signature;  // as sent; not yet checked
};

Result<Fetch> parse_fetch(const web::Request& request);

// The job's key, from the token that a container brings as its service data.
Result<protocol::MasterKey> parse_job_key(std::string_view service_data);

// A request signs the port that it was sent to, and its target.
[[nodiscard]] bool is_signed(const protocol::MasterKey& key, const std::string& signature,
                             std::uint16_t port, std::string_view target);

// The reply signs the request's signature.
std::string sign_reply(const protocol::MasterKey& key, std::string_view signature);

// Where one reducer's part of a map's output is.
struct Segment {
  std::int64_t offset = 0;
  std::int64_t raw_length = 0;  // once it is uncompressed
  std::int64_t length = 0;
};

// The contents of file.out.index: a segment for each partition.
Result<std::vector<Segment>> parse_map_index(std::string_view bytes);

// What goes before a segment in a reply.
std::string segment_header(std::string_view map, const Segment& segment, std::uint32_t partition);

// The service's meta-data, from which a master learns the port.
std::string shuffle_meta_data(std::uint16_t port);

}  // namespace heddle::node
