#pragma once

#include <functional>

#include "engine/backend/backend.h"

namespace rengo::testing {

// Ignores the network, and fills each position's zeroed result with a function.
class FakeDevice : public Device {
 public:
  using Function = std::function<void(int board_size, const Input&, std::span<float> result)>;

  explicit FakeDevice(Function function) : function_(std::move(function)) {}

  const DeviceInfo& info() const override { return info_; }
  std::unique_ptr<Backend> load(const Network& /*network*/,
                                const std::vector<std::string>& /*heads*/) override {
    return std::make_unique<Fake>(function_);
  }

 private:
  struct Fake : Backend {
    explicit Fake(Function each) : function(std::move(each)) {}

    void evaluate(int board_size, std::span<const Input> inputs,
                  std::span<float> outputs) override {
      std::fill(outputs.begin(), outputs.end(), 0.0F);
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        const std::size_t width = outputs.size() / inputs.size();
        function(board_size, inputs[i], outputs.subspan(i * width, width));
      }
    }

    Function function;
  };

  Function function_;
  DeviceInfo info_{.backend = "fake", .name = "fake"};
};

}  // namespace rengo::testing
