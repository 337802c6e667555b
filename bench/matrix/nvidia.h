// What the CUDA baselines share: staged copies, fragments, Hopper's products, and the epilogue.
#pragma once
#include "portable.h"

#define UNROLL _Pragma("unroll")

// A warp's 16x16 sums, as two `mma.m16n8` results: value i is in row `lane / 4 + 8 * (i / 2 % 2)`.
typedef float Sums[8];
typedef unsigned Fragment[4];

DEVICE unsigned lane() { return threadIdx.x % 32; }
DEVICE unsigned row_of(unsigned i) { return lane() / 4 + 8 * (i / 2 % 2); }
DEVICE unsigned column_of(unsigned i) { return 2 * (lane() % 4) + i % 2 + 8 * (i / 4); }
DEVICE unsigned shared_address(const void *p) { return __cvta_generic_to_shared(p); }

// The offset of a 16-byte chunk in a tile whose rows have CHUNKS of them, without bank conflicts.
template <unsigned CHUNKS> DEVICE unsigned swizzled(unsigned row, unsigned chunk) {
  return 16 * (CHUNKS * row + (chunk ^ row % 8 / (8 / CHUNKS)));
}

DEVICE void copy_or_zero(unsigned to, const uint4 *from, bool present) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(present ? 16 : 0) : "memory");
}
DEVICE void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }
template <int PENDING> DEVICE void wait_for_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
}

DEVICE void load(Fragment &f, unsigned address) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(f[0]), "=r"(f[1]), "=r"(f[2]), "=r"(f[3]) : "r"(address));
}
DEVICE void load_transposed(Fragment &f, unsigned address) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(f[0]), "=r"(f[1]), "=r"(f[2]), "=r"(f[3]) : "r"(address));
}

// `b` holds columns 0 to 7 in its first two words, and 8 to 15 in the others.
DEVICE void add_product(Sums &d, const Fragment &a, const Fragment &b) {
  UNROLL for (int h = 0; h < 2; h++)
    asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(d[4 * h]), "+f"(d[4 * h + 1]), "+f"(d[4 * h + 2]), "+f"(d[4 * h + 3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[2 * h]), "r"(b[2 * h + 1]));
}

DEVICE void round_to_bf16(Fragment &f, const Sums &d) {
  UNROLL for (int i = 0; i < 4; i++)
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(f[i]) : "f"(d[2 * i + 1]), "f"(d[2 * i]));
}

// Four neighbouring lanes transpose their words, so that each has 16 bytes of one row.
struct Chunk { uint4 words; unsigned row, half; };
DEVICE Chunk own_chunk(const Sums &d) {
  Fragment w;
  round_to_bf16(w, d);
  auto trade = [](unsigned &first, unsigned &second, unsigned apart) {
    const bool lower = !(lane() & apart);
    const unsigned got = __shfl_xor_sync(~0u, lower ? second : first, apart);
    first = lower ? first : got, second = lower ? got : second;
  };
  trade(w[0], w[1], 1), trade(w[2], w[3], 1), trade(w[0], w[2], 2), trade(w[1], w[3], 2);
  return {{w[0], w[1], w[2], w[3]}, lane() / 4 + 8 * (lane() % 2), lane() / 2 % 2};
}

struct Epilogue {
  const float *__restrict__ bias;
  unsigned rows, columns;
  float scale, floor;
  uint4 *__restrict__ c;

  __device__ __forceinline__ void write(const Sums &sums, unsigned top, unsigned left) const {
    Sums values;
    UNROLL for (unsigned i = 0; i < 8; i++) {
      const unsigned column = left + column_of(i);
      const float value = fmaf(scale, sums[i], column < columns ? __ldg(bias + column) : 0);
      values[i] = column >= columns || value < floor ? 0 : value;
    }
    const Chunk chunk = own_chunk(values);
    const unsigned pitch = (columns + 7) / 8, row = top + chunk.row, at = left / 8 + chunk.half;
    if (row < rows && at < pitch) c[size_t(row) * pitch + at] = chunk.words;
  }
};

// Hopper. As a broadcast, the warp's index is known to be uniform, and descriptors stay in uniform registers.
DEVICE unsigned uniform_warp() { return __shfl_sync(~0u, threadIdx.x / 32, 0); }

// A tile of 128-byte swizzled rows. Adding to the result moves 16 bytes at a time.
DEVICE unsigned describe(unsigned address) { return (address & 0x3ffff) >> 4 | 1 << 16; }
DEVICE unsigned long long descriptor(unsigned low) { return 0x4000'0040ull << 32 | low; }

DEVICE void begin_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
template <int BLOCKS> DEVICE void finish_products(Sums (&d)[BLOCKS]) {
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
  UNROLL for (int i = 0; i < 8 * BLOCKS; i++) asm volatile("" : "+f"(d[i / 8][i % 8]));
}

#define SUMS(mode, d) mode(d[0]), mode(d[1]), mode(d[2]), mode(d[3]), mode(d[4]), mode(d[5]), mode(d[6]), mode(d[7])
#define FOUR_SUMS(mode, d, j) SUMS(mode, d[j]), SUMS(mode, d[j + 1]), SUMS(mode, d[j + 2]), SUMS(mode, d[j + 3])
// The operands from %N0 to %N9.
#define TEN(n) "%" #n "0, %" #n "1, %" #n "2, %" #n "3, %" #n "4, %" #n "5, %" #n "6, %" #n "7, %" #n "8, %" #n "9, "
