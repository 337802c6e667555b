use isowave::prelude::*;

#[device]
mod text {
    pub trait Escape {
        fn escape_ascii(self) -> u32;
    }

    impl Escape for u8 {
        fn escape_ascii(self) -> u32 {
            0
        }
    }
}

#[kernel]
fn calls(byte: u8) {
    use text::Escape;
    let _ = (byte.escape_ascii(), Escape::escape_ascii(byte));
}

fn main() {}
