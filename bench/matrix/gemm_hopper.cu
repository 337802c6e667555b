// The Hopper GEMM of examples/tensor: persistent clusters of two blocks, each making 128x256 of a
// square, with four stages of depth 64, one warpgroup that copies and two that multiply.
#include "nvidia.h"

constexpr unsigned SIDE = 256, BAND = 8, STAGES = 4, TILE = 64 * 128;

DEVICE void wait(unsigned barrier, unsigned phase) {
  asm volatile("{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1; @!done bra again; }"
               ::"r"(barrier), "r"(phase & 1) : "memory");
}

DEVICE void sync_cluster() {
  asm volatile("barrier.cluster.arrive.aligned; barrier.cluster.wait.aligned;" ::: "memory");
}

DEVICE void add_product(Sums (&d)[16], unsigned long long a, unsigned long long b) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n256k16.f32.bf16.bf16 {" TEN() TEN(1) TEN(2) TEN(3) TEN(4) TEN(5)
               TEN(6) TEN(7) TEN(8) TEN(9) TEN(10) TEN(11) "%120, %121, %122, %123, %124, %125, %126, %127},"
               " %128, %129, 1, 1, 1, 0, 0;"
               : FOUR_SUMS("+f", d, 0), FOUR_SUMS("+f", d, 4), FOUR_SUMS("+f", d, 8), FOUR_SUMS("+f", d, 12)
               : "l"(a), "l"(b));
}

extern "C" __global__ void __launch_bounds__(384, 1) __cluster_dims__(2)
gemm_hopper(const void *a, const void *b, unsigned depth, const float *__restrict__ bias, unsigned rows,
            unsigned columns, float scale, float floor, uint4 *__restrict__ c) {
  extern __shared__ __align__(1024) char memory[];
  __shared__ unsigned long long barriers[2 * STAGES];
  const unsigned a_tiles = shared_address(memory), b_tiles = a_tiles + STAGES * 2 * TILE;
  const unsigned full = shared_address(barriers), empty = full + 8 * STAGES;
  const unsigned warp = uniform_warp(), rank = blockIdx.x % 2, steps = (depth + 63) / 64;
  const unsigned high = (rows + SIDE - 1) / SIDE, wide = (columns + SIDE - 1) / SIDE;
  auto for_each_corner = [&](auto visit) {
    for (unsigned i = blockIdx.x / 2; i < high * wide; i += gridDim.x / 2) {
      const unsigned first = i / (BAND * wide) * BAND, within = i - first * wide, height = min(high - first, BAND);
      visit((first + within % height) * SIDE + 128 * rank, within / height * SIDE);
    }
  };

  if (threadIdx.x < 2 * STAGES)
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1; fence.mbarrier_init.release.cluster; fence.proxy.async.shared::cta;"
                 ::"r"(full + 8 * threadIdx.x), "r"(threadIdx.x < STAGES ? 1 : 16) : "memory");
  sync_cluster();

  unsigned turn = 0;
  if (warp < 4) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    if (threadIdx.x == 0) {
      asm volatile("fence.proxy.tensormap::generic.acquire.sys [%0], 128;"
                   "fence.proxy.tensormap::generic.acquire.sys [%1], 128;" ::"l"(a), "l"(b) : "memory");
      for_each_corner([&](unsigned top, unsigned left) {
#pragma unroll 1
        for (unsigned deep = 0; deep < depth; deep += 64, turn++) {
          const unsigned stage = turn % STAGES, done = full + 8 * stage;
          wait(empty + 8 * stage, turn / STAGES + 1);
          asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(done), "n"(6 * TILE) : "memory");
          UNROLL for (unsigned i = 0; i < 2; i++) {
            const unsigned j = 2 * rank + i;
            asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
                         ::"r"(a_tiles + (2 * stage + i) * TILE), "l"(a), "r"(deep), "r"(top + 64 * i), "r"(done) : "memory");
            asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
                         " [%0], [%1, {%2, %3}], [%4], 3;"
                         ::"r"(b_tiles + (4 * stage + j) * TILE), "l"(b), "r"(deep), "r"(left + 64 * j), "r"(done) : "memory");
          }
        }
      });
    }
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
    const Epilogue epilogue{bias, rows, columns, scale, floor, c};
    const unsigned first_a = describe(a_tiles + warp / 8 * TILE), first_b = describe(b_tiles);
    unsigned to_release;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(to_release) : "r"(empty), "r"(lane() % 2));
    for_each_corner([&](unsigned top, unsigned left) {
      Sums sums[16] = {};
#pragma unroll 1
      for (unsigned step = 0; step < steps; step++, turn++) {
        const unsigned stage = turn % STAGES;
        wait(full + 8 * stage, turn / STAGES);
        begin_products();
        UNROLL for (unsigned k = 0; k < 4; k++)
          add_product(sums, descriptor(first_a + stage * (2 * TILE / 16)) + 2 * k,
                      descriptor(first_b + stage * (4 * TILE / 16)) + 2 * k);
        finish_products(sums);
        if (lane() < 2)
          asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(to_release + 8 * stage) : "memory");
      }
      UNROLL for (unsigned j = 0; j < 16; j++) epilogue.write(sums[j], top + 16 * (warp - 4), left + 16 * j);
    });
  }
  sync_cluster();
}
