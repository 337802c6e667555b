//! A baseline's workload in a device's memory, for the baseline and its twins alike.
#![allow(unsafe_code)]

use anyhow::{Result, bail};
use bytemuck::Pod;
use isowave::__private::{Foreign, address};
use isowave::{Device, DeviceBuffer, DeviceCopy, Grid, Kernel};
use isowave_baselines::{Arg, Workload};

pub(crate) enum Slot {
    Buffer { data: DeviceBuffer<u8>, len: usize },
    Scalar(Arg),
}

impl Slot {
    pub(crate) fn buffer<T: DeviceCopy>(&mut self) -> Result<&mut DeviceBuffer<T>> {
        match self {
            Slot::Buffer { data, .. } => Ok(data.cast_mut()?),
            Slot::Scalar(arg) => bail!("{arg:?} is no buffer"),
        }
    }

    pub(crate) fn value<T: Pod>(&self) -> Result<T> {
        match self {
            Slot::Buffer { .. } => bail!("a buffer is no scalar"),
            Slot::Scalar(arg) => Ok(arg.value()),
        }
    }
}

/// A launch shape and arguments that are ready to use.
pub struct Resident {
    device: Device,
    grid: Grid,
    slots: Vec<Slot>,
}

impl Resident {
    pub fn upload(device: &Device, workload: &Workload) -> Result<Self> {
        let slot = |arg: &Arg| {
            let Arg::Buffer(bytes) = arg else {
                return Ok(Slot::Scalar(arg.clone()));
            };
            // An array is viewed as 16-byte vectors, so a ragged end is filled up: with NaNs,
            // which show if they are used.
            let (mut padded, len) = (bytes.clone(), bytes.len());
            if len > 16 {
                padded.resize(len.next_multiple_of(16), 0xff);
            }
            let data = device.upload(&padded)?;
            Ok(Slot::Buffer { data, len })
        };
        let axes = |[x, y, z]: [u32; 3]| (x as usize, y as usize, z as usize);
        Ok(Self {
            device: device.clone(),
            grid: Grid::new(axes(workload.blocks), axes(workload.threads)),
            slots: workload.args.iter().map(slot).collect::<Result<_>>()?,
        })
    }

    /// Queues the C++ kernel that the workload is for.
    pub fn launch_baseline(&mut self, kernel: &Foreign) -> Result<()> {
        let param = |slot: &Slot| match slot {
            Slot::Buffer { data, .. } => address(data).to_le_bytes().to_vec(),
            Slot::Scalar(arg) => arg.bytes().to_vec(),
        };
        let params: Vec<_> = self.slots.iter().map(param).collect();
        // SAFETY: a workload has its baseline's parameters, and keeps it within the buffers.
        Ok(unsafe { kernel.launch(self.grid, 0, &params) }?)
    }

    /// The arguments as they are once the launches so far have ended.
    pub fn download(&self) -> Result<Vec<Arg>> {
        let arg = |slot: &Slot| match slot {
            Slot::Buffer { data, len } => {
                let mut bytes = data.to_vec()?;
                bytes.truncate(*len);
                Ok(Arg::Buffer(bytes))
            }
            Slot::Scalar(arg) => Ok(arg.clone()),
        };
        self.slots.iter().map(arg).collect()
    }
}

/// One of a twin's two kernels.
pub struct Variant {
    pub kernel: fn() -> &'static Kernel,
    pub(crate) launch: fn(&Device, Grid, &mut [Slot]) -> Result<()>,
}

impl Variant {
    /// Queues the kernel on its baseline's workload.
    pub fn launch(&self, resident: &mut Resident) -> Result<()> {
        (self.launch)(&resident.device, resident.grid, &mut resident.slots)
    }
}
