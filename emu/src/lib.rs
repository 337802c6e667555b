//! Runs PTX text and AMD code objects on the CPU.
