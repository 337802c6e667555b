//! Measures how the compiler's time and memory grow, for inputs that grow in different ways.

use crate::measure::Contest;
use crate::report::goal;
use crate::times::Compiler;
use anyhow::Result;

/// Each round takes turns between the sizes, so that a change of the machine's pace meets both.
const ROUNDS: usize = if cfg!(debug_assertions) { 3 } else { 20 };

/// What grows, how many of it the smaller input has, and the source with so many.
type Shape = (&'static str, usize, fn(usize) -> String);

const SHAPES: &[Shape] = &[
    ("stages with checks, a branch and a loop", 20, |n| {
        staged("k", n)
    }),
    ("kernels", 10, |n| each(n, |i| staged(&format!("k{i}"), 2))),
    ("locals", 300, |n| {
        let locals = each(n, |i| format!("let v{} = v{i} * n ^ a;", i + 1));
        kernel(&format!("let v0 = a; {locals} a = v{n};"))
    }),
    ("stores", 100, |n| {
        kernel(&each(n, |i| format!("y[i * {n} + {i}] = a; a *= n;")))
    }),
    ("unrolled multiply-adds", 300, |n| {
        kernel(&format!(
            "let mut f = [a as f32; 16];
             #[unroll] for j in 0..{n} {{ f[j % 16] = f[j % 16].mul_add(f[(j + 5) % 16], j as f32); }}
             a = f.iter().sum::<f32>() as u32;"
        ))
    }),
    ("functions", 100, |n| {
        let functions = each(n, |i| format!("fn f{i}(a: u32) -> u32 {{ a * a ^ {i} }}"));
        functions + &kernel(&each(n, |i| format!("a = f{i}(a);")))
    }),
    ("glob imports", 100, |n| {
        let modules = each(n, |i| {
            format!(
                "mod m{i} {{ use super::*; pub fn f{i}(a: u32) -> u32 {{ a * a ^ {i} }} }}
                 use m{i}::*;"
            )
        });
        modules + &kernel(&each(n, |i| format!("a = f{i}(a);")))
    }),
    ("types with a method of one name", 100, |n| {
        let types = each(n, |i| {
            format!("struct S{i}(u32); impl S{i} {{ fn get(&self) -> u32 {{ self.0 ^ {i} }} }}")
        });
        types + &kernel(&each(n, |i| format!("a = S{i}(a).get() * n;")))
    }),
    ("impls of one trait for one type", 100, |n| {
        let impls = each(n, |i| {
            format!(
                "struct S{i}(u32);
                 impl From<S{i}> for u32 {{ fn from(s: S{i}) -> u32 {{ s.0 ^ {i} }} }}"
            )
        });
        impls + &kernel(&each(n, |i| format!("a = u32::from(S{i}(a)) * n;")))
    }),
    ("fields", 100, |n| {
        let [types, values, uses] = [
            each(n, |i| format!("f{i}: u32,")),
            each(n, |i| format!("f{i}: a ^ {i},")),
            each(n, |i| format!("a = a * n + s.f{i};")),
        ];
        format!("struct S {{ {types} }}") + &kernel(&format!("let s = S {{ {values} }}; {uses}"))
    }),
    ("counters of one loop", 50, |n| {
        let counters = each(n, |i| format!("let mut c{i} = i;"));
        let round = each(n, |i| format!("a ^= x[c{i}]; c{i} += {};", i + 1));
        kernel(&format!("{counters} for _ in 0..n {{ {round} }}"))
    }),
    ("divisions in a chain", 200, |n| {
        kernel(&each(n, |i| format!("a = a / (n + {i}) + x[{i}];")))
    }),
    ("states of an automaton", 100, |n| {
        let arms = each(n, |i| {
            format!(
                "{i} => a = if x[i] > {i} {{ {} }} else {{ {i} + 1 }},",
                i * 7 % n
            )
        });
        kernel(&format!(
            "for _ in 0..n {{ match a {{ {arms} _ => break }} }}"
        ))
    }),
    ("variables, live across as many branches", 50, |n| {
        let parts = [
            each(n, |i| format!("let mut v{i} = a ^ {i};")),
            each(n, |i| format!("if a & {i} == 1 {{ v{i} = x[i + {i}]; }}")),
            each(n, |i| format!("a ^= v{i};")),
        ];
        kernel(&parts.concat())
    }),
];

fn each(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|i| line(i) + "\n").collect()
}

fn kernel(body: &str) -> String {
    format!(
        "#[kernel] fn k(x: &[u32], y: &mut [u32], n: u32) {{
             let i = global_idx().x; let mut a = x[i];\n{body} y[i] = a; }}\n"
    )
}

fn staged(name: &str, stages: usize) -> String {
    let stage = |i| {
        format!(
            "let v = x[(i * {odd} + {i}) % x.len()];
             if v > acc {{ acc = acc.mul_add(v, {i}.5); }} else {{ y[i + {i}] = acc; }}
             for j in 0..n as usize {{ acc += x[j * {odd} + i] * v; }}",
            odd = 2 * i + 1
        )
    };
    format!(
        "#[kernel] fn {name}(x: &[f32], y: &mut [f32], n: u32) {{
             let (i, mut acc) = (global_idx().x, 0.0f32);\n{} y[i] = acc; }}",
        each(stages, stage)
    )
}

pub fn print(contests: &[&Contest]) -> Result<()> {
    let compiler = Compiler::build()?;
    for &(what, count, source) in SHAPES {
        let sources = [count, 10 * count].map(source);
        let mut means = [[0.0; 2]; 2];
        for _ in 0..ROUNDS {
            // Ten small runs last as long as a large one.
            for ((means, source), runs) in means.iter_mut().zip(&sources).zip([10, 1]) {
                for _ in 0..runs {
                    for (mean, figure) in means.iter_mut().zip(compiler.measure(source, contests)?)
                    {
                        *mean += figure / (ROUNDS * runs) as f64;
                    }
                }
            }
        }
        let [small, large] = means;
        for (at, measure) in ["time, ms", "memory, KiB"].into_iter().enumerate() {
            let (before, after) = (small[at], large[at]);
            goal(
                &format!("{count}, then {count}0 {what}: {measure}, at most 12x"),
                &format!("{before:.0} to {after:.0}, {:.1}x", after / before),
                after <= 12.0 * before,
            );
        }
    }
    Ok(())
}
