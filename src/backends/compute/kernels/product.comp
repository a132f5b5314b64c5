// Matrix products and convolutions, a tile at a time.
//
// A group computes TILE_ROWS x TILE_COLUMNS results, and a thread THREAD_ROWS x THREAD_COLUMNS of
// them. Where that leaves threads over, slices of the group share the depth. With VECTOR, both
// operands are float32, and four channels lie side by side in each.
#define PARAMETERS ProductParameters
#include "common.inc"

#include "epilogue.inc"
#include "windows.inc"

CONSTANT int kAcross = TILE_COLUMNS / THREAD_COLUMNS;
CONSTANT int kDown = TILE_ROWS / THREAD_ROWS;
CONSTANT int kSliceThreads = kAcross * kDown;
CONSTANT int kSlices = kThreads / kSliceThreads;
CONSTANT int kDepthQuads = TILE_DEPTH / 4;
CONSTANT int kColumnQuads = THREAD_COLUMNS / 4;
CONSTANT int kSums = THREAD_ROWS * kColumnQuads;

// A line is a row of the input or a column of the weight.
CONSTANT int kLines = TILE_ROWS + TILE_COLUMNS;
CONSTANT int kLinesAtOnce = kThreads / kDepthQuads;
CONSTANT int kRowLoads = TILE_ROWS / kLinesAtOnce;
CONSTANT int kColumnLoads = TILE_COLUMNS / kLinesAtOnce;
CONSTANT int kStageSize = kLines * kDepthQuads;

// The sums leave through the same memory, this many of each thread at a time.
CONSTANT int kSumsAtOnce = 4;
CONSTANT int kSumsSize = kSumsAtOnce * kThreads;
SHARED(vec4, tiles, kStages* kStageSize > kSumsSize ? kStages * kStageSize : kSumsSize);

Offsets product;
Corner corners[kRowLoads];
int weight_starts[kColumnLoads];
vec4 fetched[kRowLoads + kColumnLoads];
vec4 sums[kSums];

// The lines of each quad are shuffled, so that neither writes nor reads meet in a bank.
DEVICE int tile_index(int quad, int line, int first_line) {
  return quad * kLines + first_line + (line ^ ((kDepthQuads < 8 ? 2 * quad : quad) & 7));
}

// A thread reads lines that lie kAcross apart, and gets columns that lie side by side.
DEVICE int column_of_line(int line) {
  return line % kAcross * 4 + line / kAcross % 4 + line / (4 * kAcross) * (4 * kAcross);
}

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
    int column = min(first_column + column_of_line(line + i * kLinesAtOnce), p.columns - 1);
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
    Tap tap = tap_at(position);
    UNROLL
    for (int i = 0; i < kColumnLoads; ++i) {
      LOAD_INTO(fetched[kRowLoads + i], element, kWeight, weight_starts[i] + tap.weight_offset);
    }
    UNROLL
    for (int i = 0; i < kRowLoads; ++i) {
      if (is_inside(corners[i], tap)) LOAD_INTO(fetched[i], element, kInput, corners[i].offset + tap.offset);
    }
  }
}

DEVICE void share(int stage) {
  int index = tile_index(thread_index() % kDepthQuads, thread_index() / kDepthQuads, stage);
  UNROLL
  for (int i = 0; i < kRowLoads + kColumnLoads; ++i) tiles[index + i * kLinesAtOnce] = fetched[i];
}

DEVICE void multiply(int stage) {
  int across = thread_index() % kAcross;
  int down = thread_index() / kAcross % kDown;
  UNROLL
  for (int round = 0; round < kDepthQuads / kSlices; ++round) {
    int quad = round * kSlices + (kSlices > 1 ? thread_index() / kSliceThreads : 0);
    int first_row = tile_index(quad, down, stage);
    int first_column = tile_index(quad, across, stage + TILE_ROWS);
    vec4 rows[THREAD_ROWS];
    UNROLL
    for (int i = 0; i < THREAD_ROWS; ++i) rows[i] = tiles[first_row + i * kDown];
    UNROLL
    for (int j = 0; j < THREAD_COLUMNS; ++j) {
      vec4 column = tiles[first_column + j * kAcross];
      UNROLL
      for (int k = 0; k < 4; ++k) {
        UNROLL
        for (int i = 0; i < THREAD_ROWS; ++i) {
          sums[i * kColumnQuads + j / 4][j % 4] += rows[i][k] * column[k];
        }
      }
    }
  }
}

DEVICE void share_sums(int first) {
  UNROLL
  for (int i = 0; i < kSums; ++i) {
    if (i - i % kSumsAtOnce == first) tiles[i % kSumsAtOnce * kThreads + thread_index()] = sums[i];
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

  ROLLED
  for (int first = 0; first < kSums; first += kSumsAtOnce) {
    barrier();
    share_sums(first);
    barrier();
    ROLLED
    for (int item = thread_index(); item < kSumsAtOnce * kSliceThreads; item += kThreads) {
      int number = first + item / kSliceThreads;
      int owner = item % kSliceThreads;
      int row = first_row + number / kColumnQuads * kDown + owner / kAcross;
      int column = first_column + (number % kColumnQuads * kAcross + owner % kAcross) * 4;
      if (row >= p.rows.value || column >= p.columns) continue;
      vec4 total = vec4(0.0F);
      UNROLL
      for (int slice = 0; slice < kSlices; ++slice) {
        total = total + tiles[item / kSliceThreads * kThreads + slice * kSliceThreads + owner];
      }
      if (p.splits.value > 1) {
        store_quad(kPartials, partial_index(split, product_number, row, column), total);
      } else {
        finish(load_terms(product, inner_offsets(row), column), column, total);
      }
    }
  }
}
