//! Makes a kernel's program from its transcript.

use proc_macro2::{Group, Ident, Punct, Spacing, Span, TokenStream, TokenTree};

use super::{DELIMITERS, HEADING};
use crate::compile::Unit;
use crate::expand::opened::Opened;
use crate::expand::record::{Reader, Records};

/// Only rustc can make the word `$crate`. Links give its meaning, so any other word will do.
const DOLLAR_CRATE: &str = "__dollar_crate";

/// The modules around the kernel, and the kernel. `None` if the message is no transcript of this version.
pub fn read(message: &str) -> Option<(Vec<String>, Unit)> {
    let (module, mut text) = message.strip_prefix(HEADING)?.split_once('\n')?;
    let mut request = Reader::new(tokens(&mut text, &mut Ruler::default())?);
    let (id, arguments) = (request.ident().ok()?, request.group().ok()?);
    let mut links = request.links(&[]).ok()?;
    let mut records = Records::default();
    records.add_all(request).ok()?;
    let mut records = records.read().ok()?;
    let all_links = (records.iter_mut()).flat_map(|(_, record)| &mut record.links);
    for (path, _) in all_links.chain(&mut links) {
        if path[0] == "$crate" {
            path[0] = DOLLAR_CRATE.into();
        }
    }
    let opened = Opened::new(&records).ok()??;
    let job = opened.job(&id, syn::parse2(arguments).ok(), links).ok()?;
    let unit = Unit {
        item: job.item,
        options: job.options.clone(),
        arguments: job.arguments,
        argument_links: job.argument_links,
        program: opened.program,
    };
    let modules = module.split("::").skip(1);
    let modules = modules.map(|name| name.trim_start_matches("r#").into());
    Some((modules.collect(), unit))
}

/// A span on each line.
#[derive(Default)]
struct Ruler(Vec<Span>);

impl Ruler {
    fn at(&mut self, line: usize) -> Option<Span> {
        if line >= self.0.len() {
            let marks: TokenStream = "ruler\n".repeat(2 * line).parse().ok()?;
            let spans = marks.into_iter().map(|mark| mark.span());
            self.0 = [Span::call_site()].into_iter().chain(spans).collect();
        }
        Some(self.0[line])
    }
}

/// Reads to the end of a group, or of the text.
fn tokens(text: &mut &str, ruler: &mut Ruler) -> Option<TokenStream> {
    let mut read = Vec::new();
    while !text.is_empty() {
        let mut fields = text.splitn(4, ' ');
        let span = ruler.at(fields.next()?.parse().ok()?)?;
        let (kind, length) = (fields.next()?, fields.next()?.parse().ok()?);
        let (spelling, rest) = fields.next()?.split_at_checked(length)?;
        *text = rest.strip_prefix(' ')?;
        let mut token: TokenTree = match (kind, spelling.strip_prefix("r#")) {
            ("close", _) => break,
            ("open", _) => {
                let delimiter = *DELIMITERS.get(spelling.parse::<usize>().ok()?)?;
                Group::new(delimiter, tokens(text, ruler)?).into()
            }
            ("word", Some(raw)) => Ident::new_raw(raw, span).into(),
            ("word", None) => Ident::new(&spelling.replace("$crate", DOLLAR_CRATE), span).into(),
            ("literal", _) => TokenTree::Literal(spelling.parse().ok()?),
            ("joint", _) => Punct::new(spelling.parse().ok()?, Spacing::Joint).into(),
            _ => Punct::new(spelling.parse().ok()?, Spacing::Alone).into(),
        };
        token.set_span(span);
        read.push(token);
    }
    Some(read.into_iter().collect())
}
