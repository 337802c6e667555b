//! `c = alpha * a * b + beta * c` in an emulator's memory, summed in `f32`.

use half::{bf16, f16};
use isowave_emu::{Memory, Result};

#[derive(Clone, Copy)]
pub enum Element {
    F32,
    F16,
    Bf16,
}

#[derive(Clone)]
pub struct Matrix {
    pub address: u64,
    pub element: Element,
    /// Rows, then columns.
    pub size: [usize; 2],
    /// The elements from one row to the next, and from one column to the next.
    pub strides: [usize; 2],
}

impl Matrix {
    fn width(&self) -> usize {
        match self.element {
            Element::F32 => 4,
            Element::F16 | Element::Bf16 => 2,
        }
    }

    /// The address of each element, row by row.
    fn addresses(&self) -> impl Iterator<Item = u64> {
        let [rows, columns] = self.size;
        (0..rows * columns).map(move |i| {
            let index = i / columns * self.strides[0] + i % columns * self.strides[1];
            self.address + (index * self.width()) as u64
        })
    }

    fn read(&self, memory: &Memory) -> Result<Vec<f32>> {
        let read = |address| {
            let mut bytes = [0; 4];
            memory.read(address, &mut bytes[..self.width()])?;
            let bits = u32::from_le_bytes(bytes);
            Ok(match self.element {
                Element::F32 => f32::from_bits(bits),
                Element::F16 => f16::from_bits(bits as u16).to_f32(),
                Element::Bf16 => bf16::from_bits(bits as u16).to_f32(),
            })
        };
        self.addresses().map(read).collect()
    }

    fn write(&self, memory: &Memory, values: &[f32]) -> Result<()> {
        self.addresses()
            .zip(values)
            .try_for_each(|(address, &value)| {
                let bits = match self.element {
                    Element::F32 => value.to_bits(),
                    Element::F16 => f16::from_f32(value).to_bits().into(),
                    Element::Bf16 => bf16::from_f32(value).to_bits().into(),
                };
                memory.write(address, &bits.to_le_bytes()[..self.width()])
            })
    }
}

#[derive(Clone)]
pub struct Gemm {
    pub alpha: f32,
    pub beta: f32,
    pub a: Matrix,
    pub b: Matrix,
    pub c: Matrix,
}

impl Gemm {
    pub fn run(&self, memory: &Memory) -> Result<()> {
        let (a, b, mut c) = (
            self.a.read(memory)?,
            self.b.read(memory)?,
            self.c.read(memory)?,
        );
        let [depth, columns] = self.b.size;
        for (i, c) in c.iter_mut().enumerate() {
            let (row, column, mut sum) = (i / columns, i % columns, 0.0);
            for k in 0..depth {
                sum += a[row * depth + k] * b[k * columns + column];
            }
            // With a factor of zero, `c` may hold anything.
            *c = self.alpha * sum
                + if self.beta == 0.0 {
                    0.0
                } else {
                    self.beta * *c
                };
        }
        self.c.write(memory, &c)
    }
}
