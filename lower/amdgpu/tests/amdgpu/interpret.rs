//! The reference: runs IR one thread after another, so without barriers or wave operations.

use crate::harness::{BY_VALUE, INPUT, Job, OUTPUT, run};
use isowave_amdgpu::{Options, Output};
use isowave_ir::{
    Def, Exit, Flags, Function, Imm, Inst, Kind, Mem, Module, ObjectKind, Op, Region, Stmt, Table,
    Type, Value, Width, eval,
};

/// A pointer is its object's number above this many bits of offset.
const OFFSET_BITS: u32 = 24;

struct Thread<'a> {
    module: &'a Module,
    func: &'a Function,
    job: &'a Job<'a>,
    ids: [u32; 2],
    values: Table<Value, u64>,
    memory: &'a mut [Vec<u8>],
}

/// The status record that a failed assertion would leave.
type Panic = Vec<u32>;

fn extend(bytes: &[u8], width: Width) -> u64 {
    let bits = bytes
        .iter()
        .rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
    match width {
        Width::I8 => u64::from(bits as i8 as u32),
        Width::I16 => u64::from(bits as i16 as u32),
        _ => bits,
    }
}

impl<'a> Thread<'a> {
    fn get(&self, values: &[Value]) -> Vec<u64> {
        let get = |&value: &Value| match self.func.values[value].def {
            Def::Const(bits) => bits,
            _ => self.values[value],
        };
        values.iter().map(get).collect()
    }

    fn set(&mut self, values: impl Iterator<Item = Value>, bits: Vec<u64>) {
        for (value, bits) in values.zip(bits) {
            self.values[value] = bits & self.func.ty(value).mask();
        }
    }

    fn region(&mut self, region: Region) -> Result<(&'a Exit, Vec<u64>), Panic> {
        let func = self.func;
        for &stmt in &func.regions[region].stmts {
            let label = match stmt {
                Stmt::Construct(label) => label,
                Stmt::Inst(inst) => {
                    let results = self.inst(&func.insts[inst])?;
                    self.set(func.insts[inst].results.iter(), results);
                    continue;
                }
            };
            let construct = &func.constructs[label];
            let mut args = self.get(construct.args());
            let body = match construct.kind {
                Kind::If { then, .. } if args[0] != 0 => then,
                Kind::If {
                    otherwise: body, ..
                }
                | Kind::Block { body }
                | Kind::Loop { body, .. } => body,
            };
            loop {
                self.set(construct.params().iter().copied(), args);
                let exit;
                (exit, args) = self.region(body)?;
                match exit {
                    _ if exit.target() != Some(label) => return Ok((exit, args)),
                    Exit::Break(..) => break,
                    _ => {}
                }
            }
            self.set(construct.results.iter().copied(), args);
        }
        let exit = &func.regions[region].exit;
        Ok((exit, self.get(exit.args())))
    }

    fn inst(&mut self, inst: &Inst) -> Result<Vec<u64>, Panic> {
        let (func, args) = (self.func, self.get(&inst.args));
        Ok(vec![match (inst.op, inst.imm) {
            (_, Imm::Callee(callee)) => {
                let callee = &self.module.functions[callee];
                let values =
                    std::mem::replace(&mut self.values, Table::filled(callee.values.len(), 0));
                self.func = callee;
                self.set(callee.params.iter().copied(), args);
                let (_, results) = self.region(callee.body)?;
                (self.func, self.values) = (func, values);
                return Ok(results);
            }
            (op, Imm::Mem(mem)) if op.is(Flags::DESCRIBED) => {
                return Ok(self.buffer(inst, &mem, &args));
            }
            (_, Imm::Mem(_)) => return Ok(self.access(inst, &args)),
            (_, Imm::Object(object)) => u64::from(object.0) << OFFSET_BITS,
            (_, Imm::Site(site)) if args[0] == 0 => {
                let mut record = vec![site.0 + 1, self.ids[0], 0, 0, self.ids[1], 0, 0, 0];
                record.extend(
                    args[1..]
                        .iter()
                        .flat_map(|&bits| [bits as u32, (bits >> 32) as u32]),
                );
                record.resize(32, 0);
                return Err(record);
            }
            (Op::Assert, _) => 0,
            (Op::BlockId, _) => self.ids[0].into(),
            (Op::ThreadId, _) => self.ids[1].into(),
            (Op::GridDim, _) => self.job.blocks[0].into(),
            (Op::BlockDim, _) => self.job.threads[0].into(),
            (Op::PtrAdd, _) => args[0].wrapping_add(args[1]),
            (Op::ToFlat | Op::FromFlat, _) => args[0],
            (op, _) => eval(op, func.ty(inst.args[0]), func.ty(inst.result()), &args)
                .expect("it is specified"),
        }])
    }

    fn access(&mut self, inst: &Inst, args: &[u64]) -> Vec<u64> {
        let (func, mem) = (self.func, inst.mem().unwrap());
        let Some(data) = inst.results.iter().chain(inst.args.last().copied()).next() else {
            return Vec::new();
        };
        let (ty, by_value) = (func.ty(data), self.job.by_value());
        if inst.op == Op::Param {
            let bytes = &by_value[mem.offset as usize - BY_VALUE.0 as usize..];
            return vec![extend(&bytes[..mem.width.bytes(ty) as usize], mem.width)];
        }
        let address = args[0].wrapping_add(mem.offset as u64) & func.ty(inst.args[0]).mask();
        self.update(
            inst.op,
            ty,
            mem.width,
            address,
            inst.results.len(),
            &args[1..],
        )
    }

    /// Does `op` at `address`, and gives the `count` values that were there.
    fn update(
        &mut self,
        op: Op,
        ty: Type,
        width: Width,
        address: u64,
        count: usize,
        operands: &[u64],
    ) -> Vec<u64> {
        let size = width.bytes(ty) as usize;
        let bytes = &mut self.memory[(address >> OFFSET_BITS) as usize]
            [address as usize % (1 << OFFSET_BITS)..];
        let old: Vec<u64> = bytes
            .chunks(size)
            .take(count)
            .map(|one| extend(one, width))
            .collect();
        let new = match op {
            op if !op.is(Flags::WRITES) => Vec::new(),
            Op::Store | Op::AtomicStore | Op::AtomicSwap => operands.to_vec(),
            Op::AtomicCas if old[0] == operands[0] => vec![operands[1]],
            Op::AtomicCas => Vec::new(),
            Op::AtomicInc if old[0] >= operands[0] => vec![0],
            Op::AtomicInc => vec![old[0] + 1],
            Op::AtomicDec if old[0] == 0 || old[0] > operands[0] => vec![operands[0]],
            Op::AtomicDec => vec![old[0] - 1],
            op => {
                let combine = Op::from_name(op.name().trim_start_matches("atomic_")).unwrap();
                vec![eval(combine, ty, ty, &[old[0], operands[0]]).unwrap()]
            }
        };
        for (place, bits) in bytes.chunks_mut(size).zip(new) {
            place.copy_from_slice(&bits.to_le_bytes()[..size]);
        }
        old
    }

    /// A buffer access with no format, value by value. None of 64 bits is partly in range.
    fn buffer(&mut self, inst: &Inst, mem: &Mem, args: &[u64]) -> Vec<u64> {
        let (&[base, records, index, offset], operands) = args.split_first_chunk().unwrap();
        let ty = self.func.ty(inst
            .results
            .iter()
            .chain(inst.args.last().copied())
            .next()
            .unwrap());
        let (size, stride) = (u64::from(mem.width.bytes(ty)), u64::from(mem.buffer.stride));
        let parts: Vec<(Op, &[u64])> = match mem.buffer.atomic {
            Some(op) => vec![(op, operands)],
            None if operands.is_empty() => vec![(Op::Load, operands); inst.results.len()],
            None => operands.chunks(1).map(|one| (Op::Store, one)).collect(),
        };
        let part = |(n, (op, operands)): (u64, (Op, &[u64]))| {
            let at = index * stride + offset + mem.offset as u64 + n * size;
            let is_in_range = if stride == 0 {
                at + size <= records
            } else {
                index < records
            };
            assert!(is_in_range || !mem.buffer.in_range);
            if is_in_range {
                self.update(op, ty, mem.width, base + at, 1, operands)[0]
            } else {
                0
            }
        };
        (0..).zip(parts).map(part).collect()
    }
}

/// The output of a one-dimensional launch, and each thread's panic.
fn interpret(module: &Module, job: &Job) -> (Vec<u8>, Vec<Panic>) {
    let contents = |(object, data): (_, &isowave_ir::ObjectData)| match &data.kind {
        _ if object == INPUT => job.input.to_vec(),
        _ if object == OUTPUT => vec![0; job.output_bytes],
        ObjectKind::Table(bytes) => bytes.clone(),
        ObjectKind::Shared { size } | ObjectKind::Private { size } => vec![0; *size as usize],
        _ => vec![0; 1024],
    };
    let mut memory: Vec<Vec<u8>> = module.objects.iter().map(contents).collect();
    let mut panics = Vec::new();
    for block in 0..job.blocks[0] {
        for thread in 0..job.threads[0] {
            let values = Table::filled(module.entry().values.len(), 0);
            let mut thread = Thread {
                module,
                func: module.entry(),
                job,
                ids: [block, thread],
                values,
                memory: &mut memory,
            };
            panics.extend(thread.region(module.entry().body).err());
        }
    }
    (memory.swap_remove(OUTPUT.0 as usize), panics)
}

/// Runs `module` both ways under each of `options`, and panics if they disagree.
pub fn compare(what: &str, module: &Module, options: &[Options], job: &Job) -> Vec<Output> {
    isowave_ir::verify(module).unwrap_or_else(|error| panic!("{what}: {error}\n{module}"));
    let (expected, panics) = interpret(module, job);
    let compare = |options: &Options| {
        let fail = |why: String| -> ! {
            let listing = isowave_amdgpu::compile(
                module,
                &Options {
                    verify: false,
                    ..*options
                },
            );
            panic!(
                "{what} on {}: {why}\n{module}\n{}",
                options.target.name,
                listing
                    .ok()
                    .and_then(|all| all.assembly)
                    .unwrap_or_default()
            )
        };
        let outcome = run(module, options, job).unwrap_or_else(|why| fail(why));
        if panics.is_empty() && outcome.status[0] == 0 {
            if let Some(at) = (0..expected.len()).find(|&at| expected[at] != outcome.output[at]) {
                let around = |bytes: &[u8]| extend(&bytes[at & !7..][..8], Width::Full);
                fail(format!(
                    "byte {at} is in {:#x}, not {:#x}",
                    around(&outcome.output),
                    around(&expected)
                ));
            }
        } else if !panics.contains(&outcome.status) {
            fail(format!(
                "the status is {:?}, not like {:?}",
                outcome.status,
                panics.first()
            ));
        }
        outcome.compiled
    };
    options.iter().map(compare).collect()
}

/// `value`, unless it is a NaN, whose payload is unspecified.
pub fn without_nan(builder: &mut isowave_ir::Builder, value: Value) -> Value {
    let ty = builder.ty(value);
    if !ty.is_float() {
        return value;
    }
    let is_nan = builder.op(Op::FNe, &[value, value]);
    let marker = if ty == Type::F32 {
        builder.f32(12345.0)
    } else {
        builder.f64(12345.0)
    };
    builder.op(Op::Select, &[is_nan, marker, value])
}
