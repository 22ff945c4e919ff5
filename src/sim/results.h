#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/resources.h"
#include "sim/series.h"

namespace heddle::sim {

struct Spread {
  Duration mean{};
  Duration median{};
  Duration p95{};
  Duration most{};
};

Spread spread_of(std::vector<Duration> times);

// "0:38", "2:13:05".
std::string clock_text(Duration time);

// What became of the jobs of one queue, or of all.
struct QueueResults {
  std::int64_t jobs = 0;
  std::int64_t finished = 0;
  std::int64_t preempted = 0;  // containers
  Duration work_lost{};        // how long those had run

  std::vector<Duration> master_waits;
  std::vector<Duration> container_waits;
  std::vector<Duration> job_times;  // from submission to end

  Series used_mb;
  Series used_vcores;
  Series wanted_mb;
};

// A job that was refused, was killed, or could not go on.
struct Unfinished {
  std::string job;
  std::string queue;
  std::string cause;
};

struct Results {
  std::string name;
  std::int64_t nodes = 0;
  Resources size;     // of the cluster
  Duration length{};  // from the first submission to the last thing that happened
  QueueResults all;
  std::map<std::string, QueueResults> queues;
  std::vector<Unfinished> unfinished;
};

// The mean share of the cluster's memory, from 0 to 1.
double memory_share(const Results& results, const QueueResults& part);
double vcore_share(const Results& results, const QueueResults& part);

// So that all their series have the same buckets.
void close_together(std::vector<Results>& runs);

// Of all runs, the busiest first.
std::vector<std::string> queues_by_use(const std::vector<Results>& runs);

// Empty for a queue that had no job in this run.
const QueueResults& results_of(const Results& run, const std::string& queue);

// One row of the table that the text and the page both have.
std::vector<std::string> column_names();
std::vector<std::string> columns_of(const Results& run, const QueueResults& part);

std::string to_json(const std::vector<Results>& runs);
std::string to_html(const std::vector<Results>& runs);

}  // namespace heddle::sim
