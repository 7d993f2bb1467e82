//! `--small`.

use crate::support::Folder;

#[test]
fn small_code_is_smaller_and_any_kernel_takes_the_flag() {
    let folder = Folder::new();
    folder.write(
        "plain.kernel",
        "entry run(input: &[u8; 1], output: &mut [u8; 1]) { output = input }",
    );
    let size = |arguments: &str| {
        let rows = folder
            .run(&format!("sim {arguments} --machine ibex --format json"))
            .rows();
        rows[0]["code_bytes"].as_u64().unwrap()
    };
    assert!(2 * size("aes-128-ecb --bytes 16 --small") < size("aes-128-ecb --bytes 16"));
    assert_eq!(
        size("plain.kernel --bytes 1 --small"),
        size("plain.kernel --bytes 1")
    );
}
