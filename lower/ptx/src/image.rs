//! Sampling through texture objects, and formatted stores through surface objects.

use isowave_ir::lean::*;
use isowave_ir::{Inst, Op, Value};

use crate::writer::{Writer, emit};

impl Writer<'_> {
    /// `None` if the instruction is of another family.
    pub fn image(&mut self, inst: &Inst) -> Option<()> {
        match (inst.op, &*inst.args) {
            (Op::Sample | Op::SampleEach, &[handle, level, ref coordinates @ ..]) => {
                let (place, level) = (self.place(handle, coordinates), self.register(level));
                let channels = self.vector(inst.results.iter());
                emit!(
                    self,
                    "tex.level.{}d.v4.f32.f32 {channels}, {place}, {level}",
                    coordinates.len()
                );
            }
            (Op::ImageStore, &[handle, r, g, b, a, ref coordinates @ ..]) => {
                let (place, channels) =
                    (self.place(handle, coordinates), self.vector([r, g, b, a]));
                emit!(
                    self,
                    "sust.p.{}d.v4.b32.trap {place}, {channels}",
                    coordinates.len()
                );
            }
            _ => return None,
        }
        Some(())
    }

    /// Three coordinates are written as four, of which the last is ignored.
    fn place(&mut self, handle: Value, coordinates: &[Value]) -> String {
        let padded = coordinates.iter().followed_by(coordinates.get(2)).copied();
        format!("[{}, {}]", self.register(handle), self.vector(padded))
    }

    pub fn vector(&mut self, values: impl IntoIterator<Item = Value>) -> String {
        let names: Vec<String> = values
            .into_iter()
            .map_vec(|value| self.register(value).to_string());
        format!("{{{}}}", names.join(", "))
    }
}
