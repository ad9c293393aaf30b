//! async-profiler's HTML flame graphs, from `asprof -f out.html` or `jfrconv`. The data is calls in
//! a script.
//!
//! ```text
//! f(1,0,653,1,'Cart.total')      version 2: level, left, width, type, name
//! u(11,20)                       later: a name from a pool with its type, then a width, on top of the frame before
//! ```
//!
//! Frames come depth first. In later versions each is relative to the one before, so nothing after
//! a damaged line can be trusted. The numbers of the frame types changed in 2.7, which shows in the
//! type of the root.

mod calls;
mod tree;

use bstr::ByteSlice;
use jitlens_model::{Builder, Error, LossKind, Place, Result, Topic};

use crate::scan::blocks::read_lines;
use crate::stacks::flame_graph::{DIFFERENTIAL, from_first_tag, note_narrow_frames};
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
        const DOCTYPE: &[u8] = b"<!doctype html";
        let is_html = |page: &&[u8]| {
            page.get(..DOCTYPE.len()).is_some_and(|start| start.eq_ignore_ascii_case(DOCTYPE))
        };
        match from_first_tag(head).filter(is_html).map(|page| &page[..page.len().min(64 << 10)]) {
            Some(page)
                if page.contains_str("const levels = Array(") && page.contains_str("<canvas") =>
            {
                Confidence::Certain
            }
            page => Confidence::Likely.when(page.and_then(other_view).is_some()),
        }
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let other_view = other_view(&input.head(0)?);
        let mut page = Page::default();
        read_lines(input, out, |line, place, out| {
            page.read_line(line.text, line.is_ended, place, out)
        })?;
        let Some(mut tree) = page.tree else {
            let message = other_view.map_or_else(
                || "there are no frames in it".to_owned(),
                |view| {
                    format!("this is async-profiler's {view}, which has no frames that can be read")
                },
            );
            return Err(Error::invalid(message)
                .with_help("record with `-o jfr`, `-o collapsed` or `-o flamegraph`"));
        };
        if matches!(page.part, Part::Frames | Part::Pool) {
            out.lose_many(
                LossKind::Cut,
                "the page ends early; the weight of its last frames shows as `[omitted]`",
                1,
            );
        }
        tree.close_to(0, page.part != Part::End, out);
        note_narrow_frames(tree.least_width, out);
        out.source().vm = Some(jitlens_vm::hotspot::ID);
        Ok(())
    }
}

fn other_view(page: &[u8]) -> Option<&'static str> {
    let views = [("<title>Tree view</title>", "tree view"), ("heatmap-canvas", "heat map")];
    views.into_iter().find(|(mark, _)| page.contains_str(mark)).map(|(_, view)| view)
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Part {
    #[default]
    Frames,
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
    fn read_line(
        &mut self,
        text: &[u8],
        is_ended: bool,
        place: impl Into<Place>,
        out: &mut Builder,
    ) -> Result<()> {
        let line = text.trim_ascii();
        match (self.part, line) {
            (Part::Unreadable | Part::End, _) | (_, []) => {}
            (Part::Pool, b"];") => self.part = Part::Frames,
            (Part::Pool, _) => self.calls.add_to_pool(line).ok_or_else(|| {
                Error::invalid("the list of the frames' names is cut or damaged")
                    .with_help("write the page again")
                    .at(place)
            })?,
            (_, b"const cpool = [") => self.part = Part::Pool,
            (_, [b'f' | b'u' | b'n', b'(', ..]) => {
                let is_placed = match self.calls.read(line) {
                    Some(call) => {
                        let tree = self.tree.get_or_insert_with(|| {
                            Tree::new(&call, &self.title, self.unit.as_deref(), out)
                        });
                        tree.add(&call, out)?
                    }
                    // The script's own calls are indented, and a cut is reported at the end.
                    None => !is_ended || self.tree.is_none() && text[0].is_ascii_whitespace(),
                };
                if !is_placed && self.calls.are_relative() {
                    self.part = Part::Unreadable;
                    out.lose(
                        LossKind::Malformed,
                        "a frame is damaged; the rest show as `[omitted]`",
                        place,
                    );
                } else if !is_placed {
                    out.lose(
                        LossKind::Malformed,
                        "skipped a frame that is damaged, or whose caller is",
                        place,
                    );
                }
            }
            _ if self.tree.is_none() => self.read_setting(line, out),
            _ if line.starts_with(b"render(") || line.starts_with(b"search(") => {
                self.part = Part::End
            }
            _ => {}
        }
        Ok(())
    }

    fn read_setting(&mut self, line: &[u8], out: &mut Builder) {
        let between = |start: &str, end: &str| {
            line.strip_prefix(start.as_bytes())?.strip_suffix(end.as_bytes())
        };
        if let Some(title) = between("<h1>", "</h1>") {
            self.title = title.to_str_lossy().into_owned();
        } else if let Some(unit) = between("const units = '", "';") {
            self.unit = Some(unit.to_str_lossy().into_owned());
        } else if between("const maxdiff = ", ";")
            .is_some_and(|value| value.first().is_some_and(u8::is_ascii_digit))
        {
            out.note(Topic::Stacks, DIFFERENTIAL);
        } else if matches!(
            line,
            b"var reverse = true;" | b"let reverse = true;" | b"let inverted = true;"
        ) {
            let text = "the graph hangs from the top, as it does after `--reverse`; if so its \
                        stacks are leaf first, and self weights are wrong: draw it again without \
                        that";
            out.note(Topic::Stacks, text);
        }
    }
}
