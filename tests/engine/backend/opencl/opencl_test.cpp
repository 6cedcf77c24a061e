#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>
#include <iostream>
#include <map>
#include <set>
#include <thread>

#include "common/files.h"
#include "engine/backend/opencl/api.h"
#include "engine/backend/opencl/opencl_device.h"
#include "engine/backend/opencl/program_cache.h"
#include "engine/backend/reference.h"
#include "engine/network/architecture.h"
#include "tests/support/backend_contract.h"
#include "tests/support/errors.h"
#include "tests/support/networks.h"
#include "tests/support/scratch.h"

namespace rengo::opencl {
namespace {

using namespace rengo::testing;
namespace fs = std::filesystem;

// RENGO_TEST_OPENCL_DEVICE, or else the first GPU, or else the first device.
int device_index() {
  if (const char* chosen = std::getenv("RENGO_TEST_OPENCL_DEVICE")) return std::stoi(chosen);
  for (const OpenClDeviceEntry& entry : list_opencl_devices()) {
    if (entry.is_gpu) return entry.index;
  }
  return 0;
}

// Shared, so that its programs are built once. It closes before main returns, because a driver's
// own static objects may be destroyed ahead of ours.
class SharedDevice : public ::testing::Environment {
 public:
  Device& get() {
    if (!device_) device_ = make_opencl_device(device_index(), {});
    return *device_;
  }
  void TearDown() override { device_.reset(); }

 private:
  std::unique_ptr<Device> device_;
};

auto* const kSharedDevice =
    static_cast<SharedDevice*>(::testing::AddGlobalTestEnvironment(new SharedDevice));

Device& shared_device() {
  return kSharedDevice->get();
}

DeviceLimits gpu_limits(int group_items, std::size_t local_bytes) {
  return {.is_gpu = true,
          .compute_units = 8,
          .group_items = group_items,
          .local_bytes = local_bytes,
          .global_bytes = 1024 * kMiB,
          .buffer_bytes = 256 * kMiB};
}

Tuning usual_tuning() {
  return default_tuning(gpu_limits(256, 32768));
}

std::vector<float> results(Device& device, const Network& network, int size, int count) {
  const auto backend = device.load(network, all_heads(network.graph));
  return run_backend(*backend, network.graph, size,
                     random_inputs(network.graph.features, size, count, 1));
}

Network small_network(std::uint64_t seed = 1) {
  return lively_network(rengo_graph(1, 8), seed);
}

TEST(OpenCl, ListsItsDevices) {
  const auto entries = list_opencl_devices();
  ASSERT_FALSE(entries.empty()) << "install an OpenCL driver, such as pocl-opencl-icd";
  const OpenClDeviceEntry& entry = entries.at(device_index());
  std::cout << "Testing on " << entry.name << " (" << entry.platform << ")\n";
  EXPECT_EQ(entry.index, device_index());
  EXPECT_EQ(shared_device().info().backend, "opencl");
  EXPECT_EQ(shared_device().info().name, entry.name);
  EXPECT_EQ(shared_device().info().is_gpu, entry.is_gpu);
  EXPECT_ERROR(make_opencl_device(static_cast<int>(entries.size()), {}), "choose one from 0 to");
  EXPECT_ERROR(make_opencl_device(-1, {}), "no OpenCL device -1");
}

// The loader reads its list of drivers once, so this needs a process of its own.
TEST(OpenCl, ListsNothingWithoutADriver) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto without_drivers = [] {
    setenv("OCL_ICD_VENDORS", "/nonexistent/", 1);
    unsetenv("OCL_ICD_FILENAMES");
    std::cerr << error_of([] { make_opencl_device(0, {}); });
    std::_Exit(static_cast<int>(list_opencl_devices().size()));
  };
  EXPECT_EXIT(without_drivers(), ::testing::ExitedWithCode(0), "install your GPU's OpenCL driver");
}

TEST(OpenCl, AgreesWithTheReference) {
  expect_agreement_with_reference(shared_device());
}

TEST(OpenCl, IsIndependentOfTheBatch) {
  expect_independence_from_batch(shared_device());
}

TEST(OpenCl, IsSafeUnderConcurrentCalls) {
  expect_safety_under_concurrent_calls(shared_device());
}

// A lone position takes the smallest shape, and a batch the preferred one. The last tiles are
// partial in every direction.
TEST(OpenCl, EveryProductShapeGivesTheSameBits) {
  const Tuning tuning = usual_tuning();
  for (const TileShape& shape : std::span(tuning.products).first(tuning.products.size() - 1)) {
    const int channels = shape.rows - 3;
    ASSERT_EQ(&tuning.product_for(channels), &shape);
    const Network network = lively_network(rengo_graph(1, channels), 2);
    const std::vector<float> alone = results(shared_device(), network, 13, 1);
    EXPECT_LE(largest_difference(alone, results(*make_reference_device(), network, 13, 1)), 1e-4);

    const auto backend = shared_device().load(network, all_heads(network.graph));
    const int count = shared_device().info().is_gpu ? 203 : 9;
    const std::vector<Input> copies(count, random_inputs(network.graph.features, 13, 1, 1)[0]);
    std::vector<float> wanted;
    for (int i = 0; i < count; ++i) wanted.insert(wanted.end(), alone.begin(), alone.end());
    EXPECT_EQ(largest_difference(run_backend(*backend, network.graph, 13, copies), wanted), 0)
        << channels << " channels";
  }
}

// The contract's networks have no residual or pre-activation on these, and no 3x3 convolution that
// hands a pre-activated map straight to the next.
TEST(OpenCl, FusesEverythingIntoEveryKernelSize) {
  Graph g;
  const int globals = g.globals();
  int h = g.conv("stem", g.planes(), 6, 3);
  for (const int kernel : {3, 1, 5}) {
    const std::string name = std::to_string(kernel);
    const int context = g.dense(name + ".context", globals, 6);
    const int conv = g.conv(name, g.apply(Op::relu, {g.norm(name + ".norm", h)}), 6, kernel, true);
    h = g.apply(Op::relu, {g.apply(Op::add, {g.apply(Op::broadcast_add, {conv, context}), h})});
  }
  g.heads["map"] = {h};
  const Network network = lively_network(g, 3);
  for (const int size : {6, 19}) {
    EXPECT_LE(largest_difference(results(shared_device(), network, size, 3),
                                 results(*make_reference_device(), network, size, 3)),
              1e-4);
  }
}

TEST(OpenCl, ANanReachesTheHostAndSpoilsNothingElse) {
  const Network network = small_network();
  const auto backend = shared_device().load(network, all_heads(network.graph));
  const auto inputs = random_inputs(network.graph.features, 7, 3, 1);
  const auto clean = run_backend(*backend, network.graph, 7, inputs);
  auto spoiled = inputs;
  spoiled[1].globals[0] = NAN;
  const auto mixed = run_backend(*backend, network.graph, 7, spoiled);
  for (std::size_t i = 0; i < clean.size(); ++i) {
    ASSERT_TRUE(i / (clean.size() / 3) == 1 ? std::isnan(mixed[i]) : mixed[i] == clean[i]) << i;
  }
  EXPECT_EQ(run_backend(*backend, network.graph, 7, inputs), clean);
}

TEST(OpenCl, MoreCallersThanLanesTakeTurns) {
  const Network network = small_network();
  const auto wanted = results(shared_device(), network, 7, 5);
  std::vector<std::jthread> callers(9);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] { EXPECT_EQ(results(shared_device(), network, 7, 5), wanted); });
  }
}

TEST(OpenCl, SplitsLargeCallsAndOutlivesItsDevice) {
  const Network network = small_network();
  Tuning few = usual_tuning();
  few.max_batch = 4;
  Tuning cramped = usual_tuning();
  cramped.lane_bytes = kMiB / 4;
  for (const Tuning& tuning : {few, cramped}) {
    const auto backend =
        make_opencl_device(device_index(), {}, tuning)->load(network, all_heads(network.graph));
    const auto inputs = random_inputs(network.graph.features, 7, 23, 1);
    EXPECT_EQ(run_backend(*backend, network.graph, 7, inputs),
              results(shared_device(), network, 7, 23));
  }
  cramped.lane_bytes = 1000;
  EXPECT_ERROR(results(*make_opencl_device(device_index(), {}, cramped), network, 7, 1),
               "use a device with more memory");
}

TEST(OpenCl, FitsASmallDevice) {
  const Tuning tuning = default_tuning(gpu_limits(64, 4096));
  for (const TileShape& shape : {tuning.products.front(), tuning.convolve}) {
    EXPECT_LE(shape.items(), 64);
    EXPECT_LE(shape.local_bytes(), 4096);
  }
  EXPECT_EQ(tuning.group_items, 64);
  const Network network = small_network();
  EXPECT_EQ(results(*make_opencl_device(device_index(), {}, tuning), network, 19, 2),
            results(shared_device(), network, 19, 2));
  EXPECT_ERROR(default_tuning(gpu_limits(32, 32768)), "allows 32 work-items");
  EXPECT_ERROR(default_tuning(gpu_limits(256, 1024)), "1024 bytes of local memory");
}

TEST(OpenCl, AnErrorNamesTheCallTheCodeAndARemedy) {
  EXPECT_ERROR(create("clCreateBuffer", clCreateBuffer, nullptr, CL_MEM_READ_WRITE, 4, nullptr),
               "clCreateBuffer failed with CL_INVALID_CONTEXT (-34); update the device's");
  EXPECT_ERROR(check(CL_OUT_OF_RESOURCES, "clFlush"), "close other programs");
  EXPECT_ERROR(check(-9999, "clFlush"), "(-9999)");
}

TEST(ProgramCache, KeysCoverEveryPart) {
  std::set<Sha256> keys;
  for (const ProgramKey& key : std::vector<ProgramKey>{{"a", "b", "c", "d"},
                                                       {"x", "b", "c", "d"},
                                                       {"a", "x", "c", "d"},
                                                       {"a", "b", "x", "d"},
                                                       {"a", "b", "c", "x"},
                                                       {"ab", "", "c", "d"}}) {
    EXPECT_TRUE(keys.insert(key.digest()).second);
  }
}

TEST(ProgramCache, NoticesAnyChangedByteOrCut) {
  const ScratchFolder folder;
  ProgramCache cache(folder.path());
  const Sha256 key = sha256("key");
  cache.store(key, "binary");
  EXPECT_EQ(cache.find(key), "binary");
  EXPECT_EQ(cache.find(sha256("other")), std::nullopt);

  const fs::path file = fs::directory_iterator(folder.path())->path();
  const std::string whole = read_file(file, kMiB);
  for (std::size_t i = 0; i < whole.size(); i += 15) {
    std::string changed = whole;
    changed[i] ^= 1;
    for (const std::string& bytes : {changed, whole.substr(0, i)}) {
      write_file_durably(file, bytes);
      EXPECT_EQ(cache.find(key), std::nullopt) << i;
    }
  }
}

// A program that is compiled is also written, so the files' times show what was compiled.
std::map<fs::path, fs::file_time_type> files_in(const fs::path& folder) {
  std::map<fs::path, fs::file_time_type> files;
  for (const auto& entry : fs::directory_iterator(folder)) files[entry] = entry.last_write_time();
  return files;
}

TEST(ProgramCache, SavesCompilingAndRepairsItself) {
  const ScratchFolder folder;
  const Network network = small_network();
  const auto wanted = results(shared_device(), network, 7, 2);
  const auto start = [&] {
    EXPECT_EQ(results(*make_opencl_device(device_index(), folder.path()), network, 7, 2), wanted);
    return files_in(folder.path());
  };
  const auto first = start();
  ASSERT_EQ(first.size(), 4);
  EXPECT_EQ(start(), first);

  // One is cut short, one holds another program, and one is whole but no use to the driver.
  std::vector<fs::path> paths;
  paths.reserve(first.size());
  for (const auto& [path, time] : first) paths.push_back(path);
  fs::resize_file(paths[0], fs::file_size(paths[0]) / 2);
  fs::copy_file(paths[3], paths[1], fs::copy_options::overwrite_existing);
  ProgramCache(folder.path()).store(Sha256::parse(paths[2].stem().string()), std::string(99, '?'));
  const auto damaged = files_in(folder.path());
  const auto repaired = start();
  for (int i = 0; i < 4; ++i) EXPECT_EQ(repaired.at(paths[i]) != damaged.at(paths[i]), i < 3) << i;
  EXPECT_EQ(start(), repaired);
}

TEST(ProgramCache, ANewNetworkCompilesNothing) {
  const ScratchFolder folder;
  const auto device = make_opencl_device(device_index(), folder.path() / "programs");
  const auto first = results(*device, small_network(1), 7, 2);
  ASSERT_GT(fs::remove_all(folder.path() / "programs"), 1);
  EXPECT_NE(results(*device, small_network(2), 7, 2), first);
  EXPECT_TRUE(fs::is_empty(folder.path()));
}

TEST(ProgramCache, AnUnwritableFolderOnlyCostsACompile) {
  const ScratchFolder folder;
  write_file_durably(folder.path() / "file", "in the way");
  const auto device = make_opencl_device(device_index(), folder.path() / "file" / "programs");
  EXPECT_EQ(results(*device, small_network(), 7, 2),
            results(shared_device(), small_network(), 7, 2));
}

}  // namespace
}  // namespace rengo::opencl
