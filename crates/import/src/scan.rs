//! Ways to take text apart that several formats share.

pub(crate) mod binary;
pub(crate) mod blocks;
pub(crate) mod byte_map;
pub(crate) mod columns;
pub(crate) mod json;
pub(crate) mod lines;
pub(crate) mod markup;
pub(crate) mod numbers;
pub(crate) mod ordered;
pub(crate) mod weights;
pub(crate) mod words;
