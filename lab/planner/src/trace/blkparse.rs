//! The output of `blkparse`: `major,minor cpu sequence time pid action flags sector + sectors [program]`.

use foldhash::{HashMap, HashSet};

use super::disk::SECTOR;
use super::number::Number;
use super::stamp::{SECOND, Stamp};
use super::{Flag, Flaw, LineFormat, Record, session_named};
use crate::Traffic;

/// A request has a line at each stage, so only one stage is counted: the first of these that the device has.
/// They are issued, queued (which is all that a mapped device shows) and completed.
const ACTIONS: [&str; 4] = ["D", "Q", "C", "R"];

/// The last is no stage: such a request is put back, and will be issued again.
const REQUEUED: usize = 3;

/// The lines that follow the events begin so.
const TOTALS: [&str; 9] = [
    "CPU",
    "Total",
    "Read",
    "PC ",
    "IO unplugs",
    "Throughput",
    "Events",
    "Skips",
    "Input file",
];

pub(super) struct Blkparse {
    /// Each device's place in [`ACTIONS`].
    actions: HashMap<String, usize>,
    /// By device and first sector.
    requeued: HashSet<u64>,
}

struct Event<'a> {
    device: &'a str,
    time: &'a str,
    sector: &'a str,
    /// Its place in [`ACTIONS`], and its sectors, if it moves any data.
    transfer: Option<(usize, u64)>,
}

impl<'a> Event<'a> {
    fn new(line: &'a str) -> Option<Self> {
        let mut words = line.split_whitespace();
        let [device, _, _, time, _, action, flags, sector] =
            [(); 8].map(|()| words.next().unwrap_or(""));
        let (major, minor) = device.split_once(',')?;
        major
            .parse::<u32>()
            .and(minor.parse::<u32>())
            .ok()
            .filter(|_| !flags.is_empty())?;
        let action = ACTIONS.iter().position(|known| *known == action);
        // A discard, a flush and a command to the device have nothing to encrypt.
        let transfer = match (action, words.next()) {
            (Some(action), Some("+")) if flags.contains(['R', 'W']) && !flags.contains('D') => {
                Some((action, words.next()?.parse().ok()?)).filter(|&(_, sectors)| sectors > 0)
            }
            _ => None,
        };
        Some(Self {
            device,
            time,
            sector,
            transfer,
        })
    }
}

impl Blkparse {
    pub(super) fn new(sample: &[(u64, String)]) -> Self {
        let mut actions = HashMap::default();
        for event in sample.iter().filter_map(|(_, line)| Event::new(line)) {
            if let Some((action, _)) = event.transfer {
                let best = actions.entry(event.device.into()).or_insert(action);
                *best = action.min(*best);
            }
        }
        Self {
            actions,
            requeued: HashSet::default(),
        }
    }
}

impl LineFormat for Blkparse {
    fn name(&self) -> &'static str {
        "blkparse's output"
    }

    fn traffic(&self) -> Traffic {
        Traffic::Disk
    }

    fn takes(&self, _: Flag) -> bool {
        false
    }

    fn parse(&mut self, line: &str, _: u64) -> Result<Option<Record>, Flaw> {
        let line = line.trim_start();
        if line.starts_with('#') || TOTALS.iter().any(|start| line.starts_with(start)) {
            return Ok(None);
        }
        let event = Event::new(line)
            .ok_or("it is not `device cpu sequence time pid action flags sector + sectors`")?;
        let Some((action, sectors)) = event.transfer else {
            return Ok(None);
        };
        let request = session_named((event.device, event.sector));
        if action == REQUEUED {
            self.requeued.insert(request);
        }
        if action == REQUEUED || (action == 0 && self.requeued.remove(&request)) {
            return Ok(None);
        }
        let counted = match self.actions.get(event.device) {
            Some(&counted) => counted,
            None => *self.actions.entry(event.device.into()).or_insert(action),
        };
        let time = Number::parse(event.time, '.').and_then(|time| time.times(SECOND));
        let record = Record {
            stamp: Stamp::new(time.ok_or("its time is not a number of seconds")?, false),
            session: 0,
            bytes: Some(sectors.saturating_mul(SECTOR)),
        };
        Ok((action == counted).then_some(record))
    }
}
