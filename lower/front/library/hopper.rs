// What only Hopper has: tensor copies, barriers in memory, products of four warps, and clusters.

fn on_hopper<O, I>(text: &str, inputs: I) -> O {
    need_hopper();
    ptx::effect(text, inputs)
}

fn need_hopper() {
    if !target::is_hopper() {
        intrinsics::lacks("`isowave::hopper` instructions");
    }
}

#[repr(C)]
pub struct Barrier(u64);

impl Barrier {
    pub fn init(&mut self, arrivals: u32) {
        on_hopper::<(), _>(
            "mbarrier.init.shared::cta.b64 [%i0], %i1;
            fence.mbarrier_init.release.cluster;
            fence.proxy.async.shared::cta;",
            (ptx::shared_address(self), arrivals),
        );
    }

    pub fn arrive(&self) {
        let text = "mbarrier.arrive.shared::cta.b64 _, [%i0];";
        on_hopper::<(), _>(text, ptx::shared_address(self));
    }

    // A release for the whole cluster would cost a `MEMBAR.GPU`.
    pub fn arrive_in(&self, rank: usize) {
        on_hopper::<(), _>(
            ".reg .b32 remote;
            mapa.shared::cluster.u32 remote, %i0, %i1;
            mbarrier.arrive.shared::cluster.b64 _, [remote];",
            (ptx::shared_address(self), rank as u32),
        );
    }

    pub fn arrive_expecting(&self, bytes: usize) {
        let text = "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%i0], %i1;";
        on_hopper::<(), _>(text, (ptx::shared_address(self), bytes as u32));
    }

    pub fn wait(&self, phase: usize) {
        let text = "mbarrier.try_wait.parity.shared::cta.b64 %o0, [%i0], %i1;";
        while !on_hopper::<bool, _>(text, (ptx::shared_address(self), phase as u32 & 1)) {}
    }
}

#[repr(C, align(64))]
pub struct TensorMap<T, const ROWS: usize, const COLUMNS: usize>([u64; 16]);

impl<T, const ROWS: usize, const COLUMNS: usize> TensorMap<T, ROWS, COLUMNS> {
    pub fn acquire(&self) {
        on_hopper::<(), _>(
            "fence.proxy.tensormap::generic.acquire.sys [%i0], 128;",
            ptx::global_address(self),
        );
    }

    pub fn load(
        &self,
        tile: &mut matrix::Tile<T, ROWS, COLUMNS>,
        corner: (usize, usize),
        done: &Barrier,
    ) {
        on_hopper::<(), _>(
            "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%i0], [%i1, {%i2, %i3}], [%i4];",
            self.operands(tile, corner, done),
        );
    }

    pub fn load_into_blocks(
        &self,
        tile: &mut matrix::Tile<T, ROWS, COLUMNS>,
        corner: (usize, usize),
        done: &Barrier,
        ranks: u16,
    ) {
        on_hopper::<(), _>(
            ".reg .b16 ranks;
            cvt.u16.u32 ranks, %i5;
            cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%i0], [%i1, {%i2, %i3}], [%i4], ranks;",
            (self.operands(tile, corner, done), ranks as u32),
        );
    }

    fn operands<S>(
        &self,
        tile: &S,
        corner: (usize, usize),
        done: &Barrier,
    ) -> (u32, u64, u32, u32, u32) {
        let (tile, done) = (ptx::shared_address(tile), ptx::shared_address(done));
        (
            tile,
            ptx::global_address(self),
            corner.1 as u32,
            corner.0 as u32,
            done,
        )
    }
}

pub fn cluster_rank() -> usize {
    let rank: u32 = on_hopper("mov.u32 %o0, %cluster_ctarank;", ());
    intrinsics::block_uniform(rank) as usize
}

pub fn sync_cluster() {
    on_hopper::<(), ()>(
        "barrier.cluster.arrive.aligned; barrier.cluster.wait.aligned;",
        (),
    );
}

pub fn grow_registers<const COUNT: usize>() {
    check_registers::<COUNT>();
    on_hopper::<(), _>("setmaxnreg.inc.sync.aligned.u32 %c0;", COUNT);
}

pub fn shrink_registers<const COUNT: usize>() {
    check_registers::<COUNT>();
    on_hopper::<(), _>("setmaxnreg.dec.sync.aligned.u32 %c0;", COUNT);
}

fn check_registers<const COUNT: usize>() {
    if COUNT < 24 || COUNT > 256 || COUNT % 8 != 0 {
        intrinsics::refuse("a thread can have a multiple of 8 registers, from 24 to 256");
    }
}

/// How many chunks of 16 bytes it is to the next 16 of the depth, along a tile's rows or down them.
const ACROSS: u64 = 2;
const DOWN: u64 = 128;

/// Four matrix descriptors, each `step` after the last: the address in 16 bytes, 1,024 bytes to the
/// next 8 rows, 128-byte swizzle.
fn describe<S>(tiles: &S, step: u64) -> [u64; 4] {
    let low = ((ptx::shared_address(tiles) & 0x3_fff0) >> 4) + (1 << 16);
    let first = 1 << 62 | 64 << 32 | low as u64;
    [first, first + step, first + 2 * step, first + 3 * step]
}

pub fn add_product<T: matrix::Element, const BLOCKS: usize, const B: usize>(
    sums: &mut [matrix::Accumulator<f32>; BLOCKS],
    a: &matrix::Tile<T, 64, 64>,
    b: &[matrix::Tile<T, 64, 64>; B],
) {
    if T::DEPTH != 16 || BLOCKS != 4 * B || B == 0 || B > 4 {
        intrinsics::refuse(
            "`b` is one to four tiles of 16-bit floats, and each needs four accumulators",
        );
    }
    need_hopper();
    let steps = (describe(a, ACROSS), describe(b, ACROSS));
    let text = if T::KIND == 0 {
        "wgmma.fence.sync.aligned;
        wgmma.mma_async.sync.aligned.m64n%c8k16.f32.f16.f16 {%o}, %i0, %i4, %i9, 1, 1, 0, 0;
        wgmma.mma_async.sync.aligned.m64n%c8k16.f32.f16.f16 {%o}, %i1, %i5, %i9, 1, 1, 0, 0;
        wgmma.mma_async.sync.aligned.m64n%c8k16.f32.f16.f16 {%o}, %i2, %i6, %i9, 1, 1, 0, 0;
        wgmma.mma_async.sync.aligned.m64n%c8k16.f32.f16.f16 {%o}, %i3, %i7, %i9, 1, 1, 0, 0;
        wgmma.commit_group.sync.aligned;
        wgmma.wait_group.sync.aligned 0;"
    } else {
        "wgmma.fence.sync.aligned;
        wgmma.mma_async.sync.aligned.m64n%c8k16.f32.bf16.bf16 {%o}, %i0, %i4, %i9, 1, 1, 0, 0;
        wgmma.mma_async.sync.aligned.m64n%c8k16.f32.bf16.bf16 {%o}, %i1, %i5, %i9, 1, 1, 0, 0;
        wgmma.mma_async.sync.aligned.m64n%c8k16.f32.bf16.bf16 {%o}, %i2, %i6, %i9, 1, 1, 0, 0;
        wgmma.mma_async.sync.aligned.m64n%c8k16.f32.bf16.bf16 {%o}, %i3, %i7, %i9, 1, 1, 0, 0;
        wgmma.commit_group.sync.aligned;
        wgmma.wait_group.sync.aligned 0;"
    };
    *sums = ptx::update(text, *sums, (steps, 64 * B, true));
}

pub fn product<T: matrix::HalfElement>(
    a: &matrix::Tile<T, 64, 64>,
    b: &matrix::Tile<T, 64, 64>,
) -> [matrix::Accumulator<f32>; 4] {
    let text = if T::KIND == 0 {
        "wgmma.fence.sync.aligned;
        wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {%o}, %i0, %i4, %i8, 1, 1, 0, 0;
        wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {%o}, %i1, %i5, %i9, 1, 1, 0, 0;
        wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {%o}, %i2, %i6, %i9, 1, 1, 0, 0;
        wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {%o}, %i3, %i7, %i9, 1, 1, 0, 0;
        wgmma.commit_group.sync.aligned;
        wgmma.wait_group.sync.aligned 0;"
    } else {
        "wgmma.fence.sync.aligned;
        wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 {%o}, %i0, %i4, %i8, 1, 1, 0, 0;
        wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 {%o}, %i1, %i5, %i9, 1, 1, 0, 0;
        wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 {%o}, %i2, %i6, %i9, 1, 1, 0, 0;
        wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 {%o}, %i3, %i7, %i9, 1, 1, 0, 0;
        wgmma.commit_group.sync.aligned;
        wgmma.wait_group.sync.aligned 0;"
    };
    need_hopper();
    ptx::effect(
        text,
        (describe(a, ACROSS), describe(b, ACROSS), false, true),
    )
}

// It takes no `Fragment`s, because ptxas 12.8 and 13.0 can reuse the registers of an operand that a
// later round of a loop still needs. So each call rounds its own, as an effect that stays in place.
pub fn add_rounded_product<T: matrix::HalfElement>(
    sums: &mut [matrix::Accumulator<f32>; 4],
    a: [matrix::Accumulator<f32>; 4],
    b: &matrix::Tile<T, 64, 64>,
) {
    let round = if T::KIND == 0 {
        "cvt.rn.f16x2.f32 %o0, %i1, %i0; cvt.rn.f16x2.f32 %o1, %i3, %i2;
        cvt.rn.f16x2.f32 %o2, %i5, %i4; cvt.rn.f16x2.f32 %o3, %i7, %i6;"
    } else {
        "cvt.rn.bf16x2.f32 %o0, %i1, %i0; cvt.rn.bf16x2.f32 %o1, %i3, %i2;
        cvt.rn.bf16x2.f32 %o2, %i5, %i4; cvt.rn.bf16x2.f32 %o3, %i7, %i6;"
    };
    let text = if T::KIND == 0 {
        "wgmma.fence.sync.aligned;
        wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {%o}, {%i0, %i1, %i2, %i3}, %i16, %i20, 1, 1, 1;
        wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {%o}, {%i4, %i5, %i6, %i7}, %i17, %i20, 1, 1, 1;
        wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {%o}, {%i8, %i9, %i10, %i11}, %i18, %i20, 1, 1, 1;
        wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {%o}, {%i12, %i13, %i14, %i15}, %i19, %i20, 1, 1, 1;
        wgmma.commit_group.sync.aligned;
        wgmma.wait_group.sync.aligned 0;"
    } else {
        "wgmma.fence.sync.aligned;
        wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 {%o}, {%i0, %i1, %i2, %i3}, %i16, %i20, 1, 1, 1;
        wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 {%o}, {%i4, %i5, %i6, %i7}, %i17, %i20, 1, 1, 1;
        wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 {%o}, {%i8, %i9, %i10, %i11}, %i18, %i20, 1, 1, 1;
        wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 {%o}, {%i12, %i13, %i14, %i15}, %i19, %i20, 1, 1, 1;
        wgmma.commit_group.sync.aligned;
        wgmma.wait_group.sync.aligned 0;"
    };
    need_hopper();
    let words = |k: usize| ptx::effect::<[u32; 4], _>(round, a[k]);
    let a = [words(0), words(1), words(2), words(3)];
    *sums = ptx::update(text, *sums, (a, describe(b, DOWN), true));
}

pub fn publish_to_tensor_units() {
    on_hopper::<(), ()>("fence.proxy.async.shared::cta;", ());
}
