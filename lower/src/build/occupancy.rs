//! How many waves fit a multiprocessor, given what one block needs.

/// What limits the waves on one multiprocessor, compute unit or work-group processor. Each has four
/// schedulers, with a register file each.
pub struct Limits {
    wave_size: u64,
    /// Waves on one scheduler.
    waves: u64,
    /// Registers for one lane of a scheduler's waves together, and how many are given at a time.
    registers: (u64, u64),
    /// The same for scalar registers, where they can run out.
    scalars: Option<u64>,
    /// Bytes of shared memory, and how many each block takes besides its own.
    shared: (u64, u64),
}

pub const SM_90: Limits = Limits {
    wave_size: 32,
    waves: 16,
    registers: (512, 8),
    scalars: None,
    shared: (228 << 10, 1024),
};

/// gfx1100 and gfx1201, in wave32.
pub const RDNA: Limits = Limits {
    wave_size: 32,
    waves: 16,
    registers: (1536, 24),
    scalars: None,
    shared: (128 << 10, 0),
};

pub const CDNA: Limits = Limits {
    wave_size: 64,
    waves: 8,
    registers: (512, 8),
    scalars: Some(800),
    shared: (64 << 10, 0),
};

impl Limits {
    pub fn most_waves(&self) -> u64 {
        4 * self.waves
    }

    /// The resident waves, over all four schedulers.
    pub fn waves(&self, threads: u64, registers: u64, scalars: u64, shared_bytes: u64) -> u64 {
        let (file, granule) = self.registers;
        let by_scalars = self.scalars.map_or(u64::MAX, |file| file / scalars.max(1));
        let by_registers = file / registers.max(1).next_multiple_of(granule);
        let per_block = threads.div_ceil(self.wave_size);
        let blocks = 4 * self.waves.min(by_registers).min(by_scalars) / per_block;
        let by_shared = self.shared.0.checked_div(shared_bytes + self.shared.1);
        blocks.min(by_shared.unwrap_or(blocks)) * per_block
    }
}
