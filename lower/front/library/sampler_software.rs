// Images on a target without a texture unit. A handle is then the address of a record, whose layout
// docs/abi.md gives. The three entry points stay functions, so a kernel pays for each only once, and
// a target with a texture unit drops them before it optimises.

#[repr(C)]
struct ImageRecord {
    channel_bytes: u32,
    is_linear: u32,
    mode: u32,
    last_level: u32,
    width: u32,
    height: u32,
    depth: u32,
}

const IMAGE_LEVELS_OFFSET: u64 = 32;
const IMAGE_REPEAT: u32 = 1;
const IMAGE_MIRROR: u32 = 2;
const IMAGE_BORDER: u32 = 3;

#[intrinsic = "constant_at"]
fn image_constant<T>(address: u64) -> &T {}

#[intrinsic = "global_at"]
fn image_global<T>(address: u64) -> &mut T {}

struct ImageLevel {
    address: u64,
    channel_bytes: u32,
    channels: u32,
    width: u32,
    height: u32,
}

impl ImageLevel {
    fn new(handle: u64, channels: u32, level: u32) -> Self {
        let record = image_constant::<ImageRecord>(handle);
        ImageLevel {
            address: *image_constant::<u64>(handle + IMAGE_LEVELS_OFFSET + 8 * level as u64),
            channel_bytes: record.channel_bytes,
            channels,
            width: level_side(record.width, level),
            height: level_side(record.height, level),
        }
    }

    // An image has at most 2^22 rows.
    fn texel(self, x: u32, y: u32, z: u32) -> u64 {
        let bytes = self.channel_bytes * self.channels;
        let row = (z * self.height + y) as u64;
        self.address + row * (self.width * bytes) as u64 + (x * bytes) as u64
    }

    fn read(self, x: u32, y: u32, z: u32) -> [f32; 4] {
        let at = self.texel(x, y, z);
        if self.channel_bytes == 4 {
            self.channels_at::<f32>(at)
        } else if self.channel_bytes == 2 {
            each_channel(self.channels_at::<u16>(at), intrinsics::half_to_f)
        } else {
            // The product rounds to the same `f32` as the quotient.
            let value = |byte: u8| (byte as f64 * (1.0 / 255.0)) as f32;
            each_channel(self.channels_at::<u8>(at), value)
        }
    }

    fn channels_at<T: Copy>(self, at: u64) -> [T; 4] {
        let first = *image_constant::<T>(at);
        let mut four = [first; 4];
        if self.channels > 1 {
            four[1] = image_constant::<[T; 2]>(at)[1];
        }
        if self.channels > 2 {
            four = *image_constant::<[T; 4]>(at);
        }
        four
    }

    fn put<T: Copy>(self, at: u64, four: [T; 4]) {
        if self.channels == 1 {
            *image_global::<T>(at) = four[0];
        } else if self.channels == 2 {
            *image_global::<[T; 2]>(at) = [four[0], four[1]];
        } else {
            *image_global::<[T; 4]>(at) = four;
        }
    }
}

// Unlike `map`, it has no loop to compile.
fn each_channel<T: Copy, U, F: Fn(T) -> U>(four: [T; 4], change: F) -> [U; 4] {
    let [r, g, b, a] = four;
    [change(r), change(g), change(b), change(a)]
}

// The first tap at `position`, where index `i` covers `i..i + 1`, in steps of 1/256.
fn image_steps(record: &ImageRecord, position: f64) -> f64 {
    let linear = ((position - 0.5) * 256.0).round_ties_even();
    intrinsics::select(record.is_linear != 0, linear, position.floor() * 256.0)
}

// The same for a coordinate, brought into the first period of the addressing mode.
fn image_axis(record: &ImageRecord, coordinate: f32, size: u32) -> i32 {
    let (coordinate, size) = (coordinate as f64, size as f64);
    let mirrored = (coordinate * 0.5).floor() * 2.0;
    let skipped = intrinsics::select(record.mode == IMAGE_MIRROR, mirrored, 0.0);
    let skipped = intrinsics::select(record.mode == IMAGE_REPEAT, coordinate.floor(), skipped);
    (image_steps(record, coordinate * size) - skipped * size * 256.0) as i32
}

// The first or second tap of an axis: a texel inside the image, whether the border stands there
// instead, and its weight in steps.
fn image_tap(mode: u32, steps: i32, second: u32, size: u32) -> (u32, bool, i32) {
    let (index, size) = ((steps >> 8) + second as i32, size as i32);
    let shift = intrinsics::select(index < 0, size, intrinsics::select(index >= size, -size, 0));
    let mirrored = intrinsics::min_s(index, 2 * size - 1 - index);
    let moved = intrinsics::select(mode == IMAGE_MIRROR, mirrored, index);
    let moved = intrinsics::select(mode == IMAGE_REPEAT, index + shift, moved);
    let inside = intrinsics::min_s(intrinsics::max_s(moved, 0), size - 1);
    let weight = intrinsics::select(second != 0, steps & 255, 256 - (steps & 255));
    (inside as u32, (mode == IMAGE_BORDER) & (shift != 0), weight)
}

// An axis that the image lacks has the coordinate 0.5.
#[inline(never)]
fn software_sample(handle: u64, channels: u32, lod: f32, u: f32, v: f32, w: f32) -> [f32; 4] {
    let record = image_constant::<ImageRecord>(handle);
    let lod = lod.max(0.0).min(record.last_level as f32);
    let between = image_steps(record, lod as f64 + 0.5) as u32;
    let (mut index, mut share) = (between >> 8, 256 - (between & 255));
    let mut sum = [-0.0f64; 4];
    loop {
        let level = ImageLevel::new(handle, channels, index);
        let depth = level_side(record.depth, index);
        let across = image_axis(record, u, level.width);
        let down = image_axis(record, v, level.height);
        let deep = image_axis(record, w, depth);
        // A tap of no weight is left out, so that an infinity there does no harm.
        let blended = (across & 255 != 0) as u32
            | ((down & 255 != 0) as u32) << 1
            | ((deep & 255 != 0) as u32) << 2;
        let mut corner = 0u32;
        loop {
            let x = image_tap(record.mode, across, corner & 1, level.width);
            let y = image_tap(record.mode, down, (corner >> 1) & 1, level.height);
            let z = image_tap(record.mode, deep, corner >> 2, depth);
            let weight = (x.2 * y.2 * z.2) as f64 * (share as f64 * (1.0 / 4294967296.0));
            let texel = intrinsics::select(x.1 | y.1 | z.1, [0.0; 4], level.read(x.0, y.0, z.0));
            sum = [
                sum[0] + weight * texel[0] as f64,
                sum[1] + weight * texel[1] as f64,
                sum[2] + weight * texel[2] as f64,
                sum[3] + weight * texel[3] as f64,
            ];
            corner = (corner - blended) & blended;
            if corner == 0 {
                break;
            }
        }
        if index << 8 >= between {
            break;
        }
        (index, share) = (index + 1, between & 255);
    }
    [sum[0] as f32, sum[1] as f32, sum[2] as f32, sum[3] as f32]
}

#[inline(never)]
fn software_load(handle: u64, channels: u32, level: u32, x: u32, y: u32, z: u32) -> [f32; 4] {
    ImageLevel::new(handle, channels, level).read(x, y, z)
}

#[inline(never)]
fn software_store(handle: u64, channels: u32, four: [f32; 4], x: u32, y: u32, z: u32) {
    let level = ImageLevel::new(handle, channels, 0);
    let at = level.texel(x, y, z);
    if level.channel_bytes == 4 {
        level.put(at, four);
    } else if level.channel_bytes == 2 {
        level.put(at, each_channel(four, intrinsics::f_to_half));
    } else {
        let byte = |value: f32| (value as f64 * 255.0).round_ties_even() as u8;
        level.put(at, each_channel(four, byte));
    }
}
