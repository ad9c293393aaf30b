//! A benchmark's iteration times, in order: one a line, or a table of them.
//!
//! ```text
//! fork;iteration;time (ms)
//! 1;1;41,2
//! 1;2;12,9
//! ```
//!
//! `1,250` can be two columns, a decimal comma or a thousand and more. The rest of the file usually
//! tells; where it does not, a note says how it was read, or the file is refused if the verdict
//! depends on it.

mod columns;
mod layout;
mod number;
mod table;

use jitlens_model::{Builder, Error, LossKind, Result};

use crate::input::is_text;
use crate::scan::blocks::read_lines;
use crate::scan::json::starts_with_document;
use crate::{Confidence, Importer, Input};
use columns::{Columns, SHAPE};
use layout::{Layout, is_data};
use table::Table;

pub(crate) struct Series;

impl Importer for Series {
    fn name(&self) -> &'static str {
        "series"
    }

    fn title(&self) -> &'static str {
        "a series of iteration times"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        /// Enough to tell, and quick.
        const LINES: usize = 60;
        if !is_text(head) || starts_with_document(head) {
            return Confidence::No;
        }
        let Some(layout) = Layout::of(head, LINES).filter(|layout| layout.rows.len() >= 3) else {
            return Confidence::No;
        };
        // `1; 41,2` is a line of folded stacks too.
        if layout.is_all_numbers() && layout.delimiter == Some(b';') {
            return Confidence::Likely;
        }
        Confidence::Plausible.when(layout.is_all_numbers() || columns::names_a_time(&layout))
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let no_series = || Error::invalid("there is no column of numbers in it").with_help(SHAPE);
        let head = input.head(0)?.into_owned();
        let layout = Layout::of(&head, usize::MAX).ok_or_else(no_series)?;
        let mut table = Table::new(Columns::of(&layout, out)?);
        let mut title_lines = layout.title_lines;
        read_lines(input, out, |line, place, out| {
            if !is_data(line.text) {
                return Ok(());
            }
            if title_lines > 0 {
                title_lines -= 1;
                return Ok(());
            }
            let fields = layout.split(line.text);
            if Some(&fields) == layout.header.as_ref() {
                table.run += 1;
            } else if !table.add(&fields, layout.width).map_err(|error| error.at(place))? {
                out.lose(LossKind::Malformed, "skipped a line that has no time", place);
            }
            Ok(())
        })?;
        table.write(out);
        if out.profile().series.is_empty() { Err(no_series()) } else { Ok(()) }
    }
}
