use super::*;

pub fn from_child(x: u32) -> u32 {
    private_in_one(x) + super::super::BASE
}
