#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

// OpenCL's C interface, with owners for its handles and Errors for its codes.
namespace rengo::opencl {

// Unless `code` is CL_SUCCESS, throws an Error that names the call, the code and a remedy.
void check(cl_int code, std::string_view call);

template <auto Release>
struct Releaser {
  void operator()(auto* handle) const { Release(handle); }
};

template <typename Handle, auto Release>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser<Release>>;

using Buffer = Owned<cl_mem, clReleaseMemObject>;
using Context = Owned<cl_context, clReleaseContext>;
using Event = Owned<cl_event, clReleaseEvent>;
using Kernel = Owned<cl_kernel, clReleaseKernel>;
using Program = Owned<cl_program, clReleaseProgram>;
using Queue = Owned<cl_command_queue, clReleaseCommandQueue>;

// Calls a function whose last parameter takes its error code.
template <typename Function, typename... Args>
auto create(std::string_view call, Function function, Args... args) {
  cl_int code = CL_SUCCESS;
  const auto result = function(args..., &code);
  check(code, call);
  return result;
}

// Both call a clGet...Info function, with the arguments that come before the size.
template <typename T, typename Function, typename... Args>
T query(std::string_view call, Function function, Args... args) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is a pointer
  check(function(args..., sizeof value, &value, nullptr), call);
  return value;
}

template <typename Function, typename... Args>
std::string query_text(std::string_view call, Function function, Args... args) {
  std::size_t size = 0;
  check(function(args..., 0, nullptr, &size), call);
  std::string text(size, '\0');
  check(function(args..., size, text.data(), nullptr), call);
  return text.substr(0, text.find('\0'));
}

template <typename T>
T device_value(cl_device_id device, cl_device_info what) {
  return query<T>("clGetDeviceInfo", clGetDeviceInfo, device, what);
}

std::string device_text(cl_device_id device, cl_device_info what);
// About the device's platform.
std::string platform_text(cl_device_id device, cl_platform_info what);

}  // namespace rengo::opencl
