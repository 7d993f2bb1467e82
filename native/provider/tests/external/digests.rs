//! The hashes through EVP, against OpenSSL's own.

use fastrand::Rng;

use crate::libcrypto::{Library, Owned, Param, Word, call, compare, must};
use crate::support::Side::{Ours, Stock};
use crate::support::{EVERYTHING, HASHES, Openssl, Site, message, random};

fn begin<'a>(library: &'a Library, name: &str) -> Owned<'a> {
    let context = library.make("EVP_MD_CTX");
    must!(
        library,
        EVP_DigestInit_ex2(&context, &library.fetch("MD", name), 0)
    );
    context
}

fn update(context: &Owned, data: &[u8]) {
    must!(context.library, EVP_DigestUpdate(context, data, data.len()));
}

fn finish(context: &Owned) -> Vec<u8> {
    let (mut digest, mut len) = ([0; 64], 0);
    must!(
        context.library,
        EVP_DigestFinal_ex(context, &mut digest[..], &mut len)
    );
    digest[..len as usize].to_vec()
}

#[test]
fn they_describe_themselves_alike() {
    compare(
        |_| HASHES.split(' ').collect(),
        |library, name| {
            let method = library.fetch("MD", name);
            let fact = |fact| library.call(&format!("EVP_MD_get_{fact}"), &[method.word()]) as i32;
            ["type", "block_size", "size", "flags"].map(fact).into()
        },
    );
}

#[test]
fn any_split_and_every_copy_gives_the_same_digest() {
    compare(
        |_| HASHES.split(' ').collect(),
        |library, name| {
            let (rng, mut log) = (&mut Rng::with_seed(6), Vec::new());
            let (context, copy) = (begin(library, name), begin(library, name));
            for _ in 0..30 {
                for _ in 0..rng.usize(..12) {
                    let len = [rng.usize(..140), rng.usize(..2000)][rng.usize(..2)];
                    update(&context, &random(rng, len));
                    must!(library, EVP_MD_CTX_copy_ex(&copy, &context));
                    log.push(finish(&copy));
                }
                log.push(finish(&context));
                must!(library, EVP_DigestInit_ex2(&context, 0, 0));
            }
            log
        },
    );
}

#[test]
fn sha1_takes_the_master_secret_of_ssl_3() {
    compare(
        |_| vec!["SHA1"],
        |library, name| {
            let (context, secret) = (begin(library, name), message(48));
            update(&context, b"handshake");
            let params = [Param::octets(c"ssl3-ms", &secret), Param::END];
            must!(library, EVP_MD_CTX_set_params(&context, &params[..]));
            vec![finish(&context)]
        },
    );
}

#[test]
fn either_side_resumes_what_the_other_saved() {
    let site = Site::new(Openssl::fourth(), EVERYTHING);
    let (ours, stock) = (Library::open(&site, Ours), Library::open(&site, Stock));
    for name in HASHES.split(' ').filter(|name| name.starts_with("SHA2")) {
        for (saver, resumer) in [(&ours, &stock), (&stock, &ours)] {
            for len in [0, 1, 64, 127, 1000] {
                let (first, second) = (begin(saver, name), begin(resumer, name));
                update(&first, &message(len));
                let mut size = 0usize;
                must!(saver, EVP_MD_CTX_serialize(&first, 0, &mut size));
                let mut saved = vec![0; size];
                must!(
                    saver,
                    EVP_MD_CTX_serialize(&first, &mut saved[..], &mut size)
                );
                let resume = |saved: &[u8]| {
                    call!(resumer, EVP_MD_CTX_deserialize(&second, saved, saved.len())) as i32
                };
                assert_eq!((resume(&saved[..size - 1]), resume(&saved)), (0, 1));
                update(&first, b"the rest");
                update(&second, b"the rest");
                assert_eq!(finish(&first), finish(&second), "{name} after {len}");
            }
        }
    }
}
