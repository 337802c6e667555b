//! Where each pointer may come from: a fixed point through offsets, selects, results, loop
//! parameters, private memory and calls. A function is analysed once for each way it is called.

use isowave_ir::lean::*;
use isowave_ir::{
    Exit, Func, Function, Imm, Inst, InstId, Module, Object, Op, Space, Stmt, Table, Value,
};

use super::origin::{Origin, raise};

/// Past this many versions of one function, further callers share one with flat pointers.
const MAX_VERSIONS: u32 = 32;

pub type Origins = Table<Value, Option<Origin>>;

isowave_ir::ids! {
    /// A function together with the origins of its arguments.
    pub struct Version;
}

pub struct VersionData {
    pub func: Func,
    pub origins: Origins,
    pub results: Vec<Option<Origin>>,
    pub calls: Map<InstId, Version>,
}

/// All versions, of which some may go uncalled, and the entry's.
pub fn analyse(module: &Module) -> (Table<Version, VersionData>, Version) {
    let callees = module
        .functions
        .iter()
        .such_that(|(id, _)| *id != module.entry);
    let mut flow = Flow {
        module,
        follows_locals: callees.into_iter().any(|(_, func)| loads_pointers(func)),
        versions: Table::default(),
        known: Map::default(),
        counts: Table::default(),
        stored: Map::default(),
        stale: false,
    };
    loop {
        flow.versions = Table::default();
        flow.known.clear();
        flow.counts = Table::filled(module.functions.len(), 0);
        let params = vec![Some(Origin::somewhere_in(Space::Flat)); module.entry().params.len()];
        let entry = flow.version(module.entry, params);
        if !std::mem::take(&mut flow.stale) {
            return (flow.versions, entry);
        }
    }
}

fn is_pointer(func: &Function, value: Value) -> bool {
    func.ty(value).space().is_some()
}

fn loads_pointers(func: &Function) -> bool {
    let mut found = false;
    func.walk_insts(func.body, |inst| {
        found |= inst.op == Op::Load && is_pointer(func, inst.result())
    });
    found
}

/// The pointers stored in an object, by offset. `None` stands for any offset.
type Fields = Map<Option<i32>, Option<Origin>>;

struct Flow<'m> {
    module: &'m Module,
    /// Some callee reads pointers from memory, so it matters which local it is given.
    follows_locals: bool,
    versions: Table<Version, VersionData>,
    known: Map<(Func, Vec<Option<Origin>>), Version>,
    counts: Table<Func, u32>,
    /// `None` stands for any object. Memory that holds a pointer is never read as anything else.
    stored: Map<Option<Object>, Fields>,
    /// More was stored than loads have seen.
    stale: bool,
}

impl Flow<'_> {
    fn version(&mut self, id: Func, params: Vec<Option<Origin>>) -> Version {
        let mut key = (id, params);
        if self.counts[id] >= MAX_VERSIONS && !self.known.contains_key(&key) {
            key.1.fill(Some(Origin::somewhere_in(Space::Flat)));
        }
        if let Some(&version) = self.known.get(&key) {
            return version;
        }
        self.counts[id] += 1;
        let data = self.solve(id, &key.1);
        let version = self.versions.push(data);
        self.known.insert(key, version);
        version
    }

    fn solve(&mut self, id: Func, params: &[Option<Origin>]) -> VersionData {
        let func = &self.module.functions[id];
        let mut graph = Graph::of(self.module, func);
        for (&param, &origin) in func.params.iter().beside(params) {
            graph.raise(param, origin.filter(|_| is_pointer(func, param)));
        }
        let (mut calls, mut changed) = (Map::default(), true);
        while std::mem::take(&mut changed) {
            for at in 0..graph.indirect.len() {
                let id = graph.indirect[at];
                let (inst, origins) = (&func.insts[id], &graph.origins);
                let results = match inst.imm {
                    Imm::Callee(callee) => {
                        let args = inst.args.iter().map(|&arg| self.passed(origins[arg]?));
                        let version = self.version(callee, args.collect_vec());
                        calls.insert(id, version);
                        self.versions[version].results.clone()
                    }
                    _ if inst.op == Op::Store => {
                        self.store(inst, origins);
                        continue;
                    }
                    _ => vec![self.loaded(inst, origins); inst.results.len()],
                };
                for (result, origin) in inst.results.iter().beside(results.each()) {
                    changed |= graph.raise(result, origin);
                }
            }
        }
        let mut results = vec![None; func.results.len()];
        for returned in &graph.returns {
            for (known, &value) in results.iter_mut().beside(*returned) {
                if let Some(origin) = graph.origins[value] {
                    raise(known, origin);
                }
            }
        }
        VersionData {
            func: id,
            origins: graph.origins,
            results,
            calls,
        }
    }

    fn passed(&self, origin: Origin) -> Option<Origin> {
        let followed = self.follows_locals && origin.space() == Space::Private;
        Some(if followed { origin } else { origin.widened() })
    }

    fn store(&mut self, inst: &Inst, origins: &Origins) {
        let Some(address) = origins[inst.args[0]] else {
            return;
        };
        let fields = self.stored.entry(address.object).or_default();
        let known = fields.entry(field(inst, address)).or_default();
        for origin in inst.args[1..].iter().map_some(|&value| origins[value]) {
            self.stale |= raise(known, origin);
        }
    }

    fn loaded(&self, inst: &Inst, origins: &Origins) -> Option<Origin> {
        let address = origins[inst.args[0]]?;
        if address.space() != Space::Private {
            return Some(Origin::somewhere_in(Space::Flat));
        }
        let objects: Vec<&Fields> = match address.object {
            Some(object) => [Some(object), None]
                .iter()
                .map_some(|key| self.stored.get(key))
                .collect_vec(),
            None => self.stored.values().collect_vec(),
        };
        let mut found: Vec<Origin> = Vec::new();
        for &fields in &objects {
            match field(inst, address) {
                None => found.push_all(fields.values().map_some(|&origin| origin)),
                at => found.push_all([at, None].iter().map_some(|at| *fields.get(at)?)),
            }
        }
        found.each().reduce(Origin::join)
    }
}

/// Where in its object an access of one pointer is.
fn field(inst: &Inst, address: Origin) -> Option<i32> {
    let single = inst.args.len() + inst.results.len() == 2;
    Some(inst.mem()?.offset).filter(|_| address.at_start && single)
}

/// How pointers flow inside one function.
struct Graph<'f> {
    origins: Origins,
    /// The pointers that each may become, and whether by an offset.
    edges: Table<Value, Vec<(Value, bool)>>,
    /// Calls, and loads and stores of pointers, in program order.
    indirect: Vec<InstId>,
    returns: Vec<&'f [Value]>,
}

impl<'f> Graph<'f> {
    fn of(module: &Module, func: &'f Function) -> Self {
        let mut graph = Self {
            origins: Table::filled(func.values.len(), None),
            edges: Table::filled(func.values.len(), Vec::new()),
            indirect: Vec::new(),
            returns: Vec::new(),
        };
        let mut roots = Vec::new();
        func.walk(func.body, &mut |stmt| match stmt {
            Stmt::Construct(label) => {
                let construct = &func.constructs[label];
                graph.link(func, construct.args(), construct.params());
            }
            Stmt::Inst(id) => roots.push_some(graph.inst(module, func, id)),
        });
        for &region in &func.regions_under(func.body) {
            match &func.regions[region].exit {
                Exit::Break(to, args) => graph.link(func, args, &func.constructs[*to].results),
                Exit::Continue(to, args) => graph.link(func, args, func.constructs[*to].params()),
                Exit::Return(args) => graph.returns.push(args),
                Exit::Unreachable => {}
            }
        }
        for &(value, origin) in &roots {
            graph.raise(value, Some(origin));
        }
        graph
    }

    fn link(&mut self, func: &Function, from: &[Value], to: &[Value]) {
        for (&from, &to) in from.iter().beside(to) {
            if is_pointer(func, to) {
                self.edges[from].push((to, false));
            }
        }
    }

    /// Gives the pointer that the instruction makes from no other, if it does.
    fn inst(&mut self, module: &Module, func: &Function, id: InstId) -> Option<(Value, Origin)> {
        let inst = &func.insts[id];
        if inst.op == Op::Call || inst.op == Op::Store && is_pointer(func, inst.args[1]) {
            self.indirect.push(id);
            return None;
        }
        let result = inst.results.iter().next()?;
        let space = func.ty(result).space()?;
        match (inst.op, inst.imm) {
            (Op::Load, _) => self.indirect.push(id),
            (Op::PtrAdd, _) => self.edges[inst.args[0]].push((result, true)),
            (Op::ToFlat | Op::FromFlat, _) => self.link(func, &inst.args, &[result]),
            (Op::Select, _) => self.link(func, &inst.args[1..], &[result; 2]),
            (_, Imm::Object(object)) => {
                return Some((result, Origin::start_of(object, &module.objects[object])));
            }
            (op, _) => {
                let mut origin = Origin::somewhere_in(space);
                origin.settled = op == Op::ConstantAt;
                return Some((result, origin));
            }
        }
        None
    }

    /// Widens a pointer and all that it flows into, and says whether that changed it.
    fn raise(&mut self, value: Value, origin: Option<Origin>) -> bool {
        let changed = origin.is_some_and(|origin| raise(&mut self.origins[value], origin));
        let mut pending = if changed { vec![value] } else { Vec::new() };
        while let Some(from) = pending.pop() {
            for &(to, moved) in &self.edges[from] {
                let mut origin = self.origins[from].expect("it was raised");
                origin.at_start &= !moved;
                if raise(&mut self.origins[to], origin) {
                    pending.push(to);
                }
            }
        }
        changed
    }
}
