//! A part of the syntax tree that, in the library, is loaded only if a kernel reaches it.

use std::ops::Deref;
use std::sync::OnceLock;

use crate::stored::Stored;

pub struct Lazy<T> {
    stored: &'static [u8],
    value: OnceLock<Box<T>>,
}

impl<T> From<T> for Lazy<T> {
    fn from(value: T) -> Self {
        Self {
            stored: &[],
            value: Box::new(value).into(),
        }
    }
}

impl<T: Stored> Deref for Lazy<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value
            .get_or_init(|| Stored::load(&mut { self.stored }))
    }
}

impl<T: Stored> Stored for Lazy<T> {
    fn store(&self, bytes: &mut Vec<u8>) {
        let mut own = Vec::new();
        T::store(self, &mut own);
        own.len().store(bytes);
        bytes.append(&mut own);
    }

    fn load(bytes: &mut &'static [u8]) -> Self {
        let (len, value) = (usize::load(bytes), OnceLock::new());
        let stored;
        (stored, *bytes) = bytes.split_at(len);
        Self { stored, value }
    }
}
