// 31 registers and a zero. A port that names register 0 writes nothing.
module cm_register_file #(
    parameter int READS  = 12,
    parameter int WRITES = 6
) (
    input  logic                 clk_i,
    input  logic [  READS*5-1:0] sources_i,
    output logic [ READS*32-1:0] operands_o,
    input  logic [ WRITES*5-1:0] dests_i,
    input  logic [WRITES*32-1:0] values_i
);
  logic [32*32-1:0] registers;

  assign registers[31:0] = 32'd0;
  for (genvar r = 1; r < 32; r++) begin : g_register
    logic [WRITES-1:0] enables;
    for (genvar w = 0; w < WRITES; w++) begin : g_enable
      assign enables[w] = dests_i[5*w+:5] == r;
    end
    cm_register #(.WRITES(WRITES)) u_register (
        .clk_i,
        .enables_i(enables),
        .values_i,
        .value_o  (registers[32*r+:32])
    );
  end

  for (genvar p = 0; p < READS; p++) begin : g_read
    cm_read_port #(.WRITES(WRITES)) u_port (
        .source_i   (sources_i[5*p+:5]),
        .registers_i(registers),
        .dests_i,
        .values_i,
        .value_o    (operands_o[32*p+:32])
    );
  end
endmodule
