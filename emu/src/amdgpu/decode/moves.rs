//! The vector instructions that are not a function of each lane's own values.

use super::vector::Fields;
use super::{Decoded, Decoder, FIRST_VGPR, refuse_if};
use crate::amdgpu::bit;
use crate::amdgpu::instruction::{Lanes, Operand, Operation, Pattern, Shuffle, Source, Vector};
use crate::amdgpu::ops::Type;
use crate::amdgpu::registers::{FIRST_AGPR, M0};

fn vgpr(code: u32) -> Decoded<u32> {
    Ok(code
        .checked_sub(FIRST_VGPR)
        .ok_or("needs a vector source")?)
}

impl Decoder<'_> {
    pub(super) fn moves(&mut self, name: &str, mut fields: Fields) -> Decoded<Option<Operation>> {
        let [first, second, _] = fields.sources;
        Ok(Some(match name {
            // The second does nothing in a wave of 32.
            "nop" | "permlane64_b32" => Operation::Nothing,
            "readfirstlane_b32" | "readlane_b32" => Operation::Lanes(Lanes::Read {
                dest: self.write_sgprs(fields.dest, 1)?,
                source: self.read_vgprs(vgpr(first)?, 1)?,
                lane: (name == "readlane_b32")
                    .then(|| self.uniform(second))
                    .transpose()?,
            }),
            "writelane_b32" => {
                let (value, lane) = (self.uniform(first)?, self.uniform(second)?);
                let on_bus = |operand| matches!(operand, Operand::Scalar(r) if r != M0);
                let reads_two = on_bus(value) && on_bus(lane) && value != lane;
                refuse_if(
                    reads_two && self.family.scalar_reads < 2,
                    "too many scalar operands",
                )?;
                let dest = self.write_vgprs(fields.dest, 1)?;
                Operation::Lanes(Lanes::Write { dest, value, lane })
            }
            "movrels_b32" => self.relative(fields, false, true, u32::MAX)?,
            "movreld_b32" => self.relative(fields, true, false, u32::MAX)?,
            "movrelsd_b32" => self.relative(fields, true, true, u32::MAX)?,
            "mov_b32" if self.indexing != 0 => {
                self.relative(fields, bit(self.indexing, 3), bit(self.indexing, 0), 0xff)?
            }
            "accvgpr_mov_b32" | "accvgpr_read_b32" | "accvgpr_write_b32" => {
                if name != "accvgpr_write_b32" {
                    fields.sources[0] = FIRST_VGPR + u32::from(FIRST_AGPR) + vgpr(first)?;
                }
                if name != "accvgpr_read_b32" {
                    fields.dest += u32::from(FIRST_AGPR);
                }
                Operation::Vector(self.named("mov_b32", Fields { high: 0, ..fields })?)
            }
            "swap_b32" | "swap_b16" => {
                let name = name.replace("swap", "mov");
                let back = Fields::short(vgpr(first)?, FIRST_VGPR + fields.dest, 0);
                Operation::Dual(Box::new([
                    self.named(&name, fields)?,
                    self.named(&name, back)?,
                ]))
            }
            _ if name.starts_with("permlane") => Operation::Vector(self.permlane(name, fields)?),
            _ if name.starts_with("s_") => {
                self.uniform(first)?;
                refuse_if(fields.clamp || fields.high != 0, "a clamp or op_sel")?;
                let mut operation = self.named_float(&name[2..], fields.dest, [first; 2])?;
                if let Operation::ScalarFloat(vector, _) = &mut operation {
                    let Source {
                        operand, ty, part, ..
                    } = vector.sources[0];
                    let (abs, neg) = (bit(fields.abs, 0), bit(fields.neg, 0));
                    vector.sources[0] = Source::new(operand, ty, part, abs, neg);
                }
                operation
            }
            _ => return Ok(None),
        }))
    }

    fn relative(&mut self, fields: Fields, dest: bool, source: bool, mask: u32) -> Decoded {
        self.uniform(self.family.m0)?;
        Ok(Operation::Lanes(Lanes::Relative {
            dest: Operand::Vector(self.write_vgprs(fields.dest, 1)?),
            source: self.operand(fields.sources[0], Type::B32)?,
            index_dest: dest,
            index_source: source,
            mask,
        }))
    }

    fn permlane(&mut self, name: &str, fields: Fields) -> Decoded<Vector> {
        let [first, second, third] = fields.sources;
        vgpr(first)?;
        let selectors = match name.contains("_var") {
            true => [Operand::Vector(self.read_vgprs(vgpr(second)?, 1)?); 2],
            false => [self.uniform(second)?, self.uniform(third)?],
        };
        let shuffle = Shuffle {
            pattern: Pattern::Rows {
                selectors,
                cross: name.starts_with("permlanex"),
            },
            fetch_inactive: bit(fields.high, 0),
            zero_missing: bit(fields.high, 1),
            written_lanes: u64::MAX,
        };
        let copy = self.named("mov_b32", Fields { high: 0, ..fields })?;
        Ok(copy.shuffled(shuffle))
    }
}
