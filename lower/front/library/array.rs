// `core::array`.

pub fn from_fn<T, const N: usize, F: FnMut(usize) -> T>(mut make: F) -> [T; N] {
    let mut array: [T; N] = intrinsics::uninit();
    for index in 0..N {
        *intrinsics::element_mut(&mut array, index) = make(index);
    }
    array
}
