//! Puts the sources in `web/` and the data into one document.

use jitlens_model::saved;
use serde::Serialize;

use crate::text::script;

const TEMPLATE: &str = include_str!("../../web/index.html");
const HEAD_SLOT: &str = "<!-- style and data -->\n";
const SCRIPT_SLOT: &str = "/* modules */";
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
    "detail",
    "dom",
    "filters",
    "focus",
    "header",
    "history",
    "keys",
    "main",
    "model/data",
    "model/events",
    "model/lanes",
    "model/lines",
    "model/report",
    "model/samples",
    "model/search",
    "model/slice",
    "model/stacks",
    "model/tree",
    "model/unpack",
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
    "views/margin",
    "views/order",
    "views/overview",
    "views/source",
    "views/split_card",
    "views/timeline",
    "views/tree",
    "views/tuning",
    "views/warmup_cards",
    "views/zoomable",
    "widgets/canvas",
    "widgets/flame_chart",
    "widgets/flame_graph",
    "widgets/grid",
    "widgets/labels",
    "widgets/listing",
    "widgets/parts",
    "widgets/printed",
    "widgets/time_chart",
    "widgets/tooltip",
    "words",
];

/// Packed data, which the page finds by its id.
pub(super) struct Block {
    pub(super) id: &'static str,
    pub(super) text: String,
}

impl Block {
    pub(super) fn of(id: &'static str, data: &impl Serialize) -> Self {
        let mut text = String::new();
        saved::pack(data, &mut text);
        Self { id, text }
    }
}

/// No text of the user's is in the markup, so nothing needs escaping.
pub(super) fn page(blocks: &[Block]) -> String {
    let mut head = format!("<style>\n{}</style>\n", STYLE.concat());
    for Block { id, text } in blocks {
        head.extend(["<script type=\"text/plain\" id=\"", id, "\">", text, "</script>\n"]);
    }
    TEMPLATE.replacen(SCRIPT_SLOT, &script::join(MODULES), 1).replacen(HEAD_SLOT, &head, 1)
}
