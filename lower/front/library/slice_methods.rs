// Methods of slices and arrays that are built on indexing. Those that stay inside check nothing.

impl<T> [T] {
    pub fn first(&self) -> Option<&T> {
        self.get(0usize)
    }

    pub fn first_mut(&mut self) -> Option<&mut T> {
        self.get_mut(0usize)
    }

    pub fn last(&self) -> Option<&T> {
        self.get(self.len() - 1)
    }

    pub fn last_mut(&mut self) -> Option<&mut T> {
        self.get_mut(self.len() - 1)
    }

    pub fn split_first(&self) -> Option<(&T, &[T])> {
        Some((self.first()?, intrinsics::part(self, 1, self.len() - 1)))
    }

    pub fn split_last(&self) -> Option<(&T, &[T])> {
        Some((self.last()?, intrinsics::part(self, 0, self.len() - 1)))
    }

    pub fn split_first_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        Some((
            self.first_mut()?,
            intrinsics::part_mut(self, 1, self.len() - 1),
        ))
    }

    pub fn split_last_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        Some((
            self.last_mut()?,
            intrinsics::part_mut(self, 0, self.len() - 1),
        ))
    }

    pub fn split_at(&self, mid: usize) -> (&[T], &[T]) {
        if intrinsics::checked() {
            assert!(mid <= self.len(), "mid > len");
        }
        (intrinsics::part(self, 0, mid), self.get_unchecked(mid..))
    }

    pub fn split_at_mut(&mut self, mid: usize) -> (&mut [T], &mut [T]) {
        intrinsics::same(self.split_at(mid))
    }

    pub fn split_at_checked(&self, mid: usize) -> Option<(&[T], &[T])> {
        Some((
            self.get(..mid)?,
            intrinsics::part(self, mid, self.len() - mid),
        ))
    }

    pub fn first_chunk<const N: usize>(&self) -> Option<&[T; N]> {
        if N <= self.len() {
            Some(intrinsics::same(intrinsics::element(self, 0)))
        } else {
            None
        }
    }

    pub fn as_chunks<const N: usize>(&self) -> (&[[T; N]], &[T]) {
        assert!(N != 0, "chunk size must be non-zero");
        let (count, rest) = (self.len() / N, self.len() % N);
        (
            intrinsics::same(intrinsics::part(self, 0, count)),
            intrinsics::part(self, count * N, rest),
        )
    }

    pub fn as_chunks_mut<const N: usize>(&mut self) -> (&mut [[T; N]], &mut [T]) {
        intrinsics::same(self.as_chunks::<N>())
    }

    pub fn contains(&self, wanted: &T) -> bool {
        any_position::<T, T, _>(self.len(), |at| *intrinsics::element(self, at) == *wanted)
    }

    pub fn starts_with(&self, prefix: &[T]) -> bool {
        prefix.len() <= self.len() && *prefix == *intrinsics::part(self, 0, prefix.len())
    }

    pub fn ends_with(&self, suffix: &[T]) -> bool {
        let len = suffix.len();
        len <= self.len() && *suffix == *intrinsics::part(self, self.len() - len, len)
    }

    pub fn fill(&mut self, value: T) {
        self.fill_with(|| Clone::clone(&value));
    }

    pub fn fill_with<F: FnMut() -> T>(&mut self, mut make: F) {
        for cell in self {
            *cell = make();
        }
    }

    pub fn copy_from_slice(&mut self, source: &[T]) {
        let (from, to) = (source.len(), self.len());
        assert!(
            from == to,
            "copy_from_slice: source slice length ({from}) does not match destination slice length ({to})"
        );
        for index in 0..to {
            *intrinsics::element_mut(self, index) = *intrinsics::element(source, index);
        }
    }

    pub fn clone_from_slice(&mut self, source: &[T]) {
        assert!(
            self.len() == source.len(),
            "destination and source slices have different lengths"
        );
        for (cell, item) in self.iter_mut().zip(source) {
            *cell = Clone::clone(item);
        }
    }

    pub fn swap_with_slice(&mut self, other: &mut [T]) {
        assert!(
            self.len() == other.len(),
            "destination and source slices have different lengths"
        );
        for (a, b) in self.iter_mut().zip(other) {
            mem::swap(a, b);
        }
    }

    pub fn copy_within<R: Span>(&mut self, range: R, to: usize) {
        range.check(self.len());
        let (from, end, closed) = range.ends(self.len());
        let len = end + closed - from;
        assert!(to <= self.len() - len, "dest is out of bounds");
        for step in 0..len {
            let index = intrinsics::select(to <= from, step, len - 1 - step);
            *intrinsics::element_mut(self, to + index) = *intrinsics::element(self, from + index);
        }
    }

    pub fn reverse(&mut self) {
        for index in 0..self.len() / 2 {
            let mirror = intrinsics::element_mut(self, self.len() - 1 - index);
            mem::swap(intrinsics::element_mut(self, index), mirror);
        }
    }

    pub fn rotate_left(&mut self, mid: usize) {
        assert!(mid <= self.len());
        intrinsics::part_mut(self, 0, mid).reverse();
        intrinsics::part_mut(self, mid, self.len() - mid).reverse();
        self.reverse();
    }

    pub fn rotate_right(&mut self, k: usize) {
        assert!(k <= self.len());
        self.rotate_left(self.len() - k);
    }

    pub fn binary_search(&self, wanted: &T) -> Result<usize, usize> {
        self.binary_search_by(|item| Ord::cmp(item, wanted))
    }

    pub fn binary_search_by_key<B, F: FnMut(&T) -> B>(
        &self,
        wanted: &B,
        mut key: F,
    ) -> Result<usize, usize> {
        self.binary_search_by(|item| Ord::cmp(&key(item), wanted))
    }

    /// Takes the same number of steps for every target, so that a wave stays together.
    pub fn binary_search_by<F: FnMut(&T) -> Ordering>(
        &self,
        mut compare: F,
    ) -> Result<usize, usize> {
        if self.is_empty() {
            return Err(0);
        }
        let (mut low, mut span) = (0usize, self.len());
        while span > 1 {
            let probe = low + span / 2;
            low = intrinsics::select(
                compare(intrinsics::element(self, probe)).is_gt(),
                low,
                probe,
            );
            span -= span / 2;
        }
        let order = compare(intrinsics::element(self, low));
        if order.is_eq() {
            Ok(low)
        } else {
            Err(low + order.is_lt() as usize)
        }
    }

    pub fn partition_point<P: FnMut(&T) -> bool>(&self, mut is_before: P) -> usize {
        let order =
            |item: &T| intrinsics::select(is_before(item), Ordering::Less, Ordering::Greater);
        match self.binary_search_by(order) {
            Ok(index) | Err(index) => index,
        }
    }

    pub fn is_sorted(&self) -> bool {
        self.iter().zip(self.iter().skip(1)).all(|(a, b)| *a <= *b)
    }

    pub fn sort(&mut self) {
        if intrinsics::is_scalar::<T>() && intrinsics::is_constant(self.len()) && self.len() <= 32 {
            return merge_exchange(self);
        }
        insertion_sort(self, |a, b| *a < *b);
    }

    pub fn sort_by<F: FnMut(&T, &T) -> Ordering>(&mut self, mut compare: F) {
        insertion_sort(self, |a, b| compare(a, b).is_lt());
    }

    pub fn sort_by_key<K, F: FnMut(&T) -> K>(&mut self, mut key: F) {
        insertion_sort(self, |a, b| key(a) < key(b));
    }

    pub fn sort_unstable(&mut self) {
        self.sort();
    }

    pub fn sort_unstable_by<F: FnMut(&T, &T) -> Ordering>(&mut self, compare: F) {
        self.sort_by(compare);
    }

    pub fn sort_unstable_by_key<K, F: FnMut(&T) -> K>(&mut self, key: F) {
        self.sort_by_key(key);
    }
}

/// Batcher's network, as in Knuth's Algorithm 5.2.2M. It is not stable, which numbers cannot show.
fn merge_exchange<T>(slice: &mut [T]) {
    let levels = slice.len().next_power_of_two().trailing_zeros();
    #[unroll]
    for level in (0..levels).rev() {
        #[unroll]
        for step in 0..levels - level {
            let bit = 1usize << level;
            let (distance, side) = match step {
                0 => (bit, 0),
                _ => ((1 << (levels - step)) - bit, bit),
            };
            #[unroll]
            for at in 0..slice.len() - distance {
                if at & bit == side {
                    order_two(slice, at, at + distance, |a, b| *a < *b);
                }
            }
        }
    }
}

/// Puts the lesser of two elements first, with no branch.
fn order_two<T, F: FnMut(&T, &T) -> bool>(
    slice: &mut [T],
    first: usize,
    second: usize,
    mut is_less: F,
) {
    let (a, b) = (
        *intrinsics::element(slice, first),
        *intrinsics::element(slice, second),
    );
    let swaps = is_less(&b, &a);
    *intrinsics::element_mut(slice, first) = intrinsics::select(swaps, b, a);
    *intrinsics::element_mut(slice, second) = intrinsics::select(swaps, a, b);
}

/// Stable and in place. It is quadratic, which suits the few elements that one thread holds.
fn insertion_sort<T, F: FnMut(&T, &T) -> bool>(slice: &mut [T], mut is_less: F) {
    let most = if intrinsics::is_scalar::<T>() { 32 } else { 16 };
    if intrinsics::is_constant(slice.len()) && slice.len() <= most && intrinsics::bytes::<T>() <= 32
    {
        // With every place a constant and no branch, a local array stays in registers.
        #[unroll]
        for next in 1..slice.len() {
            #[unroll]
            for at in (0..next).rev() {
                order_two(slice, at, at + 1, |a, b| is_less(a, b));
            }
        }
        return;
    }
    for next in 1..slice.len() {
        let (item, mut hole) = (*intrinsics::element(slice, next), next);
        while hole > 0 && is_less(&item, intrinsics::element(slice, hole - 1)) {
            *intrinsics::element_mut(slice, hole) = *intrinsics::element(slice, hole - 1);
            hole -= 1;
        }
        *intrinsics::element_mut(slice, hole) = item;
    }
}

impl<T, const N: usize> [[T; N]] {
    pub fn as_flattened(&self) -> &[T] {
        intrinsics::same(intrinsics::part(self, 0, self.len() * N))
    }

    pub fn as_flattened_mut(&mut self) -> &mut [T] {
        intrinsics::same(self.as_flattened())
    }
}

impl<T, const N: usize> [T; N] {
    pub fn as_slice(&self) -> &[T] {
        self
    }

    pub fn as_mut_slice(&mut self) -> &mut [T] {
        self
    }

    pub fn map<F: FnMut(T) -> U, U>(self, mut change: F) -> [U; N] {
        array::from_fn(|index| change(*intrinsics::element(&self, index)))
    }
}
