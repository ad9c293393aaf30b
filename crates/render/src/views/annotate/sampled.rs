//! The hot lines, code and regions of a recording of samples.

use jitlens_analysis::annotate::{Annotate, Code, Instruction, Line, SourcePlace};
use jitlens_analysis::words::{amount, percent, plural};
use jitlens_model::Amount;
use jitlens_vm::labels::{base_name, is_jit_module};

use super::loops::gutter;
use crate::page::{Cell, Column, Page, Tone, total_in_words};

const ROWS: usize = 8;
/// A region with less is not worth listing unasked.
const LEAST_SHARE: f64 = 0.01;

pub(super) fn in_words(annotate: &Annotate, weight: u64) -> String {
    amount(Amount::new(weight, 0), annotate.metric.unit)
}

pub(super) fn overview(annotate: &Annotate, rows: Option<usize>, page: &mut Page) {
    let total = total_in_words(Amount::new(annotate.total, 0), &annotate.metric);
    let rows = rows.unwrap_or(ROWS);
    let weight = || [Column::number("share"), Column::number(&annotate.metric.name)];
    if !annotate.lines.is_empty() {
        page.heading(format!("Hottest lines, of {total}"));
        let columns = [Column::text("line"), Column::name("function"), Column::detail("source")];
        let columns = weight().into_iter().chain(columns);
        page.first_rows(columns, &annotate.lines, rows, |line| line_row(annotate, line));
    }
    page.heading(format!("Hottest code, of {total}"));
    let columns = weight().into_iter().chain([Column::name("code"), Column::name("kind")]);
    let shown = annotate.code.iter().take(rows);
    page.table(columns, shown.map(|code| code_row(annotate, code)));
    page.omitted(annotate.code.len().saturating_sub(rows) + annotate.omitted);
}

fn line_row(annotate: &Annotate, line: &Line) -> Vec<Cell> {
    vec![
        Tone::Strong.on(percent(annotate.share(line.count))),
        in_words(annotate, line.count).into(),
        format!("{}:{}", base_name(&line.file), line.line).into(),
        line.function.as_str().into(),
        Tone::Faint.on(line.text.as_deref().unwrap_or_default()),
    ]
}

fn code_row(annotate: &Annotate, code: &Code) -> Vec<Cell> {
    let mut kind = sort_of(code).to_owned();
    if code.instructions.is_empty() {
        kind += ", no listing";
    }
    vec![
        Tone::Strong.on(percent(annotate.share(code.count))),
        in_words(annotate, code.count).into(),
        code.name.as_str().into(),
        Tone::Faint.on(kind),
    ]
}

fn sort_of(code: &Code) -> &str {
    match (&code.tier, &code.module) {
        (Some(tier), _) => tier,
        (None, Some(module)) if is_jit_module(module) => "generated",
        (None, Some(module)) => base_name(module),
        (None, None) => "unknown",
    }
}

/// The hottest `most`, of any code.
pub(super) fn regions(annotate: &Annotate, most: usize, page: &mut Page) {
    for (rank, region) in annotate.regions.iter().take(most).enumerate() {
        let share = annotate.share(region.count);
        if rank > 0 && share < LEAST_SHARE && most != usize::MAX {
            break;
        }
        let code = &annotate.code[region.code];
        page.heading(format!(
            "{} of all: {} ({}), from +{} to +{}",
            percent(share),
            code.name,
            sort_of(code),
            region.first,
            region.last
        ));
        table(rows(annotate, code.instructions_in(region)), page);
    }
}

pub(super) fn listing(annotate: &Annotate, code: &Code, shows_cold: bool, page: &mut Page) {
    let share = percent(annotate.share(code.count));
    page.heading(format!("{share} of all: {} ({})", code.name, sort_of(code)));
    if shows_cold {
        return table(rows(annotate, &code.instructions), page);
    }
    let mut all = Vec::new();
    for stretch in code.stretches() {
        if !stretch.is_cold {
            all.extend(rows(annotate, stretch.instructions));
            continue;
        }
        let folded = plural(stretch.instructions.len() as u64, "cold instruction");
        all.push(Row {
            blamed: share_cell(annotate, stretch.instructions.iter().map(|it| it.weight()).sum()),
            sampled: share_cell(annotate, stretch.count),
            text: Tone::Faint.on(format!("… {folded}")),
            ..Row::default()
        });
    }
    table(all, page);
}

#[derive(Default)]
struct Row {
    blamed: Cell,
    sampled: Cell,
    offset: Cell,
    gutter: Cell,
    text: Cell,
    source: Cell,
}

fn table(rows: Vec<Row>, page: &mut Page) {
    let numbers = ["share", "sampled", "offset"].map(Column::number);
    let texts = [Column::text(""), Column::detail("instruction"), Column::detail("source")];
    let cells = |it: Row| vec![it.blamed, it.sampled, it.offset, it.gutter, it.text, it.source];
    page.table(numbers.into_iter().chain(texts), rows.into_iter().map(cells));
}

fn rows(annotate: &Annotate, instructions: &[Instruction]) -> Vec<Row> {
    let mut rows = Vec::new();
    let mut last_source = None;
    for (instruction, gutter) in instructions.iter().zip(gutter(instructions)) {
        let is_hot = annotate.share(instruction.weight()) >= 0.05;
        let mut source = String::new();
        if last_source.replace(&instruction.source) != Some(&instruction.source) || is_hot {
            source = inlined_stack(&instruction.source);
            if source.is_empty() && !rows.is_empty() && !annotate.lines.is_empty() {
                source = "no line".to_owned();
            }
        }
        rows.push(Row {
            blamed: share_cell(annotate, instruction.weight()),
            sampled: share_cell(annotate, instruction.count),
            offset: Tone::Faint.on(instruction.offset.to_string()),
            gutter: Tone::Faint.on(gutter),
            text: if is_hot { Tone::Strong } else { Tone::Plain }.on(without_address(instruction)),
            source: Tone::Good.on(source),
        });
    }
    rows
}

/// `jne 0x7f3a10004220 <+32>` says no more than `jne <+32>`, and is wide.
fn without_address(instruction: &Instruction) -> String {
    if let Some((operands, name)) = instruction.text.split_once(" <")
        && let Some((start, address)) = operands.rsplit_once(' ')
        && address.starts_with("0x")
    {
        return format!("{start} <{name}");
    }
    instruction.text.clone()
}

fn share_cell(annotate: &Annotate, weight: u64) -> Cell {
    if weight == 0 { Cell::default() } else { percent(annotate.share(weight)).into() }
}

/// `cart.c:5 price ← cart.c:12 total`, with the innermost first.
pub(crate) fn inlined_stack(places: &[SourcePlace]) -> String {
    let mut parts = Vec::new();
    for place in places {
        let file = place.file.as_deref().map(base_name);
        let mut part = match (file, place.line) {
            (Some(file), Some(line)) => format!("{file}:{line} "),
            (None, Some(line)) => format!("line {line} "),
            (_, None) => String::new(),
        };
        if places.len() > 1 || part.is_empty() {
            part += short_name(&place.function, file);
        }
        parts.push(part.trim_end().to_owned());
    }
    parts.join(" ← ")
}

/// Beside `Cart.java`, `com.shop.Cart.total` is `total`.
fn short_name<'a>(function: &'a str, file: Option<&str>) -> &'a str {
    let class = file.and_then(|file| file.split('.').next()).unwrap_or_default();
    match function.rsplit_once('.') {
        Some((owner, method)) if !class.is_empty() && owner.contains(class) => method,
        _ => function,
    }
}
