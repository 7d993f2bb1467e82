// A first-in, first-out queue of words. A word moves in a cycle where valid and ready are both set.
module cm_queue #(
    parameter int DEPTH = 16  // a power of two
) (
    input  logic        clk_i,
    input  logic        rst_ni,
    input  logic        valid_i,
    output logic        ready_o,
    input  logic [31:0] word_i,
    output logic        valid_o,
    input  logic        ready_i,
    output logic [31:0] word_o
);
  localparam int Bits = $clog2(DEPTH);

  logic [31:0] words[DEPTH];
  // One bit more than an index, to tell full from empty.
  logic [Bits:0] head_q, tail_q;

  assign valid_o = head_q != tail_q;
  assign ready_o = (head_q ^ tail_q) != (Bits + 1)'(DEPTH);
  assign word_o  = words[head_q[Bits-1:0]];

  always_ff @(posedge clk_i) begin
    if (valid_i && ready_o) begin
      words[tail_q[Bits-1:0]] <= word_i;
      tail_q <= tail_q + 1'b1;
    end
    if (valid_o && ready_i) head_q <= head_q + 1'b1;
    if (!rst_ni) begin
      head_q <= '0;
      tail_q <= '0;
    end
  end
endmodule
