// The causal flash attention of examples/tensor: heads of 64, 16 queries for each of eight warps, and
// two stages of 64 keys and values. For sm_90a, a warpgroup multiplies together.
#include "nvidia.h"

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
constexpr bool HOPPER = true;
#else
constexpr bool HOPPER = false;
#endif

constexpr unsigned TOKENS = 64, QUERIES = 128, TILE = TOKENS * 128, STAGE = 2 * TILE, TOGETHER = HOPPER ? 4 : 1;
// Hopper multiplies the queries from shared memory. Otherwise they borrow the second stage at first.
constexpr unsigned HOME = HOPPER ? 2 * STAGE : STAGE;
constexpr float SCALE = 1.44269504f / 8;

#define PRODUCT "wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 {" TEN() TEN(1) TEN(2) "%30, %31}, "

DEVICE void group_scores(Sums (&d)[4], unsigned queries, unsigned keys) {
  begin_products();
  asm volatile(PRODUCT "%32, %33, 0, 1, 1, 0, 0;" : FOUR_SUMS("=f", d, 0) : "l"(descriptor(queries)), "l"(descriptor(keys)));
  UNROLL for (unsigned k = 1; k < 4; k++)
    asm volatile(PRODUCT "%32, %33, 1, 1, 1, 0, 0;"
                 : FOUR_SUMS("+f", d, 0) : "l"(descriptor(queries) + 2 * k), "l"(descriptor(keys) + 2 * k));
  finish_products(d);
}

DEVICE void group_gather(Sums (&d)[4], const Fragment (&w)[4], unsigned values) {
  begin_products();
  UNROLL for (unsigned k = 0; k < 4; k++)
    asm volatile(PRODUCT "{%32, %33, %34, %35}, %36, 1, 1, 1, 1;"
                 : FOUR_SUMS("+f", d, 0)
                 : "r"(w[k][0]), "r"(w[k][1]), "r"(w[k][2]), "r"(w[k][3]), "l"(descriptor(values) + 128 * k));
  finish_products(d);
}

// Combines the 64 values of one of a lane's two rows.
template <class Op> DEVICE float reduce_row(const Sums (&d)[4], unsigned row, Op op) {
  auto down = [&](unsigned i) { return op(op(d[0][i], d[1][i]), op(d[2][i], d[3][i])); };
  return reduce_lanes<4>(op(op(down(2 * row), down(2 * row + 1)), op(down(2 * row + 4), down(2 * row + 5))), op);
}

extern "C" __global__ void __launch_bounds__(256, 2)
attend(const uint4 *__restrict__ qkv, unsigned heads, unsigned first, unsigned end, uint4 *__restrict__ out) {
  __shared__ alignas(1024) char memory[HOME + STAGE];
  const unsigned base = shared_address(memory), head = blockIdx.y, warp = uniform_warp();
  const unsigned top = first + (gridDim.x - 1 - blockIdx.x) * QUERIES;
  const unsigned own = top + 16 * warp, last = min(top + QUERIES, end);
  const unsigned leader = top + warp / TOGETHER * TOGETHER * 16, needed = leader < end ? leader + 16 * TOGETHER : 0;

  // `part` is 0 for queries, 1 for keys and 2 for values. Tokens from `last` on are zeros.
  const unsigned row = threadIdx.x / 8, chunk = threadIdx.x % 8, pitch = 3 * heads * 8;
  const unsigned to = base + swizzled<8>(row, chunk);
  auto fetch = [&](unsigned tile, unsigned part, unsigned start) {
    UNROLL for (unsigned down = 0; down < TOKENS; down += 32) {
      const uint4 *source = qkv + ((row + down) * pitch + (part * heads + head) * 8 + chunk);
      copy_or_zero(to + tile + 128 * down, source + start * pitch, int(start) < int(last - row - down));
    }
  };

  fetch(HOME, 0, top), fetch(HOME + TILE, 0, top + TOKENS), commit_copies();
  fetch(0, 1, 0), fetch(TILE, 2, 0), commit_copies();
  wait_for_copies<1>();
  __syncthreads();
  Fragment query[4];
  UNROLL for (unsigned k = 0; k < 4 && !HOPPER; k++)
    load(query[k], base + HOME + swizzled<8>(16 * warp + lane() % 16, 2 * k + lane() / 16));
  // The next 16 columns are an XOR away. As shuffles, these are kept and not worked out in each round.
  const unsigned from_keys = shuffle(base + swizzled<8>(lane() % 8 + lane() / 16 * 8, lane() / 8 % 2), lane());
  const unsigned from_values = shuffle(base + TILE + swizzled<8>(lane() % 16, lane() / 16), lane());

  const float lowest = __int_as_float(0xff800000);
  float most[2] = {lowest, lowest}, total[2] = {};
  Sums sums[4] = {};
#pragma unroll 1
  for (unsigned start = 0, stage = 0; start < last; start += TOKENS, stage ^= STAGE) {
    wait_for_copies<0>();
    if (HOPPER) asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();
    if (start + TOKENS < last) fetch(stage ^ STAGE, 1, start + TOKENS), fetch((stage ^ STAGE) + TILE, 2, start + TOKENS);
    commit_copies();
    if (start >= needed) continue;

    Sums scores[4] = {};
    if constexpr (HOPPER) group_scores(scores, describe(base + HOME + warp / 4 * TILE), describe(base + stage));
    else
      UNROLL for (unsigned k = 0; k < 4; k++)
        UNROLL for (unsigned j = 0; j < 4; j++) {
          Fragment keys;
          load(keys, ((from_keys + stage) ^ 32 * k) + 16 * 128 * j);
          add_product(scores[j], query[k], keys);
        }
    if (start + TOKENS > own) {
      const int lead = own + row_of(0) - column_of(0) - start;
      UNROLL for (int j = 0; j < 4; j++)
        UNROLL for (int i = 0; i < 8; i++)
          if (16 * j + i % 2 + 8 * (i / 4) - 8 * (i / 2 % 2) > lead) scores[j][i] = lowest;
    }

    float fade[2];
    UNROLL for (unsigned r = 0; r < 2; r++) {
      const float now = fmaxf(most[r], SCALE * reduce_row(scores, r, [](float a, float b) { return fmaxf(a, b); }));
      fade[r] = fast_exp2(most[r] - now), most[r] = now;
    }
    UNROLL for (unsigned j = 0; j < 4; j++)
      UNROLL for (unsigned i = 0; i < 8; i++) {
        scores[j][i] = fast_exp2(fmaf(scores[j][i], SCALE, -most[i / 2 % 2]));
        sums[j][i] *= fade[i / 2 % 2];
      }
    UNROLL for (unsigned r = 0; r < 2; r++)
      total[r] = fmaf(total[r], fade[r], reduce_row(scores, r, [](float a, float b) { return a + b; }));

    Fragment weights[4];
    UNROLL for (unsigned j = 0; j < 4; j++) round_to_bf16(weights[j], scores[j]);
    if constexpr (HOPPER) group_gather(sums, weights, describe(base + stage) + TILE / 16);
    else
      UNROLL for (unsigned j = 0; j < 4; j++)
        UNROLL for (unsigned k = 0; k < 4; k++) {
          Fragment values;
          load_transposed(values, ((from_values + stage) ^ 32 * k) + 16 * 128 * j);
          add_product(sums[k], weights[j], values);
        }
  }

  const float share[2] = {1 / total[0], 1 / total[1]};
  UNROLL for (unsigned k = 0; k < 4; k++) {
    UNROLL for (unsigned i = 0; i < 8; i++) sums[k][i] *= share[i / 2 % 2];
    const Chunk results = own_chunk(sums[k]);
    const unsigned token = own + results.row;
    if (token < end) out[((token - first) * heads + head) * 8 + 2 * k + results.half] = results.words;
  }
}
