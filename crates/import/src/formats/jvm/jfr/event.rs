//! What the reader of an event is given.

use jitlens_model::{Builder, Nanos};

use super::symbols::Symbols;
use super::value::Value;

pub(super) struct Event<'a, 'b> {
    pub(super) fields: Value<'a>,
    /// Its start, since the first chunk's.
    pub(super) time: Nanos,
    pub(super) symbols: &'b mut Symbols<'a>,
    pub(super) out: &'b mut Builder,
}
