#include "engine/backend/opencl/programs.h"

#include <opencl_kernels.h>

#include <cstddef>

#include "common/log.h"
#include "engine/network/input.h"

namespace rengo::opencl {
namespace {

constexpr std::size_t kMaxBuildLogBytes = 2000;

std::string options_for(const TileShape& shape) {
  RENGO_CHECK(shape.item_rows % 4 == 0 && shape.rows % shape.item_rows == 0);
  RENGO_CHECK(shape.item_columns % 4 == 0 && shape.columns % shape.item_columns == 0);
  return fmt::format("-DTILE_M={} -DTILE_N={} -DTILE_K={} -DITEM_M={} -DITEM_N={}", shape.rows,
                     shape.columns, shape.depth, shape.item_rows, shape.item_columns);
}

std::string after_tile_source(std::string_view source) {
  return std::string(sources::tile_cl).append(source);
}

}  // namespace

Programs::Programs(cl_context context, cl_device_id device,
                   const std::filesystem::path& cache_folder)
    : context_(context),
      device_(device),
      device_name_(device_text(device, CL_DEVICE_NAME)),
      driver_(fmt::format("{}\n{}\n{}", platform_text(device, CL_PLATFORM_VERSION),
                          device_text(device, CL_DEVICE_VERSION),
                          device_text(device, CL_DRIVER_VERSION))),
      cache_(cache_folder) {}

KernelRef Programs::layers(std::string_view name, int group_items) {
  RENGO_CHECK(group_items % kPoolLanes == 0);
  constexpr std::size_t kWord = sizeof(cl_uint);
  const std::string options =
      fmt::format("-DGROUP={} -DPOOL_LANES={} -DINPUT_WORDS={} -DPLANE_WORDS={} -DGLOBALS_WORD={}",
                  group_items, kPoolLanes, sizeof(Input) / kWord, sizeof(Input::planes[0]) / kWord,
                  offsetof(Input, globals) / kWord);
  return {get(sources::layers_cl, options), name, group_items};
}

KernelRef Programs::winograd(int tile, int group_items) {
  const std::string options = fmt::format("-DGROUP={} -DTILE={}", group_items, tile);
  return {get(sources::winograd_cl, options), "transform", group_items};
}

KernelRef Programs::product(const TileShape& shape) {
  const std::string options = options_for(shape);
  return {get(after_tile_source(sources::product_cl), options), "product", shape.items()};
}

KernelRef Programs::convolve(const TileShape& shape) {
  const std::string options = options_for(shape);
  RENGO_CHECK(shape.item_columns == 4 && shape.items() % shape.columns == 0 &&
              shape.depth % (shape.items() / shape.columns) == 0);
  return {get(after_tile_source(sources::convolve_cl), options), "convolve", shape.items()};
}

cl_program Programs::get(std::string_view source, std::string_view options) {
  // No relaxed mathematics: it could reorder sums, and hide the NaNs of a broken network.
  const ProgramKey key{.source = std::string(sources::common_cl).append(source),
                       .options = fmt::format("-cl-std=CL1.2 -w {}", options),
                       .device = device_name_,
                       .driver = driver_};
  const std::scoped_lock lock(mutex_);
  Program& program = built_[key.digest()];
  if (!program) program = restore(key);
  if (!program) {
    program = compile(key);
    if (cache_.is_writable()) save(key, program.get());
  }
  return program.get();
}

Program Programs::restore(const ProgramKey& key) const {
  const auto binary = cache_.find(key.digest());
  if (!binary) return {};
  const std::size_t size = binary->size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary->data());
  Program program(
      clCreateProgramWithBinary(context_, 1, &device_, &size, &bytes, nullptr, nullptr));
  if (program && clBuildProgram(program.get(), 1, &device_, key.options.c_str(), nullptr,
                                nullptr) == CL_SUCCESS) {
    return program;
  }
  log::info("the OpenCL driver refused a cached program; compiling again");
  return {};
}

Program Programs::compile(const ProgramKey& key) const {
  log::debug("compiling an OpenCL program with {}", key.options);
  const char* text = key.source.c_str();
  Program program(
      create("clCreateProgramWithSource", clCreateProgramWithSource, context_, 1, &text, nullptr));
  const cl_int code =
      clBuildProgram(program.get(), 1, &device_, key.options.c_str(), nullptr, nullptr);
  if (code == CL_BUILD_PROGRAM_FAILURE) {
    const std::string report = query_text("clGetProgramBuildInfo", clGetProgramBuildInfo,
                                          program.get(), device_, CL_PROGRAM_BUILD_LOG);
    log::error("the OpenCL compiler said: {}", printable(report.substr(0, kMaxBuildLogBytes)));
  }
  check(code, "clBuildProgram");
  return program;
}

void Programs::save(const ProgramKey& key, cl_program program) {
  try {
    std::string binary(
        query<std::size_t>("clGetProgramInfo", clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES),
        '\0');
    char* bytes = binary.data();
    check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, nullptr),
          "clGetProgramInfo");
    cache_.store(key.digest(), binary);
  } catch (const Error& error) {
    log::debug("a compiled program is not cached: {}", error.what());
  }
}

}  // namespace rengo::opencl
