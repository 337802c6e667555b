// Sums and products of the items of an iterator.

pub trait Sum<A = Self> {
    fn sum<I: Iterator<Item = A>>(items: I) -> Self;
}

pub trait Product<A = Self> {
    fn product<I: Iterator<Item = A>>(items: I) -> Self;
}

/// A sum of floats starts at -0, which leaves every number as it is.
fn additive_identity<T>() -> T {
    (-0.0f32) as T
}

// Unlike the library's `+`, the trait's method follows the caller's `fast_math`.
impl<T: Numeric> Sum<T> for T {
    fn sum<I: Iterator<Item = T>>(items: I) -> T {
        items.fold(additive_identity::<T>(), |total, item| Add::add(total, item))
    }
}

impl<T: Numeric> Sum<&T> for T {
    fn sum<I: Iterator<Item = &T>>(items: I) -> T {
        items.fold(additive_identity::<T>(), |total, item| Add::add(total, *item))
    }
}

impl<T: Numeric> Product<T> for T {
    fn product<I: Iterator<Item = T>>(items: I) -> T {
        items.fold(1u8 as T, |total, item| total * item)
    }
}

impl<T: Numeric> Product<&T> for T {
    fn product<I: Iterator<Item = &T>>(items: I) -> T {
        items.fold(1u8 as T, |total, item| total * *item)
    }
}

impl<const B: bool> Sum<Half<B>> for Half<B> {
    fn sum<I: Iterator<Item = Half<B>>>(items: I) -> Half<B> {
        Half::from_f32(items.fold(-0.0f32, |total, item| total + item.to_f32()))
    }
}

impl<const B: bool> Sum<&Half<B>> for Half<B> {
    fn sum<I: Iterator<Item = &Half<B>>>(items: I) -> Half<B> {
        Half::from_f32(items.fold(-0.0f32, |total, item| total + item.to_f32()))
    }
}

impl<const B: bool> Product<Half<B>> for Half<B> {
    fn product<I: Iterator<Item = Half<B>>>(items: I) -> Half<B> {
        Half::from_f32(items.fold(1.0f32, |total, item| total * item.to_f32()))
    }
}

impl<const B: bool> Product<&Half<B>> for Half<B> {
    fn product<I: Iterator<Item = &Half<B>>>(items: I) -> Half<B> {
        Half::from_f32(items.fold(1.0f32, |total, item| total * item.to_f32()))
    }
}
