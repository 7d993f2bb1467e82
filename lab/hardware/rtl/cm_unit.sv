// One functional unit (the paper's Figure 10): a logic unit, then the adder, the rotator, the
// S-box or XBOX, then a second logic unit. Without combining there is one logic unit, beside them.
module cm_unit #(
    parameter bit COMBINING = 1
) (
    input  logic [cm_pkg::UnitControlBits-1:0] control_i,
    input  logic [                       31:0] a_i,
    input  logic [                       31:0] b_i,
    input  logic [                       31:0] c_i,
    output logic [                        7:0] sbox_index_o,
    input  logic [                       31:0] sbox_entry_i,
    output logic [                       31:0] result_o
);
  // Without combining, nothing reads what concerns a second operation.
  /* verilator lint_off UNUSEDSIGNAL */
  cm_pkg::unit_control_t control;
  /* verilator lint_on UNUSEDSIGNAL */
  logic [31:0] early, x, y, computed, middle;

  assign control = control_i;
  cm_logic u_early (
      .op_i    (control.early),
      .x_i     (a_i),
      .y_i     (b_i),
      .result_o(early)
  );

  assign x = COMBINING ? early : a_i;
  assign y = COMBINING && control.middle_c ? c_i : b_i;
  assign sbox_index_o = x[{y[1:0], 3'd0}+:8];
  cm_short u_short (
      .add_i     (control.add),
      .subtract_i(control.subtract),
      .rotate_i  (control.rotate),
      .right_i   (control.right),
      .xbox_i    (control.xbox),
      .x_i       (x),
      .y_i       (y),
      .result_o  (computed)
  );
  assign middle = computed | {32{control.pass}} & early | {32{control.sbox}} & sbox_entry_i;

  if (COMBINING) begin : g_late
    cm_logic u_late (
        .op_i(control.late),
        .x_i (middle),
        .y_i (c_i),
        .result_o
    );
  end else begin : g_direct
    assign result_o = middle;
  end
endmodule
