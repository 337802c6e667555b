use isowave::DeviceCopy;

/// The size of a picture whose rows lie one after another.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub struct Size {
    pub width: usize,
    pub height: usize,
}

impl Size {
    /// Where a pixel is stored. Past the edge, the nearest pixel stands in.
    pub fn index(self, x: usize, y: usize) -> usize {
        y.min(self.height - 1) * self.width + x.min(self.width - 1)
    }
}
