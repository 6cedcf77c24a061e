#include "server/trainer/host.h"

#include <dlfcn.h>

#include <cstdlib>
#include <limits>

#if defined(__GLIBC__)
#include <malloc.h>
#endif

#include "common/error.h"
#include "common/text.h"

namespace rengo::trainer {

std::optional<int> choose_gpu(std::string_view wanted, int gpu_count) {
  const std::string name = lower_case(trim(wanted));
  if (name == "cpu" || (name == "auto" && gpu_count == 0)) return std::nullopt;
  std::optional<std::int64_t> index;
  if (name == "auto" || name == "cuda") index = 0;
  if (name.starts_with("cuda:")) index = parse_integer(name.substr(name.find(':') + 1));
  if (!index || *index < 0) {
    throw UsageError("trainer.device is {}; use auto, cpu, cuda or cuda:N", excerpt(wanted));
  }
  if (gpu_count == 0) {
    throw Error(
        "there is no CUDA device: this libtorch is built without CUDA, or there is no NVIDIA "
        "driver or GPU; see docs/trainer.md, or use --device cpu");
  }
  if (*index >= gpu_count) {
    throw Error("there is no device cuda:{}; the last one is cuda:{}", *index, gpu_count - 1);
  }
  return static_cast<int>(*index);
}

void use_one_blas_thread() {
  // Looked up by name, because which BLAS there is shows only at run time.
  if (void* symbol = dlsym(RTLD_DEFAULT, "openblas_set_num_threads")) {
    reinterpret_cast<void (*)(int)>(symbol)(1);
  }
}

void keep_freed_memory() {
#if defined(__GLIBC__)
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, std::numeric_limits<int>::max());
#endif
}

}  // namespace rengo::trainer
