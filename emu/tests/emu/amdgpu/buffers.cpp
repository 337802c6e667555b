// Accesses through a descriptor. Each thread has an index and an offset, and four words of data.
typedef unsigned u32;
typedef u32 u32x2 __attribute__((ext_vector_type(2)));
typedef u32 u32x4 __attribute__((ext_vector_type(4)));
typedef float f32x4 __attribute__((ext_vector_type(4)));
typedef __amdgpu_buffer_rsrc_t Buffer;

#define INTRINSIC(result, name, llvm, ...) \
  __attribute__((device)) result name(__VA_ARGS__) __asm("llvm.amdgcn." llvm);
INTRINSIC(u32x4, load_struct, "struct.ptr.buffer.load.v4i32", Buffer, u32, u32, u32, u32)
INTRINSIC(void, store_struct, "struct.ptr.buffer.store.v4i32", u32x4, Buffer, u32, u32, u32, u32)
INTRINSIC(f32x4, load_format, "struct.ptr.buffer.load.format.v4f32", Buffer, u32, u32, u32, u32)
INTRINSIC(void, store_format, "struct.ptr.buffer.store.format.v4f32", f32x4, Buffer, u32, u32, u32, u32)
INTRINSIC(u32, increment, "raw.ptr.buffer.atomic.inc.i32", u32, Buffer, u32, u32, u32)
INTRINSIC(u32, exchange, "struct.ptr.buffer.atomic.cmpswap.i32", u32, u32, Buffer, u32, u32, u32, u32)
INTRINSIC(u32x4, load_scalar, "s.buffer.load.v4i32", u32x4, u32, u32)

#define CASE(name, ...)                                                                          \
  extern "C" __attribute__((global)) void name(char *base, u32x2 *places, u32x4 *data, u32 stride, \
                                               u32 records, u32 flags, u32 scalar) {             \
    Buffer buffer = __builtin_amdgcn_make_buffer_rsrc(base, stride, records, flags);             \
    u32 thread = __builtin_amdgcn_workitem_id_x();                                               \
    u32 index = places[thread].x, offset = places[thread].y;                                     \
    u32x4 value = data[thread];                                                                  \
    __VA_ARGS__;                                                                                 \
    data[thread] = value;                                                                        \
  }

// The constant goes into the instruction, and the last operand sets a cache bit.
CASE(raw_load, value = __builtin_amdgcn_raw_buffer_load_b128(buffer, offset + 8, scalar, 2))
CASE(raw_store, __builtin_amdgcn_raw_buffer_store_b128(value, buffer, offset, scalar, 1))
CASE(raw_narrow, value.x = (signed char)__builtin_amdgcn_raw_buffer_load_b8(buffer, offset, 0, 0);
     value.y = __builtin_amdgcn_raw_buffer_load_b16(buffer, offset, 0, 0))
CASE(raw_increment, value.x = increment(value.x, buffer, offset, 0, 0))
CASE(struct_load, value = load_struct(buffer, index, offset, scalar, 0))
CASE(struct_store, store_struct(value, buffer, index, 0, 0, 0))
CASE(struct_exchange, value.x = exchange(value.x, value.y, buffer, index, 4, 0, 0))
CASE(format_load, value = (u32x4)load_format(buffer, index, 0, 0, 0))
CASE(format_store, store_format((f32x4)value, buffer, index, 0, 0, 0))
CASE(scalar_load, value = load_scalar(u32x4{(u32)(long)base, (u32)((long)base >> 32), records, flags}, scalar, 0))
