//! Two tasks share an engine: one submits, and one receives. Any executor serves.
//!
//! `cargo run --release -p cyclesmith-engine --example async`

use std::error::Error;

use cyclesmith_engine::crypto::{Hash, Hmac};
use cyclesmith_engine::{Config, Engine, Key, Request};
use futures_lite::future;

async fn submit(engine: &Engine) -> Result<(), Box<dyn Error>> {
    for tag in 0..10_000u64 {
        let session = engine.create_session(Key::Hmac(Hmac::new(Hash::Sha256, &tag.to_be_bytes())));
        engine
            .submit_async(Request::mac(
                tag,
                session,
                b"a short-lived session".to_vec(),
            ))
            .await?;
        // The request that was accepted still runs.
        engine.delete_session(session);
    }
    engine.shutdown();
    Ok(())
}

async fn receive(engine: &Engine) -> Result<usize, Box<dyn Error>> {
    let mut count = 0;
    while let Some(completion) = engine.receive_async().await {
        completion.result?;
        count += 1;
    }
    Ok(count)
}

fn main() -> Result<(), Box<dyn Error>> {
    let engine = Engine::new(Config::default().capacity(256))?;
    let ((), count) = future::block_on(future::try_zip(submit(&engine), receive(&engine)))?;
    println!("authenticated {count} messages");
    Ok(())
}
