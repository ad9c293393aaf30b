//! The prefixes that Docker, Kubernetes, the journal and CI services put before every line.
//!
//! They are written in a small language of shapes, and not as regular expressions, because every
//! text input is checked for them. Compiling the same list with `regex` takes more instructions
//! than the whole of `jitlens top` on a small file.

use serde::Deserialize;

/// | in a shape | stands for |
/// | --- | --- |
/// | `9` | one or more digits |
/// | `*` | one or more bytes, up to white space, a `;` or the shape's next character |
/// | `~` | one or more bytes, up to a tab |
/// | `_` | any number of spaces |
///
/// Any other character stands for itself. The first shape that fits is taken, so longer ones come
/// first.
const SHAPES: &[&str] = &[
    // Kubernetes' files, where `P` marks a line that goes on in the next.
    "9-9-9T9:9:* std* P ",
    "9-9-9T9:9:* std* F ",
    // GitLab.
    "9-9-9T9:9:* 9O ",
    "9-9-9T9:9:* 9E ",
    // `gh run view --log`.
    "~\t~\t9-9-9T9:9:* ",
    // `journalctl`.
    "9-9-9T9:9:* * *[9]: ",
    "* _9 9:9:9 * *[9]: ",
    // `--timestamps`, GitHub Actions and Azure Pipelines.
    "9-9-9T9:9:* ",
    "9-9-9 9:9:* ",
    // Jenkins and TeamCity. HotSpot's own clock has no `Z`, and stays.
    "[9-9-9T9:9:*Z] ",
    "[9-9-9 9:9:*] ",
    "[9:9:*] ",
    "9:9:9  ",
    "9:9:* ",
    // `kubectl logs --prefix`, Docker Compose and BuildKit.
    "[pod/*] ",
    "* _| ",
    "#9 9.9 ",
    // Maven and Ant.
    "[INFO] _[java] ",
    "[INFO] ",
    "_[java] ",
    "_[exec] ",
];
const CONTINUED: &str = SHAPES[0];
const DOCKER_JSON: &[u8] = b"{\"log\":";
/// A prefix from Compose may stand before one from `--timestamps`.
const MOST_LAYERS: usize = 2;

pub(super) enum Prefixes {
    /// How many prefixes each line has.
    Layers(usize),
    /// Docker's own log files wrap each line in JSON.
    DockerJson,
}

impl Prefixes {
    /// The prefixes that most of these lines have. A few may lack them: a title, or the collector's
    /// own messages.
    pub(super) fn shared_by(mut lines: Vec<Vec<u8>>) -> Self {
        if lines.first().is_some_and(|line| line.starts_with(DOCKER_JSON)) {
            return Self::DockerJson;
        }
        let mut layers = 0;
        while layers < MOST_LAYERS {
            let rests: Vec<_> =
                lines.iter().filter_map(|line| Some(split_prefix(line)?.rest.to_vec())).collect();
            if rests.len() * 3 <= lines.len() * 2 {
                break;
            }
            lines = rests;
            layers += 1;
        }
        Self::Layers(layers)
    }

    pub(super) fn is_empty(&self) -> bool {
        matches!(self, Self::Layers(0))
    }

    /// Appends what the program wrote in `line`.
    pub(super) fn strip(&self, mut line: &[u8], out: &mut Vec<u8>) {
        #[derive(Deserialize)]
        struct DockerLine {
            log: String,
        }

        match *self {
            Self::DockerJson => match serde_json::from_slice(line) {
                Ok(DockerLine { log }) => out.extend_from_slice(log.as_bytes()),
                Err(_) => out.extend_from_slice(line),
            },
            Self::Layers(layers) => {
                for _ in 0..layers {
                    let Some(Prefixed { shape, rest }) = split_prefix(line) else { break };
                    line = rest;
                    if shape == CONTINUED {
                        line = rest.strip_suffix(b"\n").unwrap_or(rest);
                    }
                }
                out.extend_from_slice(line);
            }
        }
    }
}

/// A line that has a prefix.
struct Prefixed<'a> {
    shape: &'static str,
    rest: &'a [u8],
}

fn split_prefix(line: &[u8]) -> Option<Prefixed<'_>> {
    SHAPES.iter().find_map(|&shape| Some(Prefixed { shape, rest: after_shape(shape, line)? }))
}

/// The rest of `line`, if it starts in this shape.
fn after_shape<'a>(shape: &str, mut line: &'a [u8]) -> Option<&'a [u8]> {
    let shape = shape.as_bytes();
    for (index, &sign) in shape.iter().enumerate() {
        let following = shape.get(index + 1).copied();
        let length = match sign {
            b'9' => run_length(line, |byte| byte.is_ascii_digit()),
            // With `;` left out, a line of folded stacks is not taken for a prefix.
            b'*' => run_length(line, |byte| {
                !byte.is_ascii_whitespace() && byte != b';' && Some(byte) != following
            }),
            b'~' => run_length(line, |byte| byte != b'\t'),
            b'_' => run_length(line, |byte| byte == b' '),
            // An empty line has lost the prefix's last space.
            b' ' if following.is_none() && matches!(line, [] | [b'\r' | b'\n', ..]) => {
                return Some(line);
            }
            _ => usize::from(line.first() == Some(&sign)),
        };
        if length == 0 && sign != b'_' {
            return None;
        }
        line = &line[length..];
    }
    Some(line)
}

fn run_length(line: &[u8], fits: impl Fn(u8) -> bool) -> usize {
    /// No collector writes a longer field, and the bound keeps long lines cheap.
    const LONGEST_RUN: usize = 200;
    line.iter().take(LONGEST_RUN).take_while(|&&byte| fits(byte)).count()
}
