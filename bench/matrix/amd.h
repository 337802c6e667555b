// The matrix units of gfx942, gfx1100 and gfx1201, through clang's builtins.
//
// A product takes its operands the other way round, so that a lane's sums all lie in one row.
#pragma once
#include "portable.h"

#if defined(__GFX9__)
constexpr unsigned ELEMENTS = 4, SUMS = 4;
#elif defined(__GFX11__)
constexpr unsigned ELEMENTS = 16, SUMS = 8;
#else
constexpr unsigned ELEMENTS = 8, SUMS = 8;
#endif

typedef uint4 Chunk;
// A lane's part of a 16x16 operand, and of a 16x16 result. Both are in row `lane() % 16`.
typedef short Fragment __attribute__((ext_vector_type(ELEMENTS)));
typedef unsigned Words __attribute__((ext_vector_type(ELEMENTS / 2)));
typedef float Sums __attribute__((ext_vector_type(SUMS)));

// What is copied in place of a chunk past the edge.
__device__ Chunk zeros;

DEVICE unsigned lane() { return thread_x() % WAVE; }
DEVICE unsigned wave() { return __builtin_amdgcn_readfirstlane(thread_x() / WAVE); }

// The column of a lane's first element of a fragment, and of its sum `i`.
DEVICE unsigned first_element() { return lane() / 16 * ELEMENTS % 16; }
DEVICE unsigned sum_column(unsigned i) {
  return ELEMENTS == 16 ? 2 * i + lane() / 16 : lane() / 16 * SUMS + i;
}

// sums + a * transpose(b)
DEVICE Sums add_product(Sums sums, Fragment a, Fragment b) {
#if defined(__GFX9__)
  return __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(b, a, sums, 0, 0, 0);
#elif defined(__GFX11__)
  return __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32(b, a, sums);
#else
  return __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12(b, a, sums);
#endif
}

// To the nearest bf16, in the upper half. A cast would spend one more instruction on a NaN's payload.
DEVICE unsigned rounded(float x) {
  const unsigned bits = __float_as_int(x);
  return x != x ? 0x7fffffff : bits + 0x7fff + (bits >> 16 & 1);
}
DEVICE unsigned round_pair(float low, float high) {
  return __builtin_amdgcn_perm(rounded(high), rounded(low), 0x07060302);
}

DEVICE Fragment to_fragment(Sums sums) {
  Words words;
#pragma unroll
  for (unsigned i = 0; i < SUMS; i += 2) {
    const unsigned own = round_pair(sums[i], sums[i + 1]);
#ifdef __GFX11__ // The other half of the wave has the columns in between.
    const unsigned other = shuffle_xor<16>(own);
    words[i] = __builtin_amdgcn_perm(other, own, lane() < 16 ? 0x05040100 : 0x01000504);
    words[i + 1] = __builtin_amdgcn_perm(other, own, lane() < 16 ? 0x07060302 : 0x03020706);
#else
    words[i / 2] = own;
#endif
  }
  return __builtin_bit_cast(Fragment, words);
}

// Gives each pair of a fragment, and its number in the row, to one lane.
template <class Visit> DEVICE void for_each_pair(Fragment fragment, Visit visit) {
  const Words words = __builtin_bit_cast(Words, fragment);
#pragma unroll
  for (unsigned i = 0; i < SUMS / 2; i++) {
#ifdef __GFX11__
    visit(2 * i + lane() / 16, lane() < 16 ? words[2 * i] : words[2 * i + 1]);
#else
    visit(first_element() / 2 + i, words[i]);
#endif
  }
}

template <class Op> DEVICE float reduce_row(Sums v, Op op) {
  float all = op(op(v[0], v[1]), op(v[2], v[3]));
#ifdef __GFX9__
  all = op(all, shuffle_xor<16>(all));
  return op(all, shuffle_xor<32>(all));
#else
  all = op(all, op(op(v[4], v[5]), op(v[6], v[7])));
  return op(all, shuffle_xor<16>(all));
#endif
}

// Rows of bf16 in shared memory. Each row's chunks are permuted to spread a column over the banks.
template <unsigned ROWS, unsigned COLUMNS> struct Tile {
  static constexpr unsigned CHUNKS = COLUMNS / 8;
  Chunk chunks[ROWS][CHUNKS];

  // In row 16 * block + row.
  __device__ __forceinline__ Chunk &chunk(unsigned block, unsigned row, unsigned column) {
    return (&chunks[row][column ^ row % 8 / (8 / CHUNKS)])[16 * CHUNKS * block];
  }

  __device__ __forceinline__ Fragment fragment(unsigned down, unsigned across) {
    const unsigned row = lane() % 16, first = first_element();
#ifdef __GFX11__
    const Chunk low = chunk(down, row, 2 * across), high = chunk(down, row, 2 * across + 1);
    return __builtin_bit_cast(Fragment, __builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7));
#else
    return ((const Fragment *)&chunk(down, row, 2 * across + first / 8))[first % 8 / ELEMENTS];
#endif
  }

  __device__ __forceinline__ Fragment fragment_transposed(unsigned down, unsigned across) {
    Fragment fragment;
#pragma unroll
    for (unsigned k = 0; k < ELEMENTS; k++) {
      const Chunk &part = chunk(down, first_element() + k, 2 * across + lane() / 8 % 2);
      fragment[k] = ((const short *)&part)[lane() % 8];
    }
    return fragment;
  }
};
