//! Runs a kernel whose parameters are an input buffer, an output buffer and the input's first bytes.

use isowave_amdgpu::{CHIPS, Chip, Options, Output, compile, witness};
use isowave_emu::{Launch, Memory};
use isowave_ir::{Builder, Imm, Module, Object, Op, Type, Value, parse, verify};

pub const INPUT: Object = Object(0);
pub const OUTPUT: Object = Object(1);
/// The offset and size of the parameter that is passed by value.
pub const BY_VALUE: (u32, u32) = (16, 256);

const HEADER: &str = "
piece pointer 8 align 8
piece pointer 8 align 8
piece value 256 align 16
object @0 align 16 readonly 0
object @1 align 16 writable 8
";

/// A module from the rest of its `kernel` line, further declarations, and the statements of its
/// function, which can use `%in`, `%out` and the thread's index `%t`.
pub fn module(attributes: &str, declarations: &str, body: &str) -> Module {
    with_callees(attributes, declarations, body, "")
}

/// The same with further functions, which are numbered from 1.
pub fn with_callees(attributes: &str, declarations: &str, body: &str, callees: &str) -> Module {
    let text = format!(
        "kernel \"test\" entry 0 {attributes}{HEADER}{declarations}\nfn \"test\"() {{\n\
         %in: global = addr @0\n%out: global = addr @1\n%t: i32 = thread_id x\n{body}\nreturn\n}}\n{callees}"
    );
    let module = parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    verify(&module).unwrap_or_else(|error| panic!("{error}\n{text}"));
    module
}

pub fn address(builder: &mut Builder, object: Object, ty: Type) -> Value {
    let op = if ty == Type::PRIVATE {
        Op::Alloca
    } else {
        Op::Addr
    };
    builder.inst(op, Imm::Object(object), &[], &[ty]).get(0)
}

pub fn checked() -> Options {
    Options {
        verify: true,
        assembly: true,
        ..Options::default()
    }
}

/// `options` for a chip of each family.
pub fn on_each(options: Options) -> [Options; 3] {
    CHIPS.map(|target| Options { target, ..options })
}

pub fn listing(module: &Module, options: &Options) -> String {
    let compiled = compile(module, options).unwrap_or_else(|error| panic!("{error}\n{module}"));
    compiled.assembly.unwrap()
}

/// The instructions of a listing whose names start with `prefix`.
pub fn lines<'a>(listing: &'a str, prefix: &str) -> Vec<&'a str> {
    listing
        .lines()
        .map(str::trim)
        .filter(|line| line.starts_with(prefix))
        .collect()
}

pub struct Job<'a> {
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
    pub input: &'a [u8],
    pub output_bytes: usize,
}

impl Job<'_> {
    pub fn by_value(&self) -> Vec<u8> {
        self.input
            .iter()
            .copied()
            .chain(std::iter::repeat(0))
            .take(BY_VALUE.1 as usize)
            .collect()
    }
}

pub struct Outcome {
    pub output: Vec<u8>,
    pub status: Vec<u32>,
    pub compiled: Output,
}

pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytes
        .as_chunks()
        .0
        .iter()
        .map(|&chunk| u32::from_le_bytes(chunk))
        .collect()
}

/// The output and the status record.
pub fn launch(code_object: &[u8], job: &Job) -> Result<(Vec<u8>, Vec<u32>), String> {
    let emulate = || {
        let memory = Memory::new(1 << 28);
        let (mut output, mut status) = (vec![0; job.output_bytes], vec![0; 128]);
        let mut addresses = Vec::new();
        for contents in [job.input, &output, &status] {
            addresses.push(memory.allocate(contents.len().max(1))?);
            memory.write(addresses[addresses.len() - 1], contents)?;
        }
        let [from, to, record] = [0, 1, 2].map(|n| addresses[n].to_le_bytes().to_vec());
        let params = [from, to, job.by_value(), record].concat();
        let mut launch = Launch::new(job.blocks, job.threads, &params).with_shared(1024);
        (launch.workers, launch.instruction_limit) = (Some(1), Some(20_000_000));
        launch.check_uniformity = true;
        isowave_emu::Module::load(code_object)?
            .kernel("test")?
            .launch(&memory, &launch)?;
        memory.read(addresses[1], &mut output)?;
        memory.read(addresses[2], &mut status)?;
        Ok::<_, isowave_emu::Error>((output, words(&status)))
    };
    emulate().map_err(|error| error.to_string())
}

pub fn run(module: &Module, options: &Options, job: &Job) -> Result<Outcome, String> {
    let compiled = compile(module, options).map_err(|error| error.message)?;
    let (output, status) = launch(&compiled.code_object, job)?;
    Ok(Outcome {
        output,
        status,
        compiled,
    })
}

/// Has LLVM's tools read each module, compiled for each of `chips`.
pub fn llvm_agrees(chips: &[&'static Chip], modules: impl IntoIterator<Item = (Module, Options)>) {
    let modules = Vec::from_iter(modules);
    for &target in chips {
        let kernel = |(n, (module, options)): (usize, &(Module, Options))| {
            let compiled = compile(module, &Options { target, ..*options }).unwrap();
            witness::Kernel {
                name: format!("module {n}"),
                code_object: compiled.code_object,
                listing: compiled.assembly.unwrap(),
            }
        };
        let kernels = Vec::from_iter(modules.iter().enumerate().map(kernel));
        witness::check_objects(&kernels, target).unwrap_or_else(|why| panic!("{why}"));
    }
}
