//! Expressions of several lines, each of which can panic in one way.

#[rustfmt::skip]
pub fn panics(case: usize, x: &[usize], mut n: usize, zero: usize) -> usize {
    match case {
        0 => n
            /
            zero,
        1 => (
            n
            % zero),
        2 => [
            n, 1].len().min(
            3) as usize
            / &zero,
        3 => x
            [
            n],
        4 => 1 + [
            1, 2][n],
        5 => x
            [
            n..].len(),
        6 => x.get(n)
            .unwrap()
            + 1,
        7 => *(
            Option::
            unwrap(
            x.get(n))),
        _ => {
            n
                /= zero;
            n
        }
    }
}
