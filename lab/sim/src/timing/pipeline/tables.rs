//! Lookups in the S-box caches, and the instruction that empties them.

use super::memory::{Progress, wait};
use super::surroundings::Ask;
use super::{Pipeline, Plan, Stage};
use crate::record::{Access, Cause, Timing};

impl Pipeline {
    #[inline(always)]
    pub(super) fn table_load<const TRACE: bool>(
        &mut self,
        access: &Access,
        table: u8,
        plan: &Plan,
        progress: &mut Progress,
        timing: &mut Timing,
    ) -> u64 {
        let port = plan.execute;
        let synced = self.ask(Ask::Synced, access, progress.now, timing);
        let now = wait::<TRACE>(
            progress.now,
            synced.after(progress.now),
            Cause::Barrier,
            timing,
        );
        let need = match (self.table_ports.as_ref()).map(|ports| ports.get(usize::from(table))) {
            None => 0,
            Some(Some(&port)) => port,
            Some(None) => {
                let start = self.pass::<TRACE>(port, now, progress, timing);
                return self.read_cache::<TRACE>(access, port, start, timing);
            }
        };
        let own_port = Stage {
            need,
            latency: plan.table_latency,
            interval: 1,
        };
        let start = self.pass::<TRACE>(own_port, now, progress, timing);
        let hit = start + u64::from(plan.table_latency);
        let done = match self.table_ports {
            None => hit,
            Some(_) => match self.ask(Ask::Sector, access, hit, timing).values {
                [delay, 0] => hit + delay,
                _ => self.fill_sector(access, port, hit, timing),
            },
        };
        if TRACE {
            timing.miss_delay = timing.miss_delay.max(done - hit);
        }
        done
    }

    #[cold]
    fn fill_sector(&mut self, access: &Access, port: Stage, missed: u64, timing: &Timing) -> u64 {
        let start = (self.reservations).hold(0, port.need, port.interval, missed, timing.fetch);
        let arrives = self.data_cache(access, start, timing) + u64::from(port.latency);
        self.ask(Ask::SectorFilled, access, arrives, timing);
        arrives
    }

    #[inline(always)]
    pub(super) fn table_sync<const TRACE: bool>(
        &mut self,
        access: &Access,
        stage: Stage,
        progress: &mut Progress,
        timing: &mut Timing,
    ) -> u64 {
        let now = wait::<TRACE>(progress.now, self.stores_done, Cause::Barrier, timing);
        let done = self.pass::<TRACE>(stage, now, progress, timing) + u64::from(stage.latency);
        self.ask(Ask::Sync, access, done, timing);
        done
    }
}
