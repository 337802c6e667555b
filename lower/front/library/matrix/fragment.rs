// One operand of a product: 16 rows of 8 words, whatever the element.
//
// Both operands have one layout, so a target may take a row's words in any order.
//
// | Target | Words in a lane | Row                     | Word in the row        |
// | NVIDIA | 4               | lane / 4 + 8 * (i % 2)  | lane % 4 + 4 * (i / 2) |
// | RDNA3  | 8               | lane % 16               | i                      |
// | RDNA4  | 4               | lane % 16               | 4 * (lane / 16) + i    |
// | CDNA3  | 2               | lane % 16               | 2 * (lane / 16) + i    |
//
// NVIDIA wants the second operand's middle two words swapped, in neighbouring registers. So words 4
// to 7 are that order, and whichever four go unused are never computed.

pub struct Fragment<T> {
    words: [u32; 8],
    element: PhantomData<T>,
}

fn words_in_lane() -> usize {
    if target::is_rdna3() {
        8
    } else if target::is_cdna3() {
        2
    } else {
        4
    }
}

/// The row, and the word in it, that this lane's word `i` is.
fn word_place(i: usize) -> (usize, usize) {
    let lane = wave::lane();
    if target::is_nvidia() {
        (lane / 4 + 8 * (i % 2), lane % 4 + 4 * (i / 2))
    } else {
        (lane % 16, (words_in_lane() * (lane / 16) + i) % 8)
    }
}

/// An array of which only the first `count` mean anything.
fn first_of<T, const N: usize>(count: usize, mut each: impl FnMut(usize) -> T) -> [T; N] {
    let mut values: [T; N] = intrinsics::uninit();
    #[unroll]
    for i in 0..count {
        values[i] = each(i);
    }
    values
}

impl<T> Clone for Fragment<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Element> Fragment<T> {
    fn of_words(w: [u32; 8]) -> Self {
        if target::is_nvidia() {
            return Self::of_both([w[0], w[1], w[2], w[3], w[0], w[2], w[1], w[3]]);
        }
        Self::of_both(w)
    }

    fn of_both(words: [u32; 8]) -> Self {
        Fragment {
            words,
            element: PhantomData,
        }
    }

    pub fn from_fn(element: impl Fn(usize, usize) -> T) -> Self {
        intrinsics::need_whole_wave();
        let in_word = T::DEPTH / 8;
        Self::of_words(first_of(words_in_lane(), |i| {
            let (row, word) = word_place(i);
            let mut bits = 0;
            #[unroll]
            for k in 0..in_word {
                bits |= element(row, word * in_word + k).word() << (k * 32 / in_word);
            }
            bits
        }))
    }

    pub fn splat(value: T) -> Self {
        Self::from_fn(|_, _| value)
    }

    pub fn load(source: &[T], #[uniform] stride: usize) -> Self {
        Self::from_fn(|row, k| source[row * stride + k])
    }

    pub fn load_transposed(source: &[T], #[uniform] stride: usize) -> Self {
        Self::from_fn(|row, k| source[k * stride + row])
    }
}

impl<const BRAIN: bool> Fragment<Half<BRAIN>> {
    pub fn for_each_pair(self, mut visit: impl FnMut(usize, usize, packed::Pair<Half<BRAIN>>)) {
        intrinsics::need_whole_wave();
        #[unroll]
        for i in 0..128 / wave::size() {
            // Both halves of an RDNA3 wave hold every word, so each takes every other.
            let ((row, word), bits) = if target::is_rdna3() {
                let half = wave::lane() / 16;
                let bits = intrinsics::select(half == 0, self.words[2 * i], self.words[2 * i + 1]);
                ((wave::lane() % 16, 2 * i + half), bits)
            } else {
                (word_place(i), self.words[i])
            };
            visit(row, 2 * word, packed::Pair::<Half<BRAIN>>::from_bits(bits));
        }
    }

    pub fn for_each_chunk(
        self,
        mut visit: impl FnMut(usize, usize, Align16<[packed::Pair<Half<BRAIN>>; 4]>),
    ) {
        intrinsics::need_whole_wave();
        let (w, lane) = (self.words, wave::lane());
        let (row, half, words): (usize, usize, [u32; 4]) = if target::is_nvidia() {
            // Four neighbouring lanes transpose their words.
            let ((a, b), (c, d)) = (trade(w[0], w[1], 1), trade(w[2], w[3], 1));
            let ((a, c), (b, d)) = (trade(a, c, 2), trade(b, d, 2));
            (lane / 4 + 8 * (lane % 2), lane / 2 % 2, [a, b, c, d])
        } else if target::is_cdna3() {
            let next = |i: usize| intrinsics::shuffle_xor(w[i], 16);
            (lane % 16, lane / 32, [w[0], w[1], next(0), next(1)])
        } else if target::is_rdna3() {
            let own = |i: usize| intrinsics::select(lane < 16, w[i], w[4 + i]);
            (lane % 16, lane / 16, first_of(4, own))
        } else {
            (lane % 16, lane / 16, part(w, 0))
        };
        if !target::is_cdna3() || lane & 16 == 0 {
            let pairs = first_of(4, |i| packed::Pair::<Half<BRAIN>>::from_bits(words[i]));
            visit(row, 8 * half, Align16(pairs));
        }
    }
}

/// Of two lanes so far `apart`, the lower trades its `second` for the other's `first`.
fn trade(first: u32, second: u32, apart: u32) -> (u32, u32) {
    let is_lower = wave::lane() as u32 & apart == 0;
    let got = intrinsics::shuffle_xor(intrinsics::select(is_lower, second, first), apart);
    (
        intrinsics::select(is_lower, first, got),
        intrinsics::select(is_lower, got, second),
    )
}
