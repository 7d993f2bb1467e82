use cyclesmith_hardware::synthesis::{Circuit, Library, Report, synthesise};

fn report(body: &str) -> Report {
    let text =
        format!("module part(input [31:0] a, input [31:0] b, output [31:0] y); {body} endmodule");
    let circuit = Circuit {
        sources: vec![("part.sv".into(), text)],
        top: "part".into(),
        ..Circuit::default()
    };
    synthesise(&circuit, &Library::open(&[]).unwrap()).unwrap()
}

#[test]
fn an_adder_is_slower_than_a_gate_but_does_not_ripple() {
    let (gate, adder) = (report("assign y = a ^ b;"), report("assign y = a + b;"));
    assert!(gate.delay_ns > 0.0 && gate.area_mm2 > 0.0 && gate.power_mw > 0.0);
    assert!(adder.area_mm2 > 2.0 * gate.area_mm2);
    assert!(
        (2.0..16.0).contains(&(adder.delay_ns / gate.delay_ns)),
        "{adder:?} {gate:?}"
    );
}

#[test]
fn a_path_through_ram_takes_its_access_time() {
    let ram = report(
        "cm_ram u(.clk_i(b[0]), .address_i(a[15:0] ^ b[15:0]), .lanes_i(b[3:0]), .write_i(b), .read_o(y));",
    );
    assert!((0.72..1.1).contains(&ram.delay_ns), "{ram:?}");
}
