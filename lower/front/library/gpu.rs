// Where a thread is, barriers, and alignment.

#[repr(C)]
pub struct Dim3 {
    pub x: usize,
    pub y: usize,
    pub z: usize,
}

pub fn thread_idx() -> Dim3 {
    Dim3 {
        x: intrinsics::thread_id(0) as usize,
        y: intrinsics::thread_id(1) as usize,
        z: intrinsics::thread_id(2) as usize,
    }
}

pub fn block_idx() -> Dim3 {
    Dim3 {
        x: intrinsics::block_id(0) as usize,
        y: intrinsics::block_id(1) as usize,
        z: intrinsics::block_id(2) as usize,
    }
}

pub fn block_dim() -> Dim3 {
    Dim3 {
        x: intrinsics::block_dim(0) as usize,
        y: intrinsics::block_dim(1) as usize,
        z: intrinsics::block_dim(2) as usize,
    }
}

pub fn grid_dim() -> Dim3 {
    Dim3 {
        x: intrinsics::grid_dim(0) as usize,
        y: intrinsics::grid_dim(1) as usize,
        z: intrinsics::grid_dim(2) as usize,
    }
}

pub fn global_idx() -> Dim3 {
    Dim3 {
        x: intrinsics::global_id(0) as usize,
        y: intrinsics::global_id(1) as usize,
        z: intrinsics::global_id(2) as usize,
    }
}

#[intrinsic = "barrier"]
pub fn sync_threads() {}

#[intrinsic = "barrier_shared"]
pub fn sync_shared() {}

#[repr(C, align(16))]
pub struct Align16<T>(pub T);

impl<T> Deref for Align16<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Align16<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<T: Default> Default for Align16<T> {
    fn default() -> Self {
        Align16(T::default())
    }
}

impl<T: PartialEq> PartialEq for Align16<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}
