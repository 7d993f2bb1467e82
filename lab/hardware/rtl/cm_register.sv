// One register of the register file. No two ports write it in the same cycle.
module cm_register #(
    parameter int WRITES = 6
) (
    input  logic                 clk_i,
    input  logic [   WRITES-1:0] enables_i,
    input  logic [WRITES*32-1:0] values_i,
    output logic [         31:0] value_o
);
  logic [31:0] value_d;

  always_comb begin
    value_d = |enables_i ? 32'd0 : value_o;
    for (int w = 0; w < WRITES; w++) value_d |= {32{enables_i[w]}} & values_i[32*w+:32];
  end
  always_ff @(posedge clk_i) value_o <= value_d;
endmodule
