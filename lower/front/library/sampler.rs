// Samplers and writable images. Their layout is `isowave`'s `gpu::sampler::Handle`.
//
// `ImageHandle` does the work for `D` dimensions, with `EACH` where each lane may have its own
// handle. The public types name their coordinates, and fill in the axes that they lack.

#[intrinsic = "has_samplers"]
fn has_samplers() -> bool {}

#[intrinsic = "sample"]
fn sample_shared<At>(handle: u64, lod: f32, at: At) -> [f32; 4] {}

#[intrinsic = "sample_each"]
fn sample_each<At>(handle: u64, lod: f32, at: At) -> [f32; 4] {}

#[intrinsic = "image_store"]
fn image_store<At>(handle: u64, four: [f32; 4], at: At) {}

#[repr(C)]
struct ImageHandle {
    main: u64,
    // Samples the nearest texel of the nearest level, which is how a texture unit loads a texel.
    nearest: u64,
    size: [u32; 3],
    levels: u32,
}

impl ImageHandle {
    fn sample<T: Channels, const D: usize, const EACH: bool>(self, at: [f32; 3], lod: f32) -> T {
        T::from_four(if has_samplers() {
            sample_by_unit::<D, EACH>(self.main, lod, at)
        } else {
            software_sample(self.main, T::COUNT, lod, at[0], at[1], at[2])
        })
    }

    fn load<T: Channels, const D: usize, const EACH: bool>(
        self,
        at: [usize; 3],
        level: usize,
    ) -> T {
        let levels = self.levels as usize;
        assert!(
            level < levels,
            "level out of bounds: the image has {} but the level is {}",
            levels,
            level
        );
        let level = level as u32;
        let width = level_side(self.size[0], level);
        let height = level_side(self.size[1], level);
        let depth = level_side(self.size[2], level);
        let [x, y, z] = texel_inside::<D>(at, [width, height, depth]);
        T::from_four(if has_samplers() {
            let [u, v] = [texel_centre(x, width), texel_centre(y, height)];
            sample_by_unit::<D, EACH>(self.nearest, level as f32, [u, v, texel_centre(z, depth)])
        } else {
            software_load(self.nearest, T::COUNT, level, x, y, z)
        })
    }

    fn store<T: Channels, const D: usize>(self, at: [usize; 3], value: T) {
        let [x, y, z] = texel_inside::<D>(at, self.size);
        let four = value.to_four();
        if !has_samplers() {
            software_store(self.main, T::COUNT, four, x, y, z);
        } else if D == 1 {
            image_store(self.main, four, x);
        } else if D == 2 {
            image_store(self.main, four, [x, y]);
        } else {
            image_store(self.main, four, [x, y, z]);
        }
    }
}

fn sample_by_unit<const D: usize, const EACH: bool>(
    handle: u64,
    lod: f32,
    at: [f32; 3],
) -> [f32; 4] {
    if D == 1 {
        sample_lanes::<f32, EACH>(handle, lod, at[0])
    } else if D == 2 {
        sample_lanes::<[f32; 2], EACH>(handle, lod, [at[0], at[1]])
    } else {
        sample_lanes::<[f32; 3], EACH>(handle, lod, at)
    }
}

fn sample_lanes<At, const EACH: bool>(handle: u64, lod: f32, at: At) -> [f32; 4] {
    if EACH {
        sample_each(handle, lod, at)
    } else {
        sample_shared(handle, lod, at)
    }
}

fn level_side(side: u32, level: u32) -> u32 {
    intrinsics::max_u(side >> level, 1)
}

fn texel_centre(index: u32, size: u32) -> f32 {
    (index as f32 + 0.5) / size as f32
}

fn texel_inside<const D: usize>(at: [usize; 3], size: [u32; 3]) -> [u32; 3] {
    let x = index_inside(at[0], size[0]);
    let y = if D > 1 {
        index_inside(at[1], size[1])
    } else {
        0
    };
    let z = if D > 2 {
        index_inside(at[2], size[2])
    } else {
        0
    };
    [x, y, z]
}

fn index_inside(index: usize, size: u32) -> u32 {
    assert!(
        index < size as usize,
        "texel out of bounds: the size is {} but the coordinate is {}",
        size,
        index
    );
    index as u32
}

pub trait Channels {
    const COUNT: u32;
    fn from_four(four: [f32; 4]) -> Self;
    fn to_four(self) -> [f32; 4];
}

impl Channels for f32 {
    const COUNT: u32 = 1;

    fn from_four(four: [f32; 4]) -> Self {
        four[0]
    }

    fn to_four(self) -> [f32; 4] {
        [self, 0.0, 0.0, 0.0]
    }
}

impl Channels for [f32; 2] {
    const COUNT: u32 = 2;

    fn from_four(four: [f32; 4]) -> Self {
        [four[0], four[1]]
    }

    fn to_four(self) -> [f32; 4] {
        [self[0], self[1], 0.0, 0.0]
    }
}

impl Channels for [f32; 4] {
    const COUNT: u32 = 4;

    fn from_four(four: [f32; 4]) -> Self {
        four
    }

    fn to_four(self) -> [f32; 4] {
        self
    }
}

pub struct PerLane<S>(S);

#[repr(C)]
pub struct Sampler1D<T>(ImageHandle);

impl<T: Channels> Sampler1D<T> {
    pub fn sample(self, u: f32) -> T {
        self.sample_lod(u, 0.0)
    }

    pub fn sample_lod(self, u: f32, lod: f32) -> T {
        self.0.sample::<T, 1, false>([u, 0.5, 0.5], lod)
    }

    pub fn load(self, x: usize) -> T {
        self.load_level(x, 0)
    }

    pub fn load_level(self, x: usize, level: usize) -> T {
        self.0.load::<T, 1, false>([x, 0, 0], level)
    }

    pub fn per_lane(self) -> PerLane<Self> {
        PerLane(self)
    }

    pub fn levels(self) -> usize {
        self.0.levels as usize
    }

    pub fn width(self) -> usize {
        self.0.size[0] as usize
    }
}

impl<T: Channels> PerLane<Sampler1D<T>> {
    pub fn sample(self, u: f32) -> T {
        self.sample_lod(u, 0.0)
    }

    pub fn sample_lod(self, u: f32, lod: f32) -> T {
        self.0.0.sample::<T, 1, true>([u, 0.5, 0.5], lod)
    }

    pub fn load(self, x: usize) -> T {
        self.load_level(x, 0)
    }

    pub fn load_level(self, x: usize, level: usize) -> T {
        self.0.0.load::<T, 1, true>([x, 0, 0], level)
    }
}

#[repr(C)]
pub struct ImageMut1D<T>(ImageHandle);

impl<T: Channels> ImageMut1D<T> {
    pub fn store(self, x: usize, value: T) {
        self.0.store::<T, 1>([x, 0, 0], value);
    }

    pub fn width(self) -> usize {
        self.0.size[0] as usize
    }
}

#[repr(C)]
pub struct Sampler2D<T>(ImageHandle);

impl<T: Channels> Sampler2D<T> {
    pub fn sample(self, u: f32, v: f32) -> T {
        self.sample_lod(u, v, 0.0)
    }

    pub fn sample_lod(self, u: f32, v: f32, lod: f32) -> T {
        self.0.sample::<T, 2, false>([u, v, 0.5], lod)
    }

    pub fn load(self, x: usize, y: usize) -> T {
        self.load_level(x, y, 0)
    }

    pub fn load_level(self, x: usize, y: usize, level: usize) -> T {
        self.0.load::<T, 2, false>([x, y, 0], level)
    }

    pub fn per_lane(self) -> PerLane<Self> {
        PerLane(self)
    }

    pub fn levels(self) -> usize {
        self.0.levels as usize
    }

    pub fn width(self) -> usize {
        self.0.size[0] as usize
    }

    pub fn height(self) -> usize {
        self.0.size[1] as usize
    }
}

impl<T: Channels> PerLane<Sampler2D<T>> {
    pub fn sample(self, u: f32, v: f32) -> T {
        self.sample_lod(u, v, 0.0)
    }

    pub fn sample_lod(self, u: f32, v: f32, lod: f32) -> T {
        self.0.0.sample::<T, 2, true>([u, v, 0.5], lod)
    }

    pub fn load(self, x: usize, y: usize) -> T {
        self.load_level(x, y, 0)
    }

    pub fn load_level(self, x: usize, y: usize, level: usize) -> T {
        self.0.0.load::<T, 2, true>([x, y, 0], level)
    }
}

#[repr(C)]
pub struct ImageMut2D<T>(ImageHandle);

impl<T: Channels> ImageMut2D<T> {
    pub fn store(self, x: usize, y: usize, value: T) {
        self.0.store::<T, 2>([x, y, 0], value);
    }

    pub fn width(self) -> usize {
        self.0.size[0] as usize
    }

    pub fn height(self) -> usize {
        self.0.size[1] as usize
    }
}

#[repr(C)]
pub struct Sampler3D<T>(ImageHandle);

impl<T: Channels> Sampler3D<T> {
    pub fn sample(self, u: f32, v: f32, w: f32) -> T {
        self.sample_lod(u, v, w, 0.0)
    }

    pub fn sample_lod(self, u: f32, v: f32, w: f32, lod: f32) -> T {
        self.0.sample::<T, 3, false>([u, v, w], lod)
    }

    pub fn load(self, x: usize, y: usize, z: usize) -> T {
        self.load_level(x, y, z, 0)
    }

    pub fn load_level(self, x: usize, y: usize, z: usize, level: usize) -> T {
        self.0.load::<T, 3, false>([x, y, z], level)
    }

    pub fn per_lane(self) -> PerLane<Self> {
        PerLane(self)
    }

    pub fn levels(self) -> usize {
        self.0.levels as usize
    }

    pub fn width(self) -> usize {
        self.0.size[0] as usize
    }

    pub fn height(self) -> usize {
        self.0.size[1] as usize
    }

    pub fn depth(self) -> usize {
        self.0.size[2] as usize
    }
}

impl<T: Channels> PerLane<Sampler3D<T>> {
    pub fn sample(self, u: f32, v: f32, w: f32) -> T {
        self.sample_lod(u, v, w, 0.0)
    }

    pub fn sample_lod(self, u: f32, v: f32, w: f32, lod: f32) -> T {
        self.0.0.sample::<T, 3, true>([u, v, w], lod)
    }

    pub fn load(self, x: usize, y: usize, z: usize) -> T {
        self.load_level(x, y, z, 0)
    }

    pub fn load_level(self, x: usize, y: usize, z: usize, level: usize) -> T {
        self.0.0.load::<T, 3, true>([x, y, z], level)
    }
}

#[repr(C)]
pub struct ImageMut3D<T>(ImageHandle);

impl<T: Channels> ImageMut3D<T> {
    pub fn store(self, x: usize, y: usize, z: usize, value: T) {
        self.0.store::<T, 3>([x, y, z], value);
    }

    pub fn width(self) -> usize {
        self.0.size[0] as usize
    }

    pub fn height(self) -> usize {
        self.0.size[1] as usize
    }

    pub fn depth(self) -> usize {
        self.0.size[2] as usize
    }
}
