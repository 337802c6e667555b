//! Local copies of rows, indexed at run time. They may be read from the original only while they equal it.

use crate::prelude::*;

const THREADS: usize = 40;

#[device]
#[derive(Clone, Copy, isowave::DeviceCopy)]
#[repr(C)]
pub struct Row {
    signs: [i8; 15],
    words: [u32; 14],
    pairs: [[u16; 2]; 13],
}

#[device]
const TABLES: [[u32; 14]; 3] = {
    let (mut all, mut at) = ([[0; 14]; 3], 0);
    while at < 42 {
        all[at / 14][at % 14] = (at * at * at) as u32;
        at += 1;
    }
    all
};

fn row(seed: usize) -> Row {
    use std::array::from_fn;
    let number = |at: usize| (seed * 100 + at) as u32 * 0x9e37_79b9;
    Row {
        signs: from_fn(|at| number(at) as i8),
        words: from_fn(|at| number(at + 20)),
        pairs: from_fn(|at| [40, 60].map(|more| number(at + more) as u16)),
    }
}

macro_rules! copies {
    ($($name:ident($rows:pat, $own:pat, $i:ident) $body:block)*) => {$(
        mod $name {
            use super::*;

            #[device]
            fn read($rows: &[Row], $own: &mut Row, $i: usize) -> u32 $body

            #[kernel]
            fn each(rows: &[Row], own: &mut [Row], out: &mut [u32]) {
                let i = global_idx().x;
                out[i] = read(rows, &mut own[i], i);
            }

            fn in_each_thread(device: &Device) -> Outcome {
                let rows = Vec::from_iter((0..THREADS).map(row));
                let (all, mut own) = (device.upload(&rows)?, device.upload(&rows)?);
                let mut out = device.zeros(THREADS)?;
                each::launch(device, Grid::new(1, THREADS), &all, &mut own, &mut out)?;
                let right = (0..THREADS).map(|i| read(&rows, &mut row(i), i));
                same(&out.to_vec()?, &Vec::from_iter(right))
            }

            cases!(in_each_thread);
        }
    )*};
}

copies! {
    whole(rows, _, i) {
        let row = rows[i];
        row.signs[i % 15] as u32 + row.words[i % 14] * row.pairs[i % 13][1] as u32 + row.words[2]
    }
    of_a_table(_, _, i) {
        let table = TABLES[i % 3];
        table[i % 14]
    }
    in_each_round(rows, _, i) {
        let mut sum = 0;
        for &row in &rows[..i] {
            if row.signs[0] < 0 {
                sum = sum * 3 + row.words[(sum % 14) as usize];
            }
        }
        sum
    }
    from_an_earlier_round(rows, _, i) {
        let (mut best, mut sum) = (rows[i].words, 0);
        for row in &rows[..i] {
            sum = sum * 3 + best[(sum % 14) as usize];
            if row.words[0] > best[0] {
                best = row.words;
            }
        }
        sum + best[i % 14]
    }
    from_two_rows(rows, _, i) {
        let mixed: [u32; 14] = core::array::from_fn(|at| rows[i / (1 + at % 2)].words[at]);
        mixed[i % 14]
    }
    shifted(rows, _, i) {
        let later: [u32; 13] = core::array::from_fn(|at| rows[i].words[at + 1]);
        let mut turned = rows[i].words;
        turned.rotate_left(1);
        later[i % 13] * turned[i % 14]
    }
    changed(rows, _, i) {
        let (mut always, mut sometimes) = (rows[i].words, rows[i].signs);
        always[5] = 1;
        if i % 2 == 0 {
            sometimes[i % 15] = 0;
        }
        always[i % 14] + sometimes[i % 15] as u32
    }
    original_changed(_, own, i) {
        let before = own.words;
        own.words[i % 14] = 0;
        before[i % 14]
    }
}
