#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| jitlens_fuzz::read(
    bytes,
    &[
        "openj9-vlog",
        "hotspot-log",
        "hotspot-gc-log",
        "v8-trace",
        "v8-gc-log",
        "v8-tick-log",
        "series"
    ]
));
