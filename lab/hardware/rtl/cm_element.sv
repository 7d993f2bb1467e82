// A processing element: the pipeline with its code, data and S-box memories. The host port reaches
// them while it is idle. The payloads of the request and of the result lie outside, in the queues.
module cm_element #(
    parameter int WIDTH = 4,
    parameter bit COMBINING = 1,
    parameter bit HALF_CROSSBAR = 0,
    parameter int TARGETS = 16,
    parameter int CODE_WORDS = 256,
    parameter int DATA_WORDS = 1024
) (
    input  logic        clk_i,
    input  logic        rst_ni,
    input  logic        start_i,
    input  logic        decrypt_i,       // which handler starts
    input  logic [31:0] length_i,
    output logic        busy_o,
    output logic        done_o,
    input  logic        host_write_i,
    input  logic [15:0] host_address_i,  // a space of cm_pkg, and a word within it
    input  logic [31:0] host_data_i,
    output logic [31:0] host_data_o,     // from the data memory
    output logic [29:0] queue_address_o,
    input  logic [31:0] request_i,
    output logic [ 3:0] result_lanes_o,
    output logic [31:0] result_o
);
  localparam int PcBits = $clog2(CODE_WORDS);

  logic [PcBits-1:0] pc, encrypt_handler_q, decrypt_handler_q, code_word;
  logic [WIDTH*32-1:0] bundle, sbox_entries;
  logic [WIDTH*8-1:0] sbox_indices;
  logic [3:0] data_lanes, host_writes;
  logic [13:0] host_word;

  assign host_word = host_address_i[13:0];
  assign host_writes = {3'd0, host_write_i} << host_address_i[15:14];

  always_ff @(posedge clk_i) begin
    busy_o <= rst_ni && (start_i || busy_o && !done_o);
    if (!rst_ni) begin
      encrypt_handler_q <= '0;
      decrypt_handler_q <= '0;
    end else if (host_writes[cm_pkg::SpaceHandlers]) begin
      if (host_word[0]) decrypt_handler_q <= host_data_i[PcBits-1:0];
      else encrypt_handler_q <= host_data_i[PcBits-1:0];
    end
  end

  cm_core #(
      .WIDTH        (WIDTH),
      .COMBINING    (COMBINING),
      .HALF_CROSSBAR(HALF_CROSSBAR),
      .TARGETS      (TARGETS),
      .PC_BITS      (PcBits)
  ) u_core (
      .clk_i,
      .rst_ni,
      .start_i,
      .entry_i       (decrypt_i ? decrypt_handler_q : encrypt_handler_q),
      .length_i,
      .done_o,
      .fetch_pc_o    (pc),
      .bundle_i      (bundle),
      .sbox_indices_o(sbox_indices),
      .sbox_entries_i(sbox_entries),
      .address_o     (queue_address_o),
      .data_lanes_o  (data_lanes),
      .result_lanes_o,
      .write_o       (result_o),
      .data_i        (host_data_o),
      .request_i
  );

  cm_ram #(.WORDS(DATA_WORDS)) u_data (
      .clk_i,
      .address_i(busy_o ? queue_address_o[15:0] : {2'd0, host_word}),
      .lanes_i  (data_lanes | {4{host_writes[cm_pkg::SpaceData]}}),
      .write_i  (busy_o ? result_o : host_data_i),
      .read_o   (host_data_o)
  );

  assign code_word = busy_o ? pc : host_word[PcBits-1:0];
  for (genvar s = 0; s < WIDTH; s++) begin : g_slot
    cm_ram #(.WORDS((CODE_WORDS + WIDTH - 1) / WIDTH)) u_code (
        .clk_i,
        .address_i(16'(code_word) / 16'(WIDTH)),
        .lanes_i  ({4{host_writes[cm_pkg::SpaceCode] && code_word % PcBits'(WIDTH) == s}}),
        .write_i  (host_data_i),
        .read_o   (bundle[32*s+:32])
    );
    cm_ram #(.WORDS(256)) u_sbox (
        .clk_i,
        .address_i({8'd0, busy_o ? sbox_indices[8*s+:8] : host_word[7:0]}),
        .lanes_i  ({4{host_writes[cm_pkg::SpaceSbox] && host_word[13:8] == s}}),
        .write_i  (host_data_i),
        .read_o   (sbox_entries[32*s+:32])
    );
  end
endmodule
