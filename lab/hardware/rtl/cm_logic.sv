// A logic unit, which does the tiny operations.
module cm_logic (
    input  logic [ 4:0] op_i,  // one-hot: sext, inc, and, xor, pass
    input  logic [31:0] x_i,
    input  logic [31:0] y_i,
    output logic [31:0] result_o
);
  assign result_o = {32{op_i[0]}} & x_i | {32{op_i[1]}} & (x_i ^ y_i) | {32{op_i[2]}} & x_i & y_i |
      {32{op_i[3]}} & x_i + 32'd1 | {32{op_i[4]}} & {{24{x_i[7]}}, x_i[7:0]};
endmodule
