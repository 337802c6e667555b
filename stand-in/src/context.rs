//! One card's context: memory, modules, events, and the default stream.
//!
//! Queued work runs as late as it may. A kernel's fault shows only then, and ruins the context.

use crate::Live;
use crate::arrays::Arrays;
use crate::code::*;
use crate::driver::{Handle, new_handle};
use isowave_emu::{ErrorKind, Kernel, Launch, Memory, Module};
use std::collections::BTreeMap;
use std::time::Instant;

pub const DEFAULT_SHARED: u32 = 48 * 1024;
pub const MAX_SHARED: u32 = 227 * 1024;
const CAPACITY: u64 = 8 << 30;
const MAX_BLOCKS: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
const MAX_THREADS: [u32; 3] = [1024, 1024, 64];
const QUEUE_DEPTH: usize = 1024;
const RUBBISH: u8 = 0xa5;

pub struct Context {
    pub health: Result,
    memory: Memory,
    /// The size of each allocation, by address.
    allocations: BTreeMap<u64, usize>,
    modules: BTreeMap<Handle, Module>,
    functions: BTreeMap<Handle, Function>,
    events: BTreeMap<Handle, Event>,
    arrays: Arrays,
    queue: Vec<Work>,
}

pub struct Function {
    module: Handle,
    pub kernel: Kernel,
    pub max_dynamic_shared: u32,
}

#[derive(Clone, Copy)]
enum Event {
    New,
    Queued,
    Reached(Instant),
}

pub struct Call {
    pub function: Handle,
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
    pub dynamic_shared: u32,
    pub params: Vec<u8>,
}

enum Work {
    Call(Call),
    Fill(u64, u8, usize),
    Record(Handle),
}

impl Context {
    pub fn new() -> Self {
        Self {
            health: Ok(()),
            memory: Memory::new(CAPACITY),
            allocations: BTreeMap::new(),
            modules: BTreeMap::new(),
            functions: BTreeMap::new(),
            events: BTreeMap::new(),
            arrays: Arrays::default(),
            queue: Vec::new(),
        }
    }

    pub fn count(&self, live: &mut Live) {
        live.allocations += self.allocations.len();
        live.modules += self.modules.len();
        live.events += self.events.len();
        live.images += self.arrays.count();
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
        self.fill_now(address, RUBBISH, bytes)
            .map_err(|_| INVALID_VALUE)?;
        Ok(address)
    }

    pub fn free(&mut self, address: u64) -> Result {
        self.allocations.remove(&address);
        self.memory.free(address).map_err(|_| INVALID_VALUE)
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result {
        self.synchronize()?;
        self.memory.write(address, bytes).map_err(|_| INVALID_VALUE)
    }

    pub fn read(&mut self, address: u64, bytes: &mut [u8]) -> Result {
        self.synchronize()?;
        self.memory.read(address, bytes).map_err(|_| INVALID_VALUE)
    }

    pub fn fill(&mut self, address: u64, value: u8, bytes: usize) -> Result {
        match self.allocations.range(..=address).next_back() {
            Some((base, &size)) if (address - base).saturating_add(bytes as u64) <= size as u64 => {
                self.enqueue(Work::Fill(address, value, bytes))
            }
            _ => Err(INVALID_VALUE),
        }
    }

    fn fill_now(&self, address: u64, value: u8, bytes: usize) -> isowave_emu::Result<()> {
        let part = [value; 4096];
        (0..bytes).step_by(part.len()).try_for_each(|offset| {
            let len = part.len().min(bytes - offset);
            self.memory.write(address + offset as u64, &part[..len])
        })
    }

    /// The error is the JIT's log.
    pub fn load(&mut self, ptx: &[u8]) -> std::result::Result<Handle, String> {
        if !ptx.is_ascii() {
            return Err("unexpected non-ASCII character".to_owned());
        }
        let module = Module::load(ptx).map_err(|error| error.to_string())?;
        let mut kernels = module.kernels().iter();
        if let Some(kernel) = kernels.find(|kernel| kernel.static_shared() > DEFAULT_SHARED) {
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
            max_dynamic_shared: DEFAULT_SHARED - kernel.static_shared(),
            kernel,
        };
        let handle = new_handle();
        self.functions.insert(handle, function);
        Ok(handle)
    }

    pub fn function(&mut self, handle: Handle) -> Result<&mut Function> {
        self.functions.get_mut(&handle).ok_or(INVALID_HANDLE)
    }

    pub fn launch(&mut self, call: Call) -> Result {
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
        self.enqueue(Work::Call(call))
    }

    pub fn create_event(&mut self) -> Handle {
        let handle = new_handle();
        self.events.insert(handle, Event::New);
        handle
    }

    pub fn destroy_event(&mut self, event: Handle) -> Result {
        self.events.remove(&event).map(drop).ok_or(INVALID_HANDLE)
    }

    pub fn record(&mut self, event: Handle) -> Result {
        *self.events.get_mut(&event).ok_or(INVALID_HANDLE)? = Event::Queued;
        self.enqueue(Work::Record(event))
    }

    pub fn await_event(&mut self, event: Handle) -> Result {
        match self.events.get(&event).ok_or(INVALID_HANDLE)? {
            Event::Queued => self.synchronize(),
            _ => Ok(()),
        }
    }

    pub fn milliseconds(&self, start: Handle, end: Handle) -> Result<f32> {
        let time = |event| match self.events.get(&event) {
            Some(&Event::Reached(time)) => Ok(time),
            Some(Event::Queued) => Err(NOT_READY),
            _ => Err(INVALID_HANDLE),
        };
        Ok((time(end)? - time(start)?).as_secs_f32() * 1e3)
    }

    fn enqueue(&mut self, work: Work) -> Result {
        if self.queue.len() == QUEUE_DEPTH {
            self.synchronize()?;
        }
        self.queue.push(work);
        Ok(())
    }

    pub fn synchronize(&mut self) -> Result {
        let mut queue = std::mem::take(&mut self.queue).into_iter();
        self.health = queue.try_for_each(|work| self.run(work));
        self.health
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
            Work::Record(event) => {
                let reached = Event::Reached(Instant::now());
                self.events.entry(event).and_modify(|e| *e = reached);
            }
        }
        Ok(())
    }
}

fn fault(error: isowave_emu::Error) -> Code {
    eprintln!("CUDA stand-in: {error}");
    match error.kind() {
        ErrorKind::WildAddress => ILLEGAL_ADDRESS,
        ErrorKind::MisalignedAddress => MISALIGNED_ADDRESS,
        ErrorKind::IllegalInstruction => ILLEGAL_INSTRUCTION,
        _ => LAUNCH_FAILED,
    }
}
