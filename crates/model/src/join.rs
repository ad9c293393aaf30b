//! Merges several profiles into one.

use crate::jit::JitEvent;
use crate::{
    Builder, Error, Nanos, Profile, Renumber, Renumbering, Result, Samples, Source, TableId, limits,
};

impl Builder {
    /// Adds all of `other`. Every id is checked, so this also validates a profile that was read
    /// from a saved file.
    ///
    /// Times move onto the first source's clock where both files give their offset; else each keeps
    /// its own zero.
    pub fn absorb(&mut self, other: Profile) -> Result<()> {
        self.has_absorbed = true;
        self.try_absorb(other).ok_or_else(|| {
            Error::invalid("the saved data refers to rows that it does not have")
                .with_help("write the file again")
        })?;
        self.check()
    }

    fn try_absorb(&mut self, mut other: Profile) -> Option<()> {
        let ids = self.absorb_symbols(&other)?;
        let shift = self.align_clocks(&mut other.sources);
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
        for code in other.code {
            self.code(code.renumber(&ids)?);
        }
        self.profile.series.append(&mut other.series);
        self.profile.sources.append(&mut other.sources);
        self.profile.losses.append(&mut other.losses);
        self.profile.selection.append(&mut other.selection);
        self.profile.metric = self.profile.metric.take().or(other.metric);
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
        for mut frame in other.frames.values().copied() {
            ids.update(&mut frame.function)
                .and(ids.update(&mut frame.tier))
                .and(ids.update(&mut frame.spelling))?;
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
            ids.update(&mut sample.stack).and(ids.update(&mut sample.thread))?;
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
        let metrics = || other.weights.iter().map(|column| &column.metric);
        let is_alike = |table: &Samples| {
            table.graph.is_none()
                && other.graph.is_none()
                && table.weights.iter().map(|c| &c.metric).eq(metrics())
        };
        let found = self.profile.tables.iter().find(|(_, table)| is_alike(table)).map(|(id, _)| id);
        found.unwrap_or_else(|| self.table(metrics().cloned()))
    }

    /// Returns how far the newcomers' times must move. Only files of one process share a clock, and
    /// a later start never moves before time 0: the times so far move instead.
    fn align_clocks(&mut self, newcomers: &mut [Source]) -> Nanos {
        let offset = |known: &Source| {
            let new = newcomers
                .first()
                .filter(|new| new.pid.zip(known.pid).is_none_or(|(a, b)| a == b))?;
            let by_uptime = new.uptime_at_zero.zip(known.uptime_at_zero);
            by_uptime
                .or(new.epoch_at_zero.zip(known.epoch_at_zero))
                .map(|(new, known)| new.saturating_sub(known))
        };
        let shift = self.profile.sources.iter().find_map(offset).unwrap_or(0);
        if shift < 0 {
            self.shift_times(shift.saturating_neg());
        }
        for source in if shift < 0 { &mut self.profile.sources } else { newcomers } {
            for zero in
                [&mut source.uptime_at_zero, &mut source.epoch_at_zero].into_iter().flatten()
            {
                *zero = zero.saturating_sub(shift.saturating_abs());
            }
        }
        shift.max(0)
    }
}
