#include "engine/backend/opencl/api.h"

#include "common/error.h"
#include "common/text.h"

namespace rengo::opencl {
namespace {

std::string_view name_of(cl_int code) {
#define RENGO_NAME(constant) \
  case constant:             \
    return #constant
  switch (code) {
    RENGO_NAME(CL_DEVICE_NOT_FOUND);
    RENGO_NAME(CL_DEVICE_NOT_AVAILABLE);
    RENGO_NAME(CL_COMPILER_NOT_AVAILABLE);
    RENGO_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    RENGO_NAME(CL_OUT_OF_RESOURCES);
    RENGO_NAME(CL_OUT_OF_HOST_MEMORY);
    RENGO_NAME(CL_BUILD_PROGRAM_FAILURE);
    RENGO_NAME(CL_MAP_FAILURE);
    RENGO_NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    RENGO_NAME(CL_INVALID_VALUE);
    RENGO_NAME(CL_INVALID_PLATFORM);
    RENGO_NAME(CL_INVALID_DEVICE);
    RENGO_NAME(CL_INVALID_CONTEXT);
    RENGO_NAME(CL_INVALID_COMMAND_QUEUE);
    RENGO_NAME(CL_INVALID_MEM_OBJECT);
    RENGO_NAME(CL_INVALID_BINARY);
    RENGO_NAME(CL_INVALID_BUILD_OPTIONS);
    RENGO_NAME(CL_INVALID_PROGRAM);
    RENGO_NAME(CL_INVALID_PROGRAM_EXECUTABLE);
    RENGO_NAME(CL_INVALID_KERNEL_NAME);
    RENGO_NAME(CL_INVALID_KERNEL);
    RENGO_NAME(CL_INVALID_ARG_INDEX);
    RENGO_NAME(CL_INVALID_ARG_VALUE);
    RENGO_NAME(CL_INVALID_ARG_SIZE);
    RENGO_NAME(CL_INVALID_KERNEL_ARGS);
    RENGO_NAME(CL_INVALID_WORK_GROUP_SIZE);
    RENGO_NAME(CL_INVALID_WORK_ITEM_SIZE);
    RENGO_NAME(CL_INVALID_EVENT);
    RENGO_NAME(CL_INVALID_OPERATION);
    RENGO_NAME(CL_INVALID_BUFFER_SIZE);
    RENGO_NAME(CL_INVALID_GLOBAL_WORK_SIZE);
    default:
      return "an unusual code";
  }
#undef RENGO_NAME
}

std::string_view remedy_for(cl_int code) {
  switch (code) {
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_OUT_OF_RESOURCES:
    case CL_OUT_OF_HOST_MEMORY:
    case CL_MAP_FAILURE:
    case CL_INVALID_BUFFER_SIZE:
      return "memory may be short, so close other programs that use the device";
    case CL_DEVICE_NOT_AVAILABLE:
    case CL_INVALID_DEVICE:
      return "check that no other program has the device to itself";
    default:
      return "update the device's OpenCL driver";
  }
}

}  // namespace

void check(cl_int code, std::string_view call) {
  if (code == CL_SUCCESS) return;
  throw Error("OpenCL: {} failed with {} ({}); {}, or use --backend cpu", call, name_of(code), code,
              remedy_for(code));
}

std::string device_text(cl_device_id device, cl_device_info what) {
  return printable(trim(query_text("clGetDeviceInfo", clGetDeviceInfo, device, what)));
}

std::string platform_text(cl_device_id device, cl_platform_info what) {
  auto* const platform = device_value<cl_platform_id>(device, CL_DEVICE_PLATFORM);
  return printable(trim(query_text("clGetPlatformInfo", clGetPlatformInfo, platform, what)));
}

}  // namespace rengo::opencl
