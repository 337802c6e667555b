//! Branches, loops, patterns and the order of evaluation.

case! { labels_and_early_returns:
    fn find(limit: i64) -> i64 {
        for i in 0..10 {
            if i * i > limit {
                return i;
            }
        }
        -1
    }
    fn run(x: i64) -> i64 {
        let mut total = find(x);
        'outer: for i in 0..5 {
            let mut fresh = 1;
            for i in i..=6u8 {
                match i {
                    2 => continue 'outer,
                    5 if x > 2 => break 'outer,
                    _ => fresh += i as i64,
                }
            }
            total += fresh;
        }
        let mut n = 0;
        let found = loop {
            n += 1;
            if n > x.min(9) { break n * 2 }
        };
        let block = 'early: {
            if x == 1 { break 'early 10 }
            20
        };
        while n > 0 {
            n -= 2;
            if n == 3 { continue }
            total += n;
        }
        total + found + block
    }
}

case! { ranges_stop_at_the_edge_of_their_type:
    fn run(x: i64) -> i64 {
        let (mut hash, step) = (0i64, (x as usize % 5 + 1) * 60);
        let mut mix = |value: i64| hash = hash.wrapping_mul(31).wrapping_add(value);
        for i in 250..=255u8 { mix(i as i64) }
        for i in 252..=x as u8 { if i & 1 == 1 { continue } mix(i as i64) }
        for i in i64::MAX - 2..=i64::MAX - (x & 3) { mix(i) }
        for i in -2..=x as i8 % 4 { mix(i as i64) }
        let mut used = 1..=1;
        used.next();
        for i in used { mix(i) }
        for i in (3..255u8).step_by(step) { mix(i as i64) }
        for i in (-128..127i8).step_by(step) { mix(i as i64) }
        for i in (-128..=127i8).step_by(step) { mix(i as i64) }
        for i in (0..=3u32).rev() { mix(i as i64) }
        for i in (x..x + 3).rev() { mix(i) }
        for i in (0..10).rev().step_by(3) { mix(i) }
        for (n, i) in (5..x.min(8)).enumerate() { mix(n as i64 * i) }
        for i in 7.. { if i > 9 { break } mix(i) }
        let mut odd = (1..12).step_by(2);
        mix(odd.next().unwrap());
        for i in odd { mix(i) }
        hash
    }
}

case! { evaluation_order:
    fn note(log: &mut i64, digit: i64) -> usize {
        *log = *log * 10 + digit;
        digit as usize % 2
    }
    fn run(x: i64) -> i64 {
        let (mut log, mut a) = (0, [0usize; 2]);
        a[note(&mut log, 1)] = note(&mut log, 2);
        a[note(&mut log, 3)] += note(&mut log, 4);
        let _ = x > 0 || note(&mut log, 5) > 0;
        let mut y = x;
        let sum = y + { y = 5; y };
        y += { y = 7; 1 };
        let (mut p, mut q) = (1, 2);
        (p, q) = (q, p);
        [a[0], _] = [9, 9];
        log + sum + y + p * 3 + q + a[0] as i64
    }
}

case! { patterns:
    const SEVEN: i64 = 7;
    enum Shape { Dot, Line(i64), Box { w: i64, h: i64 } }
    fn area(shape: &Shape) -> i64 {
        use Shape::*;
        match shape {
            Dot => 0,
            Line(n) | Box { w: n, h: 0 } => *n,
            Box { w, h } => w + h * 2,
        }
    }
    fn ends(values: &[i64]) -> i64 {
        match values {
            [] => 0,
            [1] => -1,
            [only] => *only,
            [first, rest @ .., last] => first - last + rest.len() as i64,
        }
    }
    fn run(x: i64) -> i64 {
        let class = match x { i64::MIN..0 => 1, 0 | 1 => 2, n @ 2..=3 => n * 5, SEVEN => 4, _ => 5 };
        let retried = match (x, 3) { (n, _) | (_, n) if n == 3 => 100, _ => 0 };
        let mut shape = match x { 0 => Shape::Dot, 1 => Shape::Line(4), _ => Shape::Box { w: x, h: x & 1 } };
        if let Shape::Line(n) = &mut shape { *n += 1 }
        let all = [x, 2, 3, 4];
        let [head, .., tail] = all;
        let [_, middle @ .., _] = all;
        let Some(half) = (if x % 2 == 0 { Some(x / 2) } else { None }) else { return class + area(&shape) + retried };
        let chained = if let Shape::Box { w, .. } = shape && w > 0 && let 1 = half { 1 } else { 2 };
        class + area(&shape) + ends(&all[..x as usize % 5]) + head + tail + middle[1] + half + chained
            + matches!(x, 1..=2 if x != 1) as i64 + retried
    }
}

case! { question_mark:
    enum Fault { Small, Odd(i64) }
    impl From<u8> for Fault {
        fn from(code: u8) -> Self { Self::Odd(code.into()) }
    }
    fn even(x: i64) -> Result<i64, u8> { if x % 2 == 0 { Ok(x) } else { Err(3) } }
    fn checked(x: i64) -> Result<i64, Fault> {
        if x < 0 { return Err(Fault::Small) }
        Ok(even(x)? + 1)
    }
    fn second(values: &[i64]) -> Option<i64> { Some(values.get(1)? + 1) }
    fn run(x: i64) -> i64 {
        let mut stack = Some(3);
        let mut total = second(&[x, 5][..1 + (x & 1) as usize]).unwrap_or(-9);
        while let Some(n) = stack {
            total += n;
            stack = (n as u8).checked_sub(1).map(|n| n as i64);
        }
        total + match checked(x) { Ok(n) => n, Err(Fault::Small) => -1, Err(Fault::Odd(n)) => n * 10 }
    }
}

case! { long_matches_of_constants:
    const FAR: i64 = -5_000_000_000;
    #[derive(Clone, Copy)]
    enum Step { A = -3, B, C, D = 4, E, F, G, H, I, J = 20 }
    enum Token { A, B, C, D, E, F, G, H, Short(u8), Long(u8) }
    fn with_holes(key: i8) -> i16 {
        match key { -128 => -1, -127..-120 | 3 => -300, 0..=4 => 7, 2 | 6 => 8, 9 => 9, 11 => i16::MIN, 13 => 1, 100 => 2, 127 => 3, _ => { 44 } }
    }
    fn without_default(key: u8) -> char {
        match key { 0 => 'a', 1 => 'é', 2 => '€', 3 => 'd', 4..=9 => 'e', 10 => 'f', 12 => 'g', 11 => 'h', 13..=255 => '😀' }
    }
    fn with_more_arms(key: i64) -> f32 {
        match key {
            -2 => 0.5, -1 => -0.0, 0 => 1e30, 1 => f32::MAX, 2 => 3.0, 3 => 4.0, 4 => 5.0, 5 => 6.0, 6 => -7.0,
            FAR => 8.0, 7 if key > 0 => 9.0, 9 => return 10.0, other => other as f32,
        }
    }
    fn with_holes_and_more_arms(key: u32) -> u8 {
        match key { 0 => 1, 1 => 2, 2 => 3, 3 => 4, 5 => 5, 6 => 6, 7 => 7, 8 => 8, 9 => 9, other => other as u8 ^ 99 }
    }
    fn at_the_top(key: u64) -> i64 {
        const TOP: u64 = u64::MAX - 20;
        const NEXT: u64 = u64::MAX - 9;
        match key { u64::MAX => FAR, NEXT => 1, TOP..NEXT => 2, 0xffff_ffff_ffff_fffe => 3, 0xffff_ffff_ffff_fffd => 4,
            0xffff_ffff_ffff_fffc => 5, 0xffff_ffff_ffff_fffb => 6, 0xffff_ffff_ffff_fffa => 7, _ => -8 }
    }
    fn of_letters(key: char) -> u64 {
        match &&key { 'a' => 1, 'b' => 2, 'c' => 3, 'd' => 4, 'e' => 5, 'f'..='k' => 6, &&'A' => 7, '0' => u64::MAX, _ => 0 }
    }
    fn of_variants(step: Step) -> f64 {
        use Step::*;
        match step { J => 0.1, A => 2.0, B | I => 3.0, C => 4.0, D => 5.0, E => 6.0, F => 7.0, G => 8.0, H => -9.0 }
    }
    fn of_variants_with_fields(token: &Token) -> i8 {
        use Token::*;
        match token { A => -1, B => 2, C => 3, D => 4, E => 5, F => 6, G => 7, H => -128, Short(..) => 9, Long(3) => 10, Long(n) => *n as i8 }
    }
    fn of_slices(key: &[u8]) -> u8 {
        match key { [] => 1, [0] => 2, [1] => 3, [2] => 4, [3] => 5, [4] => 6, [5] => 7, [6, 6] => 8, [7, ..] => 9, _ => 10 }
    }
    fn run(x: i64) -> i64 {
        let steps = [Step::A, Step::B, Step::C, Step::D, Step::E, Step::F, Step::G, Step::H, Step::I, Step::J];
        let tokens = [Token::A, Token::B, Token::C, Token::D, Token::E, Token::F, Token::G, Token::H, Token::Short(3), Token::Long(3), Token::Long(77)];
        let mut all = with_more_arms(FAR + x) as i64;
        for key in x - 130..x + 130 {
            let results = [
                with_holes(key as i8) as i64,
                without_default(key as u8) as i64,
                with_more_arms(key).to_bits() as i64,
                with_holes_and_more_arms(key as u32) as i64,
                at_the_top(key as u64),
                of_slices(&[key as u8; 2][..key as usize % 3]) as i64,
                of_letters(key as u8 as char) as i64,
                of_variants(steps[key as usize % 10]).to_bits() as i64,
                of_variants_with_fields(&tokens[key as usize % 11]) as i64,
            ];
            all = results.iter().fold(all, |all, &own| all.wrapping_mul(31).wrapping_add(own));
        }
        all
    }
}
