//! Adds a whole profile to the one that is being built.

use crate::jit::JitEvent;
use crate::{
    Builder, Error, Metric, Nanos, Profile, Renumber, Renumbering, Result, Samples, TableId, limits,
};

impl Builder {
    /// Adds all of `other`. Every id is checked, so this also validates a profile that was read
    /// from a saved file.
    ///
    /// Its times move by `shift`, which the link stage works out.
    pub fn absorb(&mut self, other: Profile, shift: Nanos) -> Result<()> {
        self.has_absorbed = true;
        self.try_absorb(other, shift).ok_or_else(|| {
            Error::invalid("the saved data refers to rows that it does not have")
                .with_help("write the file again")
        })?;
        self.check()
    }

    fn try_absorb(&mut self, mut other: Profile, shift: Nanos) -> Option<()> {
        let ids = self.absorb_symbols(&other)?;
        for table in other.tables.values_mut() {
            self.absorb_table(table, &ids, shift)?;
        }
        let sources_before = self.profile.sources.len() as u32;
        for event in other.jit {
            other.sources.get(event.source as usize)?;
            let time = event.time.map(|time| time.saturating_add(shift));
            self.event(JitEvent {
                time,
                source: event.source + sources_before,
                ..event.renumber(&ids)?
            });
        }
        for mut event in other.runtime {
            other.sources.get(event.source as usize)?;
            event.time = event.time.saturating_add(shift);
            event.source += sources_before;
            self.profile.runtime.push(event);
        }
        for code in other.code {
            self.code(code.renumber(&ids)?);
        }
        self.profile.series.append(&mut other.series);
        let source_count = other.sources.len();
        for mut source in other.sources {
            if source.link.isolate >= source_count {
                return None;
            }
            source.link.isolate += sources_before as usize;
            self.profile.sources.push(source);
        }
        self.profile.manifests.append(&mut other.manifests);
        self.profile.losses.append(&mut other.losses);
        self.profile.notes.append(&mut other.notes);
        self.profile.saved_metric = self.profile.saved_metric.take().or(other.saved_metric);
        Some(())
    }

    fn absorb_symbols(&mut self, other: &Profile) -> Option<Renumbering> {
        let strings = other.strings.iter().map(|text| self.text(text)).collect();
        let mut ids = Renumbering { strings, ..Renumbering::default() };
        for mut function in other.functions.values().copied() {
            ids.update(&mut function.name)?;
            for text in [&mut function.signature, &mut function.module, &mut function.file] {
                ids.update(text)?;
            }
            ids.functions.push(self.functions.intern(&mut self.profile.functions, function));
        }
        for mut tier in other.tiers.values().copied() {
            ids.update(&mut tier.label)?;
            ids.tiers.push(self.tiers.intern(&mut self.profile.tiers, tier));
        }
        self.profile.machine.absorb(&other.machine, &mut ids)?;
        for mut frame in other.frames.values().copied() {
            ids.update(&mut frame.function)?;
            ids.update(&mut frame.tier)?;
            ids.update(&mut frame.spelling)?;
            ids.update(&mut frame.address)?;
            ids.frames.push(self.frame(frame));
        }
        for stack in other.stacks.values() {
            let stack = self.stack(stack.parent.renumber(&ids)?, stack.frame.renumber(&ids)?);
            ids.stacks.push(stack);
        }
        for mut thread in other.threads.values().copied() {
            ids.update(&mut thread.name)?;
            ids.threads.push(self.threads.intern(&mut self.profile.threads, thread));
        }
        Some(ids)
    }

    fn absorb_table(&mut self, other: &mut Samples, ids: &Renumbering, shift: Nanos) -> Option<()> {
        if other.weights.iter().any(|column| {
            column.values.len() != other.rows.len() || column.decimals > limits::DECIMALS
        }) {
            return None;
        }
        let table = self.table_like(other);
        if let Some(graph) = other.graph.take() {
            self.set_graph(table, graph.renumber(ids)?);
        }
        let mut weights = vec![0; other.weights.len()];
        for (row, mut sample) in other.rows.iter().copied().enumerate() {
            ids.update(&mut sample.stack)?;
            ids.update(&mut sample.thread)?;
            sample.time = sample.time.map(|time| time.saturating_add(shift));
            for (index, column) in other.weights.iter().enumerate() {
                weights[index] = self.scaled(table, index, column.values[row], column.decimals);
            }
            self.sample(table, sample, &weights);
        }
        Some(())
    }

    /// The table with the same metrics, or a new one. A call graph describes only its own table's
    /// rows.
    fn table_like(&mut self, other: &Samples) -> TableId {
        let metrics: Vec<Metric> = other.weights.iter().map(|it| it.metric.clone()).collect();
        for (id, table) in self.profile.tables.iter() {
            let has_same_metrics = table.weights.iter().map(|column| &column.metric).eq(&metrics);
            if has_same_metrics && table.graph.is_none() && other.graph.is_none() {
                return id;
            }
        }
        self.table(metrics)
    }
}
