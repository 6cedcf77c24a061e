#pragma once

#include <cstddef>

// The inner loops, compiled once for each instruction set.
//
// Values are stored channels-last, as rows: one for each point of a map, or one for a vector, and
// position after position. A row's `width` is its channels rounded up to whole vectors, and every
// pointer is aligned to a vector. What the padding holds never reaches a real channel.
namespace rengo::cpu {

// out[rows][width] = in[rows][depth] * weights[depth][width]
struct Product {
  const float* in;
  std::ptrdiff_t in_width;  // floats from row to row, at least `depth`
  const float* weights;     // one of a PackedMatrices
  float* out;
  int rows;
  int depth;
  int width;
};

// The end of a step: out = relu?(x + bias + broadcast + residual).
struct Epilogue {
  const float* bias;       // one row
  const float* broadcast;  // a row for each position, or null
  const float* residual;   // shaped like `out`, or null
  bool relu;
  float* out;
  int width;
};

// A run of bands, numbered on through the positions. A band is one row of Winograd tiles across a
// board. Transformed, the tiles are matrices [tile][width], one for each element of a tile.
struct Bands {
  int tile;  // the side of an output tile: 3 or 4
  int board_size;
  int first;
  int count;
  float* matrices;
  std::ptrdiff_t matrix_stride;  // floats
};

struct Kernels {
  const char* name;
  int lanes;        // floats in a vector
  int panel_width;  // columns that `multiply` holds in registers

  // Each sum is taken in order of depth, so a row's result does not depend on the other rows.
  void (*multiply)(const Product& product);
  // Applies the epilogue to x = in * scale. `scale` is one row, or null for 1. May work in place.
  void (*finish)(const float* in, const float* scale, int positions, int rows_each,
                 const Epilogue& epilogue);
  // `zeros` is as long as a row of the board: board_size * width.
  void (*transform_input)(const float* map, int width, const float* zeros, const Bands& bands);
  void (*transform_output)(const Bands& bands, const Epilogue& epilogue);
  // Reduces one position's map to a row of sums and a row of maxima.
  void (*reduce)(const float* map, int board_size, int width, float* sums, float* maxima);
};

Kernels best_kernels();

}  // namespace rengo::cpu
