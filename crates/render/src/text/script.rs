//! Joins JavaScript modules into one script. An SVG cannot import a module, and a page would take a
//! tenth of a second to load its own one by one.
//!
//! It knows only the forms that `web/` uses, each at the start of a line:
//!
//! ```text
//! import { a, b } from "#web/NAME";
//! export function NAME    export async function NAME    export class NAME    export const NAME
//! ```

/// `modules` are names and sources. The script runs the one called `main`.
pub(crate) fn join(modules: &[(&str, &str)]) -> String {
    let mut script = "(() => {\n\"use strict\";\nconst modules = {\n".to_owned();
    for (name, source) in modules {
        script.extend(["\"", name, "\"() {\n"]);
        let (mut exports, mut is_import) = (Vec::new(), false);
        for line in source.lines() {
            is_import |= line.starts_with("import ");
            if is_import {
                let line = line.replace("import ", "const ").replace("from \"#web/", "= load(\"");
                script += &line.replace(';', ");");
                is_import = !line.ends_with(';');
            } else if let Some(declaration) = line.strip_prefix("export ") {
                let mut words = declaration.trim_start_matches("async ").split([' ', '(']);
                exports.extend(words.nth(1));
                script += declaration;
            } else {
                script += line;
            }
            script.push('\n');
        }
        script.extend(["return { ", &exports.join(", "), " };\n},\n"]);
    }
    script += "};\nconst loaded = {};\n";
    script + "const load = (name) => (loaded[name] ??= modules[name]());\nload(\"main\");\n})();\n"
}
