//! .NET's EventPipe traces, from `dotnet-trace collect` or `DOTNET_EnableEventPipe=1`.
//!
//! ```text
//! Nettrace !FastSerialization.1   Trace   MetadataBlock StackBlock EventBlock SPBlock …   01
//! ```
//!
//! Stacks are addresses, and most names for them come only at the end, in the "rundown". So samples
//! wait until then. The file does not describe the runtime's own events, whose layouts are fixed
//! and only ever grow at the end. It holds the command line, which must not reach the profile.
//!
//! | module | job |
//! | --- | --- |
//! | `objects` | cuts the stream into the header and the blocks |
//! | `events` | decodes a block's events, and counts those that were dropped |
//! | `trace` | deals each event to its reader |
//! | `methods`, `collections`, `samples` | keep those events, and add them to the profile at the end |

mod collections;
mod events;
mod methods;
mod objects;
mod samples;
mod trace;

use jitlens_model::{Builder, LossKind, Place, Result};

use crate::{Confidence, Importer, Input};
use objects::{Next, Objects};
use trace::Trace;

pub(crate) struct NetTrace;

impl Importer for NetTrace {
    fn name(&self) -> &'static str {
        "nettrace"
    }

    fn title(&self) -> &'static str {
        "a .NET trace"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        let rest = head.strip_prefix(objects::MAGIC);
        Confidence::Certain.when(matches!(rest, Some([0 | 20, 0, 0, 0, ..])))
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let (mut objects, header) = Objects::open(input)?;
        let mut trace = Trace::new(header);
        loop {
            let place = Place::Byte(objects.offset());
            match objects.next()? {
                Next::Block(kind) => {
                    if trace.read_block(kind, objects.block(), place, out).is_none() {
                        out.lose(LossKind::Malformed, "skipped the rest of a damaged block", place);
                    }
                    trace.check_size()?;
                }
                Next::End => break,
                Next::Cut => {
                    let message = "the trace is cut, or its process was killed, so its last \
                                   events and the names of precompiled methods are missing";
                    out.lose(LossKind::Cut, message, place);
                    break;
                }
                Next::Damaged => {
                    let message = "skipped the rest of the file, which is not a block";
                    out.lose(LossKind::Malformed, message, place);
                    break;
                }
            }
        }
        trace.finish(out)
    }
}
