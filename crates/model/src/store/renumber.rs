//! Carries ids from one profile into another.

use crate::{AddressId, Column, FrameId, FunctionId, PositionId, StackId, StrId, ThreadId, TierId};

/// The new id of each old one.
#[derive(Default)]
pub struct Renumbering {
    pub(crate) strings: Column<StrId, StrId>,
    pub(crate) functions: Column<FunctionId, FunctionId>,
    pub(crate) tiers: Column<TierId, TierId>,
    pub(crate) frames: Column<FrameId, FrameId>,
    pub(crate) stacks: Column<StackId, StackId>,
    pub(crate) threads: Column<ThreadId, ThreadId>,
    pub(crate) positions: Column<PositionId, PositionId>,
    pub(crate) addresses: Column<AddressId, AddressId>,
}

impl Renumbering {
    /// Renumbers a field in place.
    #[must_use]
    pub fn update<T: Renumber + Copy>(&self, value: &mut T) -> Option<()> {
        *value = value.renumber(self)?;
        Some(())
    }
}

pub trait Renumber: Sized {
    /// `None` if an id names no row, which only a damaged saved profile can cause.
    fn renumber(self, ids: &Renumbering) -> Option<Self>;
}

impl<T: Renumber> Renumber for Option<T> {
    fn renumber(self, ids: &Renumbering) -> Option<Self> {
        self.map_or(Some(None), |value| value.renumber(ids).map(Some))
    }
}

macro_rules! renumbered_by {
    ($($id:ty => $column:ident),*) => {$(
        impl Renumber for $id {
            fn renumber(self, ids: &Renumbering) -> Option<Self> {
                ids.$column.get(self).copied()
            }
        }
    )*};
}

renumbered_by!(StrId => strings, FunctionId => functions, TierId => tiers);
renumbered_by!(FrameId => frames, StackId => stacks, ThreadId => threads);
renumbered_by!(PositionId => positions, AddressId => addresses);
