//! The compiler's error messages, as users see them.
