// D = A times the transpose of B, all row-major, with every layout left to CuTe.
#include <cute/tensor.hpp>
#include <cutlass/arch/barrier.h>
#include <cutlass/arch/reg_reconfig.h>

using namespace cute;
namespace G = SM90::GMMA;
using bf16 = bfloat16_t;

#define KERNEL(name, ...) \
    extern "C" __global__ void name(void *a, void *b, void *d) { __VA_ARGS__(a, b, d); }

template <class T, int Rows, int Columns> __device__ auto matrix(void *data) {
    return make_tensor(make_gmem_ptr((T *)data), Shape<Int<Rows>, Int<Columns>>{}, LayoutRight{});
}

// 16 x 16 x 32
template <class Op> __device__ void direct(void *a, void *b, void *d) {
    using Traits = MMA_Traits<Op>;
    auto mma = make_tiled_mma(Op{});
    auto own = mma.get_slice(threadIdx.x);
    auto A = own.partition_A(matrix<typename Traits::ValTypeA, 16, 32>(a));
    auto B = own.partition_B(matrix<typename Traits::ValTypeB, 16, 32>(b));
    auto D = own.partition_C(matrix<typename Traits::ValTypeD, 16, 16>(d));
    auto rA = own.make_fragment_A(A);
    auto rB = own.make_fragment_B(B);
    auto rD = own.make_fragment_C(D);
    copy(A, rA), copy(B, rB), clear(rD);
    gemm(mma, rA, rB, rD);
    copy(rD, D);
}

KERNEL(f16_k8, direct<SM75_16x8x8_F32F16F16F32_TN>)
KERNEL(s8_k16, direct<SM75_8x8x16_S32S8S8S32_TN>)
KERNEL(tf32_k8, direct<SM80_16x8x8_F32TF32TF32F32_TN>)
KERNEL(bf16_k16, direct<SM80_16x8x16_F32BF16BF16F32_TN>)
KERNEL(s8_k32, direct<SM80_16x8x32_S32S8S8S32_TN>)
KERNEL(e4m3_k32, direct<SM89_16x8x32_F32E4M3E4M3F32_TN>)
KERNEL(e5m2_k32, direct<SM89_16x8x32_F32E5M2E5M2F32_TN>)

template <class From, class To> __device__ void fill_tile(From from, To to) {
#pragma unroll 1
    for (int i = threadIdx.x; i < size(from); i += blockDim.x) to(i) = from(i);
}

// 16 x 16 x 32. A comes by cp.async, and B lies in shared memory in the given order.
template <class LoadA, class LoadB, class OrderB> __device__ void staged(void *a, void *b, void *d) {
    __shared__ alignas(16) half_t memory[2][16 * 32];
    auto sA = make_tensor(make_smem_ptr(memory[0]), Shape<_16, _32>{}, LayoutRight{});
    auto sB = make_tensor(make_smem_ptr(memory[1]), Shape<_16, _32>{}, OrderB{});
    for (int i = threadIdx.x; i < 64; i += 32)
        SM80_CP_ASYNC_CACHEGLOBAL<uint128_t>::copy(((uint128_t *)a)[i], ((uint128_t *)memory[0])[i]);
    cp_async_fence();
    fill_tile(matrix<half_t, 16, 32>(b), sB);
    cp_async_wait<0>();
    __syncthreads();
    auto mma = make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{});
    auto own = mma.get_slice(threadIdx.x);
    auto D = own.partition_C(matrix<float, 16, 16>(d));
    auto rA = own.partition_fragment_A(sA);
    auto rB = own.partition_fragment_B(sB);
    auto rD = own.make_fragment_C(D);
    auto load = [](auto how, auto from, auto &to) {
        auto part = how.get_slice(threadIdx.x);
        copy(how, part.partition_S(from), part.retile_D(to));
    };
    load(make_tiled_copy_A(Copy_Atom<LoadA, half_t>{}, mma), sA, rA);
    load(make_tiled_copy_B(Copy_Atom<LoadB, half_t>{}, mma), sB, rB);
    clear(rD);
    gemm(mma, rA, rB, rD);
    copy(rD, D);
}

KERNEL(f16_loaded, staged<SM75_U32x4_LDSM_N, SM75_U32x1_LDSM_N, LayoutRight>)
KERNEL(f16_transposed, staged<SM75_U32x2_LDSM_N, SM75_U16x4_LDSM_T, LayoutLeft>)

template <class Mma, class A, class B, class D> __device__ void multiply(Mma mma, A rA, B rB, D &rD) {
    warpgroup_fence_operand(rD);
    warpgroup_arrive();
    gemm(mma, rA, rB, rD);
    warpgroup_commit_batch();
}

// 64 x 128 x 64
template <class Op, class AtomA, class AtomB> __device__ void group(void *a, void *b, void *d) {
    using T = typename MMA_Traits<Op>::ValTypeA;
    __shared__ alignas(1024) T memory[3][64 * 64];
    auto sA = make_tensor(make_smem_ptr(memory[0]), tile_to_shape(AtomA{}, Shape<_64, _64>{}));
    auto sB = make_tensor(make_smem_ptr(memory[1]), tile_to_shape(AtomB{}, Shape<_128, _64>{}));
    fill_tile(matrix<T, 64, 64>(a), sA), fill_tile(matrix<T, 128, 64>(b), sB);
    __syncthreads();
    auto mma = make_tiled_mma(Op{});
    auto own = mma.get_slice(threadIdx.x);
    auto D = own.partition_C(matrix<float, 64, 128>(d));
    auto rA = own.partition_fragment_A(sA);
    auto rD = own.make_fragment_C(D);
    if constexpr (is_same_v<typename MMA_Atom<Op>::FrgTypeA, T>) copy(own.partition_A(sA), rA);
    clear(rD);
    multiply(mma, rA, own.partition_fragment_B(sB), rD);
    warpgroup_wait<0>();
    warpgroup_fence_operand(rD);
    copy(rD, D);
}

constexpr auto K = G::Major::K, MN = G::Major::MN;
KERNEL(bf16_plain, group<SM90_64x128x16_F32BF16BF16_SS<K, MN>, G::Layout_K_INTER_Atom<bf16>, G::Layout_MN_INTER_Atom<bf16>>)
KERNEL(bf16_across, group<SM90_64x128x16_F32BF16BF16_SS<MN, MN>, G::Layout_MN_SW32_Atom<bf16>, G::Layout_MN_SW128_Atom<bf16>>)
KERNEL(f16_held, group<SM90_64x128x16_F32F16F16_RS<K, MN>, G::Layout_K_SW64_Atom<half_t>, G::Layout_MN_SW64_Atom<half_t>>)

// 128 x 32 x 256, from tensor maps. Each of two blocks has 64 rows, and fetches half of B for both.
template <class Atom> __device__ void pipelined(void *a, void *b, void *d) {
    constexpr int Depth = size<1>(Atom{}), Tiles = 256 / Depth;
    __shared__ alignas(1024) bf16 left[2][64 * Depth], right[2][32 * Depth];
    __shared__ uint64_t full[2], empty[2];
    using Full = cutlass::arch::ClusterTransactionBarrier;
    using Empty = cutlass::arch::ClusterBarrier;
    int rank = block_rank_in_cluster();
    if (threadIdx.x < 2) Full::init(&full[threadIdx.x], 1), Empty::init(&empty[threadIdx.x], 2);
    cutlass::arch::fence_barrier_init();
    cluster_sync();
    if (threadIdx.x >= 128) {
        cutlass::arch::warpgroup_reg_dealloc<40>();
        if (threadIdx.x < 160 && elect_one_sync()) {
#pragma unroll 1
            for (int tile = 0; tile < Tiles; tile++) {
                int stage = tile % 2;
                Empty::wait(&empty[stage], tile / 2 % 2 ^ 1);
                Full::arrive_and_expect_tx(&full[stage], sizeof left[0] + sizeof right[0]);
                SM90_TMA_LOAD_2D::copy(a, &full[stage], 0, left[stage], tile * Depth, 64 * rank);
                SM90_TMA_LOAD_MULTICAST_2D::copy(b, &full[stage], 3, 0, right[stage] + 16 * Depth * rank,
                                                 tile * Depth, 16 * rank);
            }
        }
    } else {
        auto mma = make_tiled_mma(SM90_64x32x16_F32BF16BF16_SS<K, K>{});
        auto own = mma.get_slice(threadIdx.x);
        auto D = own.partition_C(matrix<float, 64, 32>((float *)d + 64 * 32 * rank));
        auto rD = own.make_fragment_C(D);
        clear(rD);
#pragma unroll 1
        for (int tile = 0; tile < Tiles; tile++) {
            auto sA = make_tensor(make_smem_ptr(left[tile % 2]), tile_to_shape(Atom{}, Shape<_64, Int<Depth>>{}));
            auto sB = make_tensor(make_smem_ptr(right[tile % 2]), tile_to_shape(Atom{}, Shape<_32, Int<Depth>>{}));
            Full::wait(&full[tile % 2], tile / 2 % 2);
            multiply(mma, own.partition_fragment_A(sA), own.partition_fragment_B(sB), rD);
            warpgroup_wait<1>();
            Empty::arrive(&empty[(tile + 1) % 2], threadIdx.x / 64, tile > 0 && threadIdx.x % 64 == 0);
        }
        warpgroup_wait<0>();
        warpgroup_fence_operand(rD);
        copy(rD, D);
    }
    cluster_sync();
}

KERNEL(__cluster_dims__(2) bf16_tiles32, pipelined<G::Layout_K_SW32_Atom<bf16>>)
KERNEL(__cluster_dims__(2) bf16_tiles64, pipelined<G::Layout_K_SW64_Atom<bf16>>)
KERNEL(__cluster_dims__(2) bf16_tiles128, pipelined<G::Layout_K_SW128_Atom<bf16>>)
