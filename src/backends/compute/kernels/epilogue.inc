// From four sums of one row of a product to its results.
#include "activations.inc"

// What depends on the columns alone, and what depends on the row too. They are loaded apart from
// `finish`, so that a kernel can start early, and keep the first for several rows.
struct Affine {
  vec4 scale;
  vec4 bias;
};

struct Target {
  vec4 residual;
  int place;
};

DEVICE vec4 load_columns(int slot, int offset, int column) {
  return load_run(slot, offset + column * p.column_strides[slot], p.column_strides[slot],
                  p.columns - column);
}

DEVICE Affine load_affine(Offsets product, int column) {
  Affine affine;
  affine.scale = vec4(1.0F);
  affine.bias = vec4(0.0F);
  if (p.has_scale != 0) affine.scale = load_columns(kScale, product.at[kScale], column);
  if (p.has_bias != 0) affine.bias = load_columns(kBias, product.at[kBias], column);
  return affine;
}

DEVICE Target load_target(Offsets product, Offsets pixel, int column) {
  Target target;
  target.residual = vec4(0.0F);
  if (p.has_residual != 0) {
    target.residual = load_columns(kResidual, product.at[kResidual] + pixel.at[kResidual], column);
  }
  target.place = product.at[kOutput] + pixel.at[kOutput] + column * p.column_strides[kOutput];
  return target;
}

DEVICE void finish(Affine affine, Target target, int column, vec4 sums) {
  store_run(kOutput, target.place, p.column_strides[kOutput], p.columns - column,
            activate(p.activation, sums * affine.scale + affine.bias + target.residual));
}

DEVICE int partial_index(int split, int product, int row, int column) {
  return ((split * p.products + product) * p.rows.value + row) * p.quads.value * 4 + column;
}
