//! The PTX emulator.
//!
//! Text is split by [`lex`], parsed by [`parse`], given addresses by [`layout`], and turned by
//! [`decode`] and [`isa`] into one closure for each instruction, which handles a whole warp.
//! [`block`], [`barrier`] and [`warp`] run the result, and [`engine`] keeps what is asynchronous.

mod barrier;
mod block;
mod checks;
mod code;
mod decode;
mod engine;
mod isa;
mod layout;
mod lex;
mod parse;
mod registers;
mod space;
mod syntax;
mod types;
mod warp;

use crate::{Error, ErrorKind, Kernel, Result};
use isowave_lean::*;
use std::fmt::Display;
use std::sync::Arc;

/// The most shared memory that any supported card gives a block.
const MAX_SHARED: u32 = 227 * 1024;

pub(crate) fn load(bytes: &[u8]) -> Result<Vec<Kernel>> {
    let text = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
    let text = String::from_utf8_lossy(text);
    let module = parse::parse(text.trim_start_matches('\u{feff}'))?;
    let data = layout::ModuleData::new(&module.variables)?;
    let kernel = |entry: &syntax::Function<'_>| {
        let frame = layout::Frame::new(entry, &module.functions, &data)?;
        Ok(Kernel {
            name: entry.name.into(),
            params: frame.params.as_slice().into(),
            static_shared: frame.static_shared,
            max_shared: MAX_SHARED,
            max_threads: entry.max_block.map_or(u32::MAX, |block| {
                block.each().gather(1, u32::saturating_mul)
            }),
            required_block: entry.required_block,
            program: Arc::new(decode::decode(&frame, &data, &module)?),
        })
    };
    let named = |entry| kernel(entry).map_err(|error: Error| error.in_kernel(entry.name));
    module.entries.iter().try_map_vec(named)
}

fn invalid(line: u32, message: impl Display) -> Error {
    Error::new(
        ErrorKind::InvalidModule,
        format!("PTX line {line}: {message}"),
    )
}
