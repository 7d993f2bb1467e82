//! Runs an authenticated cipher's requests, alone or in the library's batch calls.

use cyclesmith_crypto::batch::{self, BatchAead, OpenJob, SealJob};
use cyclesmith_crypto::{Aead, Error, reserve_secret};

use crate::Request;
use crate::request::Operation::Encrypt;

/// Fewer gain nothing from a batch call.
pub(crate) const FEWEST: usize = 4;

const CHECKED: &str = "only a request that a batch takes is kept";

#[inline(always)]
pub(crate) fn run_alone(key: &impl Aead, request: &mut Request) -> Result<(), Error> {
    let (nonce, associated_data) = (&request.iv, &request.associated_data);
    match request.operation {
        Encrypt => key.seal_vec(nonce, associated_data, &mut request.data),
        _ => key.open_vec(nonce, associated_data, &mut request.data),
    }
}

/// The requests that wait for a batch call.
pub(crate) struct Packets<'a, K> {
    seals: Vec<(&'a K, &'a mut Request)>,
    opens: Vec<(&'a K, &'a mut Request)>,
}

impl<K> Default for Packets<'_, K> {
    fn default() -> Self {
        Self {
            seals: Vec::new(),
            opens: Vec::new(),
        }
    }
}

/// Whether a batch call takes it. Any other request runs alone, which also finds its faults.
#[inline(always)]
pub(crate) fn suits(request: &Request, longest: usize) -> bool {
    (16..=longest).contains(&request.data.len()) && request.iv.len() == 12
}

impl<'a, K: BatchAead> Packets<'a, K> {
    #[inline]
    pub(crate) fn add(&mut self, key: &'a K, request: &'a mut Request) {
        match request.operation {
            Encrypt => self.seals.push((key, request)),
            _ => self.opens.push((key, request)),
        }
    }

    #[inline]
    pub(crate) fn run(self) {
        if !self.seals.is_empty() {
            seal(self.seals);
        }
        if !self.opens.is_empty() {
            open(self.opens);
        }
    }
}

fn seal<K: BatchAead>(requests: Vec<(&K, &mut Request)>) {
    let (mut jobs, mut places) = (
        Vec::with_capacity(requests.len()),
        Vec::with_capacity(requests.len()),
    );
    for (key, request) in requests {
        let len = request.data.len();
        reserve_secret(&mut request.data, key.tag_len());
        request.data.resize(len + key.tag_len(), 0);
        let (data, place) = request.data.split_at_mut(len);
        jobs.push(SealJob::new(key, &request.iv, &request.associated_data, data).expect(CHECKED));
        places.push(place);
    }
    batch::seal(&mut jobs);
    for (job, place) in jobs.iter().zip(places) {
        place.copy_from_slice(job.tag());
    }
}

fn open<K: BatchAead>(mut requests: Vec<(&K, &mut Request)>) {
    let jobs = requests.iter_mut().map(|(key, request)| {
        let len = request.data.len() - key.tag_len();
        let (data, tag) = request.data.split_at_mut(len);
        OpenJob::new(*key, &request.iv, &request.associated_data, data, tag).expect(CHECKED)
    });
    let verdicts = batch::open(&mut Vec::from_iter(jobs));
    for ((key, request), verdict) in requests.into_iter().zip(verdicts) {
        match verdict {
            Ok(()) => request.data.truncate(request.data.len() - key.tag_len()),
            Err(error) => {
                request.data.fill(0);
                request.ending.fail(error);
            }
        }
    }
}
