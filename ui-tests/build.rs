fn main() -> Result<(), isowave_lower::Error> {
    isowave_lower::Build::new()
        .file("kernels/modules.rs")
        .file("kernels/generic.rs")
        .compile("kernels")
}
