//! Runs a matrix kernel, ours or the C++ one, on an emulator at a ragged size, and checks its result.

use super::problem::{Attention, Product};
use anyhow::{Result, ensure};
use half::bf16;
use isowave_emu::tensor_map::TensorMap;
use isowave_emu::{Launch, Memory, Module};

/// Each stage is used more than once. The one cluster makes two squares, and one has all its columns.
const PRODUCT: [usize; 3] = [140, 267, 270];
const HOPPER_STAGES: u32 = 4;
const HOPPER_TILE_BYTES: u32 = 64 * 128;

/// One launch, whose parameters gather in order.
pub struct Run<'a> {
    binary: &'a [u8],
    /// Ours takes a length after each address, and a status record.
    is_ours: bool,
    wave_size: usize,
    memory: Memory,
    pieces: Vec<Vec<u8>>,
}

impl<'a> Run<'a> {
    pub fn new(binary: &'a [u8], is_ours: bool, wave_size: usize) -> Self {
        Self {
            binary,
            is_ours,
            wave_size,
            memory: Memory::new(1 << 30),
            pieces: Vec::new(),
        }
    }

    fn upload(&self, bytes: &[u8]) -> Result<u64> {
        let address = self.memory.allocate(bytes.len())?;
        self.memory.write(address, bytes)?;
        Ok(address)
    }

    fn words(&mut self, words: impl IntoIterator<Item = u32>) {
        let pieces = words.into_iter().map(|word| word.to_le_bytes().to_vec());
        self.pieces.extend(pieces);
    }

    fn slice(&mut self, bytes: &[u8], element_size: usize) -> Result<u64> {
        let address = self.upload(bytes)?;
        self.pieces.push(address.to_le_bytes().into());
        let len = ((bytes.len() / element_size) as u64).to_le_bytes();
        self.pieces.extend(self.is_ours.then(|| len.into()));
        Ok(address)
    }

    /// Adds the last parameter, an output of `len` elements, launches, and gives that output.
    fn finish(mut self, entry: &str, shape: Launch, len: usize) -> Result<Vec<bf16>> {
        let mut bytes = bytes_of(&vec![bf16::NAN; len]);
        let (output, status) = (self.slice(&bytes, 16)?, self.upload(&[0; 128])?);
        (self.pieces).extend(self.is_ours.then(|| status.to_le_bytes().into()));

        let kernel = Module::load(self.binary)?.kernel(entry)?.clone();
        let sizes = kernel.params().iter().map(|param| param.size);
        let is_expected = sizes.eq(self.pieces.iter().map(Vec::len));
        ensure!(is_expected, "unexpected parameters: {:?}", kernel.params());
        let mut params = vec![0; kernel.params_size()];
        for (param, piece) in kernel.params().iter().zip(&self.pieces) {
            params[param.offset..][..param.size].copy_from_slice(piece);
        }
        let mut launch = shape;
        (launch.params, launch.workers) = (&params, Some(1));
        launch.instruction_limit = Some(10_000_000);
        kernel.launch(&self.memory, &launch)?;

        let mut state = [0; 4];
        self.memory.read(status, &mut state)?;
        ensure!(state == [0; 4], "the kernel panicked");
        self.memory.read(output, &mut bytes)?;
        let pairs = bytes.as_chunks().0.iter();
        Ok(pairs.copied().map(bf16::from_le_bytes).collect())
    }

    fn finish_product(mut self, entry: &str, shape: Launch, product: &Product) -> Result<()> {
        let bias: Vec<u8> = product.bias.iter().flat_map(|x| x.to_le_bytes()).collect();
        self.slice(&bias, 4)?;
        let ([m, n, _], Product { scale, floor, .. }) = (product.sizes, product);
        let epilogue = [m as u32, n as u32, scale.to_bits(), floor.to_bits()];
        match self.is_ours {
            true => self.pieces.push(epilogue.map(u32::to_le_bytes).concat()),
            false => self.words(epilogue),
        }
        product.check(&self.finish(entry, shape, m * n.next_multiple_of(8))?)
    }

    pub fn gemm(mut self) -> Result<()> {
        let (product, [m, n, k]) = (Product::fused(PRODUCT), PRODUCT.map(|size| size as u32));
        self.slice(&bytes_of(&product.a), 16)?;
        self.slice(&bytes_of(&product.b), 16)?;
        self.words([k.div_ceil(8)]);
        let shape = Launch::new([n.div_ceil(128), m.div_ceil(128), 1], [128, 1, 1], &[]);
        self.finish_product("gemm", shape, &product)
    }

    pub fn gemm_hopper(mut self) -> Result<()> {
        let (product, [m, n, k]) = (Product::fused(PRODUCT), PRODUCT.map(|size| size as u64));
        for (matrix, rows) in [(&product.a, m), (&product.b, n)] {
            let map = TensorMap {
                address: self.upload(&bytes_of(matrix))?,
                element_bytes: 2,
                size: [k, rows],
                row_bytes: 2 * k.next_multiple_of(8),
                box_size: [64, 64],
                swizzle_bytes: 128,
            };
            let address = self.upload(&map.encode()?)?;
            self.pieces.push(address.to_le_bytes().into());
        }
        self.words([k as u32]);
        let tile_in_each_stage = HOPPER_STAGES * HOPPER_TILE_BYTES;
        if self.is_ours {
            self.words([0, HOPPER_STAGES, 2 * tile_in_each_stage, HOPPER_STAGES]);
        }
        let shape = Launch::new([2, 1, 1], [384, 1, 1], &[]).with_shared(6 * tile_in_each_stage);
        self.finish_product("gemm_hopper", shape, &product)
    }

    pub fn attend(mut self) -> Result<()> {
        let attention = Attention::new(23, 170, 2);
        let [heads, first, end] =
            [attention.heads, attention.first, attention.end].map(|x| x as u32);
        self.slice(&bytes_of(&attention.qkv), 16)?;
        self.words((!self.is_ours).then_some(heads));
        self.words([first, end]);
        let blocks = (end - first).div_ceil(16 * 256 / self.wave_size as u32);
        let shape = Launch::new([blocks, heads, 1], [256, 1, 1], &[]);
        attention.check(&self.finish("attend", shape, attention.results())?)
    }
}

fn bytes_of(values: &[bf16]) -> Vec<u8> {
    values.iter().flat_map(|x| x.to_le_bytes()).collect()
}
