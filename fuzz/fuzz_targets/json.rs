#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| jitlens_fuzz::read(
    bytes,
    &[
        "cpuprofile",
        "heapprofile",
        "chrome-trace",
        "self-profiling",
        "speedscope",
        "firefox",
        "jmh",
        "manifest"
    ]
));
