#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "base/result.h"
#include "base/unique_fd.h"

namespace heddle::cli {

// The folder, ports and configuration of a cluster on this machine alone.
class LocalSite {
 public:
  LocalSite() = default;
  LocalSite(const LocalSite&) = delete;
  LocalSite& operator=(const LocalSite&) = delete;
  ~LocalSite();

  // Without a folder it makes a scratch one, which goes when this does.
  Result<> prepare(const std::optional<std::filesystem::path>& folder);

  [[nodiscard]] std::filesystem::path config_folder() const { return folder_ / "conf"; }
  [[nodiscard]] std::filesystem::path log_folder() const { return folder_ / "logs"; }

 private:
  Result<> claim_folder(const std::optional<std::filesystem::path>& folder);
  Result<std::uint16_t> reserve_port();
  Result<> write_yarn_site();

  std::filesystem::path folder_;
  bool is_scratch_ = false;
  UniqueFd lock_;
  std::vector<UniqueFd> reservations_;
};

}  // namespace heddle::cli
