#pragma once

#include <optional>
#include <string_view>

// What opening a device needs besides libtorch.
namespace rengo::trainer {

// Which of `gpu_count` CUDA devices `wanted` means, or nothing for the CPU. Throws as
// open_torch_device does.
std::optional<int> choose_gpu(std::string_view wanted, int gpu_count);

// OpenBLAS has a pool of its own, whose threads would spin against OpenMP's and against a client.
void use_one_blas_thread();
// Each step frees its activations; given back to the system, every page would fault in the next.
void keep_freed_memory();

}  // namespace rengo::trainer
