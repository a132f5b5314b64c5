// Matrix products and convolutions, a tile at a time.
//
// A group computes TILE_ROWS x TILE_COLUMNS results, and a thread THREAD_ROWS x THREAD_COLUMNS of
// them. Where that leaves threads over, slices of the group share the depth. With VECTOR, both
// operands are float32, and four channels lie side by side in each. With PLAIN too, there is no
// window.
#define PARAMETERS ProductParameters
#define TAKES_TURN_ITSELF
#include "common.inc"

#include "epilogue.inc"
#include "windows.inc"

CONSTANT int kAcross = TILE_COLUMNS / THREAD_COLUMNS;
CONSTANT int kDown = TILE_ROWS / THREAD_ROWS;
CONSTANT int kSliceThreads = kAcross * kDown;
CONSTANT int kSlices = kThreads / kSliceThreads;
CONSTANT int kDepthQuads = TILE_DEPTH / 4;
CONSTANT int kRowQuads = THREAD_ROWS / 4;
CONSTANT int kColumnQuads = THREAD_COLUMNS / 4;
CONSTANT int kSums = THREAD_ROWS * kColumnQuads;

// A line is a row of the input or a column of the weight. A stage holds [depth, line], so that a
// thread reads four lines at once. A gap after each quad of the depth spreads writes over the
// banks.
CONSTANT int kLinesAtOnce = kThreads / kDepthQuads;
CONSTANT int kRowLoads = TILE_ROWS / kLinesAtOnce;
CONSTANT int kColumnLoads = TILE_COLUMNS / kLinesAtOnce;
CONSTANT int kLineQuads = (TILE_ROWS + TILE_COLUMNS) / 4;
CONSTANT int kQuadStride = 4 * kLineQuads + (kDepthQuads < 8 ? 2 : 1);
CONSTANT int kStageSize = kDepthQuads * kQuadStride;

// The sums leave through the same memory in rounds, as [slice, row, column]. Each round takes
// kRoundRows of each thread's rows, and a thread then finishes the same columns of kItems rows.
CONSTANT int kRoundRows = 4 / kColumnQuads;
CONSTANT int kSumsSize = 4 * kThreads;
CONSTANT int kTileQuads = TILE_COLUMNS / 4;
CONSTANT int kItems = 4 / kSlices;
SHARED(vec4, tiles, kStages* kStageSize > kSumsSize ? kStages * kStageSize : kSumsSize);

Offsets product;
Corner corners[kRowLoads];
int weight_starts[kColumnLoads];
vec4 fetched[kRowLoads + kColumnLoads];
vec4 sums[kSums];

// Lines beyond the edge repeat the last one.
DEVICE void find_lines(int first_row, int first_column) {
  int line = thread_index() / kDepthQuads;
  UNROLL
  for (int i = 0; i < kRowLoads; ++i) {
    int row = min(first_row + line + i * kLinesAtOnce, p.rows.value - 1);
    corners[i] = corner_of(product, inner_offsets(row));
  }
  UNROLL
  for (int i = 0; i < kColumnLoads; ++i) {
    int column = min(first_column + line + i * kLinesAtOnce, p.columns - 1);
    weight_starts[i] = product.at[kWeight] + column * p.column_strides[kWeight];
  }
}

#if VECTOR
#define LOAD_INTO(quad, element, slot, index) quad = load_quad(slot, index)
CONSTANT int kTapsInQuad = 1;
#else
#define LOAD_INTO(quad, element, slot, index) quad[element] = load_floating(slot, index)
CONSTANT int kTapsInQuad = 4;
#endif

DEVICE void fetch(int first, int end) {
  UNROLL
  for (int i = 0; i < kRowLoads + kColumnLoads; ++i) fetched[i] = vec4(0.0F);
  UNROLL
  for (int element = 0; element < kTapsInQuad; ++element) {
    int position = first + thread_index() % kDepthQuads * 4 + element;
    if (position >= end) continue;
#if PLAIN
    Tap tap = tap_at(0, 0, 0);
    tap.offset = tap.weight_offset = position;
#else
    Tap tap = tap_at(position);
#endif
    UNROLL
    for (int i = 0; i < kColumnLoads; ++i) {
      LOAD_INTO(fetched[kRowLoads + i], element, kWeight, weight_starts[i] + tap.weight_offset);
    }
    UNROLL
    for (int i = 0; i < kRowLoads; ++i) {
#if !PLAIN
      if (!is_inside(corners[i], tap)) continue;
#endif
      LOAD_INTO(fetched[i], element, kInput, corners[i].offset + tap.offset);
    }
  }
}

DEVICE void share(int stage) {
  int line = thread_index() / kDepthQuads;
  int first = stage + thread_index() % kDepthQuads * kQuadStride + line / 4;
  UNROLL
  for (int i = 0; i < kRowLoads + kColumnLoads; ++i) {
    UNROLL
    for (int k = 0; k < 4; ++k) {
      tiles[first + k * kLineQuads + i * kLinesAtOnce / 4][line % 4] = fetched[i][k];
    }
  }
}

// Outer products, in a zigzag: each step reuses an operand of the one before, and needs only two
// more from the banks of registers.
DEVICE void multiply(int stage) {
  int first = stage + (kSlices > 1 ? thread_index() / kSliceThreads * kQuadStride : 0);
  int first_row = first + thread_index() / kAcross % kDown;
  int first_column = first + TILE_ROWS / 4 + thread_index() % kAcross;
  UNROLL
  for (int k = 0; k < TILE_DEPTH / kSlices; ++k) {
    int offset = k / 4 * kSlices * kQuadStride + k % 4 * kLineQuads;
    vec4 rows[kRowQuads];
    vec4 columns[kColumnQuads];
    UNROLL
    for (int i = 0; i < kRowQuads; ++i) rows[i] = tiles[first_row + offset + i * kDown];
    UNROLL
    for (int j = 0; j < kColumnQuads; ++j) columns[j] = tiles[first_column + offset + j * kAcross];
    UNROLL
    for (int n = 0; n < THREAD_ROWS * THREAD_COLUMNS; ++n) {
      int j = n / THREAD_ROWS;
      int i = j % 2 == 0 ? n % THREAD_ROWS : THREAD_ROWS - 1 - n % THREAD_ROWS;
      sums[i * kColumnQuads + j / 4][j % 4] += rows[i / 4][i % 4] * columns[j / 4][j % 4];
    }
  }
}

// Adding zero frees the sums from lying in aligned fours, and so from meeting in a bank.
DEVICE void share_sums(int round) {
  int first = thread_index() / kAcross * kRoundRows * kTileQuads + thread_index() % kAcross;
  UNROLL
  for (int i = 0; i < kSums; ++i) {
    if (i / 4 != round) continue;
    tiles[first + i % 4 * kAcross] = sums[i] + vec4(0.0F);
  }
}

DEVICE vec4 shared_sum(int item) {
  vec4 total = tiles[item * kThreads + thread_index()];
  UNROLL
  for (int slice = 1; slice < kSlices; ++slice) {
    total = total + tiles[(slice * kItems + item) * kThreads + thread_index()];
  }
  return total;
}

// In the tile.
DEVICE int row_of_item(int round, int item) {
  int line = (item * kThreads + thread_index()) / kTileQuads;
  int own_row = round * kRoundRows + line % kRoundRows;
  return (own_row / 4 * kDown + line / kRoundRows) * 4 + own_row % 4;
}

DEVICE void store_partials(int first_partial, int first_row, int column) {
  ROLLED
  for (int round = 0; round < kSums / 4; ++round) {
    barrier();
    share_sums(round);
    barrier();
    UNROLL
    for (int item = 0; item < kItems; ++item) {
      int row = first_row + row_of_item(round, item);
      if (row >= p.rows.value || column >= p.columns) continue;
      store_quad(kPartials, first_partial + row * p.quads.value * 4, shared_sum(item));
    }
  }
}

DEVICE void store_results(int first_row, int column) {
  int nearest_column = min(column, (p.quads.value - 1) * 4);
  Affine affine = load_affine(product, nearest_column);
  ROLLED
  for (int round = 0; round < kSums / 4; ++round) {
    // These loads overlap with each other, and with the barriers.
    Target targets[kItems];
    UNROLL
    for (int item = 0; item < kItems; ++item) {
      int row = min(first_row + row_of_item(round, item), p.rows.value - 1);
      targets[item] = load_target(product, inner_offsets(row), nearest_column);
    }
    barrier();
    share_sums(round);
    barrier();
    ROLLED
    for (int item = 0; item < kItems; ++item) {
      if (first_row + row_of_item(round, item) < p.rows.value && column < p.columns) {
        finish(affine, targets[0], column, shared_sum(item));
      }
      UNROLL
      for (int i = 1; i < kItems; ++i) targets[i - 1] = targets[i];
    }
  }
}

DEVICE void run() {
  int rest = quotient(group_index(), p.row_tiles);
  int first_row = (group_index() - rest * p.row_tiles.value) * TILE_ROWS;
  int piece = quotient(rest, p.column_tiles);
  int first_column = (rest - piece * p.column_tiles.value) * TILE_COLUMNS;
  int product_number = quotient(piece, p.splits);
  int split = piece - product_number * p.splits.value;
  product = outer_offsets(product_number);
  find_lines(first_row, first_column);
  UNROLL
  for (int i = 0; i < kSums; ++i) sums[i] = vec4(0.0F);

  int end = min((split + 1) * p.split_depth, p.depth);
  int stage = 0;
  take_turn();
  fetch(split * p.split_depth, end);
  ROLLED
  for (int position = split * p.split_depth; position < end; position += TILE_DEPTH) {
    share(stage);
    barrier();
    fetch(position + TILE_DEPTH, end);
    multiply(stage);
    if (kStages == 1) barrier();
    if (kStages == 2) stage = kStageSize - stage;
  }

  int column = first_column + thread_index() % kTileQuads * 4;
  if (p.splits.value > 1) {
    store_partials(partial_index(split, product_number, 0, column), first_row, column);
  } else {
    store_results(first_row, column);
  }
}
