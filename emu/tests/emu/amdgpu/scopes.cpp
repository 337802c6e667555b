// Each block waits for the one before it, and adds to what that one's threads left.
typedef unsigned long u64;
struct State {
  u64 sums[64];
  u64 turn;
  float singles;
  unsigned wrapped;
  double doubles;
};

extern "C" __attribute__((global)) void k(State *state) {
  unsigned thread = __builtin_amdgcn_workitem_id_x(), block = __builtin_amdgcn_workgroup_id_x();
  while (__hip_atomic_load(&state->turn, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT) != block)
    __builtin_amdgcn_s_sleep(1);
  u64 mirrored = __builtin_nontemporal_load(&state->sums[63 - thread]);
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
  __builtin_amdgcn_s_barrier();
  state->sums[thread] = mirrored + thread;
  __hip_atomic_fetch_add(&state->singles, 1.0f, __ATOMIC_ACQ_REL, __HIP_MEMORY_SCOPE_WORKGROUP);
  __hip_atomic_fetch_add(&state->doubles, 0.5, __ATOMIC_SEQ_CST, __HIP_MEMORY_SCOPE_SYSTEM);
  __builtin_amdgcn_atomic_inc32(&state->wrapped, 99, __ATOMIC_RELAXED, "agent");
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent");
  __builtin_amdgcn_s_barrier();
  if (thread == 0)
    __hip_atomic_store(&state->turn, block + 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_SYSTEM);
}
