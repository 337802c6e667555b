// The product itself, in each target's instructions.

impl<S> Accumulator<S> {
    pub fn add_product<T: Element<Sum = S>>(&mut self, a: Fragment<T>, b: Fragment<T>) {
        intrinsics::need_whole_wave();
        let (a, b, sums) = (a.words, b.words, self.values);
        if !multiplies::<T>() {
            lack_unit::<T>();
        } else if target::is_nvidia() {
            let low = half_product::<T, S>(a, [b[4], b[5]], part(sums, 0));
            let high = half_product::<T, S>(a, [b[6], b[7]], part(sums, 4));
            self.values = joined(low, high);
        } else if target::is_cdna3() {
            let sums = step::<T, S, 2, 4>(a, b, 0, part(sums, 0));
            self.values = joined(sums, intrinsics::uninit());
        } else if target::is_rdna3() {
            self.values = rdna_product::<T, S, 8, 4>(a, b, sums);
        } else {
            self.values = rdna_product::<T, S, 4, 2>(a, b, sums);
        }
    }
}

fn lack_unit<T: Element>() {
    if T::FNUZ {
        intrinsics::lacks("matrix unit for `fnuz` floats");
    } else if T::KIND >= E4M3 {
        intrinsics::lacks("matrix unit for the Open Compute Project's 8-bit floats");
    } else if T::KIND == TF32 {
        intrinsics::lacks("matrix unit for `Tf32`");
    } else {
        intrinsics::lacks("matrix unit for `bf16`");
    }
}

fn part<T, const N: usize>(values: [T; 8], start: usize) -> [T; N] {
    first_of(N, |i| values[start + i])
}

fn joined<T>(a: [T; 4], b: [T; 4]) -> [T; 8] {
    [a[0], a[1], a[2], a[3], b[0], b[1], b[2], b[3]]
}

/// One AMD instruction, on `WORDS` of each lane's words.
fn step<T: Element, S, const WORDS: usize, const N: usize>(
    a: [u32; 8],
    b: [u32; 8],
    start: usize,
    sums: [S; N],
) -> [S; N] {
    intrinsics::mma::<[u32; WORDS], [S; N]>(T::KIND, part(b, start), part(a, start), sums)
}

/// RDNA's instructions are 16 deep, which is half of a row of bytes.
fn rdna_product<T: Element, S, const ALL: usize, const HALF: usize>(
    a: [u32; 8],
    b: [u32; 8],
    sums: [S; 8],
) -> [S; 8] {
    if T::DEPTH == 16 {
        return step::<T, S, ALL, 8>(a, b, 0, sums);
    }
    step::<T, S, HALF, 8>(a, b, HALF, step::<T, S, HALF, 8>(a, b, 0, sums))
}

/// Eight of the sixteen columns, on NVIDIA.
fn half_product<T: Element, S>(a: [u32; 8], b: [u32; 2], sums: [S; 4]) -> [S; 4] {
    if intrinsics::has_isa(80) {
        let text = if T::KIND == F16 {
            "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%o}, {%i0, %i1, %i2, %i3}, {%i4, %i5}, {%i6, %i7, %i8, %i9};"
        } else if T::KIND == BF16 {
            "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%o}, {%i0, %i1, %i2, %i3}, {%i4, %i5}, {%i6, %i7, %i8, %i9};"
        } else if T::KIND == I8 {
            "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%o}, {%i0, %i1, %i2, %i3}, {%i4, %i5}, {%i6, %i7, %i8, %i9};"
        } else if T::KIND == TF32 {
            "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%o}, {%i0, %i1, %i2, %i3}, {%i4, %i5}, {%i6, %i7, %i8, %i9};"
        } else if T::KIND == E4M3 {
            "mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32 {%o}, {%i0, %i1, %i2, %i3}, {%i4, %i5}, {%i6, %i7, %i8, %i9};"
        } else {
            "mma.sync.aligned.m16n8k32.row.col.f32.e5m2.e5m2.f32 {%o}, {%i0, %i1, %i2, %i3}, {%i4, %i5}, {%i6, %i7, %i8, %i9};"
        };
        return ptx::compute(text, ([a[0], a[1], a[2], a[3]], b, sums));
    }
    let sums = turing_step::<T, S>([a[0], a[1]], b[0], sums);
    turing_step::<T, S>([a[2], a[3]], b[1], sums)
}

/// Half the depth. For bytes, Turing also takes only 8 rows at a time.
fn turing_step<T: Element, S>(a: [u32; 2], b: u32, sums: [S; 4]) -> [S; 4] {
    let text = if T::KIND == I8 {
        "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%o0, %o1}, {%i0}, {%i2}, {%i3, %i4};
        mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%o2, %o3}, {%i1}, {%i2}, {%i5, %i6};"
    } else {
        "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%o}, {%i0, %i1}, {%i2}, {%i3, %i4, %i5, %i6};"
    };
    ptx::compute(text, (a, b, sums))
}
