// c += a * b for squares of 32, by two waves, with one kernel for each type that the chip multiplies.
// Which lane holds what is as AMD's Matrix Instruction Calculator gives it.

#define DEVICE static __attribute__((device, always_inline))
template <class T, int N> using Vector = T __attribute__((ext_vector_type(N)));

constexpr int SIZE = 32;

// `depth` is the column of `a` or the row of `b` that is a lane's element `n` of `count`, and `row`
// the row of its sum `n`. A group is 16 lanes, which share out the other axis.
#if defined(__GFX9__)
constexpr int LANES = 64, SUMS = 4, COPIES = 1;
DEVICE int depth(int group, int n, int count, int) { return group * count + n; }
DEVICE int row(int group, int n) { return 4 * group + n; }
#elif defined(__GFX11__)
constexpr int LANES = 32, SUMS = 8, COPIES = 2;
DEVICE int depth(int, int n, int, int) { return n; }
DEVICE int row(int group, int n) { return 2 * n + group; }
#else
constexpr int LANES = 32, SUMS = 8, COPIES = 1;
DEVICE int depth(int group, int n, int, int bytes) {
  return bytes == 2 ? n / 4 * 8 + 4 * group + n % 4 : 8 * group + n;
}
DEVICE int row(int group, int n) { return 8 * group + n; }
#endif

template <class Operand, class In, class Out, class Step>
DEVICE void multiply(const In *a, const In *b, Out *c, Step step) {
  constexpr int COUNT = sizeof(Operand) / sizeof(In), DEPTH = COUNT * LANES / 16 / COPIES;
  const int thread = __builtin_amdgcn_workitem_id_x();
  const int top = thread / LANES * 16, group = thread % LANES / 16, own = thread % 16;
  for (int left = 0; left < SIZE; left += 16) {
    Vector<Out, SUMS> sums;
    for (int n = 0; n < SUMS; n++) sums[n] = c[(top + row(group, n)) * SIZE + left + own];
    for (int start = 0; start < SIZE; start += DEPTH) {
      Vector<In, COUNT> x, y;
      for (int n = 0; n < COUNT; n++) {
        const int k = start + depth(group, n, COUNT, sizeof(In));
        x[n] = a[(top + own) * SIZE + k];
        y[n] = b[k * SIZE + left + own];
      }
      sums = step(__builtin_bit_cast(Operand, x), __builtin_bit_cast(Operand, y), sums);
    }
    for (int n = 0; n < SUMS; n++) c[(top + row(group, n)) * SIZE + left + own] = sums[n];
  }
}

// An operand is N of T.
#define KERNEL(name, In, Out, T, N, product)                                                   \
  extern "C" __attribute__((global)) void name(const In *a, const In *b, Out *c) {             \
    multiply<Vector<T, N>>(a, b, c, [](auto x, auto y, auto s) { return __builtin_amdgcn_##product; }); \
  }

#if defined(__GFX9__)
KERNEL(f16, short, float, _Float16, 4, mfma_f32_16x16x16f16(x, y, s, 0, 0, 0))
KERNEL(bf16, short, float, short, 4, mfma_f32_16x16x16bf16_1k(x, y, s, 0, 0, 0))
KERNEL(i8, char, int, long, 1, mfma_i32_16x16x32_i8(x[0], y[0], s, 0, 0, 0))
KERNEL(f8E4M3FNUZ, char, float, long, 1, mfma_f32_16x16x32_fp8_fp8(x[0], y[0], s, 0, 0, 0))
KERNEL(f8E5M2FNUZ, char, float, long, 1, mfma_f32_16x16x32_bf8_bf8(x[0], y[0], s, 0, 0, 0))
KERNEL(f32, float, float, float, 2, mfma_f32_16x16x8_xf32(x, y, s, 0, 0, 0))
#elif defined(__GFX11__)
KERNEL(f16, short, float, _Float16, 16, wmma_f32_16x16x16_f16_w32(x, y, s))
KERNEL(bf16, short, float, short, 16, wmma_f32_16x16x16_bf16_w32(x, y, s))
KERNEL(i8, char, int, int, 4, wmma_i32_16x16x16_iu8_w32(true, x, true, y, s, false))
#else
KERNEL(f16, short, float, _Float16, 8, wmma_f32_16x16x16_f16_w32_gfx12(x, y, s))
KERNEL(bf16, short, float, short, 8, wmma_f32_16x16x16_bf16_w32_gfx12(x, y, s))
KERNEL(i8, char, int, int, 2, wmma_i32_16x16x16_iu8_w32_gfx12(true, x, true, y, s, false))
KERNEL(f8E4M3FN, char, float, int, 2, wmma_f32_16x16x16_fp8_fp8_w32_gfx12(x, y, s))
KERNEL(f8E5M2, char, float, int, 2, wmma_f32_16x16x16_bf8_bf8_w32_gfx12(x, y, s))
#endif
