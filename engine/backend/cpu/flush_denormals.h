#pragma once

#include <cstdint>

#if defined(__SSE__)
#include <xmmintrin.h>
#endif

namespace rengo::cpu {

// While it lives, this thread treats denormal numbers as zero. A trained network's dead channels
// are full of them, and each can cost a hundred cycles.
class FlushDenormals {
 public:
  FlushDenormals() { set_mode(saved_ | kFlushBits); }
  ~FlushDenormals() { set_mode(saved_); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
#if defined(__SSE__)
  static constexpr std::uint64_t kFlushBits = 0x8040;  // MXCSR's FTZ and DAZ
  static std::uint64_t mode() {
    return _mm_getcsr();
  }
  static void set_mode(std::uint64_t bits) {
    _mm_setcsr(static_cast<unsigned>(bits));
  }
#elif defined(__aarch64__)
  static constexpr std::uint64_t kFlushBits = 1 << 24;  // FPCR's FZ
  static std::uint64_t mode() {
    std::uint64_t bits = 0;
    __asm__ volatile("mrs %0, fpcr" : "=r"(bits));
    return bits;
  }
  static void set_mode(std::uint64_t bits) {
    __asm__ volatile("msr fpcr, %0" : : "r"(bits) : "memory");
  }
#else
  static constexpr std::uint64_t kFlushBits = 0;
  static std::uint64_t mode() {
    return 0;
  }
  static void set_mode(std::uint64_t /*bits*/) {}
#endif

  std::uint64_t saved_ = mode();
};

}  // namespace rengo::cpu
