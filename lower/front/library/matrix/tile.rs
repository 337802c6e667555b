// A matrix in shared memory whose 16-byte chunks are permuted within each row, so that eight rows'
// chunks of one column fall in different banks. The pattern is that of Hopper's tensor copies.

#[repr(C, align(1024))]
pub struct Tile<T, const ROWS: usize, const COLUMNS: usize> {
    rows: [[T; COLUMNS]; ROWS],
}

impl<T, const ROWS: usize, const COLUMNS: usize> Tile<T, ROWS, COLUMNS> {
    const IN_CHUNK: usize = 16 / mem::size_of::<T>();
    const CHUNKS: usize = COLUMNS * mem::size_of::<T>() / 16;

    /// What a row's chunk numbers are XORed with. It repeats every 8 rows.
    fn twist(row: usize) -> usize {
        let bytes = COLUMNS * mem::size_of::<T>();
        if mem::size_of::<T>() > 16 || bytes < 32 || bytes & (bytes - 1) != 0 || ROWS % 16 != 0 {
            intrinsics::refuse(
                "a `Tile` has a multiple of 16 rows, each of 32, 64, 128 or a higher power of two bytes",
            );
        }
        if Self::CHUNKS >= 8 {
            row % 8
        } else {
            row % 8 / (8 / Self::CHUNKS)
        }
    }

    /// Where a chunk starts in row `16 * block + row`. Taking the block apart lets one address
    /// serve all the blocks.
    fn start(&self, block: usize, row: usize, chunk: usize) -> &T {
        let place = (chunk ^ Self::twist(row)) * Self::IN_CHUNK;
        let first = intrinsics::element(&self.rows, row);
        let first = intrinsics::element(first, place);
        intrinsics::step(first, block * 16 * COLUMNS)
    }

    fn element(&self, row: usize, column: usize) -> &T {
        let _ = &self.rows[row][column];
        let start = self.start(0, row, column / Self::IN_CHUNK);
        intrinsics::step(start, column % Self::IN_CHUNK)
    }

    pub fn get(&self, row: usize, column: usize) -> T {
        *self.element(row, column)
    }

    pub fn set(&mut self, row: usize, column: usize, value: T) {
        *intrinsics::same::<&T, &mut T>(self.element(row, column)) = value;
    }

    pub fn chunk_mut<const N: usize>(&mut self, row: usize, chunk: usize) -> &mut Align16<[T; N]> {
        if N != Self::IN_CHUNK {
            intrinsics::refuse("a chunk of a `Tile` has 16 bytes");
        }
        let _ = &self.rows[row];
        check(chunk, Self::CHUNKS);
        intrinsics::same(self.start(0, row, chunk))
    }
}

fn check(index: usize, len: usize) {
    assert!(
        !intrinsics::checked() || index < len,
        "index out of bounds: the len is {len} but the index is {index}"
    );
}

impl<T: Element, const ROWS: usize, const COLUMNS: usize> Tile<T, ROWS, COLUMNS> {
    pub fn fragment(
        #[shared] &self,
        #[uniform] down: usize,
        #[uniform] across: usize,
    ) -> Fragment<T> {
        intrinsics::need_whole_wave();
        check(down, ROWS / 16);
        check(across, Self::CHUNKS / 2);
        let lane = wave::lane();
        let chunk = |half: usize| self.start(down, lane % 16, 2 * across ^ half);
        let whole = |half: usize| intrinsics::same::<&T, &Align16<[u32; 4]>>(chunk(half)).0;
        if target::is_nvidia() {
            let text = "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%o}, [%i0];";
            return load_both(text, |down_8, half| {
                self.start(down, lane % 8 + 8 * down_8, 2 * across ^ half)
            });
        }
        Fragment::of_words(if target::is_rdna3() {
            joined(whole(0), whole(1))
        } else if target::is_rdna4() {
            joined(whole(lane / 16), intrinsics::uninit())
        } else {
            let pairs: &[WordPair; 2] = intrinsics::same(chunk(lane / 32));
            let pair = pairs[lane / 16 % 2].0;
            first_of(2, |i| pair[i])
        })
    }

    pub fn fragment_transposed(
        #[shared] &self,
        #[uniform] down: usize,
        #[uniform] across: usize,
    ) -> Fragment<T> {
        intrinsics::need_whole_wave();
        check(down, ROWS / T::DEPTH);
        check(across, COLUMNS / 16);
        if T::DEPTH == 16 && target::is_nvidia() {
            let row = wave::lane() % 8;
            let text = "ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%o}, [%i0];";
            return load_both(text, |half, down_8| {
                self.start(down, row + 8 * down_8, 2 * across ^ half)
            });
        }
        // `twist` is linear, so a chunk's number is the XOR of a part that follows from the lane and
        // one that does not. Where their bits cannot meet that is a sum, and so an immediate offset.
        let (in_word, (column, first_word)) = (T::DEPTH / 8, word_place(0));
        let (first, run) = (
            first_word * in_word,
            if target::is_nvidia() {
                1
            } else {
                words_in_lane()
            },
        );
        let lanes_bits = (16 / Self::IN_CHUNK - 1) | Self::twist((8 - run) * in_word);
        let element = |right: usize, below: usize| {
            let common = (across * 16 + right) / Self::IN_CHUNK ^ Self::twist(below);
            let start = self.start(0, first, column / Self::IN_CHUNK ^ common & lanes_bits);
            let start = intrinsics::step(start, column % Self::IN_CHUNK);
            let offset = (common & !lanes_bits) * Self::IN_CHUNK + right % Self::IN_CHUNK;
            *intrinsics::step(start, (down * T::DEPTH + below) * COLUMNS + offset)
        };
        Fragment::of_words(first_of(words_in_lane(), |i| {
            let (right, word) = if target::is_nvidia() {
                (8 * (i % 2), 4 * (i / 2))
            } else {
                (0, i)
            };
            let mut bits = 0;
            #[unroll]
            for k in 0..in_word {
                bits |= element(right, word * in_word + k).word() << (k * 32 / in_word);
            }
            bits
        }))
    }
}

/// Each eight lanes give the rows of one quarter: `start(half of the rows, half of the depth)`.
fn load_both<'a, T: Element>(text: &str, start: impl Fn(usize, usize) -> &'a T) -> Fragment<T> {
    let (low, high) = (wave::lane() / 8 % 2, wave::lane() / 16);
    let first: u32 = intrinsics::address(start(low, high));
    let second: u32 = intrinsics::address(start(high, low));
    Fragment::of_both(joined(ptx::read(text, first), ptx::read(text, second)))
}

#[repr(C, align(8))]
struct WordPair([u32; 2]);
