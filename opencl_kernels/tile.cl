// What the two matrix products share: C[m][n] = sum over k of A[k][m] * B[k][n].
//
// A work-group makes TILE_M x TILE_N of C, passing TILE_K rows of A and B at a time through local
// memory. An item keeps ITEM_M x ITEM_N of it in registers, as blocks of 4 x 4 that are spread over
// the tile so that neighbouring items touch neighbouring memory. Every sum is one chain of fma in
// the order of k, so all tile shapes give the same bits.

#define ITEMS_M (TILE_M / ITEM_M)
#define ITEMS_N (TILE_N / ITEM_N)
#define ITEMS (ITEMS_M * ITEMS_N)
// The remainder tells the compiler the range, which removes checks and signed divisions.
#define ITEM ((int)((uint)get_local_id(0) % ITEMS))
// Each item's share of a tile that is `width` floats wide, in float4.
#define SHARE(width) ((TILE_K * (width) / 4 + ITEMS - 1) / ITEMS)

typedef float4 Sums[ITEM_M][ITEM_N / 4];

// The row in the tile of this item's sums[i].
INLINE int row_of(int i) {
  return (i / 4 * ITEMS_M + ITEM / ITEMS_N) * 4 + i % 4;
}

// The float4 in the tile's row of this item's sums[][j].
INLINE int quad_of(int j) {
  return j * ITEMS_N + ITEM % ITEMS_N;
}

INLINE void clear(Sums sums) {
  UNROLL for (int i = 0; i < ITEM_M; ++i) {
    UNROLL for (int j = 0; j < ITEM_N / 4; ++j) sums[i][j] = 0;
  }
}

// Part `part` of this item's share of the tile that starts at row k and float4 `left` of a matrix.
// The matrix has `depth` rows of `quads` float4, and zeros beyond them.
INLINE float4 fetch(global const float4* matrix, int depth, int quads, int k, int left, int width,
                    int part) {
  const int at = part * ITEMS + ITEM;
  const int row = at / (width / 4), quad = left + at % (width / 4);
  const bool inside = row < TILE_K && k + row < depth && quad < quads;
  return inside ? matrix[(k + row) * quads + quad] : (float4)0;
}

INLINE void stage(local float4* tile, int width, int part, float4 value) {
  const int at = part * ITEMS + ITEM;
  if (at < TILE_K * width / 4) tile[at] = value;
}

INLINE void accumulate(local const float4* a_tile, local const float4* b_tile, Sums sums) {
  UNROLL for (int k = 0; k < TILE_K; ++k) {
    UNROLL for (int i = 0; i < ITEM_M; i += 4) {
      const float4 a = a_tile[k * (TILE_M / 4) + row_of(i) / 4];
      UNROLL for (int j = 0; j < ITEM_N / 4; ++j) {
        const float4 b = b_tile[k * (TILE_N / 4) + quad_of(j)];
        sums[i][j] = fma((float4)a.x, b, sums[i][j]);
        sums[i + 1][j] = fma((float4)a.y, b, sums[i + 1][j]);
        sums[i + 2][j] = fma((float4)a.z, b, sums[i + 2][j]);
        sums[i + 3][j] = fma((float4)a.w, b, sums[i + 3][j]);
      }
    }
  }
}
