#include "engine/backend/reference.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/error.h"

namespace rengo {
namespace {

using Values = std::vector<double>;  // maps are [channel][y][x]

// One position's pass through the graph.
class Pass {
 public:
  Pass(const Network& network, int size, const Input& input)
      : network_(network), input_(input), size_(size), area_(size * size) {
    for (const Layer& layer : network.graph.layers) values_.push_back(compute(layer));
  }

  const Values& value(int layer) const { return values_[layer]; }

 private:
  Values compute(const Layer& layer) const {
    Values out(layer.shape.floats(size_));
    const int count = static_cast<int>(out.size());
    const Values& a = layer.inputs.empty() ? out : values_[layer.inputs.front()];
    const Values& b = layer.inputs.empty() ? out : values_[layer.inputs.back()];
    switch (layer.op) {
      case Op::planes:
        for (int i = 0; i < count; ++i) out[i] = input_.get(i / area_, i % area_) ? 1 : 0;
        break;
      case Op::globals:
        std::copy_n(input_.globals.begin(), count, out.begin());
        break;
      case Op::conv:
        convolve(layer, a, out);
        break;
      case Op::norm:
        normalise(layer, a, out);
        break;
      case Op::relu:
        for (int i = 0; i < count; ++i) out[i] = std::max(a[i], 0.0);
        break;
      case Op::add:
        for (int i = 0; i < count; ++i) out[i] = a[i] + b[i];
        break;
      case Op::broadcast_add:
        for (int i = 0; i < count; ++i) out[i] = a[i] + b[i / area_];
        break;
      case Op::pool:
      case Op::value_pool:
        pool(layer, a, out);
        break;
      case Op::flatten:
        out = a;
        break;
      case Op::dense:
        multiply(layer, a, out);
        break;
    }
    if (layer.has_bias) {
      const auto& bias = weight(layer, ".bias");
      for (int i = 0; i < count; ++i) out[i] += bias[layer.shape.is_map ? i / area_ : i];
    }
    return out;
  }

  void convolve(const Layer& layer, const Values& in, Values& out) const {
    const float* w = weight(layer, ".weight").data();
    const int reach = layer.kernel / 2;
    for (std::size_t to = 0; to < out.size(); to += area_) {
      for (std::size_t from = 0; from < in.size(); from += area_) {
        for (int dy = -reach; dy <= reach; ++dy) {
          for (int dx = -reach; dx <= reach; ++dx) add_shifted(&in[from], dx, dy, *w++, &out[to]);
        }
      }
    }
  }

  void add_shifted(const double* in, int dx, int dy, double factor, double* out) const {
    for (int y = std::max(0, -dy); y < std::min(size_, size_ - dy); ++y) {
      for (int x = std::max(0, -dx); x < std::min(size_, size_ - dx); ++x) {
        out[y * size_ + x] += factor * in[(y + dy) * size_ + x + dx];
      }
    }
  }

  void normalise(const Layer& layer, const Values& in, Values& out) const {
    const auto &scale = weight(layer, ".scale"), &bias = weight(layer, ".bias");
    const auto &mean = weight(layer, ".mean"), &variance = weight(layer, ".variance");
    for (std::size_t i = 0; i < in.size(); ++i) {
      const std::size_t c = i / area_;
      out[i] =
          (in[i] - mean[c]) / std::sqrt(double{variance[c]} + layer.epsilon) * scale[c] + bias[c];
    }
  }

  void pool(const Layer& layer, const Values& in, Values& out) const {
    const int channels = layer.shape.channels / 3;
    const double k = (size_ - 14) / 10.0;
    for (int c = 0; c < channels; ++c) {
      const double* first = &in[c * area_];
      const double mean = std::accumulate(first, first + area_, 0.0) / area_;
      out[c] = mean;
      out[channels + c] = mean * k;
      out[2 * channels + c] =
          layer.op == Op::pool ? *std::max_element(first, first + area_) : mean * (k * k - 0.1);
    }
  }

  void multiply(const Layer& layer, const Values& in, Values& out) const {
    const float* w = weight(layer, ".weight").data();
    for (double& sum : out) {
      for (const double x : in) sum += *w++ * x;
    }
  }

  const std::vector<float>& weight(const Layer& layer, const char* part) const {
    return network_.weights.at(layer.name + part);
  }

  const Network& network_;
  const Input& input_;
  int size_;
  int area_;
  std::vector<Values> values_;
};

class ReferenceBackend final : public Backend {
 public:
  ReferenceBackend(Network network, std::vector<std::string> heads)
      : network_(std::move(network)), heads_(std::move(heads)) {}

  void evaluate(int board_size, std::span<const Input> inputs, std::span<float> outputs) override {
    auto out = outputs.begin();
    for (const Input& input : inputs) {
      const Pass pass(network_, board_size, input);
      for (const std::string& head : heads_) {
        for (const int layer : network_.graph.heads.at(head)) {
          RENGO_CHECK(std::ssize(pass.value(layer)) <= outputs.end() - out);
          out = std::copy(pass.value(layer).begin(), pass.value(layer).end(), out);
        }
      }
    }
  }

 private:
  Network network_;
  std::vector<std::string> heads_;
};

class ReferenceDevice final : public Device {
 public:
  const DeviceInfo& info() const override { return info_; }

  std::unique_ptr<Backend> load(const Network& network,
                                const std::vector<std::string>& heads) override {
    return std::make_unique<ReferenceBackend>(network, heads);
  }

 private:
  DeviceInfo info_{.backend = "reference", .name = "plain loops", .precision = "fp64"};
};

}  // namespace

std::unique_ptr<Device> make_reference_device() {
  return std::make_unique<ReferenceDevice>();
}

}  // namespace rengo
