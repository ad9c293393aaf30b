//! Bun, whose CPU profiles look like V8's.

use jitlens_model::VmId;

pub const ID: VmId = VmId::built_in("Bun");
