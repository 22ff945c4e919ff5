#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

namespace heddle::view {

template <class Row>
class TableBuilder;

// Immutable rows in the order of their member `id`, for any thread. Rows lie in chunks, which
// successive tables share unless one of their rows changed.
template <class Row>
class Table {
  struct Chunk {
    std::vector<std::shared_ptr<const Row>> rows;  // never empty
    std::uint64_t edition = 0;                     // the builder's, when it made this chunk
  };
  using Chunks = std::vector<std::shared_ptr<Chunk>>;

 public:
  using Id = decltype(Row::id);

  class Iterator {
   public:
    using value_type = Row;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    explicit Iterator(Chunks::const_iterator chunk) : chunk_(chunk) {}

    const Row& operator*() const { return *(*chunk_)->rows[row_]; }
    const Row* operator->() const { return &**this; }

    Iterator& operator++() {
      if (++row_ == (*chunk_)->rows.size()) {
        ++chunk_;
        row_ = 0;
      }
      return *this;
    }

    Iterator operator++(int) {
      const Iterator before = *this;
      ++*this;
      return before;
    }

    bool operator==(const Iterator&) const = default;

   private:
    Chunks::const_iterator chunk_;
    std::size_t row_ = 0;
  };

  [[nodiscard]] Iterator begin() const { return Iterator(chunks_->begin()); }
  [[nodiscard]] Iterator end() const { return Iterator(chunks_->end()); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }

  // Null if there is none. The row lives as long as the table.
  [[nodiscard]] const Row* find(const Id& id) const {
    if (empty()) {
      return nullptr;
    }
    const Chunk& chunk = *(*chunks_)[chunk_for(*chunks_, id)];
    const std::size_t place = place_for(chunk, id);
    return holds(chunk, place, id) ? chunk.rows[place].get() : nullptr;
  }

 private:
  friend class TableBuilder<Row>;

  // The first chunk that reaches as far as `id`, or else the last.
  static std::size_t chunk_for(const Chunks& chunks, const Id& id) {
    const auto ends_before = [&id](const auto& chunk) { return chunk->rows.back()->id < id; };
    return std::partition_point(chunks.begin(), chunks.end() - 1, ends_before) - chunks.begin();
  }

  static std::size_t place_for(const Chunk& chunk, const Id& id) {
    const auto is_before = [&id](const auto& row) { return row->id < id; };
    return std::ranges::partition_point(chunk.rows, is_before) - chunk.rows.begin();
  }

  static bool holds(const Chunk& chunk, std::size_t place, const Id& id) {
    return place < chunk.rows.size() && chunk.rows[place]->id == id;
  }

  std::shared_ptr<const Chunks> chunks_ = std::make_shared<const Chunks>();
  std::size_t size_ = 0;
};

// The writable side of a table, for one thread.
template <class Row>
class TableBuilder {
  using Rows = Table<Row>;
  using Chunk = Rows::Chunk;

 public:
  static constexpr std::size_t kChunkRows = 256;

  // Adds the row, or replaces the one with its id.
  void put(Row row) {
    auto shared = std::make_shared<const Row>(std::move(row));
    if (chunks_.empty()) {
      chunks_.push_back(new_chunk({}));
    }
    const std::size_t index = Rows::chunk_for(chunks_, shared->id);
    Chunk& chunk = writable(index);
    const std::size_t place = Rows::place_for(chunk, shared->id);
    if (Rows::holds(chunk, place, shared->id)) {
      chunk.rows[place] = std::move(shared);
      return;
    }
    chunk.rows.insert(chunk.rows.begin() + place, std::move(shared));
    ++size_;
    if (chunk.rows.size() > kChunkRows) {
      const auto middle = chunk.rows.begin() + (kChunkRows / 2);
      chunks_.insert(chunks_.begin() + index + 1, new_chunk({middle, chunk.rows.end()}));
      chunk.rows.erase(middle, chunk.rows.end());
    }
  }

  void erase(const Rows::Id& id) {
    if (chunks_.empty()) {
      return;
    }
    const std::size_t index = Rows::chunk_for(chunks_, id);
    const std::size_t place = Rows::place_for(*chunks_[index], id);
    if (!Rows::holds(*chunks_[index], place, id)) {
      return;
    }
    Chunk& chunk = writable(index);
    chunk.rows.erase(chunk.rows.begin() + place);
    --size_;
    if (chunk.rows.empty()) {
      chunks_.erase(chunks_.begin() + index);
    }
  }

  // Copies one pointer for each chunk, or nothing if no row has changed.
  Rows publish() {
    if (std::exchange(changed_, false)) {
      published_.chunks_ = std::make_shared<const typename Rows::Chunks>(chunks_);
      published_.size_ = size_;
      ++edition_;
    }
    return published_;
  }

 private:
  std::shared_ptr<Chunk> new_chunk(std::vector<std::shared_ptr<const Row>> rows) const {
    return std::make_shared<Chunk>(Chunk{std::move(rows), edition_});
  }

  // A chunk of an earlier edition may be in a reader's hands, so it is copied first.
  Chunk& writable(std::size_t index) {
    changed_ = true;
    if (chunks_[index]->edition != edition_) {
      chunks_[index] = new_chunk(chunks_[index]->rows);
    }
    return *chunks_[index];
  }

  Rows::Chunks chunks_;
  std::size_t size_ = 0;
  std::uint64_t edition_ = 0;
  bool changed_ = false;
  Rows published_;
};

}  // namespace heddle::view
