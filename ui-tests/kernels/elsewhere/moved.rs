/// The line of the index in [`resolved`].
pub const INDEX_LINE: u32 = 11;

pub fn moved(x: u32) -> u32 {
    x * crate::BASE
}

/// Has the name of a kernel in the root.
#[isowave::kernel]
pub fn resolved(values: &mut [u32]) {
    values[100] = 1;
}
