#include "engine/backend/cache.h"

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "common/random.h"

namespace rengo {
namespace {

struct Key {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  void add(std::uint64_t word) {
    low = scramble(low + word + 1);
    high = std::rotl(high ^ word, 29) * 0x9e3779b97f4a7c15 + low;
  }
  bool operator==(const Key&) const = default;
};

Key key_of(const Input& input, int board_size) {
  const int words = (board_size * board_size + 63) / 64;
  Key key;
  for (const auto& plane : input.planes) {
    for (int i = 0; i < words; ++i) key.add(plane[i]);
  }
  for (const auto word :
       std::bit_cast<std::array<std::uint64_t, Input::kMaxGlobals / 2>>(input.globals)) {
    key.add(word);
  }
  return key;
}

// Results of one length. It grows as it fills, and then the oldest makes way.
class Table {
 public:
  Table(std::size_t width, std::size_t max_bytes)
      : width_(width), capacity_(max_bytes / (width * sizeof(float) + kBytesPerKey) + 1) {
    results_.reserve(capacity_ * width_);
  }

  bool find(const Key& key, float* result) const {
    const auto found = slots_.find(key);
    if (found == slots_.end()) return false;
    std::copy_n(&results_[found->second * width_], width_, result);
    return true;
  }

  void insert(const Key& key, const float* result) {
    if (!slots_.emplace(key, next_).second) return;
    if (keys_.size() < capacity_) {
      keys_.push_back(key);
      results_.resize(keys_.size() * width_);
    } else {
      slots_.erase(std::exchange(keys_[next_], key));
    }
    std::copy_n(result, width_, &results_[next_ * width_]);
    next_ = (next_ + 1) % capacity_;
  }

 private:
  static constexpr std::size_t kBytesPerKey = 80;  // in keys_ and in slots_

  struct Hash {
    std::size_t operator()(const Key& key) const noexcept { return key.low; }
  };

  std::size_t width_;
  std::size_t capacity_;
  std::size_t next_ = 0;
  std::unordered_map<Key, std::size_t, Hash> slots_;
  std::vector<Key> keys_;
  std::vector<float> results_;
};

class CachedBackend final : public Backend {
 public:
  CachedBackend(std::unique_ptr<Backend> inner, std::size_t max_bytes)
      : inner_(std::move(inner)), max_bytes_(max_bytes) {}

  void evaluate(int board_size, std::span<const Input> inputs, std::span<float> outputs) override {
    if (inputs.empty()) return;
    const std::size_t width = outputs.size() / inputs.size();
    std::vector<Key> keys(inputs.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) keys[i] = key_of(inputs[i], board_size);

    std::unique_lock lock(mutex_);
    Table& table = tables_.try_emplace(board_size, width, max_bytes_).first->second;
    std::vector<std::size_t> misses;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (!table.find(keys[i], &outputs[i * width])) misses.push_back(i);
    }
    lock.unlock();
    if (misses.empty()) return;

    std::vector<Input> missing;
    missing.reserve(misses.size());
    for (const std::size_t i : misses) missing.push_back(inputs[i]);
    std::vector<float> results(misses.size() * width);
    inner_->evaluate(board_size, missing, results);

    lock.lock();
    for (std::size_t m = 0; m < misses.size(); ++m) {
      table.insert(keys[misses[m]], &results[m * width]);
      std::copy_n(&results[m * width], width, &outputs[misses[m] * width]);
    }
  }

 private:
  std::unique_ptr<Backend> inner_;
  std::size_t max_bytes_;
  std::mutex mutex_;
  std::map<int, Table> tables_;  // by board size
};

class CountingBackend final : public Backend {
 public:
  CountingBackend(std::unique_ptr<Backend> inner, std::atomic<std::int64_t>& count)
      : inner_(std::move(inner)), count_(count) {}

  void evaluate(int board_size, std::span<const Input> inputs, std::span<float> outputs) override {
    inner_->evaluate(board_size, inputs, outputs);
    count_ += std::ssize(inputs);
  }

 private:
  std::unique_ptr<Backend> inner_;
  std::atomic<std::int64_t>& count_;
};

}  // namespace

std::unique_ptr<Backend> make_cached_backend(std::unique_ptr<Backend> inner,
                                             std::size_t max_bytes) {
  return std::make_unique<CachedBackend>(std::move(inner), max_bytes);
}

std::unique_ptr<Backend> make_counting_backend(std::unique_ptr<Backend> inner,
                                               std::atomic<std::int64_t>& count) {
  return std::make_unique<CountingBackend>(std::move(inner), count);
}

}  // namespace rengo
