//! async-profiler's HTML flame graphs, from `asprof -f out.html` or `jfrconv`. The data is calls in
//! a script.
//!
//! ```text
//! f(1,0,653,1,'Cart.total')      version 2: level, left, width, type, name
//! u(11,20)                       later: a pooled name with its type, then a width, one level up
//! ```
//!
//! Frames come depth first. In later versions each is relative to the one before, so nothing after
//! a damaged line can be trusted. The numbers of the frame types changed in 2.7, which shows in the
//! type of the root.

mod calls;
mod tree;

use bstr::ByteSlice;
use jitlens_model::{Builder, Error, LossKind, Result, Topic};

use crate::scan::blocks::{Position, read_lines};
use crate::scan::lines::Line;
use crate::scan::markup::opens_html;
use crate::stacks::flame_graph::{ANOTHER_GRAPH, DIFFERENTIAL, from_first_tag, note_narrow_frames};
use crate::{Confidence, Importer, Input};
use calls::Calls;
use tree::Tree;

pub(crate) struct FlameHtml;

impl Importer for FlameHtml {
    fn name(&self) -> &'static str {
        "flame-html"
    }

    fn title(&self) -> &'static str {
        "an async-profiler HTML flame graph"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        let Some(page) = from_first_tag(head).filter(|page| opens_html(page)) else {
            return Confidence::No;
        };
        let page = &page[..page.len().min(64 << 10)];
        if page.contains_str("const levels = Array(") && page.contains_str("<canvas") {
            return Confidence::Certain;
        }
        Confidence::Likely.when(other_view(page).is_some())
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let other_view = other_view(&input.head(0)?);
        let mut page = Page::default();
        read_lines(input, out, |line, place, out| page.read_line(line, place, out))?;
        let Some(mut tree) = page.tree else { return Err(no_frames(other_view)) };
        if matches!(page.part, Part::Frames | Part::Pool) {
            let message = "the page ends early; the weight of its last frames shows as `[omitted]`";
            out.lose_many(LossKind::Cut, message, 1);
        }
        if page.part == Part::End {
            tree.close_to(0, out);
        } else {
            tree.close_unread(out);
        }
        note_narrow_frames(tree.least_width, out);
        out.source().vm = Some(jitlens_vm::hotspot::ID);
        Ok(())
    }
}

fn damaged_pool() -> Error {
    Error::invalid("the list of the frames' names is cut or damaged")
        .with_help("write the page again")
}

fn no_frames(other_view: Option<&str>) -> Error {
    let message = match other_view {
        Some(view) => {
            format!("this is async-profiler's {view}, which has no frames that can be read")
        }
        None => "there are no frames in it".to_owned(),
    };
    Error::invalid(message).with_help("record with `-o jfr`, `-o collapsed` or `-o flamegraph`")
}

/// Which of async-profiler's other pages this is, if any.
fn other_view(page: &[u8]) -> Option<&'static str> {
    let views = [("<title>Tree view</title>", "tree view"), ("heatmap-canvas", "heat map")];
    views.into_iter().find(|(mark, _)| page.contains_str(mark)).map(|(_, view)| view)
}

/// The part of the page that is being read.
#[derive(Clone, Copy, Default, PartialEq)]
enum Part {
    #[default]
    Frames,
    /// The list of names, which comes before the frames.
    Pool,
    /// After a line that the rest depend on was damaged.
    Unreadable,
    End,
}

#[derive(Default)]
struct Page {
    part: Part,
    title: String,
    unit: Option<String>,
    calls: Calls,
    tree: Option<Tree>,
}

impl Page {
    fn read_line(&mut self, line: Line<'_>, place: Position<'_>, out: &mut Builder) -> Result<()> {
        let text = line.text.trim_ascii();
        match (self.part, text) {
            (Part::End, _) if text.starts_with(b"const levels = Array(") => {
                out.lose(LossKind::Malformed, ANOTHER_GRAPH, place);
            }
            (Part::Unreadable | Part::End, _) | (_, []) => {}
            (Part::Pool, b"];") => self.part = Part::Frames,
            (Part::Pool, _) => {
                self.calls.add_to_pool(text).ok_or_else(|| damaged_pool().at(place))?
            }
            (_, b"const cpool = [") => self.part = Part::Pool,
            (_, [b'f' | b'u' | b'n', b'(', ..]) => {
                let is_read = self.read_call(line, out)?;
                if !is_read {
                    self.lose_frame(place, out);
                }
            }
            _ if self.tree.is_none() => self.read_setting(text, out),
            _ if text.starts_with(b"render(") || text.starts_with(b"search(") => {
                self.part = Part::End;
            }
            _ => {}
        }
        Ok(())
    }

    /// Returns false if the line is a damaged frame.
    fn read_call(&mut self, line: Line<'_>, out: &mut Builder) -> Result<bool> {
        let Some(call) = self.calls.read(line.text.trim_ascii()) else {
            let is_scripts_own = self.tree.is_none() && line.text[0].is_ascii_whitespace();
            // A cut is reported at the end.
            return Ok(is_scripts_own || !line.is_ended);
        };
        let unit = self.unit.as_deref();
        let tree = self.tree.get_or_insert_with(|| Tree::new(&call, &self.title, unit, out));
        tree.add(&call, out)
    }

    fn lose_frame(&mut self, place: Position<'_>, out: &mut Builder) {
        let message = if self.calls.are_relative() {
            self.part = Part::Unreadable;
            "a frame is damaged; the rest show as `[omitted]`"
        } else {
            "skipped a frame that is damaged, or whose caller is"
        };
        out.lose(LossKind::Malformed, message, place);
    }

    fn read_setting(&mut self, line: &[u8], out: &mut Builder) {
        const HANGS: [&[u8]; 3] =
            [b"var reverse = true;", b"let reverse = true;", b"let inverted = true;"];
        if let Some(title) = between(line, "<h1>", "</h1>") {
            self.title = title.to_str_lossy().into_owned();
        } else if let Some(unit) = between(line, "const units = '", "';") {
            self.unit = Some(unit.to_str_lossy().into_owned());
        } else if let Some([b'0'..=b'9', ..]) = between(line, "const maxdiff = ", ";") {
            out.note(Topic::Stacks, DIFFERENTIAL);
        } else if HANGS.contains(&line) {
            let text = "the graph hangs from the top, as it does after `--reverse`; if so its \
                        stacks are leaf first, and self weights are wrong: draw it again without \
                        that";
            out.note(Topic::Stacks, text);
        }
    }
}

fn between<'a>(line: &'a [u8], start: &str, end: &str) -> Option<&'a [u8]> {
    line.strip_prefix(start.as_bytes())?.strip_suffix(end.as_bytes())
}
