//! Recordings and JIT logs of Java VMs.

mod gc_messages;
pub(crate) mod hotspot_gc_log;
pub(crate) mod hotspot_log;
pub(crate) mod hotspot_xml;
pub(crate) mod hprof;
pub(crate) mod jfr;
pub(crate) mod openj9;
