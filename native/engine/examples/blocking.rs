//! One thread submits records for many connections while another receives them.
//!
//! `cargo run --release -p cyclesmith-engine --example blocking`

use std::error::Error;

use cyclesmith_engine::crypto::AesGcm;
use cyclesmith_engine::{Config, Engine, Key, Request};

fn main() -> Result<(), Box<dyn Error>> {
    let engine = Engine::new(Config::default())?;
    // Real keys come from a handshake.
    let keys: Result<Vec<_>, _> = (0..100)
        .map(|connection| AesGcm::new(&[connection; 16]))
        .collect();
    let sessions: Vec<_> = keys?
        .into_iter()
        .map(|key| engine.create_session(Key::Gcm(key)))
        .collect();

    std::thread::scope(|scope| {
        scope.spawn(|| {
            for (tag, &session) in (0..100_000u64).zip(sessions.iter().cycle()) {
                let nonce = [&[0; 4][..], &tag.to_be_bytes()].concat();
                // This waits whenever the engine is at its capacity.
                if engine
                    .submit(Request::encrypt(tag, session, &nonce, vec![0; 1024]))
                    .is_err()
                {
                    break;
                }
            }
            engine.shutdown();
        });
        let mut bytes = 0;
        while let Some(completion) = engine.receive() {
            match completion.result {
                Ok(()) => bytes += completion.data.len(),
                Err(error) => eprintln!("record {}: {error}", completion.tag),
            }
        }
        println!("sealed {bytes} bytes");
    });
    Ok(())
}
