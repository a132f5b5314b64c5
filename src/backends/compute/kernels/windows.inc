// Finding the elements of a product's operands, with no copy of the windows.

// The corner of a row's window, which may lie in the padding.
struct Corner {
  int offset;
  int y;
  int x;
};

DEVICE Corner corner_of(Offsets product, Offsets pixel) {
  Corner corner;
  corner.y = pixel.at[kPixelY] - p.vertical.padding;
  corner.x = pixel.at[kPixelX] - p.horizontal.padding;
  corner.offset = product.at[kInput] + pixel.at[kInput] + corner.y * p.vertical.input_stride +
                  corner.x * p.horizontal.input_stride;
  return corner;
}

// One position along the depth, from a corner and from the start of a column's weights.
struct Tap {
  int offset;
  int weight_offset;
  int y;
  int x;
};

DEVICE Tap tap_at(int window_row, int window_column, int channel) {
  Tap tap;
  tap.y = window_row * p.vertical.dilation;
  tap.x = window_column * p.horizontal.dilation;
  tap.offset = tap.y * p.vertical.input_stride + tap.x * p.horizontal.input_stride +
               channel * p.channel_stride;
  tap.weight_offset = window_row * p.vertical.weight_stride +
                      window_column * p.horizontal.weight_stride +
                      channel * p.weight_channel_stride;
  return tap;
}

DEVICE Tap tap_at(int position) {
  if (p.depth == p.channels.value) return tap_at(0, 0, position);
  int cell = quotient(position, p.channels);
  int window_row = quotient(cell, p.window_width);
  return tap_at(window_row, cell - window_row * p.window_width.value,
                position - cell * p.channels.value);
}

DEVICE bool is_inside(Corner corner, Tap tap) {
  return uint(corner.y + tap.y) < uint(p.vertical.inputs) &&
         uint(corner.x + tap.x) < uint(p.horizontal.inputs);
}
