#include "engine/backend/cpu/cpu_device.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <atomic>
#include <limits>
#include <set>

#include "common/error.h"
#include "engine/backend/cpu/thread_pool.h"
#include "engine/backend/reference.h"
#include "engine/network/architecture.h"
#include "tests/support/backend_contract.h"
#include "tests/support/networks.h"

namespace rengo::testing {
namespace {

std::unique_ptr<Device> device_for(std::int64_t target) {
  hwy::SetSupportedTargetsForTest(target);
  auto device = make_cpu_device(1);
  hwy::SetSupportedTargetsForTest(0);
  return device;
}

std::vector<float> results(Device& device, const Network& network, int size, int count) {
  const auto inputs = random_inputs(network.graph.features, size, count, 1);
  return run_backend(*device.load(network, all_heads(network.graph)), network.graph, size, inputs);
}

class CpuTarget : public ::testing::TestWithParam<std::int64_t> {};

TEST_P(CpuTarget, AgreesWithReference) {
  expect_agreement_with_reference(*device_for(GetParam()));
}

TEST_P(CpuTarget, IsIndependentOfBatch) {
  expect_independence_from_batch(*device_for(GetParam()));
}

TEST_P(CpuTarget, IsSafeUnderConcurrentCalls) {
  expect_safety_under_concurrent_calls(*device_for(GetParam()));
}

INSTANTIATE_TEST_SUITE_P(, CpuTarget, ::testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

TEST(CpuDevice, NamesTheInstructionSetAndTakesTheBest) {
  const std::vector<std::int64_t> targets = hwy::SupportedAndGeneratedTargets();
  std::set<std::string> names;
  for (const std::int64_t target : targets) names.insert(device_for(target)->info().name);
  EXPECT_EQ(names.size(), targets.size());
  EXPECT_EQ(make_cpu_device(1)->info().name, device_for(targets.front())->info().name);
}

TEST(CpuDevice, KeepsTheContractWithThreads) {
  const auto device = make_cpu_device(3);
  expect_agreement_with_reference(*device);
  expect_independence_from_batch(*device);
  expect_safety_under_concurrent_calls(*device);
}

TEST(CpuDevice, ThreadsChangeNoBitAndOutliveTheDevice) {
  const Network network = lively_network(rengo_graph(2, 19), 1);
  const auto backend = make_cpu_device(3)->load(network, all_heads(network.graph));
  const auto inputs = random_inputs(network.graph.features, 9, 10, 1);
  EXPECT_EQ(run_backend(*backend, network.graph, 9, inputs),
            results(*make_cpu_device(1), network, 9, 10));
}

TEST(CpuDevice, RoundingStaysSmallInADeepTower) {
  const Network network = lively_network(rengo_graph(15, 24), 2);
  for (const int size : {9, 19}) {
    EXPECT_LE(largest_difference(results(*make_cpu_device(1), network, size, 1),
                                 results(*make_reference_device(), network, size, 1)),
              1e-4);
  }
}

TEST(CpuDevice, FlushesDenormalsOnlyDuringACall) {
  constexpr float kDenormal = std::numeric_limits<float>::min() / 4;
  Network network;
  Graph& graph = network.graph;
  graph.heads["tiny"] = {graph.dense("tiny", graph.globals(), 1)};
  network.weights["tiny.weight"].resize(info(graph.features).globals);
  network.weights["tiny.bias"] = {kDenormal};

  const float flushed = results(*make_cpu_device(1), network, 5, 1).at(0);
  const volatile float tiny = kDenormal;
  EXPECT_EQ(tiny * 4, std::numeric_limits<float>::min());
  EXPECT_EQ(flushed, 0);
}

TEST(ThreadPool, HandsAFailureToTheCallerOnceEveryPartHasEnded) {
  cpu::ThreadPool pool(2);
  std::atomic<int> sum = 0;
  const auto task = [&](int part) {
    sum += 1 << part;
    if (part == 1) throw Error("out of memory");
  };
  EXPECT_THROW(pool.run(5, task), Error);
  EXPECT_EQ(sum, 31);
  pool.run(1, task);
  EXPECT_EQ(sum, 32);
}

}  // namespace
}  // namespace rengo::testing
