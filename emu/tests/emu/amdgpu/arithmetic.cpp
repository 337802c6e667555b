// Functions of three 64-bit words, compiled once for each AMD family and once for the host.
// Each becomes two kernels: one with a word for each lane, and one whose words are uniform, which
// clang compiles to scalar instructions. The host program maps standard input to standard output.
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long u64;
typedef unsigned __int128 u128;
typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long i64;
typedef _Float16 f16;
typedef u16 u16x2 __attribute__((ext_vector_type(2)));
typedef i16 i16x2 __attribute__((ext_vector_type(2)));
typedef f16 f16x2 __attribute__((ext_vector_type(2)));
typedef float f32x2 __attribute__((ext_vector_type(2)));
typedef u32 u32x16 __attribute__((ext_vector_type(16)));

#ifdef __HIP__
#define FN static inline __attribute__((device, always_inline))
#define CALLED static __attribute__((device, noinline))
#define TABLE static const __attribute__((device))
#define KERNEL extern "C" __attribute__((global)) void
#define CASE(name, ...)                                                                     \
  FN u64 name(u64 a, u64 b, u64 c) { __VA_ARGS__; }                                         \
  KERNEL vector_##name(const u64 *__restrict in, u64 *__restrict out) {                     \
    u32 i = __builtin_amdgcn_workgroup_id_x() * 64 + __builtin_amdgcn_workitem_id_x();      \
    out[i] = name(in[3 * i], in[3 * i + 1], in[3 * i + 2]);                                 \
  }                                                                                         \
  KERNEL scalar_##name(const u64 *__restrict in, u64 *__restrict out) {                     \
    u32 i = __builtin_amdgcn_workgroup_id_x();                                              \
    out[i] = name(in[3 * i], in[3 * i + 1], in[3 * i + 2]);                                 \
  }
#else
#include <stdio.h>
#include <string.h>
#define FN static inline
#define CALLED static
#define TABLE static const
static struct { const char *name; u64 (*run)(u64, u64, u64); } cases[500];
static int count;
#define CASE(name, ...)                                 \
  static u64 name(u64 a, u64 b, u64 c) { __VA_ARGS__; } \
  static int add_##name = (cases[count++] = {#name, name}, 0);

int main(int, char **arguments) {
  for (int i = 0; i < count; i++)
    for (u64 in[3]; !strcmp(cases[i].name, arguments[1]) && fread(in, 8, 3, stdin) == 3;) {
      u64 out = cases[i].run(in[0], in[1], in[2]);
      fwrite(&out, 8, 1, stdout);
    }
}
#endif

#define AS(T, x) __builtin_bit_cast(T, x)
#define H(x) AS(f16, (u16)(x))
#define F(x) AS(float, (u32)(x))
#define D(x) AS(double, x)
// Every NaN is the same result.
FN u64 raw(f16 x) { return x != x ? 1 : AS(u16, x); }
FN u64 raw(float x) { return x != x ? 1 : AS(u32, x); }
FN u64 raw(double x) { return x != x ? 1 : AS(u64, x); }
template <class T> FN T least(T a, T b) { return a < b ? a : b; }
template <class T> FN T most(T a, T b) { return a > b ? a : b; }
template <class T> FN u64 relations(T a, T b) {
  return (a < b) | (a <= b) << 1 | (a == b) << 2 | (a != b) << 3 | (a >= b) << 4 | (a > b) << 5 |
         !(a < b) << 6 | (a < b || a > b) << 7;
}

#define INTEGER(T, U)                                                                        \
  CASE(add_##T, return (U)((U)a + (U)b - (U)c))                                              \
  CASE(mul_##T, return (T)((u64)(T)a * (T)b + (T)c))                                         \
  CASE(div_##T, return (T)b == 0 || ((T)-1 < 0 && (T)b == (T)-1) ? 7 : (T)a / (T)b)          \
  CASE(rem_##T, return (T)b == 0 || ((T)-1 < 0 && (T)b == (T)-1) ? 7 : (T)a % (T)b)          \
  CASE(by_constant_##T, return (T)a / 7 ^ (T)b % 10)                                         \
  CASE(shift_##T, return (T)((T)a >> b % (8 * sizeof(T))) ^ (U)((U)a << c % (8 * sizeof(T)))) \
  CASE(compare_##T, return relations<T>(a, b) | relations<T>(c, 100) << 8)                   \
  CASE(extremes_##T, return least<T>(least<T>(a, b), c) ^ (u64)most<T>(most<T>(a, b), c) << 7) \
  CASE(median_##T, return most<T>(least<T>(a, b), least<T>(most<T>(a, b), c)))               \
  CASE(clamp_##T, return least<T>(most<T>(a, b), c) ^ (u64)most<T>(least<T>(a, b), c) << 9)  \
  CASE(overflow_##T, T r; return __builtin_add_overflow((T)a, (T)b, &r) |                    \
       __builtin_sub_overflow((T)a, (T)b, &r) << 1 | __builtin_mul_overflow((T)a, (T)b, &r) << 2) \
  CASE(to_f32_##T, return raw((float)(T)a))                                                  \
  CASE(to_f64_##T, return raw((double)(T)a))                                                 \
  CASE(from_f32_##T, return F(a) > (T)((T)-1 < 0 ? ~((U)-1 / 2) : 0) &&                      \
       F(a) < (float)((U)-1 >> ((T)-1 < 0)) ? (T)F(a) : 7)                                   \
  CASE(from_f64_##T, return D(a) > (T)((T)-1 < 0 ? ~((U)-1 / 2) : 0) &&                      \
       D(a) < (double)((U)-1 >> ((T)-1 < 0)) ? (T)D(a) : 7)
INTEGER(u8, u8) INTEGER(i8, u8) INTEGER(u16, u16) INTEGER(i16, u16)
INTEGER(u32, u32) INTEGER(i32, u32) INTEGER(u64, u64) INTEGER(i64, u64)

#define SATURATING(T) CASE(saturating_##T, return (T)__builtin_elementwise_add_sat((T)a, (T)b) ^ \
                           (u64)(T)__builtin_elementwise_sub_sat((T)a, (T)c) << 5)
SATURATING(u32) SATURATING(i32) SATURATING(u64) SATURATING(i64)

#define BITS(N)                                                                              \
  CASE(counts_##N, u##N x = a; return __builtin_popcountg(x) | __builtin_clzg(x, N) << 8 |   \
       __builtin_ctzg(x, N) << 16)                                                           \
  CASE(reverse_##N, return __builtin_bitreverse##N(a) ^ __builtin_bswap##N(b))               \
  CASE(rotate_##N, return __builtin_rotateleft##N(a, b) ^ __builtin_rotateright##N(c, 5))    \
  CASE(logic_##N, u##N x = a, y = b, z = c; return (u##N)(((x & y) | (~x & z)) + ~(x ^ y) + \
       (x | y | z) + (x | ~z) + ~(y & z) + ((x ^ z) + y)))                                   \
  CASE(fields_##N, return (u##N)((u##N)a >> 3 & 0x7f) + (u64)((i##N)((u##N)b << 4) >> 9) +   \
       (u##N)((u##N)c | (u##N)1 << a % N) + ((u##N)a >> b % N & 1 ? 5 : 9))
BITS(16) BITS(32) BITS(64)

CASE(high_products, return (u64)((u128)a * b >> 64) ^ (u64)((__int128)(i64)a * (i64)c >> 64))
CASE(products_24, return (a & 0xffffff) * (b & 0xffffff) ^
     (i64)((i32)((u32)a << 8) >> 8) * ((i32)((u32)c << 8) >> 8))
CASE(magnitudes, return (u32)((i32)a < 0 ? -a : a) ^ ((i64)b < 0 ? -b : b))
CASE(bytes, return (a >> 8 & 0xff) | (b & 0xff00) | (u32)(a << 16 & 0xff0000) | (u32)(b << 8 & 0xff000000))
#define BYTE_PRODUCT(T, n) (u32)((T)(a >> 8 * n) * (T)(b >> 8 * n))
#define DOT(T) (BYTE_PRODUCT(T, 0) + BYTE_PRODUCT(T, 1) + BYTE_PRODUCT(T, 2) + BYTE_PRODUCT(T, 3) + (u32)c)
#ifndef __HIP__
CASE(dots, return DOT(u8) | (u64)DOT(i8) << 32)
#elif defined(__GFX9__)
CASE(dots, return __builtin_amdgcn_udot4(a, b, c, false) | (u64)__builtin_amdgcn_sdot4(a, b, c, false) << 32)
#else
CASE(dots, return __builtin_amdgcn_udot4(a, b, c, false) |
     (u64)__builtin_amdgcn_sudot4(true, a, true, b, c, false) << 32)
#endif
CASE(packed_integers, u16x2 x = AS(u16x2, (u32)a), y = AS(u16x2, (u32)b), z = AS(u16x2, (u32)c);
     return AS(u32, (x * y + z.yx - 3) << (y & 15)) |
            (u64)AS(u32, __builtin_elementwise_max(AS(i16x2, x) >> 2, AS(i16x2, y).xx) ^
                         AS(i16x2, __builtin_elementwise_add_sat(x, z))) << 32)

#define FLOAT(T, X, S)                                                                       \
  CASE(sum_##T, return raw((T)((T)(X(a) + X(b)) - (T)__builtin_fabs##S(X(c)))))              \
  CASE(product_##T, return raw((T)(-X(a) * X(b))))                                           \
  CASE(constants_##T, return raw((T)((T)(X(a) * (T)0.5) + (T)(X(b) * (T)3.25))))             \
  CASE(quotient_##T, return raw((T)(X(a) / X(b))))                                           \
  CASE(root_##T, return raw((T)__builtin_sqrt##S(X(a))))                                     \
  CASE(relations_##T, return relations<T>(X(a), X(b)))                                       \
  CASE(classes_##T, return __builtin_fpclassify(0, 1, 2, 3, 4, X(a)) |                       \
       __builtin_isfpclass(X(b), 0x155) << 4 | __builtin_isfpclass(X(b), 0x0cd) << 5)        \
  CASE(roundings_##T, return raw((T)__builtin_floor##S(X(a))) ^ raw((T)__builtin_ceil##S(X(a))) * 3 ^ \
       raw((T)__builtin_trunc##S(X(b))) * 5 ^ raw((T)__builtin_rint##S(X(c))) * 7 ^          \
       raw((T)__builtin_round##S(X(c))) * 11)                                                \
  CASE(min_max_##T, T x = X(a) * (T)3, y = X(b) * (T)3; return x == y ? 7 :                  \
       raw((T)__builtin_fmin##S(x, y)) ^ raw((T)__builtin_fmax##S(x, y)) * 3)                \
  CASE(unit_clamp_##T, T x = X(a) * X(b); return x == 0 ? 7 :                                \
       raw((T)__builtin_fmin##S(__builtin_fmax##S(x, 0), 1)))                                \
  CASE(scale_##T, return raw((T)__builtin_ldexp##S(X(a), (i16)b >> (sizeof(T) == 8 ? 4 : 9))))
FLOAT(f16, H, f) FLOAT(float, F, f) FLOAT(double, D, )

CASE(fused_f32, return raw(__builtin_fmaf(F(a), F(b), F(c))))
CASE(fused_f64, return raw(__builtin_fma(D(a), D(b), -D(c))))
CASE(fused_mixed, return raw(__builtin_fmaf(H(a), -(float)H(b >> 16), F(c))))
CASE(split_f32, int e; float m = __builtin_frexpf(F(a), &e); return raw(m) ^ (m - m == 0 ? e : 0))
CASE(split_f64, int e; double m = __builtin_frexp(D(a), &e); return raw(m) ^ (m - m == 0 ? e : 0))
CASE(narrowing, return raw((float)D(a)) ^ raw((f16)F(b)) << 32 ^ raw((f16)D(c)) << 48)
CASE(widening, return raw((double)F(a)) ^ raw((float)H(b)) ^ raw((f16)(i16)c))
CASE(packed_singles, f32x2 x = AS(f32x2, a), y = AS(f32x2, b);
     x = __builtin_elementwise_fma(x.yx * 2, -y, AS(f32x2, c).xx) + y; return raw(x.x) | raw(x.y) << 32)
CASE(propagating, return raw(__builtin_elementwise_minimum(F(a), __builtin_elementwise_maximum(F(b), F(c)))))
CASE(packed_floats, f16x2 x = AS(f16x2, (u32)a) * -AS(f16x2, (u32)b).yx; return raw(x.x) | raw(x.y) << 16)

struct __attribute__((packed)) Odd { u8 tag; u32 word; i16 half; u64 wide; };
TABLE u32 PRIMES[8] = {2, 3, 5, 7, 11, 13, 17, 19};
CALLED u64 mix(u64 x, u64 y) { return x * 31 ^ y; }
CASE(scratch, volatile u32 x[40]; for (int i = 0; i < 40; i++) x[i] = a + i; x[b % 40] = 1; return x[c % 40])
CASE(scratch_bytes, u64 x[32]; for (int i = 0; i < 32; i++) x[i] = a * i; ((volatile u8 *)x)[b % 16] = c;
     return ((volatile i8 *)x)[c % 16] ^ ((volatile i16 *)x)[a % 8] * 3 ^ x[c % 32])
CASE(unaligned, volatile Odd x[3]; for (int i = 0; i < 3; i++) x[i].word = a + i, x[i].half = b, x[i].wide = c * i;
     return x[a % 3].word ^ x[b % 3].half ^ x[c % 3].wide)
CASE(indexed_registers, u32x16 x; for (int i = 0; i < 16; i++) x[i] = a * i; x[b % 16] = 1; return x[c % 16])
CASE(constant_table, return PRIMES[a % 8] * 100 + PRIMES[b % 8])
CASE(calls, return a & 1 ? mix(mix(a, b), c) : mix(c, a))
// The callees have frames, one inside the other, and more arguments than fit in registers.
struct Many { u64 words[24]; };
CALLED u64 pick(Many many, u64 at) { return mix(many.words[at % 24], many.words[23]); }
CALLED u64 nest(u64 a, u64 b) { Many many; for (int i = 0; i < 24; i++) many.words[i] = a * i; return pick(many, b) + pick(many, a) + a; }
CASE(stack, volatile u64 kept[3] = {a, b, c}; return (c & 1 ? nest(a, b) : 5) + kept[b % 3])
CASE(loops, u64 x = a; for (u32 i = 0; i < b % 9; i++) { if (x % 5 == 0) break; x = x & 2 ? x * 3 + c : x >> 1; } return x)

#ifdef __HIP__
#define FLAT_MEMORY                              \
  __attribute__((shared)) u64 lds[64];           \
  volatile u64 own[3] = {1, 2, 3};               \
  u64 *shared = &lds[__builtin_amdgcn_workitem_id_x()]
#else
#define FLAT_MEMORY u64 lds, *shared = &lds; volatile u64 own[3] = {1, 2, 3}
#endif
TABLE u64 FAR = 99;
CASE(flat, FLAT_MEMORY; *shared = 5; volatile u64 *p = a & 1 ? shared : &own[b % 3]; *p = c;
     const volatile u64 *q = a & 2 ? &FAR : a & 4 ? p : shared; return *q + own[1])
#define ATOMICS(T)                                                                           \
  CASE(atomics_##T, FLAT_MEMORY; T *p = (T *)shared, seen = c & 1 ? a : b; *p = a;           \
       u64 r = __atomic_compare_exchange_n(p, &seen, c, false, 0, 0);                        \
       r = r * 3 + __atomic_fetch_add(p, b, 0); r = r * 3 + __atomic_fetch_min(p, (T)c, 0);  \
       r = r * 3 + __atomic_fetch_xor(p, a, 0); r = r * 3 + __atomic_fetch_max(p, (T)b, 0);  \
       r = r * 3 + __atomic_fetch_sub(p, c, 0); r = r * 3 + __atomic_fetch_or(p, b, 0);      \
       r = r * 3 + __atomic_fetch_and(p, a, 0); return r * 3 + __atomic_exchange_n(p, 1, 0) + seen)
ATOMICS(u32) ATOMICS(i32) ATOMICS(u64) ATOMICS(i64)
