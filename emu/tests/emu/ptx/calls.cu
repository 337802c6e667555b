// Functions that stay functions, for nvcc and for the host.
#ifdef __CUDACC__
#define CALLED __device__ __noinline__
#else
#define CALLED static
#define __constant__ static const
#endif

__constant__ unsigned primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};

struct alignas(16) Four { unsigned x, y, z, w; };
struct Mixed { unsigned words[3]; double wide; signed char tiny; short half; };

CALLED Four rotate(Four v, unsigned by) { return {v.y + by, v.z ^ by, v.w * primes[by % 8], v.x}; }

CALLED Mixed stir(Mixed m, Four v, short h, bool flag) {
    m.words[v.x % 3] += v.w + h;
    m.wide = flag ? m.wide * 2 : m.wide - v.y % 64;
    m.tiny -= 3;
    m.half ^= h;
    return m;
}

CALLED void scatter(unsigned *cells, unsigned n) {
    for (unsigned i = 0; i < n % 7; i++) cells[(n + i) % 5] += rotate({n, i, 1, 2}, i).z;
}

CALLED unsigned long long steps(unsigned long long n) {
    for (unsigned long long count = 0;; count++) {
        if (n <= 1) return count << 32 | 1;
        if (n % 2) n = rotate({0, 0, 0, (unsigned)n}, 1).z + 1; else n /= 2;
    }
}

CALLED unsigned answer(unsigned t) {
    unsigned cells[5] = {t, 1, 2, 3, 4};
    Four v = {t, t * t, ~t, 9};
    Mixed m = {{1, t, 3}, t * 0.5, (signed char)(t * 5), (short)-t};
    if (t % 3 == 0) v = rotate(v, t); else scatter(cells, t);
    for (unsigned i = 0; i < t % 4; i++) m = stir(m, rotate(v, i), t - 40, t & 8);
    unsigned long long s = steps(t);
    return cells[t % 5] + v.z + m.words[0] * 3 + m.words[1] * 5 + m.words[2] + (int)m.wide + m.tiny +
           m.half + (s >> 29) + s;
}

#ifdef __CUDACC__
__shared__ unsigned tile[96];

CALLED unsigned mirror(unsigned value) {
    tile[threadIdx.x] = value;
    __syncthreads();
    return tile[95 - threadIdx.x];
}

extern "C" __global__ void k(unsigned *out) { out[95 - threadIdx.x] = mirror(answer(threadIdx.x)); }
#else
extern "C" int printf(const char *, ...);
int main() {
    for (unsigned t = 0; t < 96; t++) printf("%u\n", answer(t));
}
#endif
