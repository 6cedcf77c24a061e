find_package(hwy CONFIG REQUIRED)
find_package(Threads REQUIRED)

rengo_library(rengo_backend_cpu PUBLIC rengo_backend PRIVATE hwy::hwy Threads::Threads)
target_compile_definitions(rengo_backend_cpu PUBLIC
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
# A row must round alike in every variant of a kernel, so only the source may fuse a multiply-add.
target_compile_options(rengo_backend_cpu PRIVATE -ffp-contract=off)
