//! Fills a [`Profile`], storing each name, frame and stack once.

mod absorb;
mod tables;

use crate::code::Code;
use crate::code::machine::MachineCode;
use crate::jit::JitEvent;
use crate::manifest::Manifest;
use crate::runtime::{RuntimeEvent, RuntimeKind};
use crate::series::Series;
use crate::store::column::RowId;
use crate::store::lookup::{HashIndex, Lookup};
use crate::{
    Column, Error, Frame, FrameId, Function, FunctionId, FunctionKind, Loss, LossKind, NO_STACK,
    Nanos, Note, Place, Profile, Result, Signal, Source, Stack, StackId, StrId, Symbol, TableId,
    Thread, ThreadId, Tier, TierClass, TierId, Topic, limits,
};

/// Messages of loss that are kept apart for one file. A damaged file could otherwise make one for
/// each record.
const DISTINCT_LOSSES: usize = 50;

/// Ids are handed out in the order of first use, so the same calls give the same profile.
#[derive(Default)]
pub struct Builder {
    pub(crate) profile: Profile,
    strings: HashIndex<StrId>,
    pub(crate) functions: Lookup<FunctionId>,
    pub(crate) tiers: Lookup<TierId>,
    frames: Lookup<FrameId>,
    stacks: Lookup<StackId>,
    pub(crate) threads: Lookup<ThreadId>,
    /// Each table's rows that later samples can be added to.
    rows: Column<TableId, Lookup<RowId>>,
    timed_samples: usize,
    pub(crate) has_absorbed: bool,
    default_metric: Option<String>,
    /// The first limit that was exceeded. Calls that add a row cannot fail; [`Builder::check`]
    /// reports for them.
    refusal: Option<Error>,
}

impl Builder {
    /// A builder for the file at `path`.
    pub fn new(path: &str) -> Self {
        let mut builder = Self::default();
        builder.profile.sources.push(Source { path: path.to_owned(), ..Source::default() });
        builder
    }

    /// A builder that adds names and stacks to `profile`, keeping the ids of its names. It must
    /// have no stacks.
    pub fn resume(mut profile: Profile) -> Self {
        assert!(profile.stacks.is_empty() && profile.tables.is_empty(), "stacks are built anew");
        let mut builder = Self::default();
        for text in profile.strings.iter() {
            builder.text(text);
        }
        for function in std::mem::take(&mut profile.functions).values() {
            builder.functions.intern(&mut profile.functions, *function);
        }
        for frame in std::mem::take(&mut profile.frames).values() {
            builder.frames.intern(&mut profile.frames, *frame);
        }
        Self { profile, ..builder }
    }

    /// What has been built so far.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// Whether a whole profile has been added, as a saved one is.
    pub fn has_absorbed(&self) -> bool {
        self.has_absorbed
    }

    pub fn source(&mut self) -> &mut Source {
        self.profile.sources.last_mut().expect("a builder that reads a file has a source")
    }

    /// All sources so far, for the link stage to put on one clock.
    pub fn sources_mut(&mut self) -> &mut [Source] {
        &mut self.profile.sources
    }

    pub fn manifest(&mut self, manifest: Manifest) {
        self.profile.manifests.push(manifest);
    }

    pub fn text(&mut self, text: &str) -> StrId {
        let found = self.strings.find(text, |id| &self.profile.strings[id] == text);
        found.unwrap_or_else(|hash| self.strings.insert(hash, self.profile.strings.push(text)))
    }

    /// Interns bytes, replacing those that are not UTF-8.
    pub fn text_lossy(&mut self, bytes: &[u8]) -> StrId {
        match str::from_utf8(bytes) {
            Ok(text) => self.text(text),
            Err(_) => self.text(&String::from_utf8_lossy(bytes)),
        }
    }

    /// Empty text counts as absent, but for the name.
    pub fn function(&mut self, symbol: Symbol<'_>) -> FunctionId {
        let name = self.text(symbol.name);
        let [signature, module, file] = [symbol.signature, symbol.module, symbol.file]
            .map(|text| text.filter(|text| !text.is_empty()).map(|text| self.text(text)));
        let function =
            Function { name, signature, module, file, line: symbol.line, kind: symbol.kind };
        self.functions.intern(&mut self.profile.functions, function)
    }

    pub fn tier(&mut self, label: &str, rank: u8, class: TierClass) -> TierId {
        let tier = Tier { label: self.text(label), rank, class };
        self.tiers.intern(&mut self.profile.tiers, tier)
    }

    pub fn frame(&mut self, frame: Frame) -> FrameId {
        self.frames.intern(&mut self.profile.frames, frame)
    }

    /// A frame of which only the name and kind are known.
    pub fn named_frame(&mut self, name: &str, kind: FunctionKind) -> FrameId {
        let function = self.function(Symbol::new(name, kind));
        self.frame(Frame::of(function))
    }

    #[inline]
    pub fn stack(&mut self, parent: Option<StackId>, frame: FrameId) -> StackId {
        self.stacks.intern(&mut self.profile.stacks, Stack { parent, frame })
    }

    /// The stack of these frames, root first; `[no stack]` if there are none.
    pub fn stack_of(&mut self, frames: impl IntoIterator<Item = FrameId>) -> StackId {
        let stack = frames.into_iter().fold(None, |parent, frame| Some(self.stack(parent, frame)));
        stack.unwrap_or_else(|| self.label_stack(NO_STACK))
    }

    /// A stack of one frame that is not code, such as `[omitted]`.
    pub fn label_stack(&mut self, label: &str) -> StackId {
        let frame = self.named_frame(label, FunctionKind::Label);
        self.stack(None, frame)
    }

    pub fn thread(&mut self, name: &str, id: Option<i64>) -> ThreadId {
        let thread = Thread { name: self.text(name), id };
        self.threads.intern(&mut self.profile.threads, thread)
    }

    pub fn event(&mut self, event: JitEvent) {
        self.profile.jit.push(event);
    }

    /// The events so far, for a format in which a later record completes an earlier one.
    pub fn events_mut(&mut self) -> &mut Vec<JitEvent> {
        &mut self.profile.jit
    }

    pub fn runtime_event(&mut self, time: Nanos, kind: RuntimeKind) {
        self.profile.runtime.push(RuntimeEvent { time, source: 0, kind });
    }

    pub fn code(&mut self, code: Code) {
        self.profile.code.push(code);
    }

    pub fn machine_mut(&mut self) -> &mut MachineCode {
        &mut self.profile.machine
    }

    pub fn series(&mut self, series: Series) {
        self.profile.series.push(series);
    }

    /// Records a fact for the summary. The first value of a label stays.
    pub fn fact(&mut self, label: &str, value: impl Into<String>) {
        let facts = &mut self.source().facts;
        if !facts.iter().any(|(known, _)| known == label) {
            facts.push((label.to_owned(), value.into()));
        }
    }

    pub fn note(&mut self, topic: Topic, text: impl Into<String>) {
        self.add_note(Note::new(topic, text));
    }

    /// A note on the JIT's work that says why the file lacks one kind of evidence.
    pub fn note_gap(&mut self, gap: Signal, text: impl Into<String>) {
        self.add_note(Note { gap: Some(gap), ..Note::new(Topic::Jit, text) });
    }

    fn add_note(&mut self, note: Note) {
        if !self.source().notes.contains(&note) {
            self.source().notes.push(note);
        }
    }

    /// Records one loss. Equal messages are counted together, and `place` is worked out only for
    /// the first few.
    pub fn lose(&mut self, kind: LossKind, message: &str, place: impl Into<Place>) {
        let loss = self.loss(kind, message);
        loss.count += 1;
        if loss.places.len() < Loss::PLACES_KEPT {
            loss.places.push(place.into());
        }
    }

    /// Records `count` losses that have no one place.
    pub fn lose_many(&mut self, kind: LossKind, message: &str, count: u64) {
        if count > 0 {
            let loss = self.loss(kind, message);
            loss.count = loss.count.saturating_add(count);
        }
    }

    /// The entry that counts this message, which is made if there is none.
    fn loss(&mut self, kind: LossKind, mut message: &str) -> &mut Loss {
        if self.profile.losses.len() >= DISTINCT_LOSSES && self.find_loss(kind, message).is_none() {
            message = "more data is missing, for other reasons";
        }
        if let Some(index) = self.find_loss(kind, message) {
            return &mut self.profile.losses[index];
        }
        let file = self.source().path.clone();
        let loss = Loss { file, kind, message: message.to_owned(), count: 0, places: Vec::new() };
        self.profile.losses.push(loss);
        self.profile.losses.last_mut().expect("one was just added")
    }

    fn find_loss(&self, kind: LossKind, message: &str) -> Option<usize> {
        self.profile.losses.iter().position(|loss| loss.kind == kind && loss.message == message)
    }

    /// Moves every sample and event in time.
    pub fn shift_times(&mut self, by: Nanos) {
        for event in &mut self.profile.runtime {
            event.time = event.time.saturating_add(by);
        }
        let samples = self
            .profile
            .tables
            .values_mut()
            .flat_map(|table| &mut table.rows)
            .map(|row| &mut row.time);
        for time in
            samples.chain(self.profile.jit.iter_mut().map(|event| &mut event.time)).flatten()
        {
            *time = time.saturating_add(by);
        }
    }

    /// Makes the earliest sample time 0, for a clock whose own zero means nothing. Returns that
    /// sample's old time.
    pub fn start_at_first_sample(&mut self) -> Option<Nanos> {
        let first = self.profile.sample_times().min()?;
        self.shift_times(first.saturating_neg());
        Some(first)
    }

    /// Fails once a limit has been exceeded. A reader of a stream calls it now and then, to refuse
    /// early.
    pub fn check(&self) -> Result<()> {
        let sizes = [
            (self.profile.stacks.len(), limits::STACKS, "distinct stacks"),
            (self.profile.strings.bytes(), limits::TEXT_BYTES, "bytes of distinct names"),
            (self.profile.jit.len(), limits::JIT_EVENTS, "JIT events"),
            (self.profile.runtime.len(), limits::JIT_EVENTS, "collections and safepoints"),
        ];
        if let Some((_, limit, what)) = sizes.iter().find(|(size, limit, _)| size > limit) {
            return Err(Error::limit(format!("more than {limit} {what}, which is the limit"))
                .with_help("record a shorter run, or read a part of the file"));
        }
        self.refusal.clone().map_or(Ok(()), Err)
    }

    pub fn finish(mut self) -> Result<Profile> {
        self.align_metrics();
        self.check()?;
        self.check_depth()?;
        Ok(self.profile)
    }

    fn check_depth(&self) -> Result<()> {
        if self.profile.stacks.len() <= limits::STACK_DEPTH {
            return Ok(());
        }
        let mut depths = Column::<StackId, u32>::default();
        for stack in self.profile.stacks.values() {
            let depth = stack.parent.map_or(1, |parent| depths[parent] + 1);
            if depth as usize > limits::STACK_DEPTH {
                return Err(Error::too_deep());
            }
            depths.push(depth);
        }
        Ok(())
    }
}

#[doc(hidden)]
impl Error {
    /// A stack has exceeded [`limits::STACK_DEPTH`].
    pub fn too_deep() -> Self {
        Self::limit(format!(
            "a stack is more than {} frames deep, which is the limit",
            limits::STACK_DEPTH
        ))
        .with_help("record again with a limit on the depth of stacks")
    }
}
