//! How buffer accesses split their offsets, and what they may pass. `random` covers their meaning.

use crate::harness::{Job, checked, lines, listing, module, on_each};
use crate::interpret::compare;
use crate::kernels::{STORE, output};
use isowave_amdgpu::Options;
use isowave_ir::Module;

fn agrees_with_the_interpreter(module: &Module) {
    let input: Vec<u8> = (0..40_000u32).map(|n| (n * 7 + n / 251) as u8).collect();
    let job = Job {
        blocks: [1; 3],
        threads: [64, 1, 1],
        input: &input,
        output_bytes: 256,
    };
    compare("buffers", module, &on_each(checked()), &job);
}

/// The one buffer load's vector address, scalar offset and what follows.
fn operands(module: &Module, options: &Options) -> (String, String, String) {
    let listing = listing(module, options);
    let [load] = lines(&listing, "buffer_load")[..] else {
        panic!("{listing}")
    };
    let parts: Vec<&str> = load.split(", ").collect();
    let (scalar, rest) = parts[3].split_once(' ').unwrap_or((parts[3], ""));
    (parts[1].into(), scalar.into(), rest.into())
}

#[test]
fn a_constant_offset_folds_as_far_as_the_field_allows() {
    for (offset, width) in [
        (4095, "align 1 u8"),
        (4156, "align 4"),
        (36860, "align 4"),
        (36864, "align 4"),
    ] {
        for (proof, records) in [("", offset + 100), (" in_range", 40_000)] {
            for variable in ["0:i32", "%own"] {
                let body = format!(
                    "%own: i32 = shl %t, 2:i32\n\
                     %r: i32 = buffer_load [{offset} {width}{proof}] %in, {records}:i32, 0:i32, {variable}{STORE}"
                );
                let module = module("", "", &body);
                agrees_with_the_interpreter(&module);
                for options in on_each(checked()) {
                    let field = if options.target.name == "gfx1201" {
                        offset
                    } else {
                        offset % 4096
                    };
                    let (vector, scalar, rest) = operands(&module, &options);
                    let has_rest = field != offset;
                    assert_eq!(
                        rest.split("offset:")
                            .nth(1)
                            .map_or(0, |n| n.parse().unwrap()),
                        field
                    );
                    assert_eq!(
                        scalar.starts_with('s'),
                        has_rest && !proof.is_empty(),
                        "{body}"
                    );
                    assert_eq!(
                        vector != "off",
                        variable == "%own" || has_rest && proof.is_empty(),
                        "{body}"
                    );
                }
            }
        }
    }
}

#[test]
fn neighbours_share_a_scalar_offset() {
    let body = format!(
        "%own: i32 = shl %t, 2:i32\n%a: i32 = buffer_load [36864 align 4 in_range] %in, -1:i32, 0:i32, %own\n\
         %b: i32 = buffer_load [36964 align 4 in_range] %in, -1:i32, 0:i32, %own\n%r: i32 = xor %a, %b{STORE}"
    );
    let module = module("", "", &body);
    agrees_with_the_interpreter(&module);
    assert_eq!(listing(&module, &checked()).matches("0x9000").count(), 1);
}

#[test]
fn an_offset_that_would_wrap_stays_out_of_range() {
    for offset in [8, 4156, 36864] {
        let body = format!(
            "%own: i32 = mul %t, -4:i32\n\
             %r: i32 = buffer_load [{offset} align 4] %in, 40000:i32, 0:i32, %own{STORE}"
        );
        agrees_with_the_interpreter(&module("", "", &body));
    }
}

#[test]
fn an_access_has_an_index_an_offset_both_or_neither() {
    for (stride, index, offset, modes) in [
        ("", "0:i32", "0:i32", ""),
        ("", "0:i32", "%part", "offen"),
        (" stride 16", "%t", "0:i32", "idxen"),
        (" stride 16", "%t", "%part", "idxen offen"),
    ] {
        let body = format!(
            "%part: i32 = and %t, 4:i32\n%a: i32, %b: i32, %c: i32 = buffer_load [0 align 4{stride}] %in, 12:i32, {index}, {offset}\n\
             %d: i32 = sub %a, %b\n%r: i32 = sub %d, %c{STORE}"
        );
        let module = module("", "", &body);
        agrees_with_the_interpreter(&module);
        for options in on_each(checked()) {
            assert_eq!(operands(&module, &options).2, modes);
        }
    }
}

#[test]
fn a_format_converts_each_channel() {
    let body = format!(
        "%x: f32, %y: f32 = buffer_load [0 align 2 stride 2 unorm8] %in, 2:i32, %t, 0:i32\n%r: f32 = fsub %x, %y{STORE}"
    );
    let expected = [1.0f32, -1.0, 0.0].map(f32::to_bits);
    assert_eq!(
        output(&module("", "", &body), 3, &[0xff00_00ff, u32::MAX]),
        expected
    );
}

#[test]
fn shared_stores_merge_across_a_buffer_load_but_not_across_one_that_may_see_them() {
    let kernel = |load: &str| {
        let body = format!(
            "%s: shared = addr @2\n%own: i32 = shl %t, 5:i32\n%p: shared = ptr_add %s, %own\n%f: flat = to_flat %p\n\
             store [0 align 4] %p, %t\n%v: i32 = {load}\nstore [16 align 4] %p, %v\nbarrier\n\
             %a: i32 = load [0 align 4] %p\n%b: i32 = load [16 align 4] %p\n%r: i32 = add %a, %b{STORE}"
        );
        let module = module("", "object @2 align 4 shared 2048", &body);
        let stores = |options: Options| {
            let listing = listing(&module, &options);
            [lines(&listing, "ds_store"), lines(&listing, "ds_write")]
                .concat()
                .join("\n")
        };
        (output(&module, 4, &[70]), on_each(checked()).map(stores))
    };
    let (sums, stores) = kernel("buffer_load [0 align 4] %in, 4:i32, 0:i32, %own");
    assert_eq!(sums, [70, 1, 2, 3]);
    assert!(
        stores
            .iter()
            .all(|store| store.lines().count() == 1 && store.ends_with("offset1:4")),
        "{stores:?}"
    );
    let (sums, stores) = kernel("load [0 align 4] %f");
    assert_eq!(sums, [0, 2, 4, 6]);
    assert!(
        stores.iter().all(|stores| stores.lines().count() == 2),
        "{stores:?}"
    );
}
