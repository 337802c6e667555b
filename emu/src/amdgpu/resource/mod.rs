//! The descriptors that instructions read from scalar registers, and the formats that they name.

mod buffer;
mod format;
mod image;

pub use buffer::{BufferView, Range};
pub use format::Format;
pub use image::{ImageView, image, sampler};
