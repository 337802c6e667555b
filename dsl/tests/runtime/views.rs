//! Parts of buffers, and other crates' types as elements.

use crate::{assert_fails, on_each_device};
use isowave::ErrorKind;
use isowave::prelude::*;

#[kernel]
fn add_to(x: &[u16], y: &mut [u16]) {
    let i = global_idx().x;
    if i < y.len() {
        y[i] += x[i];
    }
}

#[test]
fn a_kernel_reads_one_part_of_a_buffer_and_writes_another() {
    on_each_device(|device| {
        let mut buffer = device.upload(&[1u16, 2, 3, 4, 5, 6, 7])?;
        let (first, mut second) = buffer.split_at_mut(3)?;
        let (x, mut y) = (first.slice(1..)?, second.slice_mut(..=1)?);
        add_to::launch(device, Grid::cover(7), &x, &mut y)?;
        assert_eq!((y.len(), y.to_vec()?), (2, vec![6, 8]));
        second.slice_mut(3..)?.copy_from(&[9])?;
        buffer.slice_mut(..1)?.fill_zero()?;
        assert!(buffer.slice(7..)?.to_vec()?.is_empty());
        assert_eq!(buffer.to_vec()?, [0, 2, 3, 6, 8, 6, 9]);
        Ok(())
    });
}

#[test]
fn a_view_ends_where_it_says() {
    on_each_device(|device| {
        let (x, mut y) = (device.zeros(4)?, device.zeros(2)?);
        let launched = add_to::launch(device, Grid::cover(2), &x.slice(..1)?, &mut y);
        let text = "the len is 1 but the index is 1";
        assert_fails(launched.and(device.sync()), ErrorKind::Panic, text);
        let text = "the range 3..5 is not within the buffer's 4 elements";
        assert_fails(x.slice(3..5), ErrorKind::Length, text);
        assert_fails(x.slice(5..), ErrorKind::Length, "5..4");
        assert_fails(x.slice(..=usize::MAX), ErrorKind::Length, "not within");
        assert_fails(y.split_at_mut(3), ErrorKind::Length, "0..3");
        Ok(())
    });
}

#[test]
fn glams_vectors_are_elements() {
    use glam::{Vec3, Vec4, vec3, vec4};

    #[kernel]
    fn extend(points: &[[f32; 3]], out: &mut [Align16<[f32; 4]>]) {
        let [x, y, z] = points[global_idx().x];
        out[global_idx().x] = Align16([x, y, z, x + y + z]);
    }

    on_each_device(|device| {
        let points = device.upload(&[Vec3::X, vec3(1.0, 2.0, 3.0)])?;
        let mut out = device.zeros::<Vec4>(2)?;
        extend::launch(device, Grid::new(1, 2), points.cast()?, out.cast_mut()?)?;
        assert_eq!(
            out.to_vec()?,
            [Vec3::X.extend(1.0), vec4(1.0, 2.0, 3.0, 6.0)]
        );
        Ok(())
    });
}

#[test]
fn a_buffer_too_large_for_a_descriptor_is_refused() {
    #[kernel]
    fn described(#[buffer] x: &[u8], y: &mut u8) {
        *y = x[x.len() - 1];
    }

    on_each_device(|device| {
        let (limit, mut y) = ((1 << 32) - 16, device.zeros(1)?);
        let mut x = device.zeros(limit + 1)?;
        let refused = described::launch(device, Grid::new(1, 1), &x, &mut y);
        assert_fails(refused, ErrorKind::Length, "at most 4294967280");
        x.slice_mut(limit..)?.copy_from(&[7])?;
        described::launch(device, Grid::new(1, 1), &x.slice(1..)?, &mut y)?;
        assert_eq!(y.to_vec()?, [7]);
        Ok(())
    });
}
