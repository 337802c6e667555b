//! One card's context: its memory and modules, and the running of work.
//!
//! Queued work runs as late as it may. A kernel's fault shows only then, and ruins the context.

use crate::Live;
use crate::arrays::Arrays;
use crate::code::*;
use crate::driver::{Handle, Vendor, new_handle};
use crate::gemm::Gemm;
use crate::streams::{Point, Streams};
use isowave_emu::{ErrorKind, Kernel, Launch, Memory, Module};
use std::collections::{BTreeMap, BTreeSet};
use std::{ptr, slice};

pub const DEFAULT_SHARED: u32 = 48 * 1024;
pub const CAPACITY: u64 = 32 << 30;
/// A larger allocation starts as zeros, so that the host need not back all of it.
const MOST_RUBBISH: usize = 1 << 30;
const MAX_BLOCKS: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
const MAX_THREADS: [u32; 3] = [1024, 1024, 64];
const QUEUE_DEPTH: usize = 1024;
const RUBBISH: u8 = 0xa5;

pub struct Context {
    pub health: Result,
    pub streams: Streams,
    vendor: Vendor,
    memory: Memory,
    /// The size of each allocation, by address.
    allocations: BTreeMap<u64, usize>,
    /// The allocations that started as zeros, and that nothing has filled or copied to.
    untouched: BTreeSet<u64>,
    pinned: BTreeMap<usize, Vec<Page>>,
    modules: BTreeMap<Handle, Module>,
    functions: BTreeMap<Handle, Function>,
    arrays: Arrays,
}

#[derive(Clone)]
#[repr(align(512))]
struct Page(#[expect(dead_code, reason = "it is reached by address")] [u8; 512]);

pub struct Function {
    module: Handle,
    pub kernel: Kernel,
    pub max_dynamic_shared: u32,
}

#[derive(Clone, Copy)]
pub enum End {
    Device(u64),
    Host(usize),
}

#[derive(Clone)]
pub struct Call {
    pub function: Handle,
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
    pub dynamic_shared: u32,
    pub params: Vec<u8>,
}

#[derive(Clone)]
pub enum Work {
    Call(Call),
    Fill(u64, u8, usize),
    Copy(End, End, usize),
    Write(u64, Vec<u8>),
    Gemm(Box<Gemm>),
}

impl Context {
    pub fn new(vendor: Vendor) -> Self {
        Self {
            health: Ok(()),
            streams: Streams::new(),
            vendor,
            memory: Memory::new(CAPACITY),
            allocations: BTreeMap::new(),
            untouched: BTreeSet::new(),
            pinned: BTreeMap::new(),
            modules: BTreeMap::new(),
            functions: BTreeMap::new(),
            arrays: Arrays::default(),
        }
    }

    pub fn count(&self, live: &mut Live) {
        live.allocations += self.allocations.len() + self.pinned.len();
        live.modules += self.modules.len();
        live.images += self.arrays.count();
        self.streams.count(live);
    }

    pub fn arrays(&mut self) -> (&mut Arrays, &Memory) {
        (&mut self.arrays, &self.memory)
    }

    pub fn allocate(&mut self, bytes: usize) -> Result<u64> {
        if bytes == 0 {
            return Err(INVALID_VALUE);
        }
        let address = self.memory.allocate(bytes).map_err(|_| OUT_OF_MEMORY)?;
        self.allocations.insert(address, bytes);
        if bytes > MOST_RUBBISH {
            self.untouched.insert(address);
        } else {
            self.fill_now(address, RUBBISH, bytes).map_err(fault)?;
        }
        Ok(address)
    }

    pub fn free(&mut self, address: u64) -> Result {
        self.allocations.remove(&address);
        self.untouched.remove(&address);
        self.memory.free(address).map_err(|_| INVALID_VALUE)
    }

    pub fn allocate_pinned(&mut self, bytes: usize) -> Result<usize> {
        require(bytes != 0)?;
        (bytes as u64 <= CAPACITY)
            .then_some(())
            .ok_or(OUT_OF_MEMORY)?;
        let mut pages = vec![Page([RUBBISH; _]); bytes.div_ceil(size_of::<Page>())];
        let host = pages.as_mut_ptr().expose_provenance();
        self.pinned.insert(host, pages);
        Ok(host)
    }

    pub fn free_pinned(&mut self, host: usize) -> Result {
        self.pinned.remove(&host).map(drop).ok_or(INVALID_VALUE)
    }

    /// Whether the bytes lie in one allocation of the driver's.
    fn holds(&self, end: End, bytes: usize) -> bool {
        match end {
            End::Device(address) => (self.allocations.range(..=address).next_back())
                .is_some_and(|(base, size)| (address - base) as usize + bytes <= *size),
            End::Host(host) => (self.pinned.range(..=host).next_back())
                .is_some_and(|(base, pages)| host - base + bytes <= size_of_val(&pages[..])),
        }
    }

    /// Only a copy that involves pageable memory has finished when this returns.
    ///
    /// # Safety
    /// An end in pageable memory must be valid for the copy.
    pub unsafe fn copy(&mut self, stream: Handle, from: End, to: End, bytes: usize) -> Result {
        if let End::Device(address) = to
            && let Some((base, _)) = self.allocations.range(..=address).next_back()
        {
            self.untouched.remove(base);
        }
        match [from, to].map(|end| (end, self.holds(end, bytes))) {
            [(_, true), (_, true)] => self.enqueue(stream, Work::Copy(from, to, bytes)),
            [(End::Host(1..), _), (_, true)] | [(_, true), (End::Host(1..), _)] => {
                self.synchronize(stream)?;
                // SAFETY: the caller's promise.
                unsafe { self.copy_now(from, to, bytes) }
            }
            _ => Err(INVALID_VALUE),
        }
    }

    unsafe fn copy_now(&self, from: End, to: End, bytes: usize) -> Result {
        let host = ptr::with_exposed_provenance_mut::<u8>;
        let copied = match (from, to) {
            (End::Host(from), End::Device(to)) => {
                // SAFETY: the caller's promise.
                (self.memory).write(to, unsafe { slice::from_raw_parts(host(from), bytes) })
            }
            (End::Device(from), End::Host(to)) => {
                // SAFETY: the caller's promise.
                (self.memory).read(from, unsafe { slice::from_raw_parts_mut(host(to), bytes) })
            }
            (End::Device(from), End::Device(to)) => {
                let mut staged = vec![0; bytes];
                (self.memory.read(from, &mut staged)).and_then(|()| self.memory.write(to, &staged))
            }
            (End::Host(_), End::Host(_)) => return Err(INVALID_VALUE),
        };
        copied.map_err(fault)
    }

    pub fn fill(&mut self, stream: Handle, address: u64, value: u8, bytes: usize) -> Result {
        require(self.holds(End::Device(address), bytes))?;
        if self.untouched.remove(&address) && value == 0 {
            return Ok(());
        }
        self.enqueue(stream, Work::Fill(address, value, bytes))
    }

    fn fill_now(&self, address: u64, value: u8, bytes: usize) -> isowave_emu::Result<()> {
        let part = [value; 4096];
        (0..bytes).step_by(part.len()).try_for_each(|offset| {
            let len = part.len().min(bytes - offset);
            self.memory.write(address + offset as u64, &part[..len])
        })
    }

    /// The error is the JIT's log.
    pub fn load_ptx(&mut self, ptx: &[u8]) -> std::result::Result<Handle, String> {
        if !ptx.is_ascii() {
            return Err("unexpected non-ASCII character".to_owned());
        }
        self.load(ptx)
    }

    /// The shared memory that a kernel gets without asking for more.
    fn default_shared(&self) -> u32 {
        match self.vendor {
            Vendor::Cuda => DEFAULT_SHARED,
            Vendor::Hip => self.vendor.max_shared(),
        }
    }

    pub fn load(&mut self, binary: &[u8]) -> std::result::Result<Handle, String> {
        let module = Module::load(binary).map_err(|error| error.to_string())?;
        let mut kernels = module.kernels().iter();
        if let Some(kernel) = kernels.find(|k| k.static_shared() > self.default_shared()) {
            return Err(format!("`{}` uses too much shared data", kernel.name()));
        }
        let handle = new_handle();
        self.modules.insert(handle, module);
        Ok(handle)
    }

    pub fn unload(&mut self, module: Handle) -> Result {
        self.modules.remove(&module).ok_or(INVALID_HANDLE)?;
        self.functions.retain(|_, f| f.module != module);
        Ok(())
    }

    pub fn find_function(&mut self, module: Handle, name: &str) -> Result<Handle> {
        let loaded = self.modules.get(&module).ok_or(INVALID_HANDLE)?;
        let kernel = loaded.kernel(name).map_err(|_| NOT_FOUND)?.clone();
        let function = Function {
            module,
            max_dynamic_shared: self.default_shared() - kernel.static_shared(),
            kernel,
        };
        let handle = new_handle();
        self.functions.insert(handle, function);
        Ok(handle)
    }

    pub fn function(&mut self, handle: Handle) -> Result<&mut Function> {
        self.functions.get_mut(&handle).ok_or(INVALID_HANDLE)
    }

    pub fn launch(&mut self, stream: Handle, call: Call) -> Result {
        let function = self.function(call.function)?;
        let within = |axes: [u32; 3], limits: [u32; 3]| {
            (0..3).all(|axis| (1..=limits[axis]).contains(&axes[axis]))
        };
        let required = function.kernel.required_block();
        let valid = within(call.blocks, MAX_BLOCKS)
            && within(call.threads, MAX_THREADS)
            && call.threads.iter().product::<u32>() <= function.kernel.max_threads()
            && required.is_none_or(|block| block == call.threads)
            && call.dynamic_shared <= function.max_dynamic_shared;
        if !valid {
            return Err(INVALID_VALUE);
        }
        self.enqueue(stream, Work::Call(call))
    }

    /// Gives whether the event had been reached before.
    pub fn await_event(&mut self, event: Handle) -> Result<bool> {
        match self.streams.pending(event)? {
            Some(point) => self.reach(point).map(|()| false),
            None => Ok(true),
        }
    }

    /// The bytes at `address` once the stream's work so far has run.
    pub fn read(&mut self, stream: Handle, address: u64, bytes: usize) -> Result<Vec<u8>> {
        self.synchronize(stream)?;
        let mut read = vec![0; bytes];
        self.memory.read(address, &mut read).map_err(fault)?;
        Ok(read)
    }

    pub fn enqueue(&mut self, stream: Handle, work: Work) -> Result {
        if self.streams.push(stream, work)? > QUEUE_DEPTH {
            self.synchronize(stream)?;
        }
        Ok(())
    }

    pub fn synchronize(&mut self, stream: Handle) -> Result {
        let end = self.streams.end_of(stream)?;
        self.reach(end)
    }

    fn reach(&mut self, point: Point) -> Result {
        while let Some(work) = self.streams.next_before(point) {
            self.health = self.run(work);
            self.health?;
        }
        Ok(())
    }

    fn run(&mut self, work: Work) -> Result {
        match work {
            Work::Call(call) => {
                let function = self.functions.get(&call.function).ok_or(LAUNCH_FAILED)?;
                let launch = Launch::new(call.blocks, call.threads, &call.params)
                    .with_shared(call.dynamic_shared);
                (function.kernel.launch(&self.memory, &launch)).map_err(fault)?;
            }
            Work::Fill(address, value, bytes) => {
                self.fill_now(address, value, bytes).map_err(fault)?;
            }
            Work::Copy(from, to, bytes) if self.holds(from, bytes) && self.holds(to, bytes) => {
                // SAFETY: an end on the host lies in pinned memory that is still there.
                unsafe { self.copy_now(from, to, bytes) }?;
            }
            Work::Copy(..) => return Err(ILLEGAL_ADDRESS),
            Work::Write(address, bytes) => self.memory.write(address, &bytes).map_err(fault)?,
            Work::Gemm(gemm) => gemm.run(&self.memory).map_err(fault)?,
        }
        Ok(())
    }
}

fn fault(error: isowave_emu::Error) -> Code {
    eprintln!("stand-in: {error}");
    match error.kind() {
        ErrorKind::WildAddress => ILLEGAL_ADDRESS,
        ErrorKind::MisalignedAddress => MISALIGNED_ADDRESS,
        ErrorKind::IllegalInstruction => ILLEGAL_INSTRUCTION,
        _ => LAUNCH_FAILED,
    }
}
