// Conversions.

pub trait From<T> {
    fn from(value: T) -> Self;
}

pub trait Into<T> {
    fn into(self) -> T;
}

impl<T> From<T> for T {
    fn from(value: T) -> T {
        value
    }
}

impl<T, U: From<T>> Into<U> for T {
    fn into(self) -> U {
        From::from(self)
    }
}

/// Two different scalars. rustc allows only the conversions that lose nothing.
trait Widens<To> {}

impl<T: Widens<U>, U: Scalar> From<T> for U {
    fn from(value: T) -> U {
        value as U
    }
}
