// What only `buffer` itself has: atomics, and the formats.

const CACHE: access::Cache = access::Cache::Usual;

pub type Atomic<A> = AtomicRef<A, true>;

pub fn atomic<A>(buffer: &[A], index: usize) -> Atomic<A> {
    intrinsics::need_buffer(buffer);
    AtomicRef {
        cells: buffer,
        index,
        scope: Scope::Device,
    }
}

pub trait Data: DeviceCopy {}

pub trait FloatFormat: DeviceCopy {
    type Floats;
    fn to_floats(self) -> Self::Floats;
    fn from_floats(floats: Self::Floats) -> Self;

    fn is_half() -> bool {
        false
    }
}

impl<T: Integer> FloatFormat for T {
    type Floats = f32;

    fn to_floats(self) -> f32 {
        // A product and one correction give the exact quotient of each 8- or 16-bit number.
        let (number, most) = (self as f32, T::MAX as f32);
        let step = (1.0 / T::MAX as f64) as f32;
        let rough = number * step;
        rough.mul_add(-most, number).mul_add(step, rough).max(-1.0)
    }

    fn from_floats(value: f32) -> T {
        let least = if intrinsics::is_signed::<T>() {
            -1.0
        } else {
            0.0
        };
        let clamped = intrinsics::select(value.is_nan(), 0.0, value.max(least).min(1.0));
        // The sum has no fraction, so the exact product is rounded once, to a whole number.
        let whole = 12582912.0f32;
        (clamped.mul_add(T::MAX as f32, whole).to_bits() - whole.to_bits()) as T
    }
}

impl FloatFormat for f32 {
    type Floats = f32;

    fn to_floats(self) -> f32 {
        self
    }

    fn from_floats(value: f32) -> f32 {
        value
    }
}

impl FloatFormat for f16 {
    type Floats = f32;

    fn to_floats(self) -> f32 {
        self.to_f32()
    }

    fn from_floats(value: f32) -> f16 {
        f16::from_f32(value)
    }

    fn is_half() -> bool {
        true
    }
}

impl<T: FloatFormat, const N: usize> FloatFormat for [T; N] {
    type Floats = [f32; N];

    fn to_floats(self) -> [f32; N] {
        self.map(|channel| channel.to_floats())
    }

    fn from_floats(values: [f32; N]) -> [T; N] {
        values.map(|value| T::from_floats(value))
    }

    fn is_half() -> bool {
        T::is_half()
    }
}

pub trait IntFormat: DeviceCopy {
    type Ints;
    fn to_ints(self) -> Self::Ints;
    fn from_ints(ints: Self::Ints) -> Self;
}

impl<T: Unsigned> IntFormat for T {
    type Ints = u32;

    fn to_ints(self) -> u32 {
        self as u32
    }

    fn from_ints(value: u32) -> T {
        value.min(T::MAX as u32) as T
    }
}

impl<T: Signed> IntFormat for T {
    type Ints = i32;

    fn to_ints(self) -> i32 {
        self as i32
    }

    fn from_ints(value: i32) -> T {
        value.max(T::MIN as i32).min(T::MAX as i32) as T
    }
}

impl<T: IntFormat, const N: usize> IntFormat for [T; N] {
    type Ints = [T::Ints; N];

    fn to_ints(self) -> [T::Ints; N] {
        self.map(|channel| channel.to_ints())
    }

    fn from_ints(values: [T::Ints; N]) -> [T; N] {
        values.map(|value| T::from_ints(value))
    }
}
