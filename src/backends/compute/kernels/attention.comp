// Attention, without the matrix of all scores. A group takes 16 * ROWS queries and one tile of the
// width. Sixteen lanes share each query: each scores four keys of a tile, and later sums four
// columns of the result. With VECTOR, the query, key and value are vectors along their rows.
#define PARAMETERS AttentionParameters
#define TAKES_TURN_ITSELF
#include "common.inc"

#include "exchange.inc"

CONSTANT int kLanes = kAttentionTile / 4;
CONSTANT int kTeams = kThreads / kLanes;

// The keys of a tile as [depth, key], and then its values as [key, column].
SHARED(vec4, tile, kAttentionTile* kLanes);
// The queries, and then their weights for the tile's keys.
SHARED(vec4, lines, ROWS* kThreads);

int lane;
int team;
int first_query;
int end_key;
Offsets head;
// The next queries, and four rows of the next keys or values.
vec4 fetched_queries[ROWS];
vec4 fetched[4];

DEVICE int query_at(int i) { return first_query + i * kTeams + team; }

// Zero beyond the operand's edges.
DEVICE vec4 load_part(int slot, int row, int rows, int column, int columns) {
  if (row >= rows || column >= columns) return vec4(0.0F);
  int start = head.at[slot] + row * p.row_strides[slot];
#if VECTOR
  return load_quad(slot, start + column);
#else
  return load_run(slot, start + column * p.column_strides[slot], p.column_strides[slot],
                  columns - column);
#endif
}

DEVICE void fetch_rows(int slot, int first_key, int first_column, int columns) {
  UNROLL
  for (int j = 0; j < 4; ++j) {
    fetched[j] =
        load_part(slot, first_key + team * 4 + j, end_key, first_column + lane * 4, columns);
  }
}

DEVICE void fetch_keys(int first_key, int first_depth) {
  UNROLL
  for (int i = 0; i < ROWS; ++i) {
    fetched_queries[i] = load_part(kQuery, query_at(i), p.queries, first_depth + lane * 4, p.depth);
  }
  fetch_rows(kKey, first_key, first_depth, p.depth);
}

// Each four rows are shuffled alike, so that the lanes that write them meet in no bank.
DEVICE int tile_index(int quad_of_rows, int row, int quad) {
  return (quad_of_rows * 4 + row) * kLanes + (quad ^ (quad_of_rows & 7));
}

// sums += lines * tile, over four rows of the tile.
#define MULTIPLY_ADD(sums, quad_of_rows, quad)                                    \
  {                                                                               \
    vec4 factors[ROWS];                                                           \
    UNROLL                                                                        \
    for (int i = 0; i < ROWS; ++i)                                                \
      factors[i] = lines[(i * kTeams + team) * kLanes + (quad_of_rows)];          \
    UNROLL                                                                        \
    for (int k = 0; k < 4; ++k) {                                                 \
      vec4 row = tile[tile_index(quad_of_rows, k, quad)];                         \
      UNROLL                                                                      \
      for (int i = 0; i < ROWS; ++i) (sums)[i] = (sums)[i] + row * factors[i][k]; \
    }                                                                             \
  }

vec4 scores[ROWS];

DEVICE void share_keys() {
  barrier();
  UNROLL
  for (int i = 0; i < ROWS; ++i) lines[i * kThreads + thread_index()] = fetched_queries[i];
  UNROLL
  for (int k = 0; k < 4; ++k) {
    tile[tile_index(lane, k, team)] =
        vec4(fetched[0][k], fetched[1][k], fetched[2][k], fetched[3][k]);
  }
  barrier();
}

DEVICE void add_scores(int depth) {
  ROLLED
  for (int first = 0; first < kLanes && first * 4 < depth; first += 8) {
    UNROLL
    for (int round = 0; round < 8; ++round) MULTIPLY_ADD(scores, first + round, lane)
  }
}

DEVICE int mask_index(int query, int key) {
  return head.at[kMask] + min(query, p.queries - 1) * p.row_strides[kMask] +
         key * p.column_strides[kMask];
}

// A byte for each of four keys, which is 0 if a mask of bools hides it.
DEVICE uint load_flags(int query, int key) {
  if (p.has_mask == 0 || header.dtypes[kMask] != kTypeBool || key >= p.keys) return 0x01010101U;
  if (is_vector(kMask)) return load_bytes(kMask, mask_index(query, key) / 4, 4).x;
  uint flags = 0U;
  UNROLL
  for (int j = 0; j < 4; ++j) {
    flags |= load_bytes(kMask, mask_index(query, min(key + j, p.keys - 1)), 1).x << (8 * j);
  }
  return flags;
}

// Scaled, and -infinity where a key is hidden.
DEVICE vec4 masked(vec4 products, int query, int key, uint flags) {
  vec4 x = products * p.scale;
  if (p.has_mask != 0 && header.dtypes[kMask] != kTypeBool && key < p.keys) {
    x = x + load_run(kMask, mask_index(query, key), p.column_strides[kMask], p.keys - key);
  }
  int seen = (p.is_causal != 0 ? min(query + 1, p.keys) : p.keys) - key;
  UNROLL
  for (int j = 0; j < 4; ++j)
    x[j] = j < seen && (flags & (0xffU << (8 * j))) != 0U ? x[j] : -infinity();
  return x;
}

float peaks[ROWS];
float totals[ROWS];
vec4 results[ROWS];

DEVICE float power_of_e(float x) { return exp2(x * 1.44269504F); }

// Gives the weights, and rescales what earlier tiles gave to the new peak. A NaN may pass the peak
// by, but not the total.
DEVICE vec4 weigh(int i, vec4 x) {
  float peak = max(max(max(x.x, x.y), max(x.z, x.w)), peaks[i]);
  UNROLL
  for (int bit = 1; bit < kLanes; bit *= 2) peak = max(peak, exchange(peak, bit));
  float shift = peak == -infinity() ? 0.0F : peak;
  float shrink = power_of_e(peaks[i] - shift);
  UNROLL
  for (int j = 0; j < 4; ++j) x[j] = power_of_e(x[j] - shift);
  peaks[i] = peak;
  totals[i] = totals[i] * shrink + ((x.x + x.y) + (x.z + x.w));
  results[i] = results[i] * shrink;
  return x;
}

DEVICE void share_values() {
  barrier();
  UNROLL
  for (int i = 0; i < ROWS; ++i) lines[i * kThreads + thread_index()] = scores[i];
  UNROLL
  for (int j = 0; j < 4; ++j) tile[tile_index(team, j, lane)] = fetched[j];
  barrier();
}

// With half a tile of columns, each half of the lanes takes half of the keys.
DEVICE bool is_narrow() { return p.width <= kAttentionTile / 2; }

DEVICE void add_values(int keys) {
  int quad = is_narrow() ? lane & 7 : lane;
  ROLLED
  for (int first = is_narrow() ? lane & 8 : 0; first < kLanes && first * 4 < keys;
       first += is_narrow() ? kLanes : 8) {
    UNROLL
    for (int round = 0; round < 8; ++round) MULTIPLY_ADD(results, first + round, quad)
  }
}

DEVICE void store_results(int column) {
  UNROLL
  for (int i = 0; i < ROWS; ++i) {
    float total = team_sum(totals[i], kLanes, 1);
    if (is_narrow()) {
      UNROLL
      for (int j = 0; j < 4; ++j) results[i][j] += exchange(results[i][j], kLanes / 2);
    }
    if (query_at(i) >= p.queries || column >= p.width) continue;
    int place = head.at[kOutput] + query_at(i) * p.row_strides[kOutput];
    store_run(kOutput, place + column * p.column_strides[kOutput], p.column_strides[kOutput],
              p.width - column,
              floatBitsToUint(total) == 0U ? vec4(0.0F) : results[i] * (1.0F / total));
  }
}

DEVICE void run() {
  lane = thread_index() % kLanes;
  team = thread_index() / kLanes;
  int rest = quotient(group_index(), p.query_tiles);
  first_query = (group_index() - rest * p.query_tiles.value) * ROWS * kTeams;
  int head_number = quotient(rest, p.width_tiles);
  int first_column = (rest - head_number * p.width_tiles.value) * kAttentionTile;
  head = outer_offsets(head_number);
  end_key = p.is_causal != 0 ? min(p.keys, first_query + ROWS * kTeams) : p.keys;
  UNROLL
  for (int i = 0; i < ROWS; ++i) {
    peaks[i] = -infinity();
    totals[i] = 0.0F;
    results[i] = vec4(0.0F);
  }

  take_turn();
  fetch_keys(0, 0);
  ROLLED
  for (int first_key = 0; first_key < end_key; first_key += kAttentionTile) {
    int key = first_key + lane * 4;
    uint flags[ROWS];
    UNROLL
    for (int i = 0; i < ROWS; ++i) {
      flags[i] = load_flags(query_at(i), key);
      scores[i] = vec4(0.0F);
    }
    ROLLED
    for (int depth = 0; depth < p.depth; depth += kAttentionTile) {
      share_keys();
      if (depth + kAttentionTile < p.depth) {
        fetch_keys(first_key, depth + kAttentionTile);
      } else {
        fetch_rows(kValue, first_key, first_column, p.width);
      }
      if (key < end_key) add_scores(p.depth - depth);
    }
    UNROLL
    for (int i = 0; i < ROWS; ++i)
      scores[i] = weigh(i, masked(scores[i], query_at(i), key, flags[i]));
    share_values();
    fetch_keys(first_key + kAttentionTile, 0);
    add_values(end_key - first_key);
  }
  store_results(first_column + lane * 4);
}
