"""Compiles Triton IR files to code objects, and prints the shared memory of each.

The arguments come in threes: a chip, the size of its waves, and a file.
"""

import sys
from pathlib import Path

import triton

for chip, wave, path in zip(*[iter(sys.argv[1:])] * 3):
    target = triton.backends.compiler.GPUTarget("hip", chip, int(wave))
    kernel = triton.compile(path, target, {"num_warps": 2, "matrix_instr_nonkdim": 16})
    assert "v_wmma" in kernel.asm["amdgcn"] or "v_mfma" in kernel.asm["amdgcn"]
    Path(path + ".hsaco").write_bytes(kernel.asm["hsaco"])
    print(kernel.metadata.shared)
