// Decodes one slot. Register 0 stands for an operand or a result that is absent.
module cm_decoder #(
    parameter bit COMBINING = 1
) (
    input  logic [                       31:0] instruction_i,
    output logic [                        4:0] dest_o,
    output logic [                       14:0] sources_o,    // c, b, a
    output logic [                       31:0] constant_b_o, // zero where there is a register
    output logic [                        4:0] constant_c_o,
    output logic [cm_pkg::UnitControlBits-1:0] control_o,
    output logic                               multiply_o,
    output logic                               modular_o,
    output logic                               memory_o,
    output logic                               branch_o,
    output logic                               done_o
);
  function automatic logic is_short(input logic [3:0] op);
    is_short = op >= cm_pkg::OpAdd && op <= cm_pkg::OpXbox;
  endfunction

  function automatic logic takes_constant(input logic [3:0] op);
    takes_constant = op == cm_pkg::OpRoli || op == cm_pkg::OpSbox;
  endfunction

  function automatic logic [4:0] tiny(input logic [3:0] op);
    tiny = {
      op == cm_pkg::OpSext,
      op == cm_pkg::OpInc,
      op == cm_pkg::OpAnd,
      op == cm_pkg::OpXor,
      op == cm_pkg::OpNop || op > cm_pkg::OpSext
    };
  endfunction

  logic immediate, other, addi, reads_d;
  logic [2:0] code;
  logic [3:0] first, second, middle;
  logic [4:0] a, b, c;
  cm_pkg::unit_control_t control;

  assign immediate = instruction_i[31];
  assign other = immediate && instruction_i[30:29] == 2'd3;
  assign code = instruction_i[28:26];
  assign addi = other && code == 3'd0;
  assign done_o = other && code == 3'd1;
  assign branch_o = other && code[2];
  assign memory_o = immediate && !other;
  // Stores and branches name a second source where the others name their result.
  assign reads_d = immediate && code[2];

  assign first = addi ? cm_pkg::OpAdd : immediate ? cm_pkg::OpNop : instruction_i[27:24];
  assign second = immediate || !COMBINING ? cm_pkg::OpNop : instruction_i[23:20];
  assign middle = is_short(second) ? second : first;
  assign multiply_o = first == cm_pkg::OpMul || first == cm_pkg::OpMulmod;
  assign modular_o = first == cm_pkg::OpMulmod;

  assign dest_o = reads_d ? 5'd0 : immediate ? instruction_i[25:21] : instruction_i[19:15];
  assign a = immediate ? instruction_i[20:16] : instruction_i[14:10];
  assign b = reads_d ? instruction_i[25:21] :
      immediate || takes_constant(first) ? 5'd0 : instruction_i[9:5];
  assign c = second == cm_pkg::OpNop || takes_constant(second) ? 5'd0 : instruction_i[4:0];
  assign sources_o = {c, b, a};
  assign constant_b_o = addi ? {{16{instruction_i[15]}}, instruction_i[15:0]} :
      takes_constant(first) ? {27'd0, instruction_i[9:5]} : 32'd0;
  assign constant_c_o = takes_constant(second) ? instruction_i[4:0] : 5'd0;

  assign control.early = tiny(first);
  assign control.pass = !is_short(middle) && !immediate;
  assign control.add = middle == cm_pkg::OpAdd || middle == cm_pkg::OpSub;
  assign control.rotate = middle >= cm_pkg::OpRol && middle <= cm_pkg::OpRoli;
  assign control.sbox = middle == cm_pkg::OpSbox;
  assign control.xbox = middle == cm_pkg::OpXbox;
  assign control.subtract = middle == cm_pkg::OpSub;
  assign control.right = middle == cm_pkg::OpRor;
  assign control.middle_c = is_short(second);
  assign control.late = tiny(second);
  assign control_o = control;
endmodule
