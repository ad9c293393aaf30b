//! What OpenJ9's words mean in its verbose log.

use jitlens_model::VmId;

use crate::BuiltIn;

pub const ID: VmId = VmId::built_in("OpenJ9");

/// Whether the method itself is the trouble, and not a changed class, unusable AOT code or a lack
/// of room.
pub fn is_permanent_failure(reason: &str) -> bool {
    BuiltIn::vm("openj9").is_permanent_failure(reason)
}
