//! Structs, methods, auto-deref, operators and derives.

use crate::prelude::*;

#[device]
mod shapes {
    use core::ops::{Add, AddAssign, Deref, DerefMut, Index, IndexMut, Mul, Neg};

    #[derive(Clone, Copy, PartialEq, Default)]
    pub struct Point {
        pub x: i32,
        pub y: i32,
    }

    #[derive(Clone, Copy, PartialEq, Default)]
    pub struct Body {
        pub tag: u8,
        pub at: Point,
        pub mass: f32,
        pub trail: [u16; 3],
    }

    pub struct Wrapper(pub Body);

    pub struct Unit;

    pub type Pair = (Point, Point);

    impl Point {
        pub const ORIGIN: Self = Self { x: 0, y: 0 };

        pub const fn new(x: i32, y: i32) -> Self {
            Self { x, y }
        }

        pub fn dot(&self, other: &Self) -> i32 {
            self.x * other.x + self.y * other.y
        }

        pub fn turn(&mut self) -> &mut Self {
            *self = Self::new(-self.y, self.x);
            self
        }

        pub fn moved(mut self, by: i32) -> Self {
            self.x += by;
            self
        }
    }

    impl Unit {
        pub fn seven(&self) -> i32 {
            7
        }
    }

    impl Add for Point {
        type Output = Point;
        fn add(self, other: Point) -> Point {
            Point::new(self.x + other.x, self.y + other.y)
        }
    }

    impl Mul<i32> for Point {
        type Output = Point;
        fn mul(self, by: i32) -> Point {
            Point::new(self.x * by, self.y * by)
        }
    }

    impl Mul<Point> for Point {
        type Output = i32;
        fn mul(self, other: Point) -> i32 {
            self.dot(&other)
        }
    }

    impl Mul<Point> for i32 {
        type Output = Point;
        fn mul(self, point: Point) -> Point {
            point * (self + 1)
        }
    }

    impl Neg for Point {
        type Output = Point;
        fn neg(self) -> Point {
            self * -1
        }
    }

    impl AddAssign for Point {
        fn add_assign(&mut self, other: Point) {
            *self = *self + other + Point::new(0, 1);
        }
    }

    impl Index<bool> for Point {
        type Output = i32;
        fn index(&self, second: bool) -> &i32 {
            if second { &self.y } else { &self.x }
        }
    }

    impl IndexMut<bool> for Point {
        fn index_mut(&mut self, second: bool) -> &mut i32 {
            if second { &mut self.y } else { &mut self.x }
        }
    }

    impl Deref for Wrapper {
        type Target = Body;
        fn deref(&self) -> &Body {
            &self.0
        }
    }

    impl DerefMut for Wrapper {
        fn deref_mut(&mut self) -> &mut Body {
            self.0.tag += 1;
            &mut self.0
        }
    }
}

use shapes::{Body, Pair, Point, Unit, Wrapper};

#[device]
const CORNERS: [Point; 3] = [Point::ORIGIN, Point::new(3, -4), Point { y: 9, x: 8 }];

#[device]
fn fields_and_updates(a: u32, b: u32) -> [i32; 6] {
    let mut order = 0;
    let at = Point {
        y: {
            order = order * 10 + 1;
            a as i32
        },
        x: {
            order = order * 10 + 2;
            b as i32
        },
    };
    let first = Body {
        at,
        tag: 3,
        ..Body::default()
    };
    let mut bodies = [first, Body { mass: 2.5, ..first }, first.clone()];
    bodies[a as usize % 3].trail[b as usize % 3] = 500;
    bodies[b as usize % 3].at.y += CORNERS[a as usize % 3].y;
    let Body {
        at: Point { x, y: second },
        trail: [head, ..],
        ..
    } = bodies[1];
    let equal = (bodies[0] == bodies[2]) as i32 + 2 * (at != Point::ORIGIN) as i32;
    [
        order,
        x,
        second,
        head as i32,
        equal,
        bodies[a as usize % 2].mass as i32,
    ]
}

#[device]
fn methods_and_operators(a: u32, b: u32) -> [i32; 6] {
    let (mut p, q): Pair = (Point::new(a as i32, 5), Point::new(-2, b as i32));
    p.turn().turn().x += 1;
    p += -q * 3 + 2i32 * p.moved(4);
    p[a > b] ^= q[a & 1 == 1];
    let mut wrapper = Wrapper(Body::default());
    wrapper.at = p;
    wrapper.at.turn();
    let twice = &&wrapper;
    [
        p.x,
        p.y,
        p * q,
        twice.at.dot(&q),
        wrapper.tag as i32,
        Unit.seven() + Point::dot(&p, &p),
    ]
}

differential!(fields_and_updates, methods_and_operators => [i32; 6]);
