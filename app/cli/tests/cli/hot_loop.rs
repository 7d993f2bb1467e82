//! Where the pipeline viewer opens, on kernels and programs whose hot loop is known beforehand.

use serde_json::Value;

use crate::support::Folder;

/// The first loop runs the most instructions, and the second, which divides, takes the most cycles.
const KERNEL: &str = "routine work(mut x: u32, warm_up: word, divisions: word) -> u32 {
    for _ in 0..warm_up { x = (x ^ x >> 3) + 1 }
    for _ in 0..divisions { x = 0xfffffff1 / (x | 1) + x }
    x
}
entry encrypt(input: &[u8; 4], output: &mut [u8; 4]) {
    store_le(output, work(load_le(u32, input), 26000, 600));
}";

/// The page's data, and the text of each instruction in the pass that it opens on.
fn page(folder: &Folder) -> (Value, Vec<String>) {
    let page = String::from_utf8(folder.read("p.html")).unwrap();
    let (_, data) = page.split_once("application/json\">").unwrap();
    let data: Value = serde_json::from_str(data.split("</script>").next().unwrap()).unwrap();
    let number = |value: &Value| value.as_u64().unwrap_or(0) as usize;
    let text = |place: usize| {
        let step = &data["steps"][place - number(&data["first"])];
        data["code"][number(&step[0])]["text"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let pass = (number(&data["pass"]["start"])..number(&data["pass"]["end"]))
        .map(text)
        .collect();
    (data, pass)
}

fn assert_divides(pass: &[String]) {
    assert!(pass.iter().any(|text| text.starts_with("divu")), "{pass:?}");
    assert!(
        pass.len() < 100 && pass[pass.len() - 1].starts_with('b'),
        "{pass:?}"
    );
}

#[test]
fn the_window_moves_to_a_hot_loop_that_comes_late() {
    let folder = Folder::new();
    folder.write("k.kernel", KERNEL);
    folder
        .run("compile k.kernel --machine ibex --emit elf -o program")
        .succeeds();
    folder.write("input", "1234");
    folder
        .run("explain program --input input --machine ibex --set units.divider.latency=500 --html p.html")
        .succeeds();
    let (data, pass) = page(&folder);
    assert!(data["pass"]["start"].as_u64() > Some(100_000));
    assert_divides(&pass);
}

#[test]
fn a_kernel_opens_on_its_hot_loop_unless_the_window_is_elsewhere() {
    let folder = Folder::new();
    folder.write("k.kernel", KERNEL.replace("26000, 600", "20, 40"));
    let call = "explain k.kernel --bytes 4 --machine ibex --html p.html";
    folder.run(call).succeeds();
    assert_divides(&page(&folder).1);
    for (options, first) in [("", 0), ("--trace-from 7", 7)] {
        folder
            .run(&format!("{call} --trace-instructions 30 {options}"))
            .succeeds();
        let (data, pass) = page(&folder);
        let recorded = data["steps"].as_array().unwrap().len();
        assert!(data["first"] == first && recorded == 30 && pass.is_empty());
    }
    folder
        .run(&format!("{call} --trace-from 9999"))
        .fails(2, "past the end");
}
