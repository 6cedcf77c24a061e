// The steps that take little time. Needs GROUP, POOL_LANES and the layout of rengo::Input in 32-bit
// words: INPUT_WORDS, PLANE_WORDS and GLOBALS_WORD.

// One item for each element of `planes`, then one for each of `globals`.
KERNEL(GROUP)
unpack(int area, int batch, int plane_count, int global_count, IN(uint) inputs, OUT(float) planes,
       OUT(float) globals) {
  const int i = get_global_id(0);
  const int j = i - plane_count * batch * area;
  if (j < 0) {
    const int plane = i / area, point = i % area;
    const uint word =
        inputs[plane % batch * INPUT_WORDS + plane / batch * PLANE_WORDS + point / 32];
    planes[i] = word >> (point % 32) & 1;
  } else if (j < global_count * batch) {
    globals[j] = as_float(inputs[j % batch * INPUT_WORDS + GLOBALS_WORD + j / batch]);
  }
}

// For a vector, `area` is 1.
KERNEL(GROUP)
affine(int area, int batch, int count, IN(float) in, IN(float) scale, IN(float) bias,
       IN(float) broadcast, IN(float) residual, int relu, OUT(float) out) {
  const int i = get_global_id(0);
  if (i >= count) return;
  const int plane = i / area, channel = plane / batch;
  float x = fma(in[i], scale[channel], bias[channel]);
  if (broadcast) x += broadcast[plane];
  if (residual) x += residual[i];
  out[i] = relu ? rectify(x) : x;
}

// POOL_LANES items share a plane. Writes the mean, the mean * `second`, and then the maximum or the
// mean * `third`.
KERNEL(GROUP)
pool(int area, int planes, float second, float third, int with_maximum, IN(float) in,
     OUT(float) out) {
  local float sums[GROUP], maxima[GROUP];
  const int item = get_local_id(0), lane = item % POOL_LANES;
  const int plane = get_global_id(0) / POOL_LANES;
  float sum = 0, maximum = -INFINITY;
  if (plane < planes) {
    for (int point = lane; point < area; point += POOL_LANES) {
      const float x = in[plane * area + point];
      sum += x;
      maximum = x > maximum ? x : maximum;
    }
  }
  sums[item] = sum;
  maxima[item] = maximum;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (plane < planes && lane == 0) {
    UNROLL for (int i = 1; i < POOL_LANES; ++i) {
      sum += sums[item + i];
      maximum = maxima[item + i] > maximum ? maxima[item + i] : maximum;
    }
    const float mean = sum / area;
    out[plane] = mean;
    out[planes + plane] = mean * second;
    out[2 * planes + plane] = with_maximum ? maximum : mean * third;
  }
}

// Lays each position's value out as [channel][point], which both flattens and gathers results.
KERNEL(GROUP)
rearrange(int area, int batch, int count, IN(float) in, int offset, int position_stride,
          int element_stride, OUT(float) out) {
  const int i = get_global_id(0);
  if (i >= count) return;
  const int plane = i / area, element = plane / batch * area + i % area;
  out[offset + plane % batch * position_stride + element * element_stride] = in[i];
}
