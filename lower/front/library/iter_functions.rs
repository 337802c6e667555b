// `core::iter`'s functions.

pub fn once<T>(item: T) -> Once<T> {
    Once { item: Some(item) }
}

pub fn repeat<T>(item: T) -> Repeat<T> {
    Repeat { item }
}

pub fn from_fn<T, F: FnMut() -> Option<T>>(make: F) -> FromFn<F> {
    FromFn { make }
}

pub fn successors<T, F: FnMut(&T) -> Option<T>>(item: Option<T>, follow: F) -> Successors<T, F> {
    Successors { item, follow }
}

pub fn zip<A: IntoIterator, B: IntoIterator>(first: A, second: B) -> Zip<A::IntoIter, B::IntoIter> {
    first.into_iter().zip(second)
}
