// Attention, without the matrix of all scores. A group takes 16 * ROWS queries and one tile of the
// width. Sixteen threads share each query: each scores four keys of a tile, and later sums four
// columns of the result.
#define PARAMETERS AttentionParameters
#include "common.inc"

#include "exchange.inc"

CONSTANT int kLanes = kAttentionTile / 4;
CONSTANT int kTeams = kThreads / kLanes;
CONSTANT int kLoads = kAttentionTile / kTeams;

// The keys of a tile, and then its values.
SHARED(vec4, tile, kAttentionTile* kLanes);
// The queries, and then their weights for the tile's keys.
SHARED(vec4, lines, ROWS* kThreads);

int lane;
int team;
int first_query;
Offsets head;
vec4 scores[ROWS];

// Zero beyond the operand's edges.
DEVICE vec4 load_part(int slot, int row, int rows, int column, int columns) {
  if (row >= rows || column >= columns) return vec4(0.0F);
  return load_run(slot, head.at[slot] + row * p.row_strides[slot] + column * p.column_strides[slot],
                  p.column_strides[slot], columns - column);
}

DEVICE int query_at(int i) { return first_query + i * kTeams + team; }

// The shuffle keeps the lanes of a team, which write one key, out of each other's banks.
DEVICE int key_index(int quad, int key_lane, int j) {
  return quad * kAttentionTile + j * kLanes + (key_lane ^ (quad & 7));
}

DEVICE void add_scores(int first_key, int first_depth) {
  vec4 queries[ROWS];
  vec4 keys[kLoads];
  UNROLL
  for (int i = 0; i < ROWS; ++i) {
    queries[i] = load_part(kQuery, query_at(i), p.queries, first_depth + lane * 4, p.depth);
  }
  UNROLL
  for (int j = 0; j < kLoads; ++j) {
    keys[j] = load_part(kKey, first_key + team * 4 + j, p.keys, first_depth + lane * 4, p.depth);
  }
  barrier();
  UNROLL
  for (int i = 0; i < ROWS; ++i) lines[i * kThreads + thread_index()] = queries[i];
  UNROLL
  for (int j = 0; j < kLoads; ++j) tile[key_index(lane, team, j)] = keys[j];
  barrier();

  ROLLED
  for (int first = 0; first < kLanes && first_depth + first * 4 < p.depth; first += 8) {
    UNROLL
    for (int round = 0; round < 8; ++round) {
      UNROLL
      for (int i = 0; i < ROWS; ++i) queries[i] = lines[i * kThreads + team * kLanes + first + round];
      UNROLL
      for (int j = 0; j < 4; ++j) {
        vec4 key = tile[first * kAttentionTile + key_index(round, lane, j)];
        UNROLL
        for (int k = 0; k < 4 * ROWS; ++k) scores[k / 4][j] += queries[k / 4][k % 4] * key[k % 4];
      }
    }
  }
}

// What to add to each score. It is -infinity for a key that is hidden.
DEVICE vec4 load_mask(int query, int first_key) {
  vec4 added = vec4(0.0F);
  UNROLL
  for (int j = 0; j < 4; ++j) {
    int key = first_key + j;
    if (key >= p.keys || (p.is_causal != 0 && key > query)) {
      added[j] = -infinity();
    } else if (p.has_mask != 0 && query < p.queries) {
      int index = head.at[kMask] + query * p.row_strides[kMask] + key * p.column_strides[kMask];
      if (header.dtypes[kMask] != kTypeBool) {
        added[j] = load_floating(kMask, index);
      } else if (load_bytes(kMask, index, 1).x == 0U) {
        added[j] = -infinity();
      }
    }
  }
  return added;
}

float peaks[ROWS];
float totals[ROWS];
vec4 sums[ROWS];

// Turns scores into weights, and rescales what earlier tiles gave to the new peak.
DEVICE void weigh(int i, vec4 added) {
  vec4 x = scores[i] * p.scale + added;
  UNROLL
  for (int j = 0; j < 4; ++j) x[j] = added[j] == -infinity() ? added[j] : x[j];
  float peak = maximum(maximum(x.x, x.y), maximum(x.z, x.w));
  peak = maximum(peaks[i], team_maximum(peak, kLanes, 1));
  float shift = peak == -infinity() ? 0.0F : peak;
  float shrink = exp(peaks[i] - shift);
  x = vec4(exp(x.x - shift), exp(x.y - shift), exp(x.z - shift), exp(x.w - shift));
  peaks[i] = peak;
  totals[i] = totals[i] * shrink + ((x.x + x.y) + (x.z + x.w));
  sums[i] = sums[i] * shrink;
  scores[i] = x;
}

DEVICE void add_values(int keys) {
  ROLLED
  for (int first = 0; first < kLanes && first * 4 < keys; first += 4) {
    UNROLL
    for (int round = 0; round < 4; ++round) {
      vec4 weights[ROWS];
      UNROLL
      for (int i = 0; i < ROWS; ++i) weights[i] = lines[i * kThreads + team * kLanes + first + round];
      UNROLL
      for (int j = 0; j < 4; ++j) {
        vec4 value = tile[((first + round) * 4 + j) * kLanes + lane];
        UNROLL
        for (int i = 0; i < ROWS; ++i) sums[i] = sums[i] + value * weights[i][j];
      }
    }
  }
}

DEVICE void run() {
  lane = thread_index() % kLanes;
  team = thread_index() / kLanes;
  int rest = quotient(group_index(), p.query_tiles);
  first_query = (group_index() - rest * p.query_tiles.value) * ROWS * kTeams;
  int head_number = quotient(rest, p.width_tiles);
  int column = (rest - head_number * p.width_tiles.value) * kAttentionTile + lane * 4;
  head = outer_offsets(head_number);
  UNROLL
  for (int i = 0; i < ROWS; ++i) {
    peaks[i] = -infinity();
    totals[i] = 0.0F;
    sums[i] = vec4(0.0F);
  }

  int end = p.is_causal != 0 ? min(p.keys, first_query + ROWS * kTeams) : p.keys;
  ROLLED
  for (int first_key = 0; first_key < end; first_key += kAttentionTile) {
    // These are needed later, and arrive meanwhile.
    vec4 values[kLoads];
    UNROLL
    for (int j = 0; j < kLoads; ++j) {
      values[j] = load_part(kValue, first_key + j * kTeams + team, end, column, p.width);
    }
    UNROLL
    for (int i = 0; i < ROWS; ++i) scores[i] = vec4(0.0F);
    ROLLED
    for (int depth = 0; depth < p.depth; depth += kAttentionTile) add_scores(first_key, depth);
    UNROLL
    for (int i = 0; i < ROWS; ++i) weigh(i, load_mask(query_at(i), first_key + lane * 4));
    barrier();
    UNROLL
    for (int i = 0; i < ROWS; ++i) lines[i * kThreads + thread_index()] = scores[i];
    UNROLL
    for (int j = 0; j < kLoads; ++j) tile[j * kThreads + thread_index()] = values[j];
    barrier();
    add_values(end - first_key);
  }

  UNROLL
  for (int i = 0; i < ROWS; ++i) {
    float total = team_sum(totals[i], kLanes, 1);
    if (query_at(i) >= p.queries || column >= p.width) continue;
    int place = head.at[kOutput] + query_at(i) * p.row_strides[kOutput];
    store_run(kOutput, place + column * p.column_strides[kOutput], p.column_strides[kOutput],
              p.width - column, total == 0.0F ? vec4(0.0F) : sums[i] * (1.0F / total));
  }
}
