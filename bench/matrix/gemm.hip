// c = max(scale * a * transpose(b) + bias, floor) in bf16. A block of 128 threads makes a square of
// 128, from three stages that are 32 deep. A row of a or b is `pitch` chunks.
#include "amd.h"

constexpr unsigned SIDE = 128, STAGES = 3, ACROSS = WAVE / 8;

extern "C" __global__ __launch_bounds__(128) void
gemm(const Chunk *__restrict__ a, const Chunk *__restrict__ b, unsigned pitch,
     const float *__restrict__ bias, unsigned rows, unsigned columns, float scale, float floor,
     unsigned *__restrict__ c) {
  __shared__ Tile<SIDE, 32> stages[STAGES][2];
  const unsigned top = block_y() * SIDE, left = block_x() * SIDE;
  const unsigned row = thread_x() / 4, chunk = thread_x() % 4;

  // Rows past the edge repeat the last one, and their sums are never written.
  const Chunk *sources[8];
#pragma unroll
  for (unsigned i = 0; i < 4; i++) {
    sources[i] = a + (unsigned long)min(top + 32 * i + row, rows - 1) * pitch + chunk;
    sources[4 + i] = b + (unsigned long)min(left + 32 * i + row, columns - 1) * pitch + chunk;
  }
  const auto fetch = [&](unsigned stage, unsigned step) {
    const bool inside = 4 * step + chunk < pitch;
    Chunk loaded[8] = {};
    // clang's loop is shorter with a branch on RDNA, and without one on CDNA.
    if (inside || WAVE == 64) {
#pragma unroll
      for (unsigned i = 0; i < 8; i++) loaded[i] = *(inside ? sources[i] + 4 * step : &zeros);
    }
#pragma unroll
    for (unsigned i = 0; i < 8; i++) stages[stage][i / 4].chunk(i % 4 * 2, row, chunk) = loaded[i];
  };

  const unsigned down = wave() % 2 * 4, along = wave() / 2 * ACROSS;
  Sums sums[ACROSS][4] = {};
#pragma unroll
  for (unsigned step = 0; step < STAGES - 1; step++) fetch(step, step);
  unsigned ready = 0, free = STAGES - 1;
#pragma unroll 1
  for (unsigned step = 0; step < (pitch + 3) / 4; step++) {
    barrier();
    // Likewise, it is shorter with the copies first on RDNA, and halfway on CDNA.
    if (WAVE == 32) fetch(free, step + STAGES - 1);
#pragma unroll
    for (unsigned k = 0; k < 2; k++) {
      if (WAVE == 64 && k == 1) fetch(free, step + STAGES - 1);
      Fragment of_a[4];
#pragma unroll
      for (unsigned i = 0; i < 4; i++) of_a[i] = stages[ready][0].fragment(down + i, k);
#pragma unroll
      for (unsigned j = 0; j < ACROSS; j++) {
        const Fragment of_b = stages[ready][1].fragment(along + j, k);
#pragma unroll
        for (unsigned i = 0; i < 4; i++) sums[j][i] = add_product(sums[j][i], of_a[i], of_b);
      }
    }
    free = ready;
    ready = ready < STAGES - 1 ? ready + 1 : 0;
  }

  const unsigned pairs = (columns + 7) / 8 * 4;
#pragma unroll
  for (unsigned j = 0; j < ACROSS; j++) {
#pragma unroll
    for (unsigned i = 0; i < 4; i++) {
      const unsigned y = top + 16 * (down + i) + lane() % 16, x = left + 16 * (along + j);
      Sums finished;
#pragma unroll
      for (unsigned n = 0; n < SUMS; n++) {
        const unsigned column = x + sum_column(n);
        finished[n] = column < columns ? fmaxf(fmaf(scale, sums[j][i][n], bias[column]), floor) : 0;
      }
      for_each_pair(to_fragment(finished), [&](unsigned at, unsigned pair) {
        if (y < rows && x / 2 + at < pairs) c[(unsigned long)y * pairs + x / 2 + at] = pair;
      });
    }
  }
}
