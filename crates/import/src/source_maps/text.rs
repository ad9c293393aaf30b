//! A script or a source, addressed as V8 and source maps do: by line, and by UTF-16 unit.

use super::mappings::Point;

/// So much of a line is enough to see how a function starts.
const NEARBY: usize = 120;

pub(super) struct Text {
    /// Without their ends.
    lines: Vec<Vec<u16>>,
}

impl Text {
    pub(super) fn new(text: &str) -> Self {
        let text = plain(text);
        let lines = text.split(['\n', '\r', '\u{2028}', '\u{2029}']);
        Self { lines: lines.map(|line| line.encode_utf16().collect()).collect() }
    }

    /// What stands before a point on its line, and what follows.
    fn around(&self, point: Point) -> Option<(&[u16], &[u16])> {
        self.lines.get(point.line as usize)?.split_at_checked(point.column as usize)
    }

    pub(super) fn has(&self, point: Point) -> bool {
        self.around(point).is_some()
    }

    /// Whether a token could start or end here. Tools map nothing else.
    pub(super) fn is_between_tokens(&self, point: Point) -> bool {
        let Some((before, after)) = self.around(point) else { return false };
        let is_letter = |unit: &u16| char::from_u32((*unit).into()).is_some_and(is_in_name);
        !(before.last().is_some_and(is_letter) && after.first().is_some_and(is_letter))
    }

    fn after(&self, point: Point) -> String {
        let (_, after) = self.around(point).unwrap_or_default();
        String::from_utf16_lossy(&after[..after.len().min(NEARBY)])
    }

    /// Whether V8 could say that a function starts here: at its parameters, or at a keyword.
    pub(super) fn starts_function(&self, point: Point) -> bool {
        let text = self.after(point);
        let (word, rest) = split_name(&text);
        self.is_between_tokens(point)
            && (text.starts_with('(')
                || ["async", "class", "function", "static"].contains(&word)
                || !word.is_empty() && rest.trim_start().starts_with("=>"))
    }

    /// The name at a point, and the points at which a function would start that has that name.
    pub(super) fn named_at(&self, point: Point) -> (String, Vec<Point>) {
        let text = self.after(point);
        let (name, rest) = split_name(&text);
        let mut starts = Vec::new();
        for rest in function_starts(rest.trim_start()) {
            let skipped = text[..text.len() - rest.len()].encode_utf16().count() as u32;
            starts.push(Point { column: point.column.saturating_add(skipped), ..point });
        }
        (name.to_owned(), starts)
    }
}

/// In UTF-16 units, each with its end.
pub fn line_lengths(text: &str) -> Vec<u32> {
    let mut lengths = Vec::new();
    let mut length = 0;
    for (at, character) in text.char_indices() {
        length += character.len_utf16() as u32;
        let is_lone_return = character == '\r' && !text[at..].starts_with("\r\n");
        if is_lone_return || matches!(character, '\n' | '\u{2028}' | '\u{2029}') {
            lengths.push(std::mem::take(&mut length));
        }
    }
    lengths.push(length);
    lengths
}

/// A text without what an editor or git changes by itself.
pub(super) fn plain(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_' || character == '$'
}

fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.find(|character| !is_in_name(character)).unwrap_or(text.len()))
}

/// The ends of `text`, which follows a name, at which that name's function can start: `(`,
/// `= async (`, `: function* (`, `= class extends B { constructor(` and the like.
fn function_starts(text: &str) -> Vec<&str> {
    let mut rest = text.strip_prefix(['=', ':']).unwrap_or(text).trim_start();
    let mut starts = vec![rest];
    for keyword in ["async", "function", "*", "class"] {
        if let Some(after) = rest.strip_prefix(keyword) {
            rest = after.trim_start();
            starts.push(rest);
        }
    }
    if let Some((head, body)) = rest.split_once('{')
        && (head.is_empty() || head.starts_with("extends "))
        && let Some(parameters) = body.trim_start().strip_prefix("constructor")
    {
        starts.push(parameters.trim_start());
    }
    starts
}

#[cfg(test)]
mod tests {
    #[test]
    fn lines_are_measured_as_javascript_measures_them() {
        assert_eq!(super::line_lengths("a\r\né😀\nb\rc"), [3, 4, 2, 1]);
    }
}
