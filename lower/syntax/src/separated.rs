//! Walks `syn`'s separated lists. Their own `iter` allocates, and is slow to build.

use syn::punctuated::{Pair, Pairs, PairsMut, Punctuated};

pub trait Separated<T, P> {
    fn values(&self) -> Values<Pairs<'_, T, P>>;
    fn values_mut(&mut self) -> Values<PairsMut<'_, T, P>>;
}

impl<T, P> Separated<T, P> for Punctuated<T, P> {
    fn values(&self) -> Values<Pairs<'_, T, P>> {
        Values(self.pairs())
    }

    fn values_mut(&mut self) -> Values<PairsMut<'_, T, P>> {
        Values(self.pairs_mut())
    }
}

#[derive(Clone)]
pub struct Values<I>(I);

impl<T, P, I: Iterator<Item = Pair<T, P>>> Iterator for Values<I> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        match self.0.next() {
            Some(Pair::Punctuated(value, _) | Pair::End(value)) => Some(value),
            None => None,
        }
    }
}
