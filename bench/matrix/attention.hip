// Causal flash attention in bf16 for the tokens first..end, with heads of 64. A wave keeps 16
// queries in registers, while keys and values pass through two stages of 64 tokens.
#include "amd.h"

constexpr unsigned TOKENS = 64, THREADS = 256, QUERIES = 16 * THREADS / WAVE;
// One over the root of the head size, for powers of 2.
constexpr float SCALE = 1.44269504f / 8, HIDDEN = -__builtin_inff();

extern "C" __global__ __launch_bounds__(THREADS) void
attend(const Chunk *__restrict__ qkv, unsigned heads, unsigned first, unsigned end,
       unsigned *__restrict__ out) {
  typedef Tile<TOKENS, 64> Tokens;
  __shared__ Tokens stages[2][2];
  const unsigned head = block_y();
  const unsigned top = first + (blocks_x() - 1 - block_x()) * QUERIES;
  const unsigned own = top + 16 * wave(), last = min(top + QUERIES, end);

  // Part 0 is the queries, 1 the keys and 2 the values. Tokens from `last` on are zeros.
  const unsigned row = thread_x() / 8, chunk = thread_x() % 8, pitch = 3 * heads * 8;
  const auto fetch = [&](Tokens *tiles, unsigned part, unsigned parts, unsigned start) {
    Chunk loaded[2][2];
#pragma unroll
    for (unsigned i = 0; i < 2; i++) {
      const unsigned token = start + 32 * i + row;
      const Chunk *source = qkv + (start * pitch + (32 * i + row) * pitch + head * 8 + chunk);
#pragma unroll
      for (unsigned n = 0; n < parts; n++)
        loaded[i][n] = *(token < last ? source + (part + n) * heads * 8 : &zeros);
    }
#pragma unroll
    for (unsigned i = 0; i < 2; i++) {
#pragma unroll
      for (unsigned n = 0; n < parts; n++) tiles[n].chunk(2 * i, row, chunk) = loaded[i][n];
    }
  };

  // The queries borrow the second stage until the loop's first barrier.
#pragma unroll
  for (unsigned i = 0; i < QUERIES / TOKENS; i++) fetch(&stages[1][i], 0, 1, top + i * TOKENS);
  fetch(stages[0], 1, 2, 0);
  barrier();
  Fragment query[4];
#pragma unroll
  for (unsigned k = 0; k < 4; k++) query[k] = stages[1][wave() / 4].fragment(wave() % 4, k);

  const auto add = [](float a, float b) { return a + b; };
  const auto greater = [](Sums a, Sums b) { return __builtin_elementwise_max(a, b); };
  float most = HIDDEN, total = 0;
  Sums sums[4] = {};
#pragma unroll 1
  for (unsigned start = 0; start < last; start += TOKENS) {
    const unsigned stage = start / TOKENS % 2;
    barrier();
    if (start + TOKENS < last) fetch(stages[stage ^ 1], 1, 2, start + TOKENS);
    if (own >= end || start >= own + 16) continue;

    Sums scores[4] = {};
#pragma unroll
    for (unsigned k = 0; k < 4; k++) {
#pragma unroll
      for (unsigned j = 0; j < 4; j++)
        scores[j] = add_product(scores[j], query[k], stages[stage][0].fragment(j, k));
    }
    if (start + TOKENS > own) {
      const int lead = own + lane() % 16 - start - sum_column(0);
#pragma unroll
      for (unsigned j = 0; j < 4; j++) {
#pragma unroll
        for (unsigned i = 0; i < SUMS; i++)
          scores[j][i] = int(16 * j + sum_column(i) - sum_column(0)) > lead ? HIDDEN : scores[j][i];
      }
    }

    const Sums highest = greater(greater(scores[0], scores[1]), greater(scores[2], scores[3]));
    const float before = most;
    most = fmaxf(most, reduce_row(highest, fmaxf) * SCALE);
    const float fade = fast_exp2(before - most);
#pragma unroll
    for (unsigned j = 0; j < 4; j++) {
      scores[j] = __builtin_elementwise_fma(scores[j], Sums(SCALE), Sums(-most));
#pragma unroll
      for (unsigned i = 0; i < SUMS; i++) scores[j][i] = fast_exp2(scores[j][i]);
    }
    total = total * fade + reduce_row((scores[0] + scores[1]) + (scores[2] + scores[3]), add);
#pragma unroll
    for (unsigned k = 0; k < 4; k++) sums[k] *= fade;
#pragma unroll
    for (unsigned j = 0; j < 4; j++) {
      const Fragment weights = to_fragment(scores[j]);
#pragma unroll
      for (unsigned k = 0; k < 4; k++)
        sums[k] = add_product(sums[k], weights, stages[stage][1].fragment_transposed(j, k));
    }
  }

  const unsigned token = own + lane() % 16;
  unsigned *const pairs = out + ((unsigned long)(token - first) * heads + head) * 32;
  const float share = 1 / total;
#pragma unroll
  for (unsigned k = 0; k < 4; k++) {
    for_each_pair(to_fragment(sums[k] * share), [&](unsigned at, unsigned pair) {
      if (token < end) pairs[8 * k + at] = pair;
    });
  }
}
