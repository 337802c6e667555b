//! Allocation, copies and casts.

use crate::{assert_fails, on_each_device};
use isowave::ErrorKind;
use isowave::prelude::*;

#[test]
fn contents_survive_at_every_size() {
    on_each_device(|device| {
        for len in [0, 1, 3, 255, 65_536, 65_537, 200_001] {
            let data: Vec<u8> = (0..len).map(|i| (i % 251) as u8).collect();
            let mut buffer = device.upload(&data)?;
            assert_eq!((buffer.len(), buffer.is_empty()), (len, len == 0));
            assert!(buffer.to_vec()? == data, "{len}");
            buffer.fill_zero()?;
            assert!(buffer.to_vec()? == vec![0; len], "{len}");
            assert!(device.zeros::<u16>(len)?.to_vec()? == vec![0; len], "{len}");
        }
        Ok(())
    });
}

#[test]
fn copies_need_equal_lengths() {
    on_each_device(|device| {
        let mut buffer = device.zeros::<i64>(2)?;
        let mut back = [0; 2];
        buffer.copy_from(&[-1, 5])?;
        let text = "the buffer has 2 elements, but the slice has 3";
        assert_fails(buffer.copy_from(&[0; 3]), ErrorKind::Length, text);
        assert_fails(buffer.copy_to(&mut [0; 3]), ErrorKind::Length, text);
        buffer.copy_to(&mut back)?;
        assert_eq!(back, [-1, 5]);
        Ok(())
    });
}

#[test]
fn a_failed_allocation_leaves_the_device_usable() {
    on_each_device(|device| {
        for len in [1 << 44, usize::MAX / 4, usize::MAX] {
            let text = format!("cannot allocate {len} elements of `f32` on {device}");
            assert_fails(device.zeros::<f32>(len), ErrorKind::OutOfMemory, &text);
        }
        assert_eq!(device.upload(&[7])?.to_vec()?, [7]);
        Ok(())
    });
}

#[kernel]
fn reverse_fours(x: &[Align16<[f32; 4]>], y: &mut [Align16<[f32; 4]>]) {
    let i = global_idx().x;
    if i < y.len() {
        let four = x[i].0;
        y[i] = Align16([four[3], four[2], four[1], four[0]]);
    }
}

#[test]
fn casts_keep_the_bytes() {
    on_each_device(|device| {
        let x = device.upload(&[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0])?;
        let mut y = device.zeros::<f32>(8)?;
        reverse_fours::launch(device, Grid::cover(2), x.cast()?, y.cast_mut()?)?;
        assert_eq!(y.to_vec()?, [4.0, 3.0, 2.0, 1.0, 8.0, 7.0, 6.0, 5.0]);
        let fours = y.into_cast::<Align16<[f32; 4]>>()?;
        assert_eq!(fours.to_vec()?[1].0, [8.0, 7.0, 6.0, 5.0]);
        assert_fails(x.cast::<[f32; 3]>(), ErrorKind::Length, "cast 32 bytes");
        Ok(())
    });
}

#[test]
fn pod_types_cast_in_and_out() {
    use std::num::Wrapping;
    on_each_device(|device| {
        let data = [Wrapping(0x0201u16), Wrapping(0x0403)];
        let words = device.upload_pod::<u32>(&data)?;
        assert_eq!(words.to_vec()?, [0x0403_0201]);
        assert_eq!(words.to_pod_vec::<Wrapping<u16>>()?, data);
        assert_fails(device.upload_pod::<u64>(&data), ErrorKind::Length, "u64");
        assert_fails(words.to_pod_vec::<u64>(), ErrorKind::Length, "u64");
        Ok(())
    });
}

mod halves {
    use super::*;
    use half::{bf16, f16};

    #[kernel]
    fn scale(factor: f16, x: &[bf16], y: &mut [f16]) {
        let i = global_idx().x;
        y[i] = f16::from_f32(x[i].to_f32()) * factor;
    }

    #[test]
    fn halves_are_elements_and_parameters() {
        on_each_device(|device| {
            let x = device.upload(&[1.5, -0.25, 1e9].map(bf16::from_f32))?;
            let mut y = device.zeros(3)?;
            scale::launch(device, Grid::new(1, 3), f16::from_f32(3.0), &x, &mut y)?;
            assert_eq!(y.to_vec()?, [4.5, -0.75, f32::INFINITY].map(f16::from_f32));
            Ok(())
        });
    }
}
