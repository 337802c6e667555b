// The frame of the tests' kernels. The words in capitals are replaced.
.text
.globl k
.protected k
.p2align 8
k:
  s_load_dwordx2 s[10:11], s[0:1], 0
  v_lshlrev_b32 v1, 2, v0
  s_waitcnt lgkmcnt(0)
  BODY
  s_endpgm

.rodata
.p2align 6
.amdhsa_kernel k
  .amdhsa_next_free_sgpr 32
  .amdhsa_group_segment_fixed_size 256
  .amdhsa_private_segment_fixed_size 16
  .amdhsa_enable_private_segment 1
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_float_denorm_mode_32 3
  FAMILY
  DIRECTIVES
.end_amdhsa_kernel

.amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: k
    .symbol: k.kd
    .kernarg_segment_size: 32
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 256
    .private_segment_fixed_size: 16
    .max_flat_workgroup_size: 256
    .wavefront_size: LANES
    .sgpr_count: 32
    .vgpr_count: 16
    .args:
      - {.offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.offset: 8, .size: 4, .value_kind: hidden_block_count_x}
      - {.offset: 12, .size: 4, .value_kind: hidden_block_count_y}
      - {.offset: 20, .size: 2, .value_kind: hidden_group_size_x}
      - {.offset: 22, .size: 2, .value_kind: hidden_group_size_y}
...
.end_amdgpu_metadata
