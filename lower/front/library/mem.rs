// `core::mem`.

#[intrinsic = "size_of"]
pub fn size_of<T>() -> usize {}

#[intrinsic = "align_of"]
pub fn align_of<T>() -> usize {}

pub fn drop<T>(_: T) {}

pub fn replace<T>(place: &mut T, value: T) -> T {
    let old = *place;
    *place = value;
    old
}

pub fn swap<T>(a: &mut T, b: &mut T) {
    *b = replace(a, *b);
}

pub fn take<T>(place: &mut T) -> T {
    replace(place, T::default())
}
