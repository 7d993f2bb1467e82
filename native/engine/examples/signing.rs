//! A tokio server's tasks sign for 64 connections: each with a plain call, and then through the engine, which
//! signs for many at once. It prints the CPU time of all threads for each signature, in the median round.
//!
//! `cargo run --release -p cyclesmith-engine --example signing`

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use cpu_time::ProcessTime;
use cyclesmith_engine::crypto::Hash;
use cyclesmith_engine::crypto::public_key::{KeyKind, PrivateKey, Scheme};
use cyclesmith_engine::{Config, Engine, Key};
use tokio::task::JoinSet;

const CONNECTIONS: u32 = 64;
const HANDSHAKES: u32 = 50;
const ROUNDS: usize = 9;

/// The CPU time for each signature, and the last message with its signature.
async fn serve<F>(
    sign: impl Fn(Vec<u8>) -> F + Clone + Send + 'static,
) -> (Duration, Vec<u8>, Vec<u8>)
where
    F: Future<Output = Vec<u8>> + Send,
{
    let (start, mut tasks) = (ProcessTime::now(), JoinSet::new());
    for connection in 0..CONNECTIONS {
        let sign = sign.clone();
        tasks.spawn(async move {
            let (transcript, mut signature) = (connection.to_be_bytes().repeat(32), Vec::new());
            for _ in 0..HANDSHAKES {
                signature = sign(transcript.clone()).await;
                // In place of the network.
                tokio::task::yield_now().await;
            }
            (transcript, signature)
        });
    }
    let (message, signature) = tasks.join_all().await.swap_remove(0);
    (
        start.elapsed() / (CONNECTIONS * HANDSHAKES),
        message,
        signature,
    )
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let engine = Arc::new(Engine::new(Config::default().workers(1))?);
    for (kind, scheme) in [
        (KeyKind::P256, Scheme::Ecdsa(Hash::Sha256)),
        (KeyKind::Ed25519, Scheme::Ed25519),
    ] {
        let key = Arc::new(PrivateKey::generate(kind)?);
        let session =
            engine.create_session(Key::Signing(Box::new(PrivateKey::clone(&key)), scheme));

        let mut rounds = Vec::new();
        for _ in 0..ROUNDS {
            let signer = key.clone();
            let (inline, ..) =
                serve(move |message| std::future::ready(signer.sign(scheme, &message).unwrap()))
                    .await;

            let engine = engine.clone();
            let (batched, message, signature) = serve(move |message| {
                let engine = engine.clone();
                async move { engine.sign(session, message).await.unwrap() }
            })
            .await;

            key.public_key().verify(scheme, &message, &signature)?;
            rounds.push((batched.div_duration_f64(inline), inline, batched));
        }
        rounds.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (share, inline, batched) = rounds[ROUNDS / 2];
        println!(
            "{kind}: {inline:.1?} inline, {batched:.1?} through the engine, {share:.2} of the CPU time"
        );
    }
    Ok(())
}
