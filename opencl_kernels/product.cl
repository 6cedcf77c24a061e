// The products of a Winograd convolution, one for each element of a transformed tile. Follows
// tile.cl.
//
//   a: [element][depth][rows, rounded up to 4]
//   b: [element][depth][quads]
//   c: [element][rows][quads]
//
// The groups are numbered (row tile, column tile, element), so that those that read the same part
// of b run together.
KERNEL(ITEMS)
product(int rows, int depth, int quads, IN(float4) a, IN(float4) b, OUT(float4) c) {
  local float4 a_tile[TILE_K * TILE_M / 4], b_tile[TILE_K * TILE_N / 4];
  const int top = get_group_id(0) * TILE_M, left = get_group_id(1) * (TILE_N / 4);
  const int element = get_group_id(2), a_quads = (rows + 3) / 4;
  a += element * depth * a_quads;
  b += element * depth * quads;
  c += element * rows * quads;

  Sums sums;
  clear(sums);
  float4 a_next[SHARE(TILE_M)], b_next[SHARE(TILE_N)];
  UNROLL for (int i = 0; i < SHARE(TILE_M); ++i) {
    a_next[i] = fetch(a, depth, a_quads, 0, top / 4, TILE_M, i);
  }
  UNROLL for (int i = 0; i < SHARE(TILE_N); ++i) {
    b_next[i] = fetch(b, depth, quads, 0, left, TILE_N, i);
  }
  int k = 0;
  do {
    UNROLL for (int i = 0; i < SHARE(TILE_M); ++i) stage(a_tile, TILE_M, i, a_next[i]);
    UNROLL for (int i = 0; i < SHARE(TILE_N); ++i) stage(b_tile, TILE_N, i, b_next[i]);
    barrier(CLK_LOCAL_MEM_FENCE);
    // The next tiles travel from memory while these are multiplied.
    k += TILE_K;
    UNROLL for (int i = 0; i < SHARE(TILE_M); ++i) {
      a_next[i] = fetch(a, depth, a_quads, k, top / 4, TILE_M, i);
    }
    UNROLL for (int i = 0; i < SHARE(TILE_N); ++i) {
      b_next[i] = fetch(b, depth, quads, k, left, TILE_N, i);
    }
    accumulate(a_tile, b_tile, sums);
    barrier(CLK_LOCAL_MEM_FENCE);
  } while (k < depth);

  UNROLL for (int i = 0; i < ITEM_M; ++i) {
    UNROLL for (int j = 0; j < ITEM_N / 4; ++j) {
      const int row = top + row_of(i), quad = left + quad_of(j);
      if (row < rows && quad < quads) c[row * quads + quad] = sums[i][j];
    }
  }
}
