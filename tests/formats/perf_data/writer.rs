//! Writes a perf.data and a jitdump record by record, in either byte order.

/// Where every test's process has its JIT's memory.
pub(crate) const JIT: u64 = 0x7000_0000;
pub(crate) const PID: u32 = 4_200_007;
pub(crate) const SECOND: u64 = 1_000_000_000;
/// The date at the recording's time 0, in milliseconds.
pub(crate) const EPOCH_MILLIS: u64 = 1_700_000_000_000;

#[derive(Clone, Default)]
pub(crate) struct Bytes {
    pub(crate) all: Vec<u8>,
    is_big_endian: bool,
}

impl Bytes {
    fn empty(&self) -> Self {
        Self { all: Vec::new(), is_big_endian: self.is_big_endian }
    }

    fn numbers(mut self, size: usize, values: &[u64]) -> Self {
        for value in values {
            let start = self.all.len();
            self.all.extend(&value.to_le_bytes()[..size]);
            if self.is_big_endian {
                self.all[start..].reverse();
            }
        }
        self
    }

    fn u32s(self, values: &[u32]) -> Self {
        self.numbers(4, &Vec::from_iter(values.iter().map(|&value| value.into())))
    }

    fn u64s(self, values: &[u64]) -> Self {
        self.numbers(8, values)
    }

    fn raw(mut self, bytes: &[u8]) -> Self {
        self.all.extend(bytes);
        self
    }

    /// With one NUL or more, to a multiple of 8 bytes.
    fn padded(self, text: &str) -> Self {
        self.raw(text.as_bytes()).raw(&[0; 8][text.len() % 8..])
    }
}

/// One event, `cpu-clock`, on the monotonic clock. Each sample weighs a millisecond.
#[derive(Clone)]
pub(crate) struct PerfData {
    pub(crate) records: Bytes,
    pub(crate) architecture: &'static str,
}

impl PerfData {
    /// It has a process `shop`, with memory at [`JIT`].
    pub(crate) fn new(is_big_endian: bool) -> Self {
        let records = Bytes { all: Vec::new(), is_big_endian };
        let mut data = Self { records, architecture: "x86_64" };
        data.exec(1, PID, "shop").map(2, PID, JIT, "//anon");
        data
    }

    pub(crate) fn record(&mut self, kind: u32, misc: u16, body: &[u8]) -> &mut Self {
        let header = self.records.empty().u32s(&[kind]);
        let header = header.numbers(2, &[misc.into(), 8 + body.len() as u64]);
        self.records.all.extend(header.raw(body).all);
        self
    }

    fn change(&mut self, kind: u32, misc: u16, time: u64, body: Bytes) -> &mut Self {
        self.record(kind, misc, &body.u32s(&[0, 0]).u64s(&[time]).all)
    }

    pub(crate) fn exec(&mut self, time: u64, pid: u32, name: &str) -> &mut Self {
        self.change(3, 1 << 13, time, self.records.empty().u32s(&[pid, pid]).padded(name))
    }

    pub(crate) fn fork(&mut self, time: u64, child: u32) -> &mut Self {
        self.change(7, 0, time, self.records.empty().u32s(&[child, PID, child, PID]).u64s(&[time]))
    }

    pub(crate) fn map(&mut self, time: u64, pid: u32, start: u64, path: &str) -> &mut Self {
        let body = self.records.empty().u32s(&[pid, pid]).u64s(&[start, 0x10_0000, 0, 0, 0, 0, 0]);
        self.change(10, 2, time, body.padded(path))
    }

    pub(crate) fn lost(&mut self, count: u64) -> &mut Self {
        self.change(2, 0, 0, self.records.empty().u64s(&[0, count]))
    }

    /// The chain has the leaf first.
    pub(crate) fn sample(&mut self, time: u64, pid: u32, chain: &[u64]) -> &mut Self {
        let body = self.records.empty().u64s(&[chain[0]]).u32s(&[pid, pid]);
        let body = body.u64s(&[time, 1_000_000, chain.len() as u64 + 1, -512_i64 as u64]);
        self.record(9, 2, &body.u64s(chain).all)
    }

    /// As `-z` does, in pieces that end inside records.
    pub(crate) fn compressed(&self) -> Self {
        let mut packed = Self { records: self.records.empty(), ..self.clone() };
        for piece in zstd::encode_all(&*self.records.all, 1).unwrap().chunks(37) {
            packed.record(81, 0, piece);
        }
        packed
    }

    fn attribute(&self) -> Bytes {
        // The address, thread, time, call chain and period; a trailer on every record, and a clock.
        let (fields, flags) = (0x127, 1_u64 << 18 | 1 << 25);
        let flags = if self.records.is_big_endian { flags.reverse_bits() } else { flags };
        let start = self.records.empty().u32s(&[1, 96]).u64s(&[0, 1_000_000, fields, 0, flags]);
        start.raw(&[0; 44]).u32s(&[1])
    }

    fn magic(&self) -> Bytes {
        self.records.empty().u64s(&[u64::from_le_bytes(*b"PERFILE2")])
    }

    pub(crate) fn pipe(&self) -> Vec<u8> {
        let mut start = Self { records: self.magic().u64s(&[16]), ..self.clone() };
        start.record(64, 0, &self.attribute().all);
        start.records.raw(&self.records.all).all
    }

    fn header(&self, data_size: u64, features: u64) -> Bytes {
        let sections = [104, 112, 104, 112, 216, data_size, 0, 0, features, 0, 0, 0];
        self.magic().u64s(&sections).raw(&self.attribute().all).u64s(&[0, 0])
    }

    pub(crate) fn killed(&self) -> Vec<u8> {
        self.header(0, 1 << 6).raw(&self.records.all).all
    }

    /// With the architecture and the date.
    pub(crate) fn file(&self) -> Vec<u8> {
        let size = self.records.all.len() as u64;
        let features = 216 + size + 32;
        let file = self.header(size, 1 << 6 | 1 << 29).raw(&self.records.all);
        let file = file.u64s(&[features, 12, features + 12, 24]).u32s(&[8]);
        file.padded(self.architecture).u32s(&[1, 1]).u64s(&[EPOCH_MILLIS * 1_000_000, 0]).all
    }

    /// The `data` of `--threads`, whose records are all in other files.
    pub(crate) fn head_of_folder(&self) -> Vec<u8> {
        let finished_round = self.records.empty().u32s(&[68]).numbers(2, &[0, 8]);
        self.header(8, 1 << 24).raw(&finished_round.all).u64s(&[240, 8, 1]).all
    }
}

pub(crate) struct Jitdump(pub(crate) Bytes);

impl Jitdump {
    /// As V8 writes it, for x86-64 (62) or AArch64 (183).
    pub(crate) fn new(pid: u32, machine: u32) -> Self {
        Self(Bytes::default().u32s(&[0x4A69_5444, 1, 40, machine, 0xDEAD_BEEF, pid]).u64s(&[0, 0]))
    }

    fn record(self, kind: u32, time: u64, body: &[u8]) -> Self {
        Self(self.0.u32s(&[kind, 16 + body.len() as u32]).u64s(&[time]).raw(body))
    }

    pub(crate) fn load(self, time: u64, address: u64, name: &str, code: &[u8]) -> Self {
        let body = Bytes::default().u32s(&[0, 0]).u64s(&[address, address, code.len() as u64, 0]);
        self.record(0, time, &body.raw(name.as_bytes()).raw(&[0]).raw(code).all)
    }

    /// Each entry is an offset and a line.
    pub(crate) fn lines(self, address: u64, file: &[u8], entries: &[(u64, u32)]) -> Self {
        let mut body = Bytes::default().u64s(&[address, entries.len() as u64]);
        for &(offset, line) in entries {
            body = body.u64s(&[address + 64 + offset]).u32s(&[line, 3]).raw(file).raw(&[0]);
        }
        body.all.resize(body.all.len().next_multiple_of(8), 0);
        self.record(2, 0, &body.all)
    }
}
