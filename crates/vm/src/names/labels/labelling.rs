//! Puts labels into a profile.

use jitlens_model::{Builder, Frame, FrameId, TierId};

use super::label::Label;
use super::tier::KnownTier;

/// Interns labels.
pub trait Labelling {
    fn known_tier(&mut self, tier: KnownTier) -> TierId;

    /// The frame for a label, not yet interned, so that the caller can add to it.
    fn labelled(&mut self, label: Label<'_>) -> Frame;

    /// A frame of input that is only names. Folded output gives `text` back as it is.
    fn spelled_frame(&mut self, text: &str) -> FrameId;
}

impl Labelling for Builder {
    fn known_tier(&mut self, tier: KnownTier) -> TierId {
        self.tier(tier.label, tier.rank, tier.class)
    }

    fn labelled(&mut self, label: Label<'_>) -> Frame {
        let tier = label.tier.map(|tier| self.known_tier(tier));
        Frame { tier, inlined: label.inlined, ..Frame::of(self.function(label.symbol)) }
    }

    fn spelled_frame(&mut self, text: &str) -> FrameId {
        let label = Label::of_name(text);
        let spelling = if label.symbol.name == text { None } else { Some(self.text(text)) };
        let frame = Frame { spelling, ..self.labelled(label) };
        self.frame(frame)
    }
}
