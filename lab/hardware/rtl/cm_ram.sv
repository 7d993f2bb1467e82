// A static RAM of 32-bit words with one port: read within the cycle, written at its end by byte.
// Synthesis leaves it as a black box. Addresses wrap at the size, rounded up to a power of two.
module cm_ram #(
    parameter int WORDS = 256
) (
    input  logic        clk_i,
    /* verilator lint_off UNUSEDSIGNAL */
    input  logic [15:0] address_i,
    /* verilator lint_on UNUSEDSIGNAL */
    input  logic [ 3:0] lanes_i,
    input  logic [31:0] write_i,
    output logic [31:0] read_o
);
  localparam int Bits = WORDS < 2 ? 1 : $clog2(WORDS);

  logic [31:0] words[1<<Bits];

  assign read_o = words[address_i[Bits-1:0]];
  always_ff @(posedge clk_i) begin
    for (int lane = 0; lane < 4; lane++) begin
      if (lanes_i[lane]) words[address_i[Bits-1:0]][8*lane+:8] <= write_i[8*lane+:8];
    end
  end
endmodule
