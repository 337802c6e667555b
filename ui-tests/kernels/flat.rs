mod child;

pub use self::child::from_child;

pub fn shadowed(x: u32) -> u32 {
    x + 2000
}

fn private_in_one(x: u32) -> u32 {
    shadowed(x) + 30_000
}

impl super::Kind {
    pub fn weight(&self) -> u32 {
        match self {
            Self::Even => 0,
            Self::Odd(x) => private_in_one(*x),
        }
    }

    pub fn label(&self) -> String {
        self.weight().to_string()
    }
}
