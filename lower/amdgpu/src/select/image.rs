//! Sampling and storing through image descriptors, which live in scalar registers.

use super::emit::Derived;
use super::{Selector, Val};
use crate::isa::Op::*;
use crate::mir::{File, Inst, Operand, Touches, imm};
use isowave_ir::lean::*;
use isowave_ir::{self as ir, Value};

/// The offset and the size in dwords of each descriptor behind a handle, as HIP lays them out.
const IMAGE: (i32, u8) = (0, 8);
const SAMPLER: (i32, u8) = (48, 4);

impl Selector<'_> {
    fn descriptor(&mut self, handle: Value, (offset, size): (i32, u8)) -> Operand {
        let handle = self.demanded(handle);
        self.cached_tuple(Derived::Descriptor(handle, offset), size, |this| {
            let base = this.in_file(handle, File::Scalar);
            this.scalar_load(base, Operand::Null, offset, size)
        })
        .into()
    }

    /// The four channels. Only those that something uses are fetched.
    pub(super) fn sample(&mut self, inst: &ir::Inst) -> Vec<Operand> {
        let (handle, level, coordinates) = (inst.args[0], inst.args[1], &inst.args[2..]);
        let used = |channel: usize| self.uses[inst.results.get(channel)] > 0;
        let channels: u8 = (0..4)
            .such_that(|&channel| used(channel))
            .sum_of(|channel| 1 << channel);
        if channels == 0 {
            return vec![imm(0); 4];
        }
        let level = Some(level).filter(|&level| self.func.as_const(level) != Some(0));
        let address = self.vector_of(&[coordinates, level.as_slice()].concat());
        let srcs = [
            address,
            self.descriptor(handle, IMAGE),
            self.descriptor(handle, SAMPLER),
        ];
        let result = self
            .program
            .new_tuple(File::Vector, channels.count_ones() as u8);
        let op = if level.is_some() {
            image_sample_l
        } else {
            image_sample_lz
        };
        let sample = Inst::new(op, &[result.into()], &srcs).with_image(channels, coordinates.len());
        self.push(Inst {
            touches: Touches::Invariant,
            ..sample
        });
        let dword = |channel: u8| match channels >> channel & 1 {
            0 => imm(0),
            _ => result
                .dword((channels & ((1 << channel) - 1)).count_ones() as u8)
                .into(),
        };
        (0..4).map_vec(dword)
    }

    pub(super) fn store_texel(&mut self, inst: &ir::Inst) -> Option<Val> {
        let (channels, coordinates) = inst.args[1..].split_at(4);
        let [data, address] = [channels, coordinates].map_each(|values| self.vector_of(values));
        let srcs = [data, address, self.descriptor(inst.args[0], IMAGE)];
        self.push(Inst::new(image_store, &[], &srcs).with_image(0xf, coordinates.len()));
        None
    }
}
