//! Compiles isowave kernels to PTX and AMD machine code, from a macro or a build script.
