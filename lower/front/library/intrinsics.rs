// What the compiler supplies. Most are IR opcodes, for which `T` has 64 bits at most.

/// The same scalars under another type.
#[intrinsic = "same"]
pub fn same<T, U>(value: T) -> U {}

/// The bits of a 32- or 64-bit number as another.
#[intrinsic = "bitcast"]
pub fn bitcast<T, U>(value: T) -> U {}

/// The user's code that calls this has `fast_math`.
#[intrinsic = "fast_math"]
pub fn fast_math() -> bool {}

/// The user's code that calls this is not `unchecked`.
#[intrinsic = "checked"]
pub fn checked() -> bool {}

#[intrinsic = "compile_time"]
pub fn compile_time() -> bool {}

/// Whether the value is known before any optimisation.
#[intrinsic = "is_constant"]
pub fn is_constant<T>(value: T) -> bool {}

#[intrinsic = "is_signed"]
pub fn is_signed<T>() -> bool {}

#[intrinsic = "is_float"]
pub fn is_float<T>() -> bool {}

#[intrinsic = "is_scalar"]
pub fn is_scalar<T>() -> bool {}

/// The bytes that a `T` takes in a kernel, which may not be those on the host.
#[intrinsic = "bytes"]
pub fn bytes<T>() -> usize {}

/// Stops the compilation with this message, if it is reached at all.
#[intrinsic = "refuse"]
pub fn refuse(message: &str) {}

/// The body of the `for` that called `Nested::_run`, for one item.
#[intrinsic = "loop_body"]
pub fn loop_body<T>(item: T) {}

#[intrinsic = "uninit"]
pub fn uninit<T>() -> T {}

/// A choice without a branch.
#[intrinsic = "select"]
pub fn select<T>(test: bool, yes: T, no: T) -> T {}

#[intrinsic = "discriminant"]
pub fn discriminant<T>(value: &T) -> i64 {}

/// These four check nothing.
#[intrinsic = "offset"]
pub fn element<T>(slice: &[T], index: usize) -> &T {}

#[intrinsic = "offset"]
pub fn element_mut<T>(slice: &[T], index: usize) -> &mut T {}

#[intrinsic = "offset"]
pub fn part<T>(slice: &[T], start: usize, len: usize) -> &[T] {}

#[intrinsic = "offset"]
pub fn part_mut<T>(slice: &[T], start: usize, len: usize) -> &mut [T] {}

#[intrinsic = "min_u"]
pub fn min_u<T>(a: T, b: T) -> T {}

#[intrinsic = "min_s"]
pub fn min_s<T>(a: T, b: T) -> T {}

#[intrinsic = "max_u"]
pub fn max_u<T>(a: T, b: T) -> T {}

#[intrinsic = "max_s"]
pub fn max_s<T>(a: T, b: T) -> T {}

#[intrinsic = "mul_hi_u"]
pub fn mul_hi_u<T>(a: T, b: T) -> T {}

#[intrinsic = "mul_hi_s"]
pub fn mul_hi_s<T>(a: T, b: T) -> T {}

#[intrinsic = "extent"]
pub fn extent(end: usize, start: usize) -> usize {}

#[intrinsic = "div_u"]
pub fn div_u<T>(a: T, b: T) -> T {}

#[intrinsic = "rem_u"]
pub fn rem_u<T>(a: T, b: T) -> T {}

#[intrinsic = "clz"]
pub fn clz<T>(value: T) -> u32 {}

#[intrinsic = "ctz"]
pub fn ctz<T>(value: T) -> u32 {}

#[intrinsic = "popcnt"]
pub fn popcnt<T>(value: T) -> u32 {}

#[intrinsic = "bitrev"]
pub fn bitrev(value: u32) -> u32 {}

#[intrinsic = "byteswap"]
pub fn byteswap(value: u32) -> u32 {}

#[intrinsic = "rotr"]
pub fn rotr(value: u32, amount: u32) -> u32 {}

#[intrinsic = "sqrt"]
pub fn sqrt<T>(value: T) -> T {}

#[intrinsic = "root"]
pub fn approximate_sqrt(value: f32) -> f32 {}

#[intrinsic = "f_to_brain"]
pub fn f_to_brain(value: f32) -> u16 {}

#[intrinsic = "half_to_f"]
pub fn half_to_f(bits: u16) -> f32 {}

#[intrinsic = "f_to_half"]
pub fn f_to_half(value: f32) -> u16 {}

#[intrinsic = "thread_id"]
pub fn thread_id(axis: u32) -> u32 {}

#[intrinsic = "block_id"]
pub fn block_id(axis: u32) -> u32 {}

#[intrinsic = "block_dim"]
pub fn block_dim(axis: u32) -> u32 {}

#[intrinsic = "grid_dim"]
pub fn grid_dim(axis: u32) -> u32 {}

#[intrinsic = "global_id"]
pub fn global_id(axis: u32) -> u32 {}

#[intrinsic = "wave_size"]
pub fn wave_size() -> u32 {}

#[intrinsic = "lane_id"]
pub fn lane_id() -> u32 {}

#[intrinsic = "wave_id"]
pub fn wave_id() -> u32 {}

#[intrinsic = "shuffle"]
pub fn shuffle<T>(value: T, lane: u32) -> T {}

#[intrinsic = "shuffle_xor"]
pub fn shuffle_xor<T>(value: T, lane: u32) -> T {}

#[intrinsic = "shuffle_up"]
pub fn shuffle_up<T>(value: T, lane: u32) -> T {}

#[intrinsic = "shuffle_down"]
pub fn shuffle_down<T>(value: T, lane: u32) -> T {}

#[intrinsic = "uniform"]
pub fn uniform<T>(value: T) -> T {}

#[intrinsic = "block_uniform"]
pub fn block_uniform<T>(value: T) -> T {}

#[intrinsic = "active_mask"]
pub fn active_mask() -> u64 {}

#[intrinsic = "shuffle_among"]
pub fn shuffle_among<T>(lanes: u64, value: T, lane: u32) -> T {}

#[intrinsic = "ballot_among"]
pub fn ballot_among(lanes: u64, condition: bool) -> u64 {}

#[intrinsic = "need_whole_block"]
pub fn need_whole_block() {}

#[intrinsic = "barrier_any"]
pub fn barrier_any(condition: bool) -> bool {}

#[intrinsic = "zeroed"]
pub fn zeroed<T>() -> T {}

/// The IR's atomic `op`. An ordering or a scope that is not yet known chooses between instructions.
#[intrinsic = "atomic"]
pub fn atomic<R, V, A>(op: &str, cell: &A, operands: V, order: Ordering, scope: Scope) -> R {}

#[intrinsic = "scoped_fence"]
pub fn fence(order: Ordering, scope: Scope) {}

/// Must be the whole condition of an `if`.
#[intrinsic = "has_buffers"]
pub fn has_buffers() -> bool {}

/// The slice is in a `#[buffer]` parameter, and the same in all lanes.
#[intrinsic = "need_buffer"]
pub fn need_buffer<T>(buffer: &[T]) {}

#[intrinsic = "buffer_load"]
pub fn buffer_load<V>(at: access::Described, cache: access::Cache) -> V {}

#[intrinsic = "buffer_store"]
pub fn buffer_store<V>(at: access::Described, cache: access::Cache, value: V) {}

/// `T` is what is stored.
#[intrinsic = "buffer_load_format"]
pub fn buffer_load_format<T, V>(at: access::Described, cache: access::Cache, half: bool) -> V {}

#[intrinsic = "buffer_store_format"]
pub fn buffer_store_format<T, V>(at: access::Described, cache: access::Cache, half: bool, v: V) {}

#[intrinsic = "buffer_atomic"]
pub fn buffer_atomic<R, V>(op: &str, at: access::Described, operands: V, order: Ordering) -> R {}

/// Reads as much of a `V` as there is room for, and leaves the rest zero.
#[intrinsic = "plain_load"]
pub fn plain_load<V>(at: access::Addressed, cache: access::Cache) -> V {}

#[intrinsic = "plain_store"]
pub fn plain_store<V>(at: access::Addressed, cache: access::Cache, value: V) {}

#[intrinsic = "need_whole_wave"]
pub fn need_whole_wave() {}

/// Inline PTX whose results depend on its inputs alone, and so are as uniform as those.
#[intrinsic = "ptx_pure"]
pub fn ptx_pure<O, I>(text: &str, inputs: I) -> O {}

/// The number of an `Isa`, as a constant.
#[intrinsic = "has_isa"]
pub fn has_isa(number: u32) -> bool {}

/// Stops the compilation for each target that gets here, saying that it has no such thing.
#[intrinsic = "lacks"]
pub fn lacks(what: &str) {}

/// A `u32` in shared memory, or a `u64` in global.
#[intrinsic = "address"]
pub fn address<T, A>(place: &T) -> A {}

/// So many elements on, with no check.
#[intrinsic = "offset"]
pub fn step<T>(first: &T, count: usize) -> &T {}

#[intrinsic = "mma"]
pub fn mma<W, S>(kind: u32, first: W, second: W, sums: S) -> S {}

#[intrinsic = "half2_add"]
pub fn half2_add(a: u32, b: u32) -> u32 {}

#[intrinsic = "half2_mul"]
pub fn half2_mul(a: u32, b: u32) -> u32 {}

#[intrinsic = "half2_fma"]
pub fn half2_fma(a: u32, b: u32, c: u32) -> u32 {}
