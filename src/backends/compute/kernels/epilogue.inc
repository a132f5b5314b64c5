// From four sums of one row of a product to its results.
#include "activations.inc"

struct Terms {
  vec4 scale;
  vec4 bias;
  vec4 residual;
  int place;  // in the output
};

DEVICE vec4 load_columns(int slot, int offset, int column) {
  return load_run(slot, offset + column * p.column_strides[slot], p.column_strides[slot],
                  p.columns - column);
}

// Apart from `finish`, so that a kernel can start these loads early.
DEVICE Terms load_terms(Offsets product, Offsets pixel, int column) {
  Terms terms;
  terms.scale = vec4(1.0F);
  terms.bias = vec4(0.0F);
  terms.residual = vec4(0.0F);
  if (p.has_scale != 0) terms.scale = load_columns(kScale, product.at[kScale], column);
  if (p.has_bias != 0) terms.bias = load_columns(kBias, product.at[kBias], column);
  if (p.has_residual != 0) {
    terms.residual = load_columns(kResidual, product.at[kResidual] + pixel.at[kResidual], column);
  }
  terms.place = product.at[kOutput] + pixel.at[kOutput] + column * p.column_strides[kOutput];
  return terms;
}

DEVICE void finish(Terms terms, int column, vec4 sums) {
  store_run(kOutput, terms.place, p.column_strides[kOutput], p.columns - column,
            activate(p.activation, sums * terms.scale + terms.bias + terms.residual));
}

DEVICE int partial_index(int split, int product, int row, int column) {
  return ((split * p.products + product) * p.rows.value + row) * p.quads.value * 4 + column;
}
