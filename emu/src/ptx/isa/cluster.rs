//! What joins the warps and blocks of a cluster: `mbarrier`, `barrier.cluster` and `mapa`.

use crate::ptx::code::{Action, Barrier, Effect, Fault, Party};
use crate::ptx::decode::{Decoded, Decoder};
use crate::ptx::registers::{LANES, Lane, active_lanes};
use crate::ptx::space::{SPACE_BASE, Spot, window};
use crate::ptx::types::{Space, Type};
use crate::{Error, ErrorKind};
use isowave_lean::*;

pub fn mbarrier(d: &mut Decoder<'_>) -> Decoded {
    let name = d.required(&[
        "init",
        "inval",
        "arrive",
        "expect_tx",
        "try_wait",
        "test_wait",
    ])?;
    d.required(&["b64"])?;
    d.choice(&["release", "acquire"]);
    d.choice(&["cta", "cluster"]);
    let space = d.space();
    Ok(match name {
        "init" => {
            let (address, count) = (d.address(space)?, d.source(Type::U32)?);
            Action::each_lane(move |context, lane| {
                let count = context.registers.row(count)[lane];
                context.init_mbarrier(context.spot(&address, lane, 8)?, count)
            })
        }
        "inval" => {
            let address = d.address(space)?;
            Action::each_lane(move |context, lane| {
                context.drop_mbarrier(context.spot(&address, lane, 8)?);
                Ok(())
            })
        }
        "arrive" | "expect_tx" => arrive(d, space, name == "arrive")?,
        _ => wait(d, space)?,
    })
}

fn arrive(d: &mut Decoder<'_>, space: Space, arrives: bool) -> Decoded {
    let (zero, one) = (d.names.constant(0, false), d.names.constant(1, false));
    let token = if arrives {
        d.dest(u64::TYPE)?
    } else {
        d.names.scratch(true)
    };
    let address = d.address(space)?;
    let (count, bytes) = match d.peek(0) {
        _ if !arrives => (zero, d.source(Type::U32)?),
        _ if d.flag("expect_tx") => (one, d.source(Type::U32)?),
        Some(_) => (d.source(Type::U32)?, zero),
        None => (one, zero),
    };
    Ok(Action::each_lane(move |context, lane| {
        let [count, bytes] = [count, bytes].map_each(|reg| context.registers.row(reg)[lane]);
        let phase = context.arrive(lane, context.spot(&address, lane, 8)?, count, bytes)?;
        context.registers.set(token, lane, phase);
        Ok(())
    }))
}

fn wait(d: &mut Decoder<'_>, space: Space) -> Decoded {
    let (ty, bits) = if d.flag("parity") {
        (Type::U32, 1)
    } else {
        (u64::TYPE, u64::MAX)
    };
    let (dest, address, token) = (d.predicate_dest()?, d.address(space)?, d.source(ty)?);
    if d.peek(0).is_some() {
        d.source(Type::U32)?;
    }
    Ok(Action::engine(move |context, mask| {
        let mut passed = 0;
        active_lanes!(lane in mask => {
            let token = context.registers.get(token, lane);
            let spot = context.spot(&address, lane, 8);
            let ended = spot.and_then(|spot| context.try_wait(lane, spot, |phase| (phase ^ token) & bits == 0));
            passed |= u32::from(ended.map_err(|error| Fault { lane, error })?) << lane;
        });
        context.registers.set_predicate(dest, mask, passed);
        Ok(if passed == mask {
            Effect::Progress
        } else {
            Effect::Poll
        })
    }))
}

pub fn barrier(d: &mut Decoder<'_>) -> Decoded {
    d.flag("aligned");
    if d.required(&["arrive", "wait"])? == "wait" {
        d.flag("acquire");
        return Ok(Barrier::of(Party::Cluster));
    }
    let releases = d.choice(&["release", "relaxed"]) != Some("relaxed");
    Ok(Action::each_lane(move |context, lane| {
        let engine = &mut *context.engine;
        engine.cluster_lanes[context.warp][0] |= 1 << lane;
        if let Some(shadow) = context.shadow.as_mut().filter(|_| releases) {
            shadow.signal(context.warp * LANES + lane, &mut engine.cluster_signals[0]);
        }
        Ok(())
    }))
}

/// The address of the same place in another block's shared memory.
pub fn map_address(d: &mut Decoder<'_>) -> Decoded {
    let (space, ty) = (d.space(), d.ty_among(&["u32", "u64"])?);
    let (dest, [address, rank]) = d.operands(ty, [ty, Type::U32])?;
    let origin = SPACE_BASE
        + if space == Space::Generic {
            window(Space::Shared)
        } else {
            0
        };
    Ok(Action::each_lane(move |context, lane| {
        let [address, rank] = [address, rank].map_each(|reg| context.registers.get(reg, lane));
        let spot = context.spaces.spot(space, address);
        let Some(spot) = spot.filter(|_| rank < context.spaces.cluster.len() as u64) else {
            let message = format!("{address:#x} has no counterpart in block {rank} of the cluster");
            return Err(Error::new(ErrorKind::WildAddress, message));
        };
        let mapped = origin + u64::from(Spot::new(rank as usize + 1, spot.offset()));
        context.registers.set(dest, lane, mapped);
        Ok(())
    }))
}
