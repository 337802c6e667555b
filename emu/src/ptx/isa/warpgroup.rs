//! `wgmma`: four warps multiply matrices in shared memory. Each works out its own 16 rows.

use super::matrix::{Element, accumulate, add_float, dests, multiply, shape, sources};
use crate::ptx::code::{Action, Barrier, Effect, Fault, Party};
use crate::ptx::decode::{Decoded, Decoder};
use crate::ptx::engine::Context;
use crate::ptx::registers::{ALL, LANES, Lane, Pred, Reg};
use crate::ptx::space::{SPACE_BASE, Spot, swizzled};
use crate::ptx::syntax::Operand;
use crate::{Error, ErrorKind, Result};
use isowave_lean::*;

const DEPTH: usize = 16;

pub fn decode(d: &mut Decoder<'_>) -> Decoded {
    d.all(&["sync", "aligned"])?;
    Ok(
        match d.required(&["fence", "commit_group", "wait_group", "mma_async"])? {
            "fence" => Action::whole_warp(|_, _| Ok(Effect::Progress)),
            "commit_group" => Action::whole_warp(|context, _| {
                context.commit_products();
                Ok(Effect::Progress)
            }),
            "wait_group" => {
                let pending = d.immediate()?;
                Barrier::of(Party::Warpgroup { pending })
            }
            _ => {
                let product = Multiplication::decode(d)?;
                Action::whole_warp(move |context, _| {
                    product
                        .run(context)
                        .map_err(|error| Fault { lane: 0, error })?;
                    Ok(Effect::Progress)
                })
            }
        },
    )
}

/// A factor in shared memory, as rows of the product (or columns) by depth.
#[derive(Clone, Copy)]
struct Described {
    descriptor: Reg,
    /// Whether neighbours in memory are of different rows, and not of different depths.
    transposed: bool,
}

enum Factor {
    Registers(Vec<Reg>),
    Shared(Described),
}

struct Multiplication {
    element: Element,
    accumulators: Vec<Reg>,
    left: Factor,
    right: Described,
    keeps: Pred,
    negates: bool,
}

impl Multiplication {
    fn decode(d: &mut Decoder<'_>) -> Decoded<Self> {
        let [m, n, k] = shape(d)?;
        d.required(&["f32"])?;
        let element = Element::parse(d)?;
        let known = (m, k) == (64, DEPTH) && (8..=256).contains(&n) && n % 8 == 0;
        if !known || element.per_word() != 2 || Element::parse(d)? != element {
            return Err("this shape is not supported for these types".to_owned());
        }
        let accumulators = dests(d, n / 2)?;
        let described = |d: &mut Decoder<'_>| {
            d.source(u64::TYPE).map(|descriptor| Described {
                descriptor,
                transposed: false,
            })
        };
        let mut left = match d.peek(0) {
            Some(Operand::Vector(_)) => Factor::Registers(sources(d, 4)?),
            _ => Factor::Shared(described(d)?),
        };
        let (mut right, keeps) = (described(d)?, d.predicate()?);
        let negates = (d.immediate()? == 1) != (d.immediate()? == 1);
        if let Factor::Shared(left) = &mut left {
            left.transposed = d.immediate()? != 0;
        }
        right.transposed = d.immediate()? != 0;
        Ok(Self {
            element,
            accumulators,
            left,
            right,
            keeps,
            negates,
        })
    }

    fn run(&self, context: &mut Context<'_, '_>) -> Result<()> {
        let mut chunks = Vec::new();
        let mut left = [[0.0; 32]; 16];
        match &self.left {
            Factor::Registers(fragment) => left = self.element.left(context.registers, fragment),
            Factor::Shared(factor) => {
                let first = context.spaces.warp_in_block % 4 * 2;
                for half in 0..2 {
                    let put = |row: usize, k: usize, value| left[8 * half + row][k] = value;
                    factor.read(context, self.element, first + half, &mut chunks, put)?;
                }
            }
        }
        if self.negates {
            for value in left.as_flattened_mut() {
                *value = -*value;
            }
        }
        let keeps = context.registers.predicate(self.keeps) == ALL;
        let mut right = [[0.0; 8]; 32];
        for (tile, regs) in self.accumulators.chunks(4).enumerate() {
            let put = |column: usize, k: usize, value| right[k][column] = value;
            self.right
                .read(context, self.element, tile, &mut chunks, put)?;
            let product = multiply(&left, &right, DEPTH);
            for (i, &reg) in regs.iter().enumerate() {
                let row = context.registers.row_mut(reg);
                *row = accumulate(
                    &product,
                    i,
                    if keeps { row } else { &[0; LANES] },
                    add_float,
                );
            }
        }
        context.start_product(&self.accumulators, chunks);
        Ok(())
    }
}

impl Described {
    /// Calls `put` with each row and depth of the `tile`th eight rows.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(
        self,
        context: &mut Context<'_, '_>,
        element: Element,
        tile: usize,
        chunks: &mut Vec<Spot>,
        mut put: impl FnMut(usize, usize, f32),
    ) -> Result<()> {
        let bits = context.registers.get(self.descriptor, 0);
        let [start, leading, stride] =
            [0, 16, 32].map_each(|at| (bits >> at & 0x3fff) as usize * 16);
        if bits >> 49 & 7 != 0 {
            let message = "a matrix descriptor with a base offset is not supported";
            return Err(Error::new(ErrorKind::IllegalInstruction, message));
        }
        let width = [16, 128, 64, 32][(bits >> 62) as usize];
        // Each of two blocks of depth has eight lines of 16 bytes.
        for (block, line) in (0..DEPTH).map(|i| (i / 8, i % 8)) {
            let offset = match (width, self.transposed) {
                (16, _) => tile * stride + block * leading,
                (_, false) => tile * stride + block * 16,
                (_, true) => tile * 16 / width * leading + tile * 16 % width + block * stride,
            };
            let address = swizzled(start + offset + line * width, width);
            // A descriptor keeps only 18 bits of an address.
            let offset = address.wrapping_sub(SPACE_BASE as usize) % (1 << 18);
            let spot = *chunks.push_mut(Spot::new(context.spaces.rank, offset));
            let buffer = context.shared(0, spot, 16, false)?;
            for i in 0..8 {
                let value = element.value(buffer.load(offset + i / 2 * 4, 4), i % 2);
                match self.transposed {
                    true => put(i, 8 * block + line, value),
                    false => put(line, 8 * block + i, value),
                }
            }
        }
        Ok(())
    }
}
