//! Flame graphs, the folded stacks that they are drawn from, and the report page.

pub(crate) mod flame_html;
pub(crate) mod flame_svg;
pub(crate) mod folded;
pub(crate) mod report;
