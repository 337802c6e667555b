// The portable GEMM of examples/tensor: 128x128x32 tiles, three stages, four warps of 64x64.
#include "nvidia.h"

constexpr unsigned SIDE = 128, STAGES = 3, TILE = SIDE * 64, STAGE = 2 * TILE;

extern "C" __global__ void __launch_bounds__(128, 2)
gemm(const uint4 *__restrict__ a, const uint4 *__restrict__ b, unsigned pitch, const float *__restrict__ bias,
     unsigned rows, unsigned columns, float scale, float floor, uint4 *__restrict__ c) {
  __shared__ alignas(1024) char memory[STAGES * STAGE];
  const unsigned base = shared_address(memory), top = blockIdx.y * SIDE, left = blockIdx.x * SIDE;

  // Rows past the edge repeat the last one, and their sums are never written.
  const unsigned row = threadIdx.x / 4, chunk = threadIdx.x % 4, to = base + swizzled<4>(row, chunk);
  const uint4 *sources[8];
  UNROLL for (unsigned i = 0; i < 4; i++) {
    sources[i] = a + size_t(min(top + 32 * i + row, rows - 1)) * pitch + chunk;
    sources[4 + i] = b + size_t(min(left + 32 * i + row, columns - 1)) * pitch + chunk;
  }
  int to_fetch = pitch - chunk;
  auto fetch = [&](unsigned stage) {
    UNROLL for (unsigned i = 0; i < 8; i++) {
      copy_or_zero(to + stage + 32 * 64 * i, sources[i], to_fetch > 0);
      sources[i] += 4;
    }
    to_fetch -= 4;
    commit_copies();
  };

  const unsigned warp = threadIdx.x / 32, down = warp % 2 * 64, along = warp / 2 * 64;
  unsigned from_a[2], from_b[2];
  UNROLL for (unsigned k = 0; k < 2; k++) {
    from_a[k] = base + swizzled<4>(down + lane() % 16, 2 * k + lane() / 16);
    from_b[k] = base + TILE + swizzled<4>(along + lane() % 8 + lane() / 16 * 8, 2 * k + lane() / 8 % 2);
  }

  Sums sums[4][4] = {};
  UNROLL for (unsigned step = 0; step < STAGES; step++) fetch(step * STAGE);
  unsigned ready = 0;
  // One set of fragments is loaded while the other is multiplied.
  Fragment of_a[2][4], of_b[2][4];
  auto load_set = [&](unsigned k) {
    UNROLL for (unsigned i = 0; i < 4; i++) load(of_a[k][i], from_a[k] + ready + 16 * 64 * i);
    UNROLL for (unsigned j = 0; j < 4; j++) load(of_b[k][j], from_b[k] + ready + 16 * 64 * j);
  };
  wait_for_copies<STAGES - 1>();
  __syncthreads();
  load_set(0);
#pragma unroll 1
  for (int steps = (pitch + 3) / 4; steps > 0; steps--) {
    UNROLL for (unsigned k = 0; k < 2; k++) {
      if (k == 1) {
        wait_for_copies<STAGES - 2>();
        __syncthreads();
        fetch(ready);
        ready = ready == (STAGES - 1) * STAGE ? 0 : ready + STAGE;
      }
      load_set(1 - k);
      UNROLL for (unsigned j = 0; j < 4; j++)
        UNROLL for (unsigned i = 0; i < 4; i++) add_product(sums[j][i], of_a[k][i], of_b[k][j]);
    }
  }
  wait_for_copies<0>();

  const Epilogue epilogue{bias, rows, columns, scale, floor, c};
  UNROLL for (unsigned j = 0; j < 4; j++)
    UNROLL for (unsigned i = 0; i < 4; i++) epilogue.write(sums[j][i], top + down + 16 * i, left + along + 16 * j);
}
