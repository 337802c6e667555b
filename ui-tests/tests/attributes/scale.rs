//! Many names in one kernel, and long chains of calls, stay within rustc's recursion limit.

use crate::agrees;
use isowave::prelude::*;

macro_rules! many_names {
    ($($name:ident)+) => {
        $(
            #[device]
            const $name: u32 = 3;
        )+

        #[device]
        fn names_them_all(mut x: u32) -> u32 {
            $(x += $name;)+
            x
        }

        #[kernel]
        fn kernel_names_them_all(values: &mut [u32]) {
            if global_idx().x == 0 {
                $(values[0] += $name;)+
            }
        }
    };
}

many_names! {
    AA AB AC AD AE AF AG AH AI AJ AK AL AM AN AO AP AQ AR AS AT BA BB BC BD BE BF BG BH BI BJ BK
    BL BM BN BO BP BQ BR BS BT CA CB CC CD CE CF CG CH CI CJ CK CL CM CN CO CP CQ CR CS CT DA DB
    DC DD DE DF DG DH DI DJ DK DL DM DN DO DP DQ DR DS DT EA EB EC ED EE EF EG EH EI EJ EK EL EM
    EN EO EP EQ ER ES ET FA FB FC FD FE FF FG FH FI FJ FK FL FM FN FO FP FQ FR FS FT GA GB GC GD
    GE GF GG GH GI GJ GK GL GM GN GO GP GQ GR GS GT HA HB HC HD HE HF HG HH HI HJ HK HL HM HN HO
    HP HQ HR HS HT IA IB IC ID IE IF IG IH II IJ IK IL IM IN IO IP IQ IR IS IT JA JB JC JD JE JF
    JG JH JI JJ JK JL JM JN JO JP JQ JR JS JT
}

#[test]
fn two_hundred_names() {
    assert_eq!(names_them_all(0), 600);
    agrees!(names_them_all);
    crate::gives!(kernel_names_them_all, [600, 1, 2, 3, 10, 77]);
}

macro_rules! each_calls_the_next {
    ($last:ident) => {
        #[device]
        fn $last(x: u32) -> u32 {
            x
        }
    };
    ($name:ident $next:ident $($rest:ident)*) => {
        #[device]
        fn $name(x: u32) -> u32 {
            $next(x) + 1
        }
        each_calls_the_next!($next $($rest)*);
    };
}

each_calls_the_next! {
    faa fab fac fad fae faf fag fah fai faj fak fal fam fan fao fap faq far fas fat fba fbb fbc
    fbd fbe fbf fbg fbh fbi fbj fbk fbl fbm fbn fbo fbp fbq fbr fbs fbt fca fcb fcc fcd fce fcf
    fcg fch fci fcj fck fcl fcm fcn fco fcp fcq fcr fcs fct fda fdb fdc fdd fde fdf fdg fdh fdi
    fdj fdk fdl fdm fdn fdo fdp fdq fdr fds fdt fea feb fec fed fee fef feg feh fei fej fek fel
    fem fen feo fep feq fer fes fet
}

#[test]
fn calls_a_hundred_deep() {
    assert_eq!(faa(0), 99);
    agrees!(faa);
}
