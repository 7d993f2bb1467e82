//! Requests that a task awaits, each with a future of its own.

use std::task::Poll;

use futures_channel::oneshot;

use crate::execute::execute;
use crate::request::Operation;
use crate::wait::suspend;
use crate::{Completion, Engine, Error, Request, SessionId};

impl Engine {
    /// Runs one request, and gives its completion to this future alone. It waits for room, and after a shutdown
    /// fails with [`Error::ShutDown`]. If the future is dropped, a request that was accepted still runs.
    ///
    /// [`Engine::seal`] has an example.
    pub async fn run(&self, mut request: Request) -> Completion {
        let session = request.session;
        // With no order to keep, a session in CBC can decrypt here too.
        if session.is_at_caller()
            && (session.worker().is_none() || request.operation == Operation::Decrypt)
        {
            match &*self.keys_at_caller() {
                Some(keystore) => execute(keystore, 0, std::slice::from_mut(&mut request)),
                None => request.ending.fail(Error::ShutDown),
            }
            return request.into_completion();
        }
        let completions = &self.shared.completions;
        let inbox = self.inbox(session);
        let room = || match completions.reserve(1) {
            0 if inbox.open().is_some() => Poll::Pending,
            taken => Poll::Ready(taken),
        };
        let taken = suspend(&completions.room_made, room).await;
        let (sender, receiver) = oneshot::channel();
        if let Some(mut slot) = inbox.open() {
            slot.push_awaited(request, sender);
        } else {
            completions.release(taken);
            request.ending.fail(Error::ShutDown);
            return request.into_completion();
        }
        receiver
            .await
            .expect("a worker answers every request that it accepts")
    }

    /// Seals `data` under the next nonce of a [`Key::Counted`](crate::Key::Counted). Returns the message's
    /// number, and its ciphertext and tag.
    ///
    /// ```
    /// use cyclesmith_engine::crypto::AesGcm;
    /// use cyclesmith_engine::{Config, Counted, Engine, Key};
    ///
    /// # futures_lite::future::block_on(async {
    /// let engine = Engine::new(Config::default())?;
    /// let key = Counted::new(Key::Gcm(AesGcm::new(&[7; 32])?), b"twelve bytes")?;
    /// let session = engine.create_session(Key::Counted(key));
    /// let (number, sealed) = engine.seal(session, b"header", b"hello".to_vec()).await?;
    /// assert_eq!(engine.open(session, number, b"header", sealed).await?, b"hello");
    /// # Ok::<(), Box<dyn std::error::Error>>(()) }).unwrap();
    /// ```
    pub async fn seal(
        &self,
        session: SessionId,
        associated_data: &[u8],
        data: Vec<u8>,
    ) -> Result<(u64, Vec<u8>), Error> {
        let done = self
            .run(Request::seal(0, session, data).associated_data(associated_data))
            .await;
        done.result.map(|()| (done.number, done.data))
    }

    /// Undoes [`Engine::seal`], for the message with this number.
    pub async fn open(
        &self,
        session: SessionId,
        number: u64,
        associated_data: &[u8],
        data: Vec<u8>,
    ) -> Result<Vec<u8>, Error> {
        self.output(Request::open(0, session, number, data).associated_data(associated_data))
            .await
    }

    /// The signature of `message` by a [`Key::Signing`](crate::Key::Signing).
    pub async fn sign(&self, session: SessionId, message: Vec<u8>) -> Result<Vec<u8>, Error> {
        self.output(Request::sign(0, session, message)).await
    }

    async fn output(&self, request: Request) -> Result<Vec<u8>, Error> {
        let done = self.run(request).await;
        done.result.map(|()| done.data)
    }
}
