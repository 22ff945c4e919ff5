#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/histogram.h"
#include "model/resources.h"
#include "web/http.h"

namespace heddle::web {

// A page in Prometheus's text format. Samples may be added in any order.
class Metrics {
 public:
  using Labels = std::vector<std::pair<std::string, std::string>>;

  // A name that ends in _total is a counter's, and any other a gauge's.
  struct Family {
    std::string_view name;
    std::string_view help;
  };

  // It begins with the version, and this process's use of the machine.
  Metrics();
  ~Metrics();

  template <class Number>
  void add(Family family, const Labels& labels, Number value) {
    add_sample(family, labels, static_cast<double>(value));
  }

  // One sample for each type, with the further label `resource`. Memory is in bytes.
  void add(Family family, Labels labels, const Resources& amounts, const ResourceTypes& types);
  void add(Family family, const Histogram& histogram);

  [[nodiscard]] Response response() const;

 private:
  struct Families;

  void add_sample(Family family, const Labels& labels, double value);

  std::unique_ptr<Families> families_;
};

}  // namespace heddle::web
