//! Decides which columns hold times, which count iterations, and which say whose row it is.

use bstr::ByteSlice;
use jitlens_model::{Builder, Error, Result, TimeUnit, Topic};

use super::layout::Layout;
use super::number::{Suffix, plain, split_unit, with_mark};
use crate::formats::timings::common::per_operation;

pub(super) const SHAPE: &str =
    "write one iteration's time on each line, or CSV with a column called `time`";

const MOST_TIME_COLUMNS: usize = 100;
/// Every series repeats its key and heading.
const LONGEST_NAME: usize = 200;

const TIME_WORDS: &str = "time times duration elapsed latency took runtime walltime wallclock";
const RATE_WORDS: &str = "throughput thrpt rate fps qps rps tps";
const COUNTER_WORDS: &str = "iteration iter index idx i step";
const KEY_WORDS: &str = "fork run process pid invocation execution benchmark bench name vm trial";

/// A column of iteration times.
pub(super) struct Times {
    pub(super) index: usize,
    pub(super) heading: String,
    pub(super) unit: Option<String>,
    /// Higher is better, so its values are inverted.
    pub(super) is_rate: bool,
    /// The point or comma that comes before a fraction.
    mark: u8,
    /// The unit that the first value has written after it.
    written_unit: Option<Suffix>,
}

pub(super) struct Columns {
    pub(super) times: Vec<Times>,
    pub(super) counter: Option<usize>,
    /// Each with the words that go before its value in a name.
    keys: Vec<(usize, String)>,
}

struct Heading(String);

impl Heading {
    fn of(layout: &Layout<'_>, index: usize) -> Self {
        match &layout.header {
            Some(header) if !header[index].is_empty() => {
                Self(header[index].chars().take(LONGEST_NAME).collect())
            }
            _ => Self(format!("column {}", index + 1)),
        }
    }

    /// Its words in lower case, whether it is in `snake_case`, `camelCase` or a phrase.
    fn words(&self) -> Vec<String> {
        let mut spaced = String::new();
        for letter in self.0.chars() {
            if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
                spaced.push(' ');
            }
            spaced.push(letter);
        }
        spaced.to_lowercase().split(|c: char| !c.is_alphabetic()).map(str::to_owned).collect()
    }

    /// Whether it has one of the words of `list`.
    fn has(&self, list: &str) -> bool {
        self.words().iter().any(|word| list.split(' ').any(|known| known == word))
    }

    fn unit(&self) -> Option<&'static str> {
        // `second` is more often a rank, as in `second run`.
        let words = self.words().into_iter().filter(|word| word != "second");
        let shortest =
            words.filter_map(|word| TimeUnit::named(&word)).min_by_key(|unit| unit.nanos);
        shortest.map(|unit| unit.symbol)
    }

    fn is_rate(&self) -> bool {
        let text = self.0.to_lowercase();
        self.has(RATE_WORDS)
            || ["ops/", "/s", "per s", "per_s", "persec"].iter().any(|mark| text.contains(mark))
    }

    fn is_time(&self) -> bool {
        self.has(TIME_WORDS) || self.unit().is_some() || self.is_rate()
    }
}

pub(super) fn names_a_time(layout: &Layout<'_>) -> bool {
    (0..layout.width).any(|index| Heading::of(layout, index).is_time() && layout.is_numeric(index))
}

impl Columns {
    pub(super) fn of(layout: &Layout<'_>, out: &mut Builder) -> Result<Self> {
        let (mut numeric, mut counter, mut keys) = (Vec::new(), None, Vec::new());
        for index in 0..layout.width {
            let (heading, is_numeric) = (Heading::of(layout, index), layout.is_numeric(index));
            let fields: Vec<_> = layout.column(index).collect();
            let distinct = fields.iter().collect::<foldhash::HashSet<_>>().len();
            let repeats = distinct * 3 <= fields.len() && !fields.is_empty();
            let is_whole =
                fields.iter().all(|field| plain(field).is_some_and(|number| number.fract() == 0.0));
            if layout.width == 1 || is_numeric && heading.is_time() {
                numeric.push(index);
            } else if counter.is_none()
                && (layout.is_counter(index) || is_whole && heading.has(COUNTER_WORDS))
            {
                counter = Some(index);
            } else if repeats
                && (!is_numeric
                    || is_whole && (heading.has(KEY_WORDS) || is_in_blocks(&fields, distinct)))
            {
                let prefix = if is_numeric { format!("{} ", heading.0) } else { String::new() };
                keys.push((index, prefix));
            } else if is_numeric {
                numeric.push(index);
            }
        }
        if numeric.is_empty() {
            // Times from a coarse clock can look like a key.
            let could_be_time =
                |index| layout.is_numeric(index) && !Heading::of(layout, index).has(KEY_WORDS);
            numeric.extend(keys.pop_if(|(index, _)| could_be_time(*index)).map(|(index, _)| index));
        }
        let candidates = numeric.len();
        narrow(&mut numeric, |index| !is_rising(layout, index));
        narrow(&mut numeric, |index| Heading::of(layout, index).is_time());
        if numeric.len() > MOST_TIME_COLUMNS {
            let message = format!(
                "more than {MOST_TIME_COLUMNS} columns of times: iterations must go down, not \
                 across"
            );
            return Err(Error::limit(message).with_help(SHAPE));
        }
        let times = numeric
            .into_iter()
            .map(|index| Times::new(layout, index, out))
            .collect::<Result<Vec<_>>>()?;
        match times.as_slice() {
            [only] if candidates > 1 => {
                out.note(Topic::Series, format!("`{}` is read as the time", only.heading))
            }
            [_, _, ..] => out.note(
                Topic::Series,
                "each column that could be a time is judged; remove any that is not",
            ),
            _ => {}
        }
        Ok(Self { times, counter, keys })
    }

    /// Whose row this is, such as `parse, fork 2`.
    pub(super) fn key<'a>(&self, field: impl Fn(usize) -> &'a [u8]) -> String {
        let parts =
            self.keys.iter().map(|(index, prefix)| format!("{prefix}{}", field(*index).as_bstr()));
        parts.collect::<Vec<_>>().join(", ").chars().take(LONGEST_NAME).collect()
    }
}

/// Keeps the columns that pass a test, unless none does.
fn narrow(columns: &mut Vec<usize>, passes: impl Fn(usize) -> bool) {
    if columns.iter().any(|&index| passes(index)) {
        columns.retain(|&index| passes(index));
    }
}

/// Whether equal values stand together and count up, as the numbers of processes do.
fn is_in_blocks(fields: &[&[u8]], distinct: usize) -> bool {
    let blocks = fields.chunk_by(|a, b| a == b).map(|block| (block[0].len(), block[0]));
    blocks.clone().count() == distinct && blocks.is_sorted() && matches!(fields[0], b"0" | b"1")
}

/// A timestamp or a running sum.
fn is_rising(layout: &Layout<'_>, index: usize) -> bool {
    let value = |field| with_mark(field, b'.').or_else(|| with_mark(field, b','));
    let values: Vec<_> = layout.column(index).filter_map(value).collect();
    values.len() > 10
        && values.windows(2).filter(|pair| pair[0] < pair[1]).count() * 10 >= values.len() * 9
}

impl Times {
    fn new(layout: &Layout<'_>, index: usize, out: &mut Builder) -> Result<Self> {
        let heading = Heading::of(layout, index);
        let mut numbers = layout.column(index).filter(|field| field[0].is_ascii_digit());
        let written_unit = numbers.find_map(|field| split_unit(field).1);
        let is_rate = heading.is_rate();
        let unit = written_unit.map(|suffix| suffix.text).or(heading.unit()).map(str::to_owned);
        let unit = if is_rate { per_operation(&heading.0) } else { unit };
        Ok(Self {
            index,
            unit,
            is_rate,
            mark: decimal_mark(layout, index, out)?,
            written_unit,
            heading: heading.0,
        })
    }

    /// `None` if the field is not a time.
    pub(super) fn read(&self, field: &[u8]) -> Option<f64> {
        let (digits, unit) = split_unit(field);
        // Every value is given in the unit of the first.
        let scale = match unit {
            Some(unit) => unit.nanos / self.written_unit?.nanos,
            None => 1.0,
        };
        let value = with_mark(digits, self.mark)? * scale;
        Some(if self.is_rate { 1.0 / value } else { value }).filter(|value| value.is_finite())
    }
}

/// Whether a point or a comma comes before a column's fractions, by the vote of the values that can
/// be read in only one way.
fn decimal_mark(layout: &Layout<'_>, index: usize, out: &mut Builder) -> Result<u8> {
    let fields = || layout.column(index).map(|field| split_unit(field).0);
    let (mut points, mut commas) = (0, 0);
    for field in fields() {
        match (with_mark(field, b'.'), with_mark(field, b',')) {
            (Some(_), None) => points += 1,
            (None, Some(_)) => commas += 1,
            _ => {}
        }
    }
    let could_be_columns = layout.delimiter.is_none() && layout.header.is_none();
    if commas > points && could_be_columns && fields().all(|field| field.contains(&b',')) {
        let note = "commas are read as decimal commas; if they separate columns, add a header";
        out.note(Topic::Series, note);
    }
    if points + commas > 0 {
        return Ok(if commas > points { b',' } else { b'.' });
    }
    let Some(example) = fields().find(|field| field.contains(&b',')) else { return Ok(b'.') };
    let doubt = format!(
        "the comma in `{}` could be a decimal comma or separate thousands",
        example.as_bstr()
    );
    if !fields().all(|field| field.contains(&b',')) {
        return Err(Error::invalid(doubt).with_help("write times as 1234 or 1.234"));
    }
    out.note(
        Topic::Series,
        format!("{doubt}; it is read as the first, and the verdict is the same for both"),
    );
    Ok(b',')
}
