// One operand's way through the crossbar. What was read is zero if a result is chosen.
module cm_bypass #(
    parameter int RESULTS = 6
) (
    input  logic [          31:0] read_i,
    input  logic [   RESULTS-1:0] chosen_i,
    input  logic [RESULTS*32-1:0] results_i,
    output logic [          31:0] operand_o
);
  always_comb begin
    operand_o = read_i;
    for (int r = 0; r < RESULTS; r++) operand_o |= {32{chosen_i[r]}} & results_i[32*r+:32];
  end
endmodule
