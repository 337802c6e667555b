//! Tests of the PTX back end, on IR text that goes to it as written.

mod carry;
mod claims;
mod kernels;
mod ptxas;
mod vendor;

use isowave_emu::{Launch, Memory};
use isowave_ir::{Func, Module};

/// The last of `functions` is the kernel `k`, whose only parameter is the buffer `@0`.
fn module(functions: &str) -> Module {
    let head = "kernel k\npiece pointer 8 align 8\nobject @0 align 16 writable 0\n";
    let mut module = isowave_ir::parse(&format!("{head}{functions}")).unwrap();
    module.entry = Func(module.functions.len() as u32 - 1);
    isowave_ir::verify(&module).unwrap();
    module
}

fn compile(module: &Module) -> String {
    isowave_ptx::compile(module, true).unwrap().text
}

/// Runs one block with every check on, and gives a word for each thread and the status record.
fn run(text: &str, threads: u32) -> isowave_emu::Result<[Vec<u32>; 2]> {
    let memory = Memory::new(1 << 20);
    let sizes = [4 * threads as usize, 128];
    let addresses = sizes.map(|size| memory.allocate(size).unwrap());
    let params = addresses.map(u64::to_le_bytes).concat();
    let mut launch = Launch::new([1; 3], [threads, 1, 1], &params);
    (launch.check_uniformity, launch.check_memory) = (true, true);
    let module = isowave_emu::Module::load(text.as_bytes())?;
    module.kernel("k")?.launch(&memory, &launch)?;
    Ok([0, 1].map(|i| {
        let mut bytes = vec![0; sizes[i]];
        memory.read(addresses[i], &mut bytes).unwrap();
        let words = bytes.as_chunks().0.iter();
        words.map(|&word| u32::from_le_bytes(word)).collect()
    }))
}

/// A kernel that stores the `%r` which `body` makes of the thread's index `%t`.
fn entry(body: &str) -> String {
    format!(
        "fn k() {{
            %t: i32 = thread_id x
            %out: global = addr @0
            %wide: i64 = zext %t
            %bytes: i64 = shl %wide, 2:i32
            %own: global = ptr_add %out, %bytes
            {body}
            store [0 align 4] %own, %r
        }}"
    )
}
