// Samplers and writable images. Their layout is `isowave`'s `gpu::sampler::Handle`.

#[repr(C)]
struct ImageHandle {
    main: u64,
    // Samples the nearest texel of the nearest level, which is how a texel is loaded.
    nearest: u64,
    width: u32,
    height: u32,
    depth: u32,
    levels: u32,
}

impl ImageHandle {
    fn check_level(self, level: usize) {
        let levels = self.levels as usize;
        assert!(
            level < levels,
            "level out of bounds: the image has {} but the level is {}",
            levels,
            level
        );
    }
}

fn texel_inside(index: usize, size: u32) -> u32 {
    assert!(
        index < size as usize,
        "texel out of bounds: the size is {} but the coordinate is {}",
        size,
        index
    );
    index as u32
}

fn texel_centre(index: usize, size: u32, level: usize) -> f32 {
    let size = (size >> level).max(1);
    (texel_inside(index, size) as f32 + 0.5) / size as f32
}

pub trait Channels {
    fn from_four(four: [f32; 4]) -> Self;
    fn to_four(self) -> [f32; 4];
}

impl Channels for f32 {
    fn from_four(four: [f32; 4]) -> Self {
        four[0]
    }

    fn to_four(self) -> [f32; 4] {
        [self, 0.0, 0.0, 0.0]
    }
}

impl Channels for [f32; 2] {
    fn from_four(four: [f32; 4]) -> Self {
        [four[0], four[1]]
    }

    fn to_four(self) -> [f32; 4] {
        [self[0], self[1], 0.0, 0.0]
    }
}

impl Channels for [f32; 4] {
    fn from_four(four: [f32; 4]) -> Self {
        four
    }

    fn to_four(self) -> [f32; 4] {
        self
    }
}

pub struct PerLane<S>(S);

#[intrinsic = "sample"]
fn sample_1d(handle: u64, lod: f32, u: f32) -> [f32; 4] {}

#[intrinsic = "sample_each"]
fn sample_each_1d(handle: u64, lod: f32, u: f32) -> [f32; 4] {}

#[intrinsic = "image_store"]
fn image_store_1d(handle: u64, r: f32, g: f32, b: f32, a: f32, x: u32) {}

#[repr(C)]
pub struct Sampler1D<T>(ImageHandle);

impl<T: Channels> Sampler1D<T> {
    pub fn sample(self, u: f32) -> T {
        self.sample_lod(u, 0.0)
    }

    pub fn sample_lod(self, u: f32, lod: f32) -> T {
        T::from_four(sample_1d(self.0.main, lod, u))
    }

    pub fn load(self, x: usize) -> T {
        self.load_level(x, 0)
    }

    pub fn load_level(self, x: usize, level: usize) -> T {
        self.0.check_level(level);
        let u = texel_centre(x, self.0.width, level);
        T::from_four(sample_1d(self.0.nearest, level as f32, u))
    }

    pub fn per_lane(self) -> PerLane<Self> {
        PerLane(self)
    }

    pub fn levels(self) -> usize {
        self.0.levels as usize
    }

    pub fn width(self) -> usize {
        self.0.width as usize
    }
}

impl<T: Channels> PerLane<Sampler1D<T>> {
    pub fn sample(self, u: f32) -> T {
        self.sample_lod(u, 0.0)
    }

    pub fn sample_lod(self, u: f32, lod: f32) -> T {
        T::from_four(sample_each_1d(self.0.0.main, lod, u))
    }

    pub fn load(self, x: usize) -> T {
        self.load_level(x, 0)
    }

    pub fn load_level(self, x: usize, level: usize) -> T {
        self.0.0.check_level(level);
        let u = texel_centre(x, self.0.0.width, level);
        T::from_four(sample_each_1d(self.0.0.nearest, level as f32, u))
    }
}

#[repr(C)]
pub struct ImageMut1D<T>(ImageHandle);

impl<T: Channels> ImageMut1D<T> {
    pub fn store(self, x: usize, value: T) {
        let x = texel_inside(x, self.0.width);
        let [r, g, b, a] = value.to_four();
        image_store_1d(self.0.main, r, g, b, a, x);
    }

    pub fn width(self) -> usize {
        self.0.width as usize
    }
}

#[intrinsic = "sample"]
fn sample_2d(handle: u64, lod: f32, u: f32, v: f32) -> [f32; 4] {}

#[intrinsic = "sample_each"]
fn sample_each_2d(handle: u64, lod: f32, u: f32, v: f32) -> [f32; 4] {}

#[intrinsic = "image_store"]
fn image_store_2d(handle: u64, r: f32, g: f32, b: f32, a: f32, x: u32, y: u32) {}

#[repr(C)]
pub struct Sampler2D<T>(ImageHandle);

impl<T: Channels> Sampler2D<T> {
    pub fn sample(self, u: f32, v: f32) -> T {
        self.sample_lod(u, v, 0.0)
    }

    pub fn sample_lod(self, u: f32, v: f32, lod: f32) -> T {
        T::from_four(sample_2d(self.0.main, lod, u, v))
    }

    pub fn load(self, x: usize, y: usize) -> T {
        self.load_level(x, y, 0)
    }

    pub fn load_level(self, x: usize, y: usize, level: usize) -> T {
        self.0.check_level(level);
        let u = texel_centre(x, self.0.width, level);
        let v = texel_centre(y, self.0.height, level);
        T::from_four(sample_2d(self.0.nearest, level as f32, u, v))
    }

    pub fn per_lane(self) -> PerLane<Self> {
        PerLane(self)
    }

    pub fn levels(self) -> usize {
        self.0.levels as usize
    }

    pub fn width(self) -> usize {
        self.0.width as usize
    }

    pub fn height(self) -> usize {
        self.0.height as usize
    }
}

impl<T: Channels> PerLane<Sampler2D<T>> {
    pub fn sample(self, u: f32, v: f32) -> T {
        self.sample_lod(u, v, 0.0)
    }

    pub fn sample_lod(self, u: f32, v: f32, lod: f32) -> T {
        T::from_four(sample_each_2d(self.0.0.main, lod, u, v))
    }

    pub fn load(self, x: usize, y: usize) -> T {
        self.load_level(x, y, 0)
    }

    pub fn load_level(self, x: usize, y: usize, level: usize) -> T {
        self.0.0.check_level(level);
        let u = texel_centre(x, self.0.0.width, level);
        let v = texel_centre(y, self.0.0.height, level);
        T::from_four(sample_each_2d(self.0.0.nearest, level as f32, u, v))
    }
}

#[repr(C)]
pub struct ImageMut2D<T>(ImageHandle);

impl<T: Channels> ImageMut2D<T> {
    pub fn store(self, x: usize, y: usize, value: T) {
        let x = texel_inside(x, self.0.width);
        let y = texel_inside(y, self.0.height);
        let [r, g, b, a] = value.to_four();
        image_store_2d(self.0.main, r, g, b, a, x, y);
    }

    pub fn width(self) -> usize {
        self.0.width as usize
    }

    pub fn height(self) -> usize {
        self.0.height as usize
    }
}

#[intrinsic = "sample"]
fn sample_3d(handle: u64, lod: f32, u: f32, v: f32, w: f32) -> [f32; 4] {}

#[intrinsic = "sample_each"]
fn sample_each_3d(handle: u64, lod: f32, u: f32, v: f32, w: f32) -> [f32; 4] {}

#[intrinsic = "image_store"]
fn image_store_3d(handle: u64, r: f32, g: f32, b: f32, a: f32, x: u32, y: u32, z: u32) {}

#[repr(C)]
pub struct Sampler3D<T>(ImageHandle);

impl<T: Channels> Sampler3D<T> {
    pub fn sample(self, u: f32, v: f32, w: f32) -> T {
        self.sample_lod(u, v, w, 0.0)
    }

    pub fn sample_lod(self, u: f32, v: f32, w: f32, lod: f32) -> T {
        T::from_four(sample_3d(self.0.main, lod, u, v, w))
    }

    pub fn load(self, x: usize, y: usize, z: usize) -> T {
        self.load_level(x, y, z, 0)
    }

    pub fn load_level(self, x: usize, y: usize, z: usize, level: usize) -> T {
        self.0.check_level(level);
        let u = texel_centre(x, self.0.width, level);
        let v = texel_centre(y, self.0.height, level);
        let w = texel_centre(z, self.0.depth, level);
        T::from_four(sample_3d(self.0.nearest, level as f32, u, v, w))
    }

    pub fn per_lane(self) -> PerLane<Self> {
        PerLane(self)
    }

    pub fn levels(self) -> usize {
        self.0.levels as usize
    }

    pub fn width(self) -> usize {
        self.0.width as usize
    }

    pub fn height(self) -> usize {
        self.0.height as usize
    }

    pub fn depth(self) -> usize {
        self.0.depth as usize
    }
}

impl<T: Channels> PerLane<Sampler3D<T>> {
    pub fn sample(self, u: f32, v: f32, w: f32) -> T {
        self.sample_lod(u, v, w, 0.0)
    }

    pub fn sample_lod(self, u: f32, v: f32, w: f32, lod: f32) -> T {
        T::from_four(sample_each_3d(self.0.0.main, lod, u, v, w))
    }

    pub fn load(self, x: usize, y: usize, z: usize) -> T {
        self.load_level(x, y, z, 0)
    }

    pub fn load_level(self, x: usize, y: usize, z: usize, level: usize) -> T {
        self.0.0.check_level(level);
        let u = texel_centre(x, self.0.0.width, level);
        let v = texel_centre(y, self.0.0.height, level);
        let w = texel_centre(z, self.0.0.depth, level);
        T::from_four(sample_each_3d(self.0.0.nearest, level as f32, u, v, w))
    }
}

#[repr(C)]
pub struct ImageMut3D<T>(ImageHandle);

impl<T: Channels> ImageMut3D<T> {
    pub fn store(self, x: usize, y: usize, z: usize, value: T) {
        let x = texel_inside(x, self.0.width);
        let y = texel_inside(y, self.0.height);
        let z = texel_inside(z, self.0.depth);
        let [r, g, b, a] = value.to_four();
        image_store_3d(self.0.main, r, g, b, a, x, y, z);
    }

    pub fn width(self) -> usize {
        self.0.width as usize
    }

    pub fn height(self) -> usize {
        self.0.height as usize
    }

    pub fn depth(self) -> usize {
        self.0.depth as usize
    }
}
