//! The table of hot code, and its listings.

use jitlens_analysis::annotate::{Annotate, Code, Instruction};
use jitlens_analysis::words::{count, percent, plural};
use serde::Serialize;

use crate::page::{Cell, Column, Page, Tone};
use crate::{Field, Records, View};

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
}

impl View for Listings {
    fn page(&self, rows: Option<usize>) -> Page {
        let annotate = &self.annotate;
        let mut page = Page::default();
        table(annotate, &mut page);
        page.omitted(annotate.omitted);

        let mut listings = annotate.code.iter().filter(|code| code.address.is_some());
        let mut has_folds = false;
        for code in listings.by_ref().take(rows.unwrap_or(self.listed)) {
            has_folds |= !self.shows_cold && code.stretches().any(|stretch| stretch.is_cold);
            self.listing(code, &mut page);
        }
        let hints = [
            (has_folds, "`--cold` unfolds cold code."),
            (listings.next().is_some(), "`--function NAME` shows another listing."),
        ];
        let hints: Vec<_> =
            hints.into_iter().filter_map(|(applies, hint)| applies.then_some(hint)).collect();
        if !hints.is_empty() {
            page.gap();
            page.line(Tone::Faint.on(hints.join(" ")));
        }
        page.notes(&annotate.notes);
        page
    }

    fn records(&self) -> Option<Records> {
        let annotate = &self.annotate;
        let record = |code: &Code, instruction: Option<&Instruction>| {
            let count = instruction.map_or(code.count, |instruction| instruction.count);
            vec![
                Field::text(&code.name),
                Field::text(code.kind.as_deref().unwrap_or_default()),
                Field::text(code.tier.as_deref().unwrap_or_default()),
                Field::optional(code.address.map(|address| format!("{address:#x}"))),
                Field::optional(instruction.map(|instruction| instruction.offset)),
                Field::number(count),
                Field::number(annotate.share(count)),
                Field::text(instruction.map_or("", |instruction| &instruction.text)),
                Field::text(
                    &instruction
                        .map(|instruction| instruction.comments.join(" "))
                        .unwrap_or_default(),
                ),
            ]
        };
        // Code with no listing gets one row, so that the counts add up to the total.
        let records = annotate.code.iter().flat_map(|code| {
            let rows = code
                .instructions
                .iter()
                .map(Some)
                .chain(code.instructions.is_empty().then_some(None));
            rows.map(move |instruction| record(code, instruction))
        });
        let headings =
            ["name", "kind", "tier", "address", "offset", "count", "share", "text", "comments"];
        Some(Records::new(headings, records))
    }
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
    let cells = |code: &Code| {
        vec![
            Tone::Strong.on(percent(annotate.share(code.count))),
            count(code.count).into(),
            code.name.as_str().into(),
            Tone::Faint.on(sort_of(code)),
            Tone::Faint.on(if code.inferred > 0 { count(code.inferred) } else { String::new() }),
        ]
    };
    page.table(columns, annotate.code.iter().map(cells));
}

/// The tier of a function, or the kind of a stub.
fn sort_of(code: &Code) -> &str {
    code.tier.as_deref().or(code.kind.as_deref()).unwrap_or_default()
}

impl Listings {
    fn listing(&self, code: &Code, page: &mut Page) {
        let (executed, share) =
            (plural(code.count, "instruction"), percent(self.annotate.share(code.count)));
        page.heading(format!("{} ({}): {executed}, {share} of all", code.name, sort_of(code)));

        let weight = |executed: u64, tone: Tone| match executed {
            0 => [Cell::default(), Tone::Faint.on("0")],
            _ => [tone.on(percent(code.share(executed))), tone.on(count(executed))],
        };
        let mut rows = Vec::new();
        let mut add = |weight: [Cell; 2], place: [Cell; 2], text: Cell| {
            rows.push(weight.into_iter().chain(place).chain([text]).collect());
        };
        for stretch in code.stretches() {
            if stretch.is_cold && !self.shows_cold {
                let text =
                    format!("… {}", plural(stretch.instructions.len() as u64, "cold instruction"));
                add(weight(stretch.count, Tone::Faint), Default::default(), Tone::Faint.on(text));
                continue;
            }
            for instruction in stretch.instructions {
                for comment in &instruction.comments {
                    add(Default::default(), Default::default(), Tone::Good.on(comment));
                }
                let address = code.address.unwrap_or(0).wrapping_add(instruction.offset.into());
                let place = [instruction.offset.to_string(), format!("{address:#x}")]
                    .map(|text| Tone::Faint.on(text));
                let tone = if instruction.count == 0 { Tone::Faint } else { Tone::Plain };
                add(weight(instruction.count, tone), place, tone.on(&instruction.text));
            }
        }
        let numbers = ["share", "count", "offset", "address"].map(Column::number);
        page.table(numbers.into_iter().chain([Column::name("instruction")]), rows);
    }
}
