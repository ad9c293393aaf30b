//! Pulls tokens from JSON of any size.
