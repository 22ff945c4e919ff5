#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include "base/time.h"
#include "protocol/client.pb.h"

namespace heddle::cli {

// What `top` has last heard from the manager.
struct TopFigures {
  Timestamp now;
  Timestamp manager_started;
  std::string queue_names;
  proto::YarnClusterMetrics nodes;
  std::vector<proto::QueueStatistics> queues;  // to be added up
  proto::GetApplicationsResponse applications;
};

// The pages of `yarn top`, and what its keys do.
class TopScreen {
 public:
  static constexpr std::size_t kHeadingLine = 7;  // of the list of applications

  // False for the key that ends it.
  bool press(char key);

  // With at most so many applications.
  [[nodiscard]] std::vector<std::string> lines(const TopFigures& figures, std::size_t most) const;
  [[nodiscard]] bool shows_applications() const { return page_ == Page::kApplications; }

 private:
  enum class Page { kApplications, kSorting, kColumns, kHelp };

  [[nodiscard]] std::vector<std::string> application_lines(const TopFigures& figures,
                                                           std::size_t most) const;
  [[nodiscard]] std::vector<std::string> menu_lines() const;

  Page page_ = Page::kApplications;
  char sorted_by_ = 'c';  // columns are known by their keys
  bool is_ascending_ = false;
  std::set<char> hidden_;
};

}  // namespace heddle::cli
