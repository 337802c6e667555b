fn main() -> Result<(), isowave_lower::Error> {
    isowave_lower::Build::new()
        .file("kernels/blur.rs")
        .compile("kernels")
}
