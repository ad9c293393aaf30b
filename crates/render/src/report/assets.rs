//! Puts the sources in `web/` and the data into one document.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

const TEMPLATE: &str = include_str!("../../web/index.html");
const SLOT: &str = "<!-- style, data and modules -->\n";
const STYLE: [&str; 3] = [
    include_str!("../../web/style/base.css"),
    include_str!("../../web/style/layout.css"),
    include_str!("../../web/style/widgets.css"),
];

macro_rules! modules {
    ($($name:literal,)*) => {
        &[$(($name, include_str!(concat!("../../web/", $name, ".js")))),*]
    };
}

const MODULES: &[(&str, &str)] = modules![
    "app",
    "colours",
    "detail",
    "dom",
    "filters",
    "header",
    "history",
    "keys",
    "main",
    "model/data",
    "model/events",
    "model/report",
    "model/samples",
    "model/search",
    "model/slice",
    "model/stacks",
    "model/tree",
    "state",
    "theme",
    "tracks",
    "views",
    "views/change_graph",
    "views/changes",
    "views/code",
    "views/colourings",
    "views/columns",
    "views/findings",
    "views/flame",
    "views/functions",
    "views/jit_cards",
    "views/overview",
    "views/split_card",
    "views/timeline",
    "views/tree",
    "views/warmup_cards",
    "widgets/canvas",
    "widgets/flame_graph",
    "widgets/grid",
    "widgets/labels",
    "widgets/listing",
    "widgets/parts",
    "widgets/time_chart",
    "widgets/tooltip",
    "words",
];

/// `data` is the id and the text of each block. No text of the user's is in the markup, so nothing
/// needs escaping.
pub(super) fn page(data: &[(&str, String)]) -> String {
    // Modules import each other as `#web/NAME`, because a relative path does not resolve from a
    // `data:` URL.
    let entry = |&(name, source): &(&str, &str)| {
        let named = format!("{source}//# sourceURL=web/{name}.js");
        (format!("#web/{name}"), format!("data:text/javascript;base64,{}", STANDARD.encode(named)))
    };
    let imports: BTreeMap<_, _> = MODULES.iter().map(entry).collect();
    let mut head = format!("<style>\n{}</style>\n", STYLE.concat());
    for (id, text) in data {
        head.extend(["<script type=\"text/plain\" id=\"", id, "\">", text, "</script>\n"]);
    }
    head += &format!(
        "<script type=\"importmap\">{}</script>\n",
        serde_json::json!({ "imports": imports })
    );
    TEMPLATE.replacen(SLOT, &head, 1)
}
