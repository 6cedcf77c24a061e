#include "engine/backend/opencl/lane.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <thread>

#include "common/error.h"

namespace rengo::opencl {
namespace {

using Clock = std::chrono::steady_clock;

constexpr Clock::duration kShortestNap = std::chrono::microseconds{20};
constexpr Clock::duration kLongestNap = std::chrono::milliseconds{2};
// A nap is the time waited so far over this, which bounds the share that is overslept.
constexpr int kNapDivisor = 16;

// NVIDIA's driver spins on a core in clFinish and clWaitForEvents.
void sleep_until_complete(cl_event event) {
  const auto start = Clock::now();
  for (;;) {
    const auto status =
        query<cl_int>("clGetEventInfo", clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
    if (status == CL_COMPLETE) return;
    if (status < 0) check(status, "the batch before clEnqueueReadBuffer");
    std::this_thread::sleep_for(
        std::clamp((Clock::now() - start) / kNapDivisor, kShortestNap, kLongestNap));
  }
}

}  // namespace

Lane::Lane(cl_context context, cl_device_id device)
    : context_(context),
      queue_(create("clCreateCommandQueue", clCreateCommandQueue, context, device, 0)) {}

Lane::~Lane() {
  release_staging();
}

void Lane::reserve(int slot, std::size_t bytes) {
  if (slot >= std::ssize(slots_)) slots_.resize(slot + 1);
  if (bytes <= slots_[slot].bytes) return;
  slots_[slot] = {};  // first, so that the device never holds both
  slots_[slot] = {
      Buffer(create("clCreateBuffer", clCreateBuffer, context_, CL_MEM_READ_WRITE, bytes, nullptr)),
      bytes};
}

void Lane::reserve_transfers(std::size_t bytes) {
  if (bytes <= staging_.bytes) return;
  release_staging();
  staging_.buffer.reset(create("clCreateBuffer", clCreateBuffer, context_,
                               CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, nullptr));
  staged_ = create("clEnqueueMapBuffer", clEnqueueMapBuffer, queue_.get(), staging_.buffer.get(),
                   CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, nullptr, nullptr);
  staging_.bytes = bytes;
}

void Lane::upload(std::span<const std::byte> bytes, int slot) {
  RENGO_CHECK(bytes.size() <= staging_.bytes);
  std::memcpy(staged_, bytes.data(), bytes.size());
  check(clEnqueueWriteBuffer(queue_.get(), buffer(slot), CL_FALSE, 0, bytes.size(), staged_, 0,
                             nullptr, nullptr),
        "clEnqueueWriteBuffer");
}

void Lane::download(int slot, std::span<std::byte> bytes) {
  RENGO_CHECK(bytes.size() <= staging_.bytes);
  cl_event handle = nullptr;
  check(clEnqueueReadBuffer(queue_.get(), buffer(slot), CL_FALSE, 0, bytes.size(), staged_, 0,
                            nullptr, &handle),
        "clEnqueueReadBuffer");
  const Event done(handle);
  check(clFlush(queue_.get()), "clFlush");
  sleep_until_complete(handle);
  // Returns at once. Polling alone does not oblige the driver to make the bytes visible.
  check(clWaitForEvents(1, &handle), "clWaitForEvents");
  std::memcpy(bytes.data(), staged_, bytes.size());
}

cl_kernel Lane::kernel_for(const KernelRef& ref) {
  for (const auto& [known, kernel] : kernels_) {
    if (known == ref) return kernel.get();
  }
  Kernel kernel(
      create("clCreateKernel", clCreateKernel, ref.program, std::string(ref.name).c_str()));
  return kernels_.emplace_back(ref, std::move(kernel)).second.get();
}

void Lane::enqueue(cl_kernel kernel, int group_items, Groups groups) {
  const std::array<std::size_t, 3> local{static_cast<std::size_t>(group_items), 1, 1};
  std::array<std::size_t, 3> global{};
  for (int axis = 0; axis < 3; ++axis) global[axis] = local[axis] * groups[axis];
  check(clEnqueueNDRangeKernel(queue_.get(), kernel, 3, nullptr, global.data(), local.data(), 0,
                               nullptr, nullptr),
        "clEnqueueNDRangeKernel");
}

// Errors are left to the next call on the queue, if there is one.
void Lane::release_staging() {
  if (staged_ != nullptr) {
    clEnqueueUnmapMemObject(queue_.get(), staging_.buffer.get(), staged_, 0, nullptr, nullptr);
    clFinish(queue_.get());
  }
  staged_ = nullptr;
  staging_ = {};
}

}  // namespace rengo::opencl
