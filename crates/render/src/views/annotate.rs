//! The table of hot code, and its listings.

mod loops;
pub(crate) mod sampled;
mod source;

use jitlens_analysis::annotate::{Annotate, Code, Instruction};
use jitlens_analysis::words::{count, percent, plural};
use serde::Serialize;

use crate::page::{Cell, Column, Page, Tone};
use crate::{Field, Records, View};
pub use source::{Sources, hot_files};

/// An annotation, with how much of it the text shows. JSON and CSV always hold every instruction.
#[derive(Serialize)]
pub struct Listings {
    #[serde(flatten)]
    pub annotate: Annotate,
    /// How many code objects get a listing, unless the user has set a limit.
    #[serde(skip)]
    pub listed: usize,
    #[serde(skip)]
    pub shows_cold: bool,
    #[serde(skip)]
    pub layout: Layout,
}

/// How the text shows samples.
#[derive(Default)]
pub enum Layout {
    /// The hottest stretches of any code.
    #[default]
    Regions,
    /// Each code object from its start.
    Whole,
    /// The source files, and no instructions.
    Source(Sources),
}

impl View for Listings {
    fn page(&self, rows: Option<usize>) -> Page {
        let annotate = &self.annotate;
        if annotate.is_sampled() {
            return self.page_of_samples(rows);
        }
        let mut page = Page::default();
        table(annotate, &mut page);
        page.omitted(annotate.omitted);

        let listings: Vec<_> = annotate.code.iter().filter(|code| code.address.is_some()).collect();
        let shown = &listings[..listings.len().min(rows.unwrap_or(self.listed))];
        for code in shown {
            self.listing(code, &mut page);
        }
        let mut hints = Vec::new();
        if !self.shows_cold && shown.iter().any(|code| code.stretches().any(|it| it.is_cold)) {
            hints.push("`--cold` unfolds cold code.");
        }
        if shown.len() < listings.len() {
            hints.push("`--function NAME` shows another listing.");
        }
        if !hints.is_empty() {
            page.gap();
            page.line(Tone::Faint.on(hints.join(" ")));
        }
        page.notes(&annotate.notes);
        page
    }

    fn records(&self) -> Option<Records> {
        let annotate = &self.annotate;
        let mut records = Vec::new();
        for code in &annotate.code {
            // Code with no listing gets one row, so that the counts add up to the total.
            if code.instructions.is_empty() {
                records.push(record(annotate, code, None));
            }
            records.extend(code.instructions.iter().map(|it| record(annotate, code, Some(it))));
        }
        let mut headings =
            vec!["name", "kind", "tier", "address", "offset", "count", "share", "text", "comments"];
        if annotate.is_sampled() {
            headings.extend(["blamed", "file", "line"]);
        }
        Some(Records::new(headings, records))
    }
}

fn record(annotate: &Annotate, code: &Code, instruction: Option<&Instruction>) -> Vec<Field> {
    let executed = instruction.map_or(code.count, |it| it.count);
    let comments = instruction.map(|it| it.comments.join(" "));
    let mut fields = vec![
        Field::text(&code.name),
        Field::optional_text(code.kind.as_deref()),
        Field::optional_text(code.tier.as_deref()),
        Field::optional(code.address.map(|address| format!("{address:#x}"))),
        Field::optional(instruction.map(|it| it.offset)),
        Field::number(executed),
        Field::number(annotate.share(executed)),
        Field::optional_text(instruction.map(|it| it.text.as_str())),
        Field::optional_text(comments.as_deref()),
    ];
    if annotate.is_sampled() {
        let place = instruction.and_then(|it| it.source.first());
        fields.push(Field::number(instruction.map_or(code.count, Instruction::weight)));
        fields.push(Field::optional_text(place.and_then(|it| it.file.as_deref())));
        fields.push(Field::optional(place.and_then(|it| it.line)));
    }
    fields
}

/// The code objects, without their listings.
pub(crate) fn table(annotate: &Annotate, page: &mut Page) {
    page.heading(format!("Hottest code, of {}", plural(annotate.total, "instruction")));
    let columns = [
        Column::number("share"),
        Column::number("count"),
        Column::name("code"),
        Column::name("kind"),
        Column::number("inferred"),
    ];
    page.table(columns, annotate.code.iter().map(|code| code_row(annotate, code)));
}

fn code_row(annotate: &Annotate, code: &Code) -> Vec<Cell> {
    vec![
        Tone::Strong.on(percent(annotate.share(code.count))),
        count(code.count).into(),
        code.name.as_str().into(),
        Tone::Faint.on(sort_of(code)),
        if code.inferred > 0 { Tone::Faint.on(count(code.inferred)) } else { Cell::default() },
    ]
}

/// The tier of a function, or the kind of a stub.
fn sort_of(code: &Code) -> &str {
    code.tier.as_deref().or(code.kind.as_deref()).unwrap_or_default()
}

impl Listings {
    fn page_of_samples(&self, rows: Option<usize>) -> Page {
        let annotate = &self.annotate;
        let mut page = Page::default();
        let listed = rows.unwrap_or(self.listed);
        let hint = match &self.layout {
            Layout::Source(sources) => {
                source::files(annotate, sources, rows, self.shows_cold, &mut page);
                None
            }
            Layout::Regions => {
                sampled::overview(annotate, rows, &mut page);
                sampled::regions(annotate, listed, &mut page);
                Some("`--source` shows the source, and `--function NAME` a whole listing.")
            }
            Layout::Whole => {
                sampled::overview(annotate, rows, &mut page);
                for code in annotate.code.iter().filter(|it| it.address.is_some()).take(listed) {
                    sampled::listing(annotate, code, self.shows_cold, &mut page);
                }
                if self.shows_cold { None } else { Some("`--cold` unfolds cold code.") }
            }
        };
        if let Some(hint) = hint {
            page.gap();
            page.line(Tone::Faint.on(hint));
        }
        page.notes(&annotate.notes);
        page
    }

    fn listing(&self, code: &Code, page: &mut Page) {
        let executed = plural(code.count, "instruction");
        let share = percent(self.annotate.share(code.count));
        page.heading(format!("{} ({}): {executed}, {share} of all", code.name, sort_of(code)));

        let mut lines = Vec::new();
        for stretch in code.stretches() {
            if stretch.is_cold && !self.shows_cold {
                let folded = plural(stretch.instructions.len() as u64, "cold instruction");
                lines.push(Line::executed(code, stretch.count, Tone::Faint, format!("… {folded}")));
                continue;
            }
            for instruction in stretch.instructions {
                for comment in &instruction.comments {
                    lines.push(Line { text: Tone::Good.on(comment), ..Line::default() });
                }
                lines.push(Line::of(code, instruction));
            }
        }
        let numbers = ["share", "count", "offset", "address"].map(Column::number);
        let columns = numbers.into_iter().chain([Column::name("instruction")]);
        page.table(columns, lines.into_iter().map(Line::cells));
    }
}

/// A row of a listing: an instruction, a comment, or a cold stretch that is folded.
#[derive(Default)]
struct Line {
    share: Cell,
    count: Cell,
    offset: Cell,
    address: Cell,
    text: Cell,
}

impl Line {
    fn of(code: &Code, instruction: &Instruction) -> Self {
        let address = code.address.unwrap_or(0).wrapping_add(instruction.offset.into());
        let tone = if instruction.count == 0 { Tone::Faint } else { Tone::Plain };
        Self {
            offset: Tone::Faint.on(instruction.offset.to_string()),
            address: Tone::Faint.on(format!("{address:#x}")),
            ..Self::executed(code, instruction.count, tone, instruction.text.clone())
        }
    }

    fn executed(code: &Code, times: u64, tone: Tone, text: String) -> Self {
        let share = if times > 0 { tone.on(percent(code.share(times))) } else { Cell::default() };
        Self { share, count: tone.on(count(times)), text: tone.on(text), ..Self::default() }
    }

    fn cells(self) -> Vec<Cell> {
        vec![self.share, self.count, self.offset, self.address, self.text]
    }
}
