//! The messages of pprof's `profile.proto`, for the importer and the exporter.
