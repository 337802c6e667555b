// What `buffer` and its cache policies' modules share. Each gives its own `CACHE`.

pub fn load<T>(buffer: &[T], index: usize) -> T {
    intrinsics::need_buffer(buffer);
    access::load(buffer, index, 0, mem::align_of::<T>(), CACHE)
}

pub fn store<T>(buffer: &mut [T], index: usize, value: T) {
    intrinsics::need_buffer(buffer);
    access::store(buffer, index, 0, mem::align_of::<T>(), value, CACHE)
}

pub fn load_field<V>(buffer: &[impl Sized], index: usize, offset: usize) -> V {
    let (index, offset) = access::field::<V, _>(buffer, index, offset);
    access::load(buffer, index, offset, access::unit::<V>(), CACHE)
}

pub fn store_field<V>(buffer: &mut [impl Sized], index: usize, offset: usize, value: V) {
    let (index, offset) = access::field::<V, _>(buffer, index, offset);
    access::store(buffer, index, offset, access::unit::<V>(), value, CACHE)
}

pub fn load_raw<V>(buffer: &[impl Sized], offset: usize) -> V {
    access::load_raw(buffer, offset, CACHE)
}

pub fn store_raw<V>(buffer: &mut [impl Sized], offset: usize, value: V) {
    access::store_raw(buffer, offset, value, CACHE)
}

pub fn load_float<T: buffer::FloatFormat>(buffer: &[T], index: usize) -> T::Floats {
    intrinsics::need_buffer(buffer);
    if intrinsics::has_buffers() {
        let at = access::structured(buffer, index, 0);
        intrinsics::buffer_load_format::<T, _>(at, CACHE, T::is_half())
    } else {
        access::plain_load::<T, T>(buffer, index, 0, mem::align_of::<T>(), CACHE).to_floats()
    }
}

pub fn store_float<T: buffer::FloatFormat>(buffer: &mut [T], index: usize, value: T::Floats) {
    intrinsics::need_buffer(buffer);
    if intrinsics::has_buffers() {
        // Chips differ in how they round to half precision, so they get nothing to round.
        let value = if T::is_half() {
            T::from_floats(value).to_floats()
        } else {
            value
        };
        let at = access::structured(buffer, index, 0);
        intrinsics::buffer_store_format::<T, _>(at, CACHE, T::is_half(), value)
    } else {
        let stored = T::from_floats(value);
        access::plain_store(buffer, index, 0, mem::align_of::<T>(), stored, CACHE)
    }
}

pub fn load_int<T: buffer::IntFormat>(buffer: &[T], index: usize) -> T::Ints {
    intrinsics::need_buffer(buffer);
    if intrinsics::has_buffers() {
        intrinsics::buffer_load_format::<T, _>(access::structured(buffer, index, 0), CACHE, false)
    } else {
        access::plain_load::<T, T>(buffer, index, 0, mem::align_of::<T>(), CACHE).to_ints()
    }
}

pub fn store_int<T: buffer::IntFormat>(buffer: &mut [T], index: usize, value: T::Ints) {
    intrinsics::need_buffer(buffer);
    // The hardware need not saturate.
    let stored = T::from_ints(value);
    if intrinsics::has_buffers() {
        let at = access::structured(buffer, index, 0);
        intrinsics::buffer_store_format::<T, _>(at, CACHE, false, stored.to_ints())
    } else {
        access::plain_store(buffer, index, 0, mem::align_of::<T>(), stored, CACHE)
    }
}
