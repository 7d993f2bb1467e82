// One read port of the register file. It sees what is being written in the same cycle.
module cm_read_port #(
    parameter int WRITES = 6
) (
    input  logic [          4:0] source_i,
    input  logic [    32*32-1:0] registers_i,
    input  logic [ WRITES*5-1:0] dests_i,
    input  logic [WRITES*32-1:0] values_i,
    output logic [         31:0] value_o
);
  logic [31:0] stored, written;
  logic [WRITES-1:0] hits;

  always_comb begin
    stored  = 32'd0;
    written = 32'd0;
    for (int r = 1; r < 32; r++) stored |= {32{source_i == 5'(r)}} & registers_i[32*r+:32];
    for (int w = 0; w < WRITES; w++) begin
      hits[w] = source_i != 5'd0 && dests_i[5*w+:5] == source_i;
      written |= {32{hits[w]}} & values_i[32*w+:32];
    end
  end
  assign value_o = |hits ? written : stored;
endmodule
