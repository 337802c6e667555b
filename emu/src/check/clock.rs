//! Vector clocks over millions of threads.
//!
//! A clock is an immutable Patricia tree (Okasaki and Gill, "Fast Mergeable Integer Maps"). Clocks
//! share what they have in common, so a copy is free, and a join costs only their difference.

use std::rc::Rc;

/// A time for each key, zero unless raised.
#[derive(Clone, Default)]
pub struct Clock(Option<Rc<Node>>);

struct Node {
    /// A leaf's key, or any key below a branch.
    key: u64,
    /// The highest bit in which the keys below differ; zero in a leaf.
    bit: u64,
    time: u32,
    sides: [Clock; 2],
}

impl Clock {
    pub fn is_zero(&self) -> bool {
        self.0.is_none()
    }

    pub fn get(&self, key: u64) -> u32 {
        let mut clock = self;
        while let Some(node) = &clock.0 {
            if node.key == key && node.bit == 0 {
                return node.time;
            }
            clock = &node.sides[usize::from(key & node.bit != 0)];
        }
        0
    }

    pub fn raise(&mut self, key: u64, time: u32) {
        if time > self.get(key) {
            self.join(&Self(Some(Rc::new(Node {
                key,
                bit: 0,
                time,
                sides: Default::default(),
            }))));
        }
    }

    pub fn join(&mut self, other: &Self) {
        if !other.is_zero() {
            *self = self.joined(other);
        }
    }

    fn is(&self, other: &Self) -> bool {
        self.0.as_ref().map(Rc::as_ptr) == other.0.as_ref().map(Rc::as_ptr)
    }

    fn joined(&self, other: &Self) -> Self {
        let (a, b) = match (&self.0, &other.0) {
            (Some(a), Some(b)) if a.bit < b.bit => return other.joined(self),
            (Some(a), Some(b)) if !Rc::ptr_eq(a, b) => (a, b),
            (None, _) => return other.clone(),
            _ => return self.clone(),
        };
        let parting = (a.key ^ b.key).checked_ilog2().map_or(0, |log| 1 << log);
        let bit = parting.max(a.bit);
        if bit == 0 {
            return if a.time >= b.time { self } else { other }.clone();
        }
        let side = usize::from(b.key & bit != 0);
        let mut sides = if bit > a.bit {
            let mut sides = <[Self; 2]>::default();
            sides[1 - side] = self.clone();
            sides
        } else {
            a.sides.clone()
        };
        if bit == b.bit {
            sides[0].join(&b.sides[0]);
            sides[1].join(&b.sides[1]);
        } else {
            sides[side].join(other);
        }
        let unchanged = |node: &Node| sides[0].is(&node.sides[0]) && sides[1].is(&node.sides[1]);
        if unchanged(b) {
            other.clone()
        } else if unchanged(a) {
            self.clone()
        } else {
            Self(Some(Rc::new(Node {
                key: a.key,
                bit,
                time: 0,
                sides,
            })))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Clock;

    #[test]
    fn clocks_agree_with_arrays() {
        let mut rng = fastrand::Rng::with_seed(1);
        let keys: [u64; 48] =
            std::array::from_fn(|i| (rng.u64(..) << 6 | i as u64) >> (i % 2 * 40));
        let mut clocks = vec![(Clock::default(), [0; 48]); 6];
        for step in 0..3000 {
            let (other, expected) = clocks[rng.usize(..6)].clone();
            let (clock, times) = &mut clocks[rng.usize(..6)];
            match rng.usize(..60) {
                index @ ..48 => {
                    let time = rng.u32(..=step);
                    clock.raise(keys[index], time);
                    times[index] = times[index].max(time);
                }
                48 => (*clock, *times) = (Clock::default(), [0; 48]),
                _ => {
                    clock.join(&other);
                    *times = std::array::from_fn(|i| times[i].max(expected[i]));
                }
            }
            assert_eq!(keys.map(|key| clock.get(key)), *times);
        }
    }
}
