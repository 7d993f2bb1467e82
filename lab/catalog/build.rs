//! Lists the catalog's folders, so that adding a file needs no change to any Rust source.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let root = env::current_dir()?;
    println!("cargo::rerun-if-changed=.");
    let mut table = String::from("&[\n");
    for (kind, folder, extension) in [
        ("Kernel", "kernels", "kernel"),
        ("Isa", "isa", "isa"),
        ("Machine", "machines", "toml"),
    ] {
        let mut names = Vec::new();
        collect(&root.join(folder), "", extension, &mut names)?;
        names.sort();
        for name in names {
            let path = format!("{folder}/{name}.{extension}");
            let _ = writeln!(
                table,
                "File {{ kind: Kind::{kind}, name: {name:?}, path: {path:?}, text: \
                 include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {path:?})) }},"
            );
        }
    }
    table.push(']');
    let out = env::var_os("OUT_DIR").ok_or_else(|| io::Error::other("OUT_DIR is not set"))?;
    fs::write(Path::new(&out).join("files.rs"), table)
}

/// Adds the name of every file under `folder` that has the extension.
fn collect(
    folder: &Path,
    prefix: &str,
    extension: &str,
    names: &mut Vec<String>,
) -> io::Result<()> {
    if !folder.is_dir() {
        return Ok(());
    }
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        if path.is_dir() {
            collect(&path, &format!("{prefix}{stem}/"), extension, names)?;
        } else if path.extension().is_some_and(|found| found == extension) {
            names.push(format!("{prefix}{stem}"));
        }
    }
    Ok(())
}
