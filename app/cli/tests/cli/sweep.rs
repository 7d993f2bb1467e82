//! `sweep`.

use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::{BINARY, Folder};

const XOR: &str = "
import \"./constant.kernel\" as constant;
entry encrypt(input: &[u8], output: &mut [u8; input.len()]) {
    for i in 0..input.len() { output[i] = input[i] ^ constant.MASK }
}";

fn journal_lines(folder: &Folder, output: &str) -> usize {
    let files = fs::read_dir(folder.path(output).join("journal"));
    let files = files.into_iter().flatten();
    let texts = files.map(|file| fs::read(file.unwrap().path()).unwrap());
    texts.flatten().filter(|&byte| byte == b'\n').count()
}

#[test]
fn a_killed_run_and_four_shards_give_the_rows_of_an_unbroken_run() {
    let folder = Folder::new();
    folder.write(
        "s.toml",
        "algorithms = ['rc4', 'rc6-cbc']
         machines = ['4w']
         isas = ['alpha', 'alpha+burke']
         bytes = [16, 256]
         operations = ['encrypt', 'decrypt']
         [set]
         window = [8, 16, 32, 64, 'unlimited']
         issue_width = [1, 2, 3, 4, 8]",
    );
    let whole = folder.run("sweep s.toml -o whole").text();
    assert!(whole.contains("400 simulated, 0 from earlier"), "{whole}");
    let expected = folder.read("whole/results.csv");
    assert_eq!(expected.iter().filter(|&&b| b == b'\n').count(), 401);

    let mut child = (Command::new(BINARY).args(["sweep", "s.toml", "-o", "killed"]))
        .current_dir(folder.path(""))
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let start = Instant::now();
    while journal_lines(&folder, "killed") < 100 && start.elapsed().as_secs() < 200 {
        std::thread::sleep(Duration::from_millis(5));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    // A kill can also fall in the middle of a line.
    let journal = folder.read("killed/journal/run-1.jsonl");
    folder.write("killed/journal/run-1.jsonl", &journal[..journal.len() - 20]);
    let kept = journal_lines(&folder, "killed");
    assert!((99..400).contains(&kept), "{kept}");
    let resumed = folder.run("sweep s.toml -o killed").text();
    assert!(resumed.contains(&format!("{} simulated, {kept} from", 400 - kept)));
    assert!(folder.read("killed/results.csv") == expected);

    let shard = "$CYCLESMITH sweep s.toml -o shards --shard $i/4 >/dev/null &";
    (folder.shell(&format!("for i in 1 2 3 4; do {shard} done; wait"))).succeeds();
    assert!(!folder.path("shards/results.csv").exists());
    assert_eq!(journal_lines(&folder, "shards"), 400);
    let merged = folder.run("sweep s.toml -o shards").text();
    assert!(merged.contains("0 simulated, 400 from earlier"));
    assert!(folder.read("shards/results.csv") == expected);
    assert!(folder.read("shards/index.html") == folder.read("whole/index.html"));
}

#[test]
fn a_row_is_what_sim_gives() {
    let folder = Folder::new();
    let study = "algorithms = 'rc6-cbc'\nmachines = '4w'\nbytes = '1KiB'\noperations = 'decrypt'
        parameters.rounds = [18]\nset.units.multiplier32.latency = [2, 9]";
    folder.write("s.toml", study);
    let rows = folder.run("sweep s.toml -o out --format json").rows();
    let sim = "sim rc6-cbc --machine 4w --bytes 1KiB --decrypt --param rounds=18 --format json";
    let sim = &folder
        .run(&format!("{sim} --set units.multiplier32.latency=9"))
        .rows()[0];
    for (column, value) in sim.as_object().unwrap() {
        assert!(
            column == "algorithm" || rows[1][column] == *value,
            "{column}"
        );
    }
    assert_eq!(rows[1]["parameters.rounds"], 18);
    assert!(rows[0]["cycles"].as_u64() < rows[1]["cycles"].as_u64());
}

/// These points share one compilation, which must be what each would get alone.
#[test]
fn shared_code_is_the_code_that_sim_runs() {
    let folder = Folder::new();
    let changes = [
        ("branch.penalty", "8", "20"),
        ("l1d.size", "32KiB", "1KiB"),
        ("load_ordering", "after-store-addresses", "perfect"),
        ("window", "128", "12"),
    ];
    let lists = changes.map(|(key, old, new)| format!("set.{key} = ['{old}', '{new}']\n"));
    let study = "algorithms = 'rc4'\nmachines = '4w'\nbytes = 64\n";
    folder.write("s.toml", study.to_owned() + &lists.concat());
    let rows = folder.run("sweep s.toml -o out --format json").rows();
    let sets = changes.map(|(key, _, new)| format!(" --set {key}={new}"));
    let sim = "sim rc4 --machine 4w --bytes 64 --format json".to_owned() + &sets.concat();
    let sim = &folder.run(&sim).rows()[0];
    for column in ["cycles", "setup_cycles", "instructions"] {
        assert_eq!(rows[15][column], sim[column], "{column}");
    }
    assert_ne!(rows[0]["cycles"], sim["cycles"]);
}

/// On the wide machine the variants are raced, and from the third point on nothing is run but recordings.
#[test]
fn points_that_share_their_runs_are_what_sim_gives() {
    let folder = Folder::new();
    let keys = "[set]\nwindow = [4, 64]\nl1d.size = ['1KiB', '32KiB']";
    let study = "algorithms = ['aes-128-cbc']\nmachines = ['8w-plus', 'rocket']\nbytes = 512";
    folder.write("s.toml", format!("{study}\n{keys}"));
    for row in folder.run("sweep s.toml -o out --format json").rows() {
        let text = |key: &str| row[key].to_string().replace('"', "");
        let [machine, window, size] = ["machine", "window", "l1d.size"].map(text);
        let sets = format!("--set window={window} --set l1d.size={size}");
        let sim = format!("sim aes-128-cbc --machine {machine} --bytes 512 {sets} --format json");
        let sim = &folder.run(&sim).rows()[0];
        for column in [
            "cycles",
            "setup_cycles",
            "instructions",
            "l1d_misses",
            "code_bytes",
        ] {
            assert_eq!(row[column], sim[column], "{column} on {machine} {sets}");
        }
    }
}

#[test]
fn failed_points_are_reported_and_the_rest_are_kept() {
    let folder = Folder::new();
    folder.write("bad.kernel", "entry encrypt(");
    let study = "algorithms = ['rc6-cbc', 'bad.kernel', 'rc6-cbd']\nmachines = '4w'
        bytes = [16, 17]\nset.window = [32, 'wide']";
    folder.write("s.toml", study);
    let ran = folder.run("sweep s.toml -o out --format json");
    for cause in ["bad.kernel:1", "did you mean", "17 bytes", "wide"] {
        assert!(ran.errors().contains(cause), "{}", ran.errors());
    }
    let rows: Vec<Value> = serde_json::from_slice(&ran.fails(1, "11 of 12 points failed")).unwrap();
    assert!(rows[0]["error"].is_null() && rows[0]["cycles"].is_u64());
    for row in &rows[1..] {
        assert!(row["error"].is_string() && row["cycles"].is_null());
        assert!((row.as_object().unwrap().keys()).eq(rows[0].as_object().unwrap().keys()));
    }
    let page = String::from_utf8(folder.read("out/index.html")).unwrap();
    assert!(page.contains("Failed points"));
}

#[test]
fn only_the_points_that_an_edit_touches_run_again() {
    let folder = Folder::new();
    fs::create_dir(folder.path("c++")).unwrap();
    let write = |name: &str, text: &str| folder.write(&format!("c++/{name}"), text);
    write("xor.kernel", XOR);
    write("constant.kernel", "const MASK = 1;");
    write("top.toml", "extends = 'base.toml'");
    write("base.toml", "extends = '4w'\nisa = 'alpha+./mine.isa'");
    write("mine.isa", "extension mine;");
    let study =
        "algorithms = ['xor.kernel', 'rc4']\nmachines = ['top.toml', '1cpi', '4w']\nbytes = 8";
    write("s.toml", study);
    let expect = |counts: &str| {
        let text = folder.run("sweep c++/s.toml -o out").text();
        assert!(text.contains(counts), "{text}");
    };
    expect("6 simulated");
    write("constant.kernel", "const MASK = 2;");
    expect("3 simulated, 3 from");
    write("mine.isa", "extension mine; include rotate;");
    expect("2 simulated, 4 from");
    write("base.toml", "extends = '4w'\nwindow = 8");
    expect("2 simulated, 4 from");
    write("s.toml", &study.replace("8", "[9, 8]"));
    expect("6 simulated, 6 from");

    // The rows don't depend on where the command runs, and they name copies of their files.
    let inside = "cd c++ && $CYCLESMITH sweep s.toml -o ../out --format json";
    let rows = folder.shell(inside).rows();
    assert_eq!(journal_lines(&folder, "out"), 19);
    assert_eq!(rows[0]["machine"], "top.toml");
    let copies = rows[0]["sources"].as_str().unwrap().split(';');
    let copies = Vec::from_iter(copies.map(|name| folder.read(&format!("out/sources/{name}"))));
    assert_eq!(copies.len(), 4);
    assert_eq!(copies[3], b"const MASK = 2;");
}

#[test]
fn wrong_calls_are_refused_before_anything_is_written() {
    let folder = Folder::new();
    folder.write("s.toml", "algorithms = ['rc4']\nmachine = ['4w']");
    folder.run("sweep s.toml -o out").fails(1, "s.toml:2");
    folder.run("sweep none.toml -o out").fails(1, "none.toml");
    for shard in ["0/4", "5/4", "1/0", "2"] {
        (folder.run(&format!("sweep s.toml -o out --shard {shard}"))).fails(2, "from 1 to N");
    }
    assert_eq!(folder.names(), ["s.toml"]);
    folder.write("s.toml", "algorithms = ['rc4']\nmachines = ['4w']");
    folder.run("sweep s.toml -o s.toml").fails(1, "can't make");
}

#[test]
fn a_study_can_vary_the_associated_data_and_the_caches() {
    let folder = Folder::new();
    let study = "algorithms = 'ascon-aead128'\nmachines = 'cva6'\nbytes = 64
        ad_bytes = [0, 20]\nwarm = [false, true]";
    folder.write("s.toml", study);
    let rows = folder.run("sweep s.toml -o out --format json").rows();
    let sim = "sim ascon-aead128 --machine cva6 --bytes 64 --ad-bytes 20 --warm --format json";
    for (column, value) in folder.run(sim).rows()[0].as_object().unwrap() {
        assert_eq!(rows[3][column], *value, "{column}");
    }
    let cycles = |row: usize| rows[row]["cycles"].as_u64();
    assert!(cycles(2) < cycles(3) && cycles(3) < cycles(1));
}

#[test]
fn every_command_gives_the_same_small_code() {
    let folder = Folder::new();
    folder.write(
        "s.toml",
        "algorithms = 'md5'\nmachines = 'ibex'\nbytes = 8\nsmall = [false, true]",
    );
    let sizes = |call: &str| {
        let rows = folder.run(&format!("{call} --format json")).rows();
        Vec::from_iter(rows.iter().filter_map(|row| row["code_bytes"].as_u64()))
    };
    let swept = sizes("sweep s.toml -o out");
    assert!(2 * swept[1] < swept[0], "{swept:?}");
    assert_eq!(
        sizes("sim md5 --machine ibex --bytes 8 --small"),
        swept[1..]
    );
    assert_eq!(
        sizes("compare md5 --machine ibex --sim-bytes 8 --small"),
        swept[1..]
    );
    // Each of its two entry points fits the 1 KiB that it has.
    assert!((200..=2048).contains(&sizes("sim bf-cbc --machine cm-4wc --bytes 8")[0]));
}
