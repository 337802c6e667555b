//! Parses records into the program that the front end takes.

use isowave_front::{self as front, ItemId, Program};
use isowave_ir::lean::*;
use proc_macro2::Ident;
use syn::{AngleBracketedGenericArguments, Item};

use super::hiding::{Hiding, Notes};
use super::record::{Kind, Link, Meaning, Record};
use crate::compile::Job;
use crate::source::Errors;
use crate::source::options::KernelOptions;

pub struct Opened {
    pub program: Program,
    pub notes: Vec<Notes>,
    pub ids: Map<Ident, ItemId>,
    kernels: Map<ItemId, KernelOptions>,
}

impl Opened {
    /// `None` if an item had errors.
    pub fn new(records: &[(Ident, Record)]) -> syn::Result<Option<Self>> {
        let ids = records.iter().enumerate();
        let mut opened = Self {
            program: Program::default(),
            notes: Vec::new(),
            ids: ids
                .map(|(index, (id, _))| (id.clone(), ItemId(index)))
                .collect(),
            kernels: Map::default(),
        };
        for (id, record) in records {
            let record = record.clone();
            if record.item.is_empty() {
                return Ok(None);
            }
            let syntax = syn::parse2(record.item)?;
            let options = match &syntax {
                Item::Fn(function) => {
                    KernelOptions::parse(record.options, &function.sig, &mut Errors::default())
                }
                _ => KernelOptions::default(),
            };
            let item = front::Item {
                syntax,
                file: record.file,
                home: record.home,
                unchecked: options.body.unchecked,
                fast_math: options.body.fast_math,
                links: opened.links(record.links),
            };
            opened.program.items.push(item);
            opened.notes.push(Notes {
                impls: record.impls.iter().map_vec(|id| opened.ids[id]),
                guarded: record.guarded,
            });
            if record.kind == Kind::Kernel {
                opened.kernels.insert(opened.ids[id], options);
            }
        }
        Ok(Some(opened))
    }

    fn links(&self, links: Vec<Link>) -> Vec<front::Link> {
        let link = |(path, meaning): Link| front::Link {
            scope: Vec::new(),
            path,
            target: match meaning {
                Meaning::Record(id) => front::Target::Item {
                    item: self.ids[&id],
                    inner: Vec::new(),
                },
                Meaning::Builtin(real) => front::Target::Builtin(real),
                Meaning::Carrier(_) => unreachable!("reading a link resolves it"),
            },
        };
        links.into_iter().map_vec(link)
    }

    pub fn hiding(&self) -> Hiding<'_> {
        Hiding {
            items: &self.program.items,
            notes: &self.notes,
        }
    }

    pub fn job<'a>(
        &'a self,
        id: &Ident,
        arguments: Option<AngleBracketedGenericArguments>,
        links: Vec<Link>,
    ) -> syn::Result<Job<'a>> {
        let item = self.ids[id];
        let (Some(options), Item::Fn(function)) =
            (self.kernels.get(&item), &self.program.items[item.0].syntax)
        else {
            return Err(syn::Error::new(id.span(), "this is not a `#[kernel]`"));
        };
        Ok(Job {
            program: &self.program,
            item,
            function,
            options,
            arguments,
            argument_links: self.links(links),
        })
    }
}
