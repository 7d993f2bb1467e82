// A pipelined multiplier of three stages: four partial products, their sum, and for MULMOD the
// reduction, which is the low half less the high half. The core registers the result.
module cm_multiplier (
    input  logic        clk_i,
    input  logic        modular_i,
    input  logic [31:0] a_i,
    input  logic [31:0] b_i,
    output logic [31:0] result_o
);
  logic [31:0] a, b, partial0_q, product_q;
  logic [23:0] partial1_q;
  logic [15:0] partial2_q, both_q, wrapped_q, low, high, reduced;
  logic [7:0] partial3_q;
  logic [1:0] modular_q, zero_q;

  assign a = {modular_i ? 16'd0 : a_i[31:16], a_i[15:0]};
  assign b = {modular_i ? 16'd0 : b_i[31:16], b_i[15:0]};

  always_ff @(posedge clk_i) begin
    partial0_q <= a * {24'd0, b[7:0]};
    partial1_q <= a[23:0] * {16'd0, b[15:8]};
    partial2_q <= a[15:0] * {8'd0, b[23:16]};
    partial3_q <= a[7:0] * b[31:24];
    both_q <= a[15:0] | b[15:0];
    zero_q <= {zero_q[0], a[15:0] == 16'd0 || b[15:0] == 16'd0};
    modular_q <= {modular_q[0], modular_i};

    product_q <= partial0_q + {partial1_q, 8'd0} + {partial2_q, 16'd0} + {partial3_q, 24'd0};
    // 0 stands for 65536, which is -1: the product is then minus the other operand.
    wrapped_q <= 16'd1 - both_q;
  end

  assign {high, low} = product_q;
  assign reduced = low < high ? low - high + 16'd1 : low - high;
  assign result_o = !modular_q[1] ? product_q : {16'd0, zero_q[1] ? wrapped_q : reduced};
endmodule
