// Max and average pooling. The nest gives the input's offset without the three pooled dimensions,
// and counts their coordinates from kFirstPoolCoordinate on. If the output is a vector, so is the
// input, and a thread takes four elements.
#define PARAMETERS PoolParameters
#include "common.inc"

// The positions from `first` up to `end` that lie inside the input.
struct Window {
  int first;
  int end;
  int share;  // its factor of an average's divisor
};

DEVICE Window window_at(PoolDim dim, int index) {
  Window window;
  if (dim.size == 0) {
    window.first = index * dim.inputs / dim.outputs;
    window.end = ((index + 1) * dim.inputs + dim.outputs - 1) / dim.outputs;
    window.share = window.end - window.first;
    return window;
  }
  int start = index * dim.stride - dim.padding;
  int end = start + (dim.size - 1) * dim.dilation + 1;
  window.first =
      start >= 0 ? start : start + (dim.dilation - 1 - start) / dim.dilation * dim.dilation;
  window.end = min(end, dim.inputs);
  window.share = p.counts_padding != 0 ? min(end, dim.inputs + dim.padding) - start
                                       : window.end - window.first;
  return window;
}

DEVICE void pool_quad(Offsets offsets, Window planes, Window rows, Window columns, float divisor) {
  vec4 result = vec4(p.takes_max != 0 ? -infinity() : 0.0F);
  for (int z = planes.first; z < planes.end; z += p.dims[0].dilation) {
    for (int y = rows.first; y < rows.end; y += p.dims[1].dilation) {
      int line = offsets.at[kInput] + z * p.dims[0].input_stride + y * p.dims[1].input_stride;
      for (int x = columns.first; x < columns.end; x += p.dims[2].dilation) {
        vec4 values = load_quad(kInput, line + x * p.dims[2].input_stride);
        UNROLL
        for (int i = 0; i < 4; ++i) {
          result[i] = p.takes_max != 0 ? maximum(values[i], result[i]) : result[i] + values[i];
        }
      }
    }
  }
  UNROLL
  for (int i = 0; i < 4; ++i)
    result[i] = p.takes_max != 0 ? result[i] : divided(result[i], divisor);
  store_quad(kOutput, offsets.at[kOutput], result);
}

DEVICE void run() {
  if (global_index() >= p.count) return;
  Offsets offsets = outer_offsets(global_index());
  Window planes = window_at(p.dims[0], offsets.at[kFirstPoolCoordinate]);
  Window rows = window_at(p.dims[1], offsets.at[kFirstPoolCoordinate + 1]);
  Window columns = window_at(p.dims[2], offsets.at[kFirstPoolCoordinate + 2]);
  float divisor = float(p.divisor != 0 ? p.divisor : planes.share * rows.share * columns.share);
  if (is_vector(kOutput)) {
    pool_quad(offsets, planes, rows, columns, divisor);
    return;
  }

  float sum = 0.0F;
  float best = -infinity();
  int best_position =
      (planes.first * p.dims[1].inputs + rows.first) * p.dims[2].inputs + columns.first;
  for (int z = planes.first; z < planes.end; z += p.dims[0].dilation) {
    for (int y = rows.first; y < rows.end; y += p.dims[1].dilation) {
      int line = offsets.at[kInput] + z * p.dims[0].input_stride + y * p.dims[1].input_stride;
      for (int x = columns.first; x < columns.end; x += p.dims[2].dilation) {
        float value = load_floating(kInput, line + x * p.dims[2].input_stride);
        sum += value;
        if (value > best || is_nan(value)) {
          best = value;
          best_position = (z * p.dims[1].inputs + y) * p.dims[2].inputs + x;
        }
      }
    }
  }
  store_floating(kOutput, offsets.at[kOutput], p.takes_max != 0 ? best : divided(sum, divisor));
  if (p.has_positions != 0) {
    store_bits(kPositions, offsets.at[kPositions], sign_extended(best_position));
  }
}
