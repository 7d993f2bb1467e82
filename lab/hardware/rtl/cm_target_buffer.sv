// The branch target buffer: fully associative, filled in turn. A hit predicts a taken branch.
module cm_target_buffer #(
    parameter int ENTRIES = 16,
    parameter int PC_BITS = 8
) (
    input  logic               clk_i,
    input  logic               clear_i,
    input  logic [PC_BITS-1:0] pc_i,
    output logic               hit_o,
    output logic [PC_BITS-1:0] target_o,
    input  logic               insert_i,
    input  logic [PC_BITS-1:0] insert_pc_i,
    input  logic [PC_BITS-1:0] insert_target_i
);
  logic [ENTRIES-1:0] valid_q, turn_q, hits;
  logic [ENTRIES*PC_BITS-1:0] pcs_q, targets_q;

  always_comb begin
    target_o = '0;
    for (int e = 0; e < ENTRIES; e++) begin
      hits[e] = valid_q[e] && pcs_q[PC_BITS*e+:PC_BITS] == pc_i;
      target_o |= {PC_BITS{hits[e]}} & targets_q[PC_BITS*e+:PC_BITS];
    end
  end
  assign hit_o = |hits;

  always_ff @(posedge clk_i) begin
    if (clear_i) begin
      valid_q <= '0;
      turn_q  <= ENTRIES'(1);
    end else if (insert_i) begin
      valid_q <= valid_q | turn_q;
      turn_q  <= turn_q << 1 | turn_q >> (ENTRIES - 1);
    end
    for (int e = 0; e < ENTRIES; e++) begin
      if (insert_i && turn_q[e]) begin
        pcs_q[PC_BITS*e+:PC_BITS] <= insert_pc_i;
        targets_q[PC_BITS*e+:PC_BITS] <= insert_target_i;
      end
    end
  end
endmodule
