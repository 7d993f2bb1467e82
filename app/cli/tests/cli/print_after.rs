//! `compile --print-after`.

use crate::support::Folder;

const KERNEL: &str = "entry run(input: &[u8; 4], output: &mut [u8; 4]) {
    store_le(output[0..], (load_le(u32, input[0..]) * 12345) <<< 7);
}";

#[test]
fn each_pass_prints_the_code_that_it_leaves() {
    let folder = Folder::new();
    folder.write("turn.kernel", KERNEL);
    let after = |machine: &str, pass: &str| {
        folder.run(&format!(
            "compile turn.kernel --machine {machine} --print-after {pass}"
        ))
    };
    for (machine, pass, rotate) in [
        ("4w", "lower", " = rotl.32 v"),
        ("4w", "permutations", " = rotl.32 v"),
        ("4w", "reassociate", " = rotl.32 v"),
        ("4w", "select", " = rol.l v"),
        ("4w", "place", " = rol.l v"),
        ("4w", "synchronise", " = rol.l v"),
        ("4w", "schedule", " = rol.l v"),
        ("4w", "allocate", "  rol.l $"),
        ("cm-4wc", "lower", " = rotl.32 v"),
        ("cm-4wc", "translate", " = RolBy(7) v"),
    ] {
        let text = after(machine, pass).text();
        assert!(
            text.starts_with(&format!("# run, after {pass}\n")),
            "{text}"
        );
        let line = text.lines().find(|line| line.contains(rotate));
        assert!(
            line.is_some_and(|line| line.ends_with("turn.kernel:2")),
            "{text}"
        );
    }
    after("cm-4wc", "select").fails(2, "choose one of `lower`, `translate`");
    after("4w", "selection").fails(2, "similar value exists: 'select'");
    after("4w", "lower --emit elf").fails(2, "cannot be used with");
}

#[test]
fn a_graph_is_printed_even_if_a_later_pass_would_fail() {
    let folder = Folder::new();
    folder.write("turn.kernel", KERNEL);
    folder.write("bare.isa", "base bare; word 64; registers r: [word; 16];");
    folder.write("bare.toml", "isa = \"./bare.isa\"\n[units]\n");
    let compile = "compile turn.kernel --machine bare.toml";
    folder.run(compile).fails(2, "has no instruction");
    let text = folder.run(&format!("{compile} --print-after lower")).text();
    assert!(text.contains(" = mul"), "{text}");
}
