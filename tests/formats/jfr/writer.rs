//! Writes small JFR chunks, so that a test can hold its input. A tick is a microsecond.

/// Each class's fields are `name:Class`, with `@` for a pool key and `*` for an array. Its id is
/// its place plus 10.
const CLASSES: &[(&str, &str)] = &[
    ("long", ""),
    ("int", ""),
    ("boolean", ""),
    ("java.lang.String", ""),
    ("Symbol", "string:java.lang.String"),
    ("FrameType", "description:java.lang.String"),
    ("Class", "name:@Symbol"),
    ("Thread", "javaName:java.lang.String osThreadId:long"),
    ("Method", "type:@Class name:@Symbol descriptor:@Symbol"),
    ("StackFrame", "method:@Method lineNumber:int bytecodeIndex:int type:@FrameType"),
    ("StackTrace", "truncated:boolean frames:*StackFrame"),
    (
        "jdk.ExecutionSample",
        "startTime:long sampledThread:@Thread stackTrace:@StackTrace state:@Symbol",
    ),
    ("profiler.Malloc", "startTime:long stackTrace:@StackTrace size:long"),
    ("jdk.NativeMethodSample", "startTime:long sampledThread:@Thread stackTrace:@StackTrace"),
    (
        "jdk.ObjectAllocationSample",
        "startTime:long stackTrace:@StackTrace weight:long objectClass:@Class",
    ),
    (
        "jdk.Compilation",
        "startTime:long duration:long compileId:int method:@Method compileLevel:int \
         succeded:boolean",
    ),
    ("jdk.CompilationFailure", "startTime:long compileId:int failureMessage:@Symbol"),
    ("jdk.Deoptimization", "startTime:long compileId:int method:@Method bci:int action:@Symbol"),
    (
        "jdk.GarbageCollection",
        "startTime:long duration:long sumOfPauses:long gcId:int name:@Symbol cause:@Symbol",
    ),
    ("jdk.ActiveSetting", "startTime:long id:long name:@Symbol value:@Symbol"),
    ("jdk.JVMInformation", "startTime:long jvmVersion:@Symbol jvmArguments:@Symbol pid:long"),
    ("jdk.DataLoss", "startTime:long amount:long"),
    ("jdk.GCHeapSummary", "startTime:long gcId:int when:@Symbol heapUsed:long"),
    ("jdk.SystemGC", "startTime:long duration:long stackTrace:@StackTrace"),
    ("jdk.SafepointBegin", "startTime:long duration:long"),
    ("jdk.JavaMonitorEnter", "startTime:long duration:long stackTrace:@StackTrace"),
    ("jdk.ThreadPark", "startTime:long duration:long stackTrace:@StackTrace parkedClass:@Class"),
    ("jdk.ThreadSleep", "startTime:long duration:long stackTrace:@StackTrace"),
    ("jdk.ThreadStart", "startTime:long stackTrace:@StackTrace"),
    ("jdk.ClassDefine", "startTime:long stackTrace:@StackTrace definedClass:@Class"),
    ("jdk.OldObjectSample", "startTime:long stackTrace:@StackTrace"),
    ("jdk.BooleanFlag", "startTime:long name:@Symbol value:boolean origin:@Symbol"),
    ("jdk.IntFlag", "startTime:long name:@Symbol value:long origin:@Symbol"),
];

pub(crate) fn id(class: &str) -> u64 {
    CLASSES.iter().position(|(name, _)| *name == class).unwrap() as u64 + 10
}

fn varints(numbers: &[u64]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for mut number in numbers.iter().copied() {
        while number >= 0x80 {
            bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        bytes.push(number as u8);
    }
    bytes
}

fn string(text: &str) -> Vec<u8> {
    [&varints(&[3, text.len() as u64]), text.as_bytes()].concat()
}

/// Its size is padded to four bytes, as the VM's often is.
fn record(kind: u64, body: &[u8]) -> Vec<u8> {
    let size = body.len() + 5;
    let size = [size as u8 | 0x80, (size >> 7) as u8 | 0x80, (size >> 14) as u8 | 0x80, 0];
    [&size, &varints(&[kind])[..], body].concat()
}

fn metadata(is_of_async_profiler: bool) -> Vec<u8> {
    let mut classes = CLASSES.to_vec();
    classes.retain(|(name, _)| !is_of_async_profiler || *name != "jdk.Compilation");
    let mut strings = Vec::new();
    let mut tree = Vec::new();
    let mut element = |name: &str, attributes: &[(&str, &str)], children: usize| {
        let mut index = |text: &str| {
            strings.push(string(text));
            strings.len() as u64 - 1
        };
        tree.extend([index(name), attributes.len() as u64]);
        tree.extend(attributes.iter().flat_map(|(key, value)| [index(key), index(value)]));
        tree.push(children as u64);
    };
    element("root", &[], 1);
    element("metadata", &[], classes.len());
    for (name, fields) in classes {
        element(
            "class",
            &[("id", &id(name).to_string()), ("name", name)],
            fields.split_whitespace().count(),
        );
        for (name, class) in fields.split_whitespace().filter_map(|field| field.split_once(':')) {
            let id = id(class.trim_start_matches(['@', '*'])).to_string();
            let is_key = class.starts_with('@').to_string();
            let dimension = if class.starts_with('*') { "1" } else { "0" };
            element(
                "field",
                &[
                    ("name", name),
                    ("class", &id),
                    ("constantPool", &is_key),
                    ("dimension", dimension),
                ],
                0,
            );
        }
    }
    record(
        0,
        &[varints(&[0, 0, 0, strings.len() as u64]), strings.concat(), varints(&tree)].concat(),
    )
}

#[derive(Default)]
pub(crate) struct Chunk {
    /// Each entry's class and value. Its key is its place.
    pools: Vec<(u64, Vec<u8>)>,
    events: Vec<u8>,
    is_of_async_profiler: bool,
}

impl Chunk {
    pub(crate) fn of_async_profiler() -> Self {
        Self { is_of_async_profiler: true, ..Self::default() }
    }

    fn pooled(&mut self, class: &str, value: Vec<u8>) -> u64 {
        let entry = (id(class), value);
        let known = self.pools.iter().position(|known| *known == entry);
        known.unwrap_or_else(|| {
            self.pools.push(entry);
            self.pools.len() - 1
        }) as u64
    }

    pub(crate) fn symbol(&mut self, text: &str) -> u64 {
        self.pooled("Symbol", string(text))
    }

    /// `a/B`
    pub(crate) fn class(&mut self, name: &str) -> u64 {
        let name = self.symbol(name);
        self.pooled("Class", varints(&[name]))
    }

    pub(crate) fn setting(&mut self, event: &str, name: &str, value: &str) {
        let fields = [0, id(event), self.symbol(name), self.symbol(value)];
        self.event("jdk.ActiveSetting", &fields);
    }

    /// `a/B.f`
    pub(crate) fn method(&mut self, path: &str) -> u64 {
        let (class, name) = path.rsplit_once('.').unwrap();
        let [class, name, descriptor] = [class, name, "()V"].map(|text| self.symbol(text));
        let class = self.pooled("Class", varints(&[class]));
        self.pooled("Method", varints(&[class, name, descriptor]))
    }

    /// Frames are root first: a method, its frame type and its position in the bytecode. All are on
    /// line 7.
    pub(crate) fn trace(&mut self, is_truncated: bool, frames: &[(&str, &str, u64)]) -> u64 {
        let mut numbers = vec![is_truncated.into(), frames.len() as u64];
        for &(method, kind, bci) in frames.iter().rev() {
            numbers.extend([self.method(method), 7, bci, self.pooled("FrameType", string(kind))]);
        }
        self.pooled("StackTrace", varints(&numbers))
    }

    pub(crate) fn event(&mut self, class: &str, fields: &[u64]) {
        self.events.extend(record(id(class), &varints(fields)));
    }

    pub(crate) fn sample(&mut self, time: u64, trace: u64) {
        let thread = self.pooled("Thread", [string("main"), vec![42]].concat());
        self.event("jdk.ExecutionSample", &[time, thread, trace]);
    }

    /// A chunk that lasts a second. The pools come after the events that use them.
    pub(crate) fn bytes(&self, start_seconds: u64) -> Vec<u8> {
        let pool = |(key, (class, value)): (usize, &(u64, Vec<u8>))| {
            [&varints(&[*class, 1, key as u64]), &value[..]].concat()
        };
        let mut pools = varints(&[0, 0, 0, 0, self.pools.len() as u64]);
        pools.extend(self.pools.iter().enumerate().flat_map(pool));
        let body =
            [metadata(self.is_of_async_profiler), self.events.clone(), record(1, &pools)].concat();
        let numbers = [
            68 + body.len() as u64,
            0,
            68,
            start_seconds * 1_000_000_000,
            1_000_000_000,
            0,
            1_000_000,
        ];
        [b"FLR\0\0\x02\0\x01", &numbers.map(u64::to_be_bytes).concat()[..], &[0, 0, 0, 1], &body]
            .concat()
    }
}
