//! Asynchronous copies from global to shared memory: `cp.async`, and tiles through a tensor map.

use crate::ptx::code::Action;
use crate::ptx::decode::{Address, Decoded, Decoder, Fit};
use crate::ptx::engine::{Context, Copy};
use crate::ptx::registers::{Lane, Reg};
use crate::ptx::space::{Spot, swizzled};
use crate::ptx::syntax::Operand;
use crate::ptx::types::{Space, Type};
use crate::tensor_map::TensorMap;
use crate::{Error, ErrorKind, Result};
use isowave_lean::*;

pub fn decode(d: &mut Decoder<'_>) -> Decoded {
    d.required(&["async"])?;
    Ok(
        match d.required(&["ca", "cg", "bulk", "commit_group", "wait_group", "wait_all"])? {
            "commit_group" => Action::each_lane(|context, lane| {
                context.commit_copies(lane);
                Ok(())
            }),
            "wait_group" => {
                let pending = d.immediate()?;
                Action::each_lane(move |context, lane| context.wait_for_copies(lane, pending))
            }
            "wait_all" => Action::each_lane(|context, lane| {
                context.commit_copies(lane);
                context.wait_for_copies(lane, 0)
            }),
            "bulk" => {
                let tile = Tile::decode(d)?;
                Action::each_lane(move |context, lane| tile.run(context, lane))
            }
            cache => small(d, if cache == "ca" { &[4, 8, 16] } else { &[16] })?,
        },
    )
}

fn small(d: &mut Decoder<'_>, sizes: &[u64]) -> Decoded {
    d.required(&["shared", "shared::cta"])?;
    d.required(&["global"])?;
    d.choice(&["L2::64B", "L2::128B", "L2::256B"]);
    let (to, from) = (d.address(Space::Shared)?, d.address(Space::Global)?);
    let size = d.immediate()?;
    if !sizes.contains(&size) {
        return Err(format!("the size must be one of {sizes:?}"));
    }
    let present = match d.peek(0) {
        Some(_) => d.source(Type::U32)?,
        None => d.names.constant(size, false),
    };
    Ok(Action::each_lane(move |context, lane| {
        let (address, present) = (
            from.of(context.registers, lane),
            context.registers.get(present, lane),
        );
        if present > size {
            let message = format!("a copy of {size} bytes has a source of {present}");
            return Err(Error::new(ErrorKind::IllegalInstruction, message));
        }
        if present > 0 && !address.is_multiple_of(size) {
            let message = format!("a copy of {size} bytes from {address:#x} is misaligned");
            return Err(Error::new(ErrorKind::MisalignedAddress, message));
        }
        let (spot, mut bytes) = (context.spot(&to, lane, size as usize)?, [0; 16]);
        context.read_global(lane, address, &mut bytes[..present as usize])?;
        context.start_copy(lane, spot, &bytes[..size as usize])
    }))
}

struct Tile {
    to: Address,
    map: Reg,
    /// The first column and row.
    corner: [Reg; 2],
    barrier: Address,
    /// A bit for each block that gets the tile, at the same offset.
    receivers: Option<Reg>,
}

impl Tile {
    fn decode(d: &mut Decoder<'_>) -> Decoded<Self> {
        d.all(&["tensor", "2d", "mbarrier::complete_tx::bytes"])?;
        let space = d.space();
        if !matches!(space, Space::Shared | Space::Cluster) {
            return Err("a tile can only be copied to shared memory".to_owned());
        }
        d.required(&["global"])?;
        d.flag("tile");
        let to = d.address(space)?;
        let Operand::Texel(map, corner) = d.operand()? else {
            return Err("expected a tensor map and coordinates".to_owned());
        };
        let [x, y] = &corner[..] else {
            return Err("expected 2 coordinates".to_owned());
        };
        let tile = Self {
            to,
            map: d.source_of(&Operand::Name(map), u64::TYPE, Fit::Exact)?,
            corner: [
                d.source_of(x, Type::S32, Fit::Exact)?,
                d.source_of(y, Type::S32, Fit::Exact)?,
            ],
            barrier: d.address(space)?,
            receivers: match d.flag("multicast::cluster") {
                true => Some(d.source(u16::TYPE)?),
                false => None,
            },
        };
        if d.flag("L2::cache_hint") {
            d.source(u64::TYPE)?;
        }
        Ok(tile)
    }

    fn run(&self, context: &mut Context<'_, '_>, lane: usize) -> Result<()> {
        let map = self.map(context, lane)?;
        let bytes = self.gather(&map, context, lane)?;
        let (to, barrier) = (
            context.spot(&self.to, lane, 16)?,
            context.spot(&self.barrier, lane, 8)?,
        );
        let receivers = match self.receivers {
            Some(mask) => context.registers.get(mask, lane) as u16,
            None => 1 << to.rank(),
        };
        let blocks = context.spaces.cluster.len();
        if to.offset() % 128 != 0 {
            let message = format!(
                "a tile at offset {} is not aligned to 128 bytes",
                to.offset()
            );
            return Err(Error::new(ErrorKind::MisalignedAddress, message));
        }
        if receivers >> blocks != 0 || barrier.rank() != to.rank() {
            let message = "a tile must go to blocks of the cluster, each with its own barrier";
            return Err(Error::new(ErrorKind::IllegalInstruction, message));
        }
        for rank in (0..blocks).such_that(|rank| receivers >> rank & 1 == 1) {
            let mut pieces = Vec::new();
            for (at, piece) in (to.offset()..).step_by(16).beside(bytes.chunks(16)) {
                let spot = Spot::new(rank, swizzled(at, map.swizzle_bytes as usize));
                context.write_async(lane, *pieces.push_mut(spot), piece)?;
            }
            let copy = Copy {
                pieces,
                piece_bytes: 16,
            };
            context.attach_copy(lane, Spot::new(rank, barrier.offset()), copy)?;
        }
        Ok(())
    }

    fn map(&self, context: &Context<'_, '_>, lane: usize) -> Result<TensorMap> {
        let (address, mut bytes) = (context.registers.get(self.map, lane), [0; 128]);
        for (half, part) in (0..).beside(bytes.chunks_mut(64)) {
            let at = address.wrapping_add(64 * half);
            let region = context.spaces.region(Space::Generic, at, 64, false)?;
            region.buffer.read((at - region.base) as usize, part);
        }
        TensorMap::decode(bytes)
    }

    /// The box, row by row.
    fn gather(
        &self,
        map: &TensorMap,
        context: &mut Context<'_, '_>,
        lane: usize,
    ) -> Result<Vec<u8>> {
        let [x, y] = self
            .corner
            .map_each(|reg| i64::from(context.registers.get(reg, lane) as i32));
        let element = map.element_bytes as i64;
        let (start, width) = (x * element, map.box_size[0] as i64 * element);
        if start % 16 != 0 {
            let message =
                format!("a tile starts {start} bytes into a row, which is not a multiple of 16");
            return Err(Error::new(ErrorKind::MisalignedAddress, message));
        }
        let [from, to] =
            [0, map.size[0] as i64 * element].map_each(|edge| (edge - start).clamp(0, width));
        let mut bytes = vec![0; width as usize * map.box_size[1] as usize];
        for (row, line) in (y..).beside(bytes.chunks_mut(width as usize)) {
            if (0..map.size[1] as i64).contains(&row) {
                let first = map
                    .address
                    .wrapping_add(map.row_bytes.wrapping_mul(row as u64));
                let address = first.wrapping_add_signed(start + from);
                context.read_global(lane, address, &mut line[from as usize..to as usize])?;
            }
        }
        Ok(bytes)
    }
}
