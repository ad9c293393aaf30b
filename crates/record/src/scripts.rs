//! What a V8 tick log needs of its scripts: the lengths of their lines, and their source maps.
//!
//! The log gives places as offsets. With these they become lines of the sources on any machine, and
//! after any later build. The recording needs none of the source text.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::fs;
use std::path::Path;

use jitlens_import::{ScriptMap, Start, line_lengths, script_text, unescape_tick_log};

/// By script, the text that a loader such as tsx made of its file.
pub(crate) type CompiledTexts = BTreeMap<String, String>;

/// By script.
pub(crate) type Maps = BTreeMap<String, ScriptMap>;

#[derive(Default)]
pub(crate) struct Scripts {
    /// By their ids, each one's functions as `NAME SCRIPT:LINE:COLUMN`.
    functions: BTreeMap<u64, Vec<String>>,
    /// The last `code-creation` line, which the next `code-source-info` line is about.
    creation: Vec<u8>,
}

impl Scripts {
    pub(crate) fn add_line(&mut self, line: &[u8]) -> Option<()> {
        if line.starts_with(b"code-creation,") {
            line.clone_into(&mut self.creation);
            return None;
        }
        let mut fields = line.strip_prefix(b"code-source-info,")?.split(|&byte| byte == b',');
        let id = str::from_utf8(fields.nth(1)?).ok()?.parse().ok()?;
        // `code-creation,TAG,KIND,TIME,ADDRESS,SIZE,NAME,SFI,MARK`
        let creation = String::from_utf8_lossy(&self.creation);
        let name = creation.splitn(7, ',').nth(6)?.rsplitn(3, ',').nth(2)?;
        self.functions.entry(id).or_default().push(name.to_owned());
        Some(())
    }

    /// The lines `jitlens,lines,ID,LENGTH,…` and `jitlens,source-map,SCRIPT,JSON`, for each script
    /// that is a file. The maps are also put in `maps`.
    pub(crate) fn additions(&self, compiled: &CompiledTexts, maps: &mut Maps) -> String {
        let mut additions = String::new();
        for (id, functions) in &self.functions {
            maps.extend(add_script(*id, functions, compiled, &mut additions));
        }
        additions
    }
}

/// Gives the script and its map, if it has one.
fn add_script(
    id: u64,
    functions: &[String],
    compiled: &CompiledTexts,
    additions: &mut String,
) -> Option<(String, ScriptMap)> {
    let (escaped, _) = functions.iter().find_map(|name| Start::in_tick_log(name))?;
    let script = unescape_tick_log(escaped);
    let mut starts = Vec::new();
    for (own_script, start) in functions.iter().filter_map(|name| Start::in_tick_log(name)) {
        if own_script == escaped {
            starts.push(start);
        }
    }
    let (text, map) = match compiled.get(&script) {
        Some(text) => (text.clone(), ScriptMap::of_text(&script, text)),
        None => (script_text(&script)?, ScriptMap::of_file(&script, &starts)),
    };
    let _ = write!(additions, "jitlens,lines,{id}");
    for length in line_lengths(&text) {
        let _ = write!(additions, ",{length}");
    }
    additions.push('\n');
    let mut map = map?;
    map.keep_names_of(&starts);
    let json = serde_json::to_string(&map).ok()?;
    writeln!(additions, "jitlens,source-map,{escaped},{json}").ok()?;
    Some((script, map))
}

/// Gives a heap profile the maps of the scripts that it names.
pub(crate) fn complete_heap_profile(path: &Path, mut maps: Maps) -> Option<()> {
    let text = fs::read_to_string(path).ok()?;
    maps.retain(|script, _| serde_json::to_string(script).is_ok_and(|it| text.contains(&it)));
    if maps.is_empty() {
        return None;
    }
    let field = serde_json::to_string(&serde_json::to_string(&maps).ok()?).ok()?;
    fs::write(path, format!("{},\"sourceMaps\":{field}}}", text.strip_suffix('}')?)).ok()
}
