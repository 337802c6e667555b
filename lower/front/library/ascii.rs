// The classes and cases of ASCII.

impl u8 {
    pub fn is_ascii(&self) -> bool {
        *self < 128
    }

    pub fn is_ascii_digit(&self) -> bool {
        (b'0'..=b'9').contains(self)
    }

    pub fn is_ascii_lowercase(&self) -> bool {
        (b'a'..=b'z').contains(self)
    }

    pub fn is_ascii_uppercase(&self) -> bool {
        (b'A'..=b'Z').contains(self)
    }

    pub fn is_ascii_alphabetic(&self) -> bool {
        (b'a'..=b'z').contains(&(*self | 32))
    }

    pub fn is_ascii_alphanumeric(&self) -> bool {
        self.is_ascii_alphabetic() | self.is_ascii_digit()
    }

    pub fn is_ascii_hexdigit(&self) -> bool {
        (b'a'..=b'f').contains(&(*self | 32)) | self.is_ascii_digit()
    }

    pub fn is_ascii_graphic(&self) -> bool {
        (b'!'..=b'~').contains(self)
    }

    pub fn is_ascii_punctuation(&self) -> bool {
        self.is_ascii_graphic() & !self.is_ascii_alphanumeric()
    }

    pub fn is_ascii_control(&self) -> bool {
        (*self <= 31) | (*self == 127)
    }

    /// The vertical tab does not count.
    pub fn is_ascii_whitespace(&self) -> bool {
        (b'\t'..=b'\r').contains(self) & (*self != 11) | (*self == b' ')
    }

    pub fn to_ascii_lowercase(&self) -> u8 {
        intrinsics::select(self.is_ascii_uppercase(), *self | 32, *self)
    }

    pub fn to_ascii_uppercase(&self) -> u8 {
        intrinsics::select(self.is_ascii_lowercase(), *self & !32, *self)
    }

    pub fn make_ascii_lowercase(&mut self) {
        *self = self.to_ascii_lowercase();
    }

    pub fn make_ascii_uppercase(&mut self) {
        *self = self.to_ascii_uppercase();
    }

    pub fn eq_ignore_ascii_case(&self, other: &u8) -> bool {
        self.to_ascii_lowercase() == other.to_ascii_lowercase()
    }
}
