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
use crate::{Confidence, Importer, Input};
use columns::Columns;
use layout::{Layout, is_data};
use table::Table;

const MOST_VALUES: usize = 20_000_000;
const MOST_SERIES: usize = 100_000;
const SHAPE: &str = "write one iteration's time on each line, or CSV with a column called `time`";

pub(super) const INVERTED: &str =
    "throughput is shown as the time of one operation, so lower is better";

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
        match is_text(head).then(|| Layout::of(head, LINES)).flatten() {
            Some(layout) if layout.rows.len() < 3 => Confidence::No,
            // `1; 41,2` is a line of folded stacks too.
            Some(layout) if layout.is_all_numbers() && layout.delimiter == Some(b';') => {
                Confidence::Likely
            }
            Some(layout) => Confidence::Plausible
                .when(layout.is_all_numbers() || columns::names_a_time(&layout)),
            None => Confidence::No,
        }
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

/// Keeps a file within the limits.
#[derive(Default)]
pub(super) struct Count {
    series: usize,
    values: usize,
}

impl Count {
    pub(super) fn add_series(&mut self) -> Result<()> {
        Self::add(&mut self.series, MOST_SERIES, "series")
    }

    pub(super) fn add_value(&mut self) -> Result<()> {
        Self::add(&mut self.values, MOST_VALUES, "iterations")
    }

    fn add(count: &mut usize, limit: usize, what: &str) -> Result<()> {
        *count += 1;
        if *count <= limit {
            return Ok(());
        }
        Err(Error::limit(format!("more than {limit} {what}, which is the limit"))
            .with_help("read a part of the file"))
    }
}

/// The unit of an inverted throughput: `ops/ms` gives `ms/op`.
pub(super) fn per_operation(unit: &str) -> Option<String> {
    unit.rsplit_once('/').map(|(_, time)| format!("{}/op", time.trim_end_matches([')', ']'])))
}
