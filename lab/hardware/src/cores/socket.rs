//! Puts a coprocessor in a core's bench. The two are built apart, so that a new coprocessor takes
//! seconds and not a new build of the core. `bench/socket/socket_pkg.sv` joins them.

use std::path::PathBuf;

use crate::Error;
use crate::coprocessor::{File, Host};
use crate::design::{Source, sources};
use crate::verilator::Product;

const PARTS: [Source; 3] = sources!("bench/socket": "socket_pkg", "socket", "plug");
const SOCKET: Source = ("socket.cpp", include_str!("../../bench/socket/socket.cpp"));
const PLUG: Source = ("plug.cpp", include_str!("../../bench/socket/plug.cpp"));

const OPTIONS: &str = "--cc --exe --build --prefix Vplug --top-module plug -j 2 -o plug --no-timing \
    -Wno-fatal -CFLAGS -fPIC -CFLAGS -fvisibility=hidden -LDFLAGS -shared";
const MAKE_FLAGS: &str = "OPT_FAST=-O1 OPT_SLOW=-O0 OPT_GLOBAL=-O0";

fn owned((name, text): Source) -> File {
    (name.into(), text.into())
}

/// The module `coprocessor_adapter`, around a socket for any coprocessor with these read ports.
pub(super) fn socket(host: Host, read_ports: usize) -> Vec<File> {
    let constants = format!(
        "package coprocessor_pkg;\n  localparam int XLEN = {}, NUM_RS = {read_ports};\n  \
         localparam bit ALL_WRITE = 0;\nendpackage\n",
        host.word_bits()
    );
    let mut files = vec![("coprocessor_pkg.sv".into(), constants), host.adapter()];
    files.extend([PARTS[0], PARTS[1], SOCKET].map(owned));
    files
}

/// A shared library of the module `coprocessor` in `sources`.
pub(super) fn plug(sources: &[File]) -> Result<PathBuf, Error> {
    let files = [sources, &[PARTS[0], PARTS[2], PLUG].map(owned)].concat();
    let product = Product {
        name: "coprocessor",
        file: "plug",
        options: (OPTIONS, MAKE_FLAGS),
    };
    product.build(&files, |workshop| {
        let mut arguments = Vec::from_iter(
            OPTIONS
                .split(' ')
                .chain(["-MAKEFLAGS", MAKE_FLAGS])
                .map(String::from),
        );
        for (name, text) in &files {
            workshop.write(name, text)?;
            arguments.push(name.clone());
        }
        Ok(arguments)
    })
}
