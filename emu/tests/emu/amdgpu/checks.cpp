// Kernels with one fault each, which `fault` turns on. The test finds lines by their comments.
#define KERNEL extern "C" __attribute__((global)) void
#define THREAD __builtin_amdgcn_workitem_id_x()

static __attribute__((device, noinline)) void barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

KERNEL shared_race(int *out, int fault) {
  __attribute__((shared)) int cells[128];
  cells[THREAD] = THREAD; // shared_race first
  if (!fault) barrier();
  out[THREAD] = cells[THREAD ^ 96]; // shared_race second
}

KERNEL global_race(int *out, int fault) {
  out[fault && THREAD == 100 ? 40 : THREAD] = THREAD; // global_race second
}

KERNEL unwritten(int *out, int fault) {
  __attribute__((shared)) int cells[129];
  cells[THREAD] = THREAD;
  barrier();
  out[THREAD] = cells[THREAD + fault]; // unwritten second
}

KERNEL misaligned(char *out, int fault) {
  *(int *)(out + 4 * THREAD + fault) = THREAD; // misaligned second
}

KERNEL outside(int *out, int fault) {
  out[THREAD + 200 * fault] = THREAD; // outside second
}
