// The combinators of `Option`, `Result` and `bool`.

impl bool {
    pub fn then<T, F: FnOnce() -> T>(self, make: F) -> Option<T> {
        if self { Some(make()) } else { None }
    }

    pub fn then_some<T>(self, value: T) -> Option<T> {
        if self { Some(value) } else { None }
    }
}

impl<T> Option<T> {
    pub fn map_or_else<U, D: FnOnce() -> U, F: FnOnce(T) -> U>(self, default: D, change: F) -> U {
        match self {
            Some(value) => change(value),
            None => default(),
        }
    }

    pub fn map_or<U, F: FnOnce(T) -> U>(self, default: U, change: F) -> U {
        self.map_or_else(|| default, change)
    }

    pub fn is_some_and(self, holds: impl FnOnce(T) -> bool) -> bool {
        self.map_or(false, holds)
    }

    pub fn is_none_or(self, holds: impl FnOnce(T) -> bool) -> bool {
        self.map_or(true, holds)
    }

    pub fn unwrap_or_else<F: FnOnce() -> T>(self, default: F) -> T {
        self.map_or_else(default, |value| value)
    }

    pub fn unwrap_or_default(self) -> T {
        self.unwrap_or_else(|| Default::default())
    }

    pub fn and<U>(self, other: Option<U>) -> Option<U> {
        if self.is_some() { other } else { None }
    }

    pub fn and_then<U, F: FnOnce(T) -> Option<U>>(self, follow: F) -> Option<U> {
        follow(self?)
    }

    pub fn or(self, other: Option<T>) -> Option<T> {
        if self.is_some() { self } else { other }
    }

    pub fn or_else<F: FnOnce() -> Option<T>>(self, other: F) -> Option<T> {
        if self.is_some() { self } else { other() }
    }

    pub fn xor(self, other: Option<T>) -> Option<T> {
        if self.is_some() && other.is_some() {
            None
        } else {
            self.or(other)
        }
    }

    pub fn filter<P: FnOnce(&T) -> bool>(self, keeps: P) -> Option<T> {
        let value = self?;
        keeps(&value).then_some(value)
    }

    pub fn zip<U>(self, other: Option<U>) -> Option<(T, U)> {
        Some((self?, other?))
    }

    pub fn ok_or<E>(self, error: E) -> Result<T, E> {
        self.ok_or_else(|| error)
    }

    pub fn ok_or_else<E, F: FnOnce() -> E>(self, error: F) -> Result<T, E> {
        match self {
            Some(value) => Ok(value),
            None => Err(error()),
        }
    }

    pub fn as_ref(&self) -> Option<&T> {
        match self {
            Some(value) => Some(value),
            None => None,
        }
    }

    pub fn as_mut(&mut self) -> Option<&mut T> {
        match self {
            Some(value) => Some(value),
            None => None,
        }
    }

    pub fn iter(&self) -> Once<&T> {
        self.as_ref().into_iter()
    }

    pub fn take(&mut self) -> Option<T> {
        mem::replace(self, None)
    }

    pub fn replace(&mut self, value: T) -> Option<T> {
        mem::replace(self, Some(value))
    }

    pub fn insert(&mut self, value: T) -> &mut T {
        *self = None;
        self.get_or_insert(value)
    }

    pub fn get_or_insert(&mut self, value: T) -> &mut T {
        self.get_or_insert_with(|| value)
    }

    pub fn get_or_insert_with<F: FnOnce() -> T>(&mut self, make: F) -> &mut T {
        if self.is_none() {
            *self = Some(make());
        }
        self.as_mut().unwrap()
    }
}

impl<T> Option<&T> {
    pub fn copied(self) -> Option<T> {
        Some(*self?)
    }

    pub fn cloned(self) -> Option<T> {
        Some(Clone::clone(self?))
    }
}

impl<T> Option<&mut T> {
    pub fn copied(self) -> Option<T> {
        Some(*self?)
    }
}

impl<T> Option<Option<T>> {
    pub fn flatten(self) -> Option<T> {
        self?
    }
}

impl<T, E> Result<T, E> {
    pub fn map_or_else<U, D: FnOnce(E) -> U, F: FnOnce(T) -> U>(self, recover: D, change: F) -> U {
        match self {
            Ok(value) => change(value),
            Err(error) => recover(error),
        }
    }

    pub fn map_or<U, F: FnOnce(T) -> U>(self, default: U, change: F) -> U {
        self.map_or_else(|_| default, change)
    }

    pub fn is_ok(&self) -> bool {
        matches!(*self, Ok(_))
    }

    pub fn is_err(&self) -> bool {
        matches!(*self, Err(_))
    }

    pub fn is_ok_and(self, holds: impl FnOnce(T) -> bool) -> bool {
        self.map_or(false, holds)
    }

    pub fn ok(self) -> Option<T> {
        self.map_or(None, Some)
    }

    pub fn err(self) -> Option<E> {
        self.map_or_else(Some, |_| None)
    }

    pub fn map<U, F: FnOnce(T) -> U>(self, change: F) -> Result<U, E> {
        self.and_then(|value| Ok(change(value)))
    }

    pub fn map_err<G, F: FnOnce(E) -> G>(self, change: F) -> Result<T, G> {
        self.or_else(|error| Err(change(error)))
    }

    pub fn and<U>(self, other: Result<U, E>) -> Result<U, E> {
        self.and_then(|_| other)
    }

    pub fn and_then<U, F: FnOnce(T) -> Result<U, E>>(self, follow: F) -> Result<U, E> {
        self.map_or_else(Err, follow)
    }

    pub fn or<G>(self, other: Result<T, G>) -> Result<T, G> {
        self.or_else(|_| other)
    }

    pub fn or_else<G, F: FnOnce(E) -> Result<T, G>>(self, recover: F) -> Result<T, G> {
        self.map_or_else(recover, Ok)
    }

    pub fn unwrap(self) -> T {
        self.expect("called `Result::unwrap()` on an `Err` value")
    }

    pub fn expect(self, message: &str) -> T {
        self.ok().expect(message)
    }

    pub fn unwrap_err(self) -> E {
        self.err()
            .expect("called `Result::unwrap_err()` on an `Ok` value")
    }

    pub fn unwrap_or(self, default: T) -> T {
        self.map_or(default, |value| value)
    }

    pub fn unwrap_or_else<F: FnOnce(E) -> T>(self, recover: F) -> T {
        self.map_or_else(recover, |value| value)
    }

    pub fn unwrap_or_default(self) -> T {
        self.unwrap_or_else(|_| Default::default())
    }
}

impl<T: PartialEq, E: PartialEq> PartialEq for Result<T, E> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Ok(a), Ok(b)) => *a == *b,
            (Err(a), Err(b)) => *a == *b,
            _ => false,
        }
    }
}
