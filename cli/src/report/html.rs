//! The report as one page: source coloured by uniformity, beside the instructions that it became.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};

use html_escape::encode_text;
use isowave_ir::{Divergence, Module, Stmt, Uniformity};
use isowave_lower::pipeline;

use super::Report;
use super::text::{HEADINGS, cells, findings, footnotes};
use crate::listing::{Place, Sources};
use crate::{Result, options};

/// Lines of source shown on each side of one that has code.
const CONTEXT: u32 = 4;

pub fn page(reports: &[Report<'_>]) -> Result<String> {
    let mut body = String::from("<nav>");
    for (index, report) in reports.iter().enumerate() {
        write!(
            body,
            "<a href=\"#k{index}\">{}</a> ",
            encode_text(&report.named.path)
        )?;
    }
    body += "</nav>\n";
    for (index, report) in reports.iter().enumerate() {
        let analysed = report
            .named
            .kernel
            .inspect(|module| pipeline::analysed(&module, &options()))?;
        section(&mut body, index, report, &levels(&analysed))?;
    }
    body.extend(footnotes(reports).map(|note| format!("<p>{note}</p>\n")));
    Ok(include_str!("page.html").replacen("<!-- kernels -->", &body, 1))
}

/// The least uniform of the values that each line makes, stores or branches on.
fn levels(module: &Module) -> BTreeMap<Place, Uniformity> {
    let (func, mut levels) = (module.entry(), BTreeMap::new());
    let divergence = Divergence::through_locals(func);
    func.walk(func.body, &mut |stmt| {
        let (loc, values) = match stmt {
            Stmt::Inst(id) if !func.insts[id].results.is_empty() => {
                (func.insts[id].loc, func.insts[id].results.iter().collect())
            }
            Stmt::Inst(id) => (func.insts[id].loc, func.args(stmt).to_vec()),
            Stmt::Construct(label) => (func.constructs[label].loc, func.args(stmt).to_vec()),
        };
        let level = values
            .into_iter()
            .map(|value| divergence.value(value))
            .max();
        if let Some(place) = Place::of(module, loc) {
            let known: &mut Uniformity = levels.entry(place).or_default();
            *known = level.unwrap_or_default().max(*known);
        }
    });
    levels
}

fn section(
    out: &mut String,
    index: usize,
    report: &Report<'_>,
    levels: &BTreeMap<Place, Uniformity>,
) -> fmt::Result {
    let name = encode_text(&report.named.path);
    writeln!(
        out,
        "<section id=\"k{index}\"><h2>{name} <small>in blocks of {}</small></h2>",
        report.threads
    )?;
    writeln!(out, "<table><tr><th>{}", HEADINGS.join("<th>"))?;
    for figures in &report.binaries {
        writeln!(out, "<tr><td>{}", cells(figures).join("<td>"))?;
    }
    *out += "</table><ul>";
    for finding in findings(report) {
        writeln!(out, "<li>{}", encode_text(&finding))?;
    }
    *out += "</ul><label>Instructions for <select>";
    for figures in &report.binaries {
        write!(out, "<option>{}", figures.isa)?;
    }
    *out += "</select></label><div class=\"panes\">\n";

    let rows = report
        .binaries
        .iter()
        .flat_map(|figures| &figures.listing.rows);
    let coded: BTreeSet<&Place> = rows.filter_map(|row| row.1.as_ref()).collect();
    let numbers: BTreeMap<&Place, usize> = coded.iter().copied().zip(0..).collect();
    source(out, &Sources::of(&report.named.kernel), levels, &numbers)?;
    for (position, figures) in report.binaries.iter().enumerate() {
        let hidden = if position == 0 { "" } else { " hidden" };
        write!(out, "<div class=\"code\"{hidden}>")?;
        for (text, place) in &figures.listing.rows {
            match place {
                Some(place) => writeln!(
                    out,
                    "<p data-line=\"{}\">{}</p>",
                    numbers[place],
                    encode_text(text)
                )?,
                None => writeln!(out, "<p class=\"faint\">{}</p>", encode_text(text))?,
            }
        }
        *out += "</div>";
    }
    writeln!(out, "</div></section>")
}

/// `numbers` joins a line to its instructions.
fn source(
    out: &mut String,
    sources: &Sources<'_>,
    levels: &BTreeMap<Place, Uniformity>,
    numbers: &BTreeMap<&Place, usize>,
) -> fmt::Result {
    let around = |place: &Place| {
        let (file, lines) = (
            place.file.clone(),
            place.line.saturating_sub(CONTEXT).max(1)..=place.line + CONTEXT,
        );
        lines.map(move |line| Place {
            file: file.clone(),
            line,
        })
    };
    let shown: BTreeSet<Place> = levels
        .keys()
        .chain(numbers.keys().copied())
        .flat_map(around)
        .collect();
    *out += "<div class=\"source\">";
    let mut last: Option<&Place> = None;
    for place in &shown {
        let Some(text) = sources.line(place) else {
            continue;
        };
        if last
            .replace(place)
            .is_none_or(|last| last.file != place.file || last.line + 1 != place.line)
        {
            writeln!(out, "<h3>{}</h3>", encode_text(&place.file))?;
        }
        *out += match levels.get(place) {
            Some(Uniformity::Block) => "<p class=\"block\" title=\"The same in the whole block\"",
            Some(Uniformity::Wave) => "<p class=\"wave\" title=\"The same in each wave\"",
            Some(Uniformity::Lane) => "<p class=\"lane\" title=\"Differs between threads\"",
            None => "<p",
        };
        if let Some(number) = numbers.get(place) {
            write!(out, " data-line=\"{number}\" tabindex=\"0\" role=\"link\"")?;
        }
        writeln!(out, "><span>{}</span>{}</p>", place.line, encode_text(text))?;
    }
    write!(out, "</div>")
}
