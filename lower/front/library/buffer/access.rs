// Buffer accesses: through a descriptor where the target has them, else by a test and an address.

enum Cache {
    Usual,
    Coherent,
    Streaming,
}

/// The operands of the IR's buffer operations, and their stride.
struct Described {
    base: &u8,
    records: u32,
    index: u32,
    offset: u32,
    stride: usize,
}

/// An access `offset` bytes from `base`, with `room` bytes of the buffer from there on.
struct Addressed {
    base: &u8,
    offset: usize,
    room: usize,
    align: usize,
}

/// No buffer reaches this far, and 16 bytes from here do not wrap round.
const BEYOND: usize = 0xffff_fff0;

fn base<T>(buffer: &[T]) -> &u8 {
    intrinsics::same(intrinsics::element(buffer, 0))
}

fn structured<T>(buffer: &[T], index: usize, offset: usize) -> Described {
    let stride = mem::size_of::<T>();
    if stride == 0 || stride >= 1 << 14 {
        intrinsics::refuse("a descriptor's elements have 1 to 16383 bytes: use `buffer::load_raw`");
    }
    Described {
        base: base(buffer),
        records: buffer.len() as u32,
        index: intrinsics::min_u(index, BEYOND) as u32,
        offset: offset as u32,
        stride,
    }
}

fn raw<T>(buffer: &[T], offset: usize) -> Described {
    Described {
        base: base(buffer),
        records: (buffer.len() * mem::size_of::<T>()) as u32,
        index: 0,
        offset: intrinsics::min_u(offset, BEYOND) as u32,
        stride: 0,
    }
}

fn whole<T>(buffer: &[T], offset: usize, align: usize) -> Addressed {
    Addressed {
        base: base(buffer),
        offset,
        room: usize::MAX,
        align,
    }
}

fn load<V, T>(buffer: &[T], index: usize, offset: usize, align: usize, cache: Cache) -> V {
    if intrinsics::has_buffers() {
        intrinsics::buffer_load(structured(buffer, index, offset), cache)
    } else {
        plain_load(buffer, index, offset, align, cache)
    }
}

fn plain_load<V, T>(buffer: &[T], index: usize, offset: usize, align: usize, cache: Cache) -> V {
    if index < buffer.len() {
        let at = whole(buffer, index * mem::size_of::<T>() + offset, align);
        intrinsics::plain_load(at, cache)
    } else {
        intrinsics::zeroed()
    }
}

fn store<V, T>(buffer: &[T], index: usize, offset: usize, align: usize, value: V, cache: Cache) {
    if intrinsics::has_buffers() {
        intrinsics::buffer_store(structured(buffer, index, offset), cache, value)
    } else {
        plain_store(buffer, index, offset, align, value, cache)
    }
}

fn plain_store<V, T>(buffer: &[T], index: usize, offset: usize, align: usize, v: V, cache: Cache) {
    if index < buffer.len() {
        let at = whole(buffer, index * mem::size_of::<T>() + offset, align);
        intrinsics::plain_store(at, cache, v)
    }
}

/// What the offset of a `V` must be a multiple of.
fn unit<V>() -> usize {
    intrinsics::min_u(mem::align_of::<V>(), 4)
}

fn check_offset<V, T>(buffer: &[T], offset: usize) {
    intrinsics::need_buffer(buffer);
    if mem::size_of::<V>() > 16 {
        intrinsics::refuse("a field or a raw access has at most 16 bytes: split it");
    }
    let unit = unit::<V>();
    if mem::align_of::<T>() < unit {
        intrinsics::refuse(
            "this value needs more alignment than the buffer's elements have: cast the buffer to \
             `u32` before the launch",
        );
    }
    assert!(
        offset & (unit - 1) == 0,
        "misaligned buffer access: the offset {offset} is not a multiple of {unit}"
    );
}

/// The index and offset to use. A field that leaves its element is out of range.
fn field<V, T>(buffer: &[T], index: usize, offset: usize) -> (usize, usize) {
    check_offset::<V, T>(buffer, offset);
    let (size, stride) = (mem::size_of::<V>(), mem::size_of::<T>());
    let fits = (size <= stride) & (offset <= stride - size);
    intrinsics::select(fits, (index, offset), (BEYOND, 0))
}

fn room<T>(buffer: &[T], offset: usize) -> usize {
    let bytes = buffer.len() * mem::size_of::<T>();
    intrinsics::max_u(bytes, offset) - offset
}

fn load_raw<V, T>(buffer: &[T], offset: usize, cache: Cache) -> V {
    check_offset::<V, T>(buffer, offset);
    if intrinsics::has_buffers() {
        return intrinsics::buffer_load(raw(buffer, offset), cache);
    }
    let (at, room) = (whole(buffer, offset, unit::<V>()), room(buffer, offset));
    // One test serves the usual case, whose loads can then merge.
    if mem::size_of::<V>() > unit::<V>() && room >= mem::size_of::<V>() {
        intrinsics::plain_load(at, cache)
    } else {
        intrinsics::plain_load(Addressed { room, ..at }, cache)
    }
}

fn store_raw<V, T>(buffer: &[T], offset: usize, value: V, cache: Cache) {
    check_offset::<V, T>(buffer, offset);
    if intrinsics::has_buffers() {
        return intrinsics::buffer_store(raw(buffer, offset), cache, value);
    }
    let (at, room) = (whole(buffer, offset, unit::<V>()), room(buffer, offset));
    if mem::size_of::<V>() > unit::<V>() && room >= mem::size_of::<V>() {
        intrinsics::plain_store(at, cache, value)
    } else {
        intrinsics::plain_store(Addressed { room, ..at }, cache, value)
    }
}
