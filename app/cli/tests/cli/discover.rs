//! `discover`, with estimates in place of synthesis.

use serde_json::Value;

use crate::support::Folder;

/// No real cipher has these steps or these constants.
const TOY: &str = "
const MIX = [[3, 22], [9, 14], [5, 27]];
entry hash(secret input: &[u8; 0.. step 8], output: &mut [u8; 8]) {
    let (mut a, mut b): (u32, u32) = (1, 2);
    for at in 0..input.len() step 8 {
        let [x, y] = load_le([u32; 2], input[at..]);
        (a, b) = (a + x, b + y);
        for [m, n] in MIX {
            a ^= (b <<< m) ^ (b >> n);
            b = (b <<< 11) - a;
        }
    }
    store_le(output, [a, b]);
}";

const QUICK: &str = "--no-gates --bytes 256 --format json";

fn with_toy() -> Folder {
    let folder = Folder::new();
    folder.write("toy.kernel", TOY);
    folder
}

fn figure(row: &Value, column: &str) -> f64 {
    row[column].as_f64().unwrap()
}

fn text(folder: &Folder, name: &str) -> String {
    String::from_utf8(folder.read(name)).unwrap()
}

/// The chosen row, once `try` has confirmed each of its speedups.
fn confirmed(folder: &Folder, work: &str, limits: &str) -> Value {
    let found = folder
        .run(&format!("discover {work} {limits} -o x.isa {QUICK}"))
        .rows();
    for pair in found.windows(2) {
        for column in ["speedup", "area_kge"] {
            assert!(
                figure(&pair[0], column) < figure(&pair[1], column),
                "{found:?}"
            );
        }
        assert_eq!(pair[0]["chosen"], false);
    }
    let chosen = found.last().unwrap().clone();
    assert!(chosen["chosen"] == true && chosen["synthesised"] == false);
    let mut tried = folder.run(&format!("try x.isa {work} {QUICK}")).rows();
    assert_eq!(tried.pop().unwrap()["speedup"], chosen["speedup"]);
    for row in tried {
        let column = format!("speedup_{}", row["algorithm"].as_str().unwrap());
        assert_eq!(row["speedup"], chosen[column]);
    }
    chosen
}

#[test]
fn a_new_cipher_gets_a_table_of_its_constants_and_the_same_file_each_time() {
    let folder = with_toy();
    let chosen = confirmed(&folder, "toy.kernel --machine ibex", "--area 2kGE");
    // Its ten instructions a step can be two.
    assert!(
        figure(&chosen, "speedup") > 2.3 && figure(&chosen, "area_kge") <= 2.0,
        "{chosen}"
    );
    let file = text(&folder, "x.isa");
    for part in [
        "= [14, 22, 27, 27];",
        "that toy.kernel now runs, at toy.kernel:9",
        "It takes the speedup from",
    ] {
        assert!(file.contains(part), "{file}");
    }
    let again =
        "RAYON_NUM_THREADS=1 cyclesmith discover toy.kernel --machine ibex --area 2kGE -o y.isa";
    folder.shell(&format!("{again} {QUICK}")).rows();
    assert_eq!(text(&folder, "y.isa"), file);
}

#[test]
fn it_keeps_to_each_limit() {
    let folder = with_toy();
    let heads = |limits: &str| {
        let chosen = confirmed(&folder, "toy.kernel --machine rocket", limits);
        let file = text(&folder, "x.isa");
        let lines = file.lines().filter(|line| line.starts_with("insn"));
        let heads = Vec::from_iter(lines.map(|line| line.split('{').next().unwrap().to_owned()));
        assert_eq!(chosen["instructions"], heads.len());
        (heads, figure(&chosen, "area_kge"))
    };
    assert_eq!(heads("--instructions 1").0.len(), 1);
    assert!(heads("--area 500GE").1 <= 0.5);
    assert!(
        heads("--reads 1")
            .0
            .iter()
            .all(|head| !head.contains(", b"))
    );
    assert!(
        heads("--writes 2 --area 5kGE")
            .0
            .iter()
            .any(|head| head.contains("re: out"))
    );
}

#[test]
fn a_lookup_becomes_a_load_unless_it_is_barred_or_in_a_coprocessor() {
    let folder = Folder::new();
    let loads = |machine: &str, limits: &str| {
        let limits = format!("{limits} --instructions 1 --time-limit 1ms");
        confirmed(&folder, &format!("bf-ecb --machine {machine}"), &limits);
        text(&folder, "x.isa").contains("load(")
    };
    assert!(loads("ibex", ""));
    assert!(text(&folder, "x.isa").contains("(b.byte(n).word << 2))"));
    assert!(!loads("ibex", "--no-loads") && !loads("cv32e40x", ""));
}

#[test]
fn a_suite_shares_an_instruction_and_its_page_keeps_names_as_text() {
    let folder = with_toy();
    folder.write("<b>.kernel", TOY.replace("[5, 27]", "[6, 1]"));
    let work = "toy.kernel <b>.kernel --machine cv32e40x";
    confirmed(&folder, work, "--instructions 1 --html x.html");
    assert!(text(&folder, "x.isa").contains("= [1, 14, 22, 27];"));
    let page = text(&folder, "x.html");
    assert!(!page.contains("<b>") && page.contains("The inner loop of &lt;b&gt;.kernel"));
    // The front, and the one instruction's dataflow.
    assert_eq!(page.matches("<svg").count(), 2);
}

#[test]
fn a_result_may_feed_another_and_a_choice_may_hold_a_load() {
    let folder = Folder::new();
    let kernel = "const T = [(i * i).u32 for i in 0..16];
        entry hash(input: &[u8], output: &mut [u8; 8]) {
            let (mut a, mut b): (u32, u32) = (1, 2);
            for at in 0..input.len() {
                let entry_at = T[at & 15];
                a = (a ^ b) + input[at].u32;
                b = if (a <<< 3) < b { entry_at } else { a <<< 3 };
            }
            store_le(output, [a, b]);
        }";
    folder.write("k.kernel", kernel);
    let chosen = confirmed(
        &folder,
        "k.kernel --machine 4w-base",
        "--reads 4 --writes 2 --time-limit 1ms",
    );
    assert!(figure(&chosen, "speedup") > 1.2, "{chosen}");
}

#[test]
fn a_modular_product_is_found_whole_though_the_loop_has_prepared_its_key() {
    let folder = Folder::new();
    let limits = "--area 9kGE --instructions 1 --time-limit 1ms";
    let chosen = confirmed(&folder, "idea-ecb --machine ibex", limits);
    assert!(figure(&chosen, "speedup") > 1.9, "{chosen}");
}

#[test]
fn a_wrong_call_says_why_and_keeps_the_old_file() {
    let folder = with_toy();
    folder.write("x.isa", "old");
    for (arguments, status, message) in [
        ("--machine ibex --area 5", 2, "with its unit"),
        ("--machine ibex --area 5%", 2, "give the area in gates"),
        (
            "--machine ibex --area 10GE",
            1,
            "no instruction within 0.01 kGE",
        ),
        ("--machine cv32e40x --writes 2", 2, "custom.attach=alu"),
        ("--machine pax", 2, "no opcodes free"),
        ("--machine cm-4wc", 2, "no opcodes free"),
        ("--machine ibex toy.kernel", 2, "named twice"),
        ("--machine ibex --function main", 2, "are for an ELF file"),
        ("--machine ibex --html toy.kernel", 1, "toy.kernel"),
    ] {
        (folder.run(&format!(
            "discover toy.kernel {arguments} -o x.isa --no-gates"
        )))
        .fails(status, message);
        assert_eq!(
            [text(&folder, "x.isa"), text(&folder, "toy.kernel")],
            ["old", TOY]
        );
    }
}
