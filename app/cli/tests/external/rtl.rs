//! The compiled ciphers on the CryptoManiac's RTL.

use cyclesmith_hardware::Design;
use cyclesmith_hardware::system::{self, Host, Reply, Request, Status};
use cyclesmith_study::sim::{self, Build, Job, Subject};

use crate::support::{BURKE_CIPHERS, Folder};

const MESSAGE_BYTES: usize = 384;
const CYCLES: u32 = 2_000_000;

fn build(name: &str) -> Build {
    Build::new(
        &Subject::find(name).unwrap(),
        &sim::target("cm-4wc", None, &[]).unwrap(),
    )
    .unwrap()
}

fn serve(build: &Build, host: Host, requests: &[Request]) -> Vec<Reply> {
    system::serve(
        &Design::of(&build.target).unwrap(),
        4,
        host,
        requests,
        CYCLES,
    )
    .unwrap()
}

#[test]
fn every_cipher_runs_in_lockstep_on_every_machine() {
    let first = sim::target("cm-4wc", None, &[]).unwrap();
    for (name, ..) in BURKE_CIPHERS {
        let kernel = sim::Kernel::load(&Subject::find(name).unwrap(), &first).unwrap();
        for machine in ["cm-4wc", "cm-3wc", "cm-2wc", "cm-4wnc"] {
            let build =
                Build::compile(kernel.clone(), &sim::target(machine, None, &[]).unwrap()).unwrap();
            for decrypt in [false, true] {
                let ran = build.run_on_rtl(&Job::standard(&kernel, 48, decrypt).unwrap());
                let (run, bundles) =
                    ran.unwrap_or_else(|error| panic!("{name} on {machine}: {error}"));
                assert!(bundles > 100 && run.message.cycles > bundles as u64);
            }
        }
    }
    let text = Folder::new()
        .run("sim rc4 --machine cm-3wc --bytes 7 --rtl")
        .text();
    assert!(text.contains("The RTL agreed"), "{text}");
}

#[test]
fn four_elements_serve_interleaved_sessions_under_back_pressure() {
    let builds = BURKE_CIPHERS.map(|(name, ..)| build(name));
    let (mut requests, mut streams) = (Vec::new(), Vec::new());
    for session in 0..16 {
        let (build, decrypt) = (&builds[usize::from(session / 2)], session % 2 == 1);
        let job = Job::standard(&build.kernel, MESSAGE_BYTES as u64, decrypt).unwrap();
        requests.push(Request::Create {
            session,
            context: build.context(&job).unwrap(),
        });
        streams.push((build.run(&job).unwrap().output, job.input, 0));
    }
    let mut expected = vec![Vec::new(); requests.len()];
    let mut random = fastrand::Rng::with_seed(5);
    while streams.iter().any(|&(.., sent)| sent < MESSAGE_BYTES) {
        let session = random.u16(..16);
        let (output, input, sent) = &mut streams[usize::from(session)];
        // Some come in pairs, which must wait for each other. RC4's need not be whole words.
        for _ in 0..random.u8(1..3) {
            let length = if session / 2 == 4 {
                random.usize(..99)
            } else {
                16 * random.usize(..9)
            };
            let piece = *sent..MESSAGE_BYTES.min(*sent + length);
            let data = input[piece.clone()].to_vec();
            requests.push(if session % 2 == 1 {
                Request::Decrypt { session, data }
            } else {
                Request::Encrypt { session, data }
            });
            *sent = piece.end;
            expected.push(output[piece].to_vec());
        }
    }
    for host in [
        Host::default(),
        Host {
            withholds: 100,
            refuses: 240,
        },
    ] {
        let mut replies = serve(&builds[0], host, &requests);
        assert!(
            !replies.is_sorted_by_key(|reply| reply.tag),
            "nothing ran side by side"
        );
        assert!((0..4).all(|element| replies.iter().any(|reply| reply.element == element)));
        replies.sort_by_key(|reply| reply.tag);
        for (tag, (reply, expected)) in replies.iter().zip(&expected).enumerate() {
            assert_eq!(
                (reply.tag, reply.status, &reply.data),
                (tag, Status::Served, expected)
            );
        }
    }
}

#[test]
fn loaded_code_serves_a_session_and_bad_requests_are_answered() {
    let build = build("rc6-cbc");
    let job = Job::standard(&build.kernel, 32, false).unwrap();
    let mut context = build.context(&job).unwrap();
    let code = context.remove(
        context
            .iter()
            .position(|segment| segment.address == build.compiled.code_address)
            .unwrap(),
    );
    let encrypt = |session, data: &[u8]| Request::Encrypt {
        session,
        data: data.to_vec(),
    };
    let cases = [
        (
            Request::Load {
                element: 0,
                address: code.address + 64,
                bytes: code.bytes,
            },
            Status::Served,
        ),
        (
            Request::Redirect {
                element: 0,
                handlers: [16, 16],
            },
            Status::Served,
        ),
        (
            Request::Redirect {
                element: 4,
                handlers: [0, 0],
            },
            Status::Malformed,
        ),
        (encrypt(3, &job.input), Status::NoSession),
        (
            Request::Create {
                session: 16,
                context: context.clone(),
            },
            Status::NoSession,
        ),
        (
            Request::Create {
                session: 3,
                context,
            },
            Status::Served,
        ),
        (encrypt(3, &[0; 4112]), Status::TooLong),
        (encrypt(3, &job.input[..16]), Status::Served),
        (encrypt(3, &job.input[16..]), Status::Served),
        (Request::Delete { session: 3 }, Status::Served),
        (encrypt(3, &job.input), Status::NoSession),
    ];
    let (requests, statuses): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    let mut replies = serve(
        &build,
        Host {
            withholds: 30,
            refuses: 128,
        },
        &requests,
    );
    replies.sort_by_key(|reply| reply.tag);
    assert_eq!(
        replies.iter().map(|reply| reply.status).collect::<Vec<_>>(),
        statuses
    );
    let data: Vec<u8> = replies.into_iter().flat_map(|reply| reply.data).collect();
    assert_eq!(data, build.run(&job).unwrap().output);
}

#[test]
fn a_narrow_element_synthesises() {
    let row = Folder::new()
        .run("synth --machine cm-4wnc --set issue_width=1 --format json")
        .rows()
        .remove(0);
    let figure = |column: &str| row[column].as_f64().unwrap();
    assert!(
        (1.0..10.0).contains(&figure("delay_ns"))
            && figure("area_mm2") > 0.1
            && figure("power_mw") > 1.0,
        "{row}"
    );
    // 1 KiB of code, 4 KiB of data and one S-box, scaled from 0.25 um.
    assert!((figure("ram_mm2") - 6.0 * 0.09 * 0.72 * 0.72).abs() < 1e-9);
}
