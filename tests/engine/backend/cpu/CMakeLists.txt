find_package(hwy CONFIG REQUIRED)

rengo_test(cpu_backend_test rengo_backend_cpu hwy::hwy)
