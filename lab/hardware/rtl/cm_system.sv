// The co-processor (the paper's Figure 6): an input and an output queue, the request scheduler,
// the keystore, and processing elements that each have room for one request and its result.
module cm_system #(
    parameter int ELEMENTS = 4,
    parameter int WIDTH = 4,
    parameter bit COMBINING = 1,
    parameter bit HALF_CROSSBAR = 0,
    parameter int TARGETS = 16,
    parameter int CODE_WORDS = 256,
    parameter int DATA_WORDS = 1024,
    // The keystore has 2^SESSION_BITS contexts of 2^CONTEXT_BITS words, and at most 2^16 words.
    parameter int SESSION_BITS = 4,
    parameter int CONTEXT_BITS = 12,
    parameter int PACKET_BYTES = 4096
) (
    input  logic        clk_i,
    input  logic        rst_ni,
    input  logic        request_valid_i,
    output logic        request_ready_o,
    input  logic [31:0] request_word_i,
    output logic        result_valid_o,
    input  logic        result_ready_i,
    output logic [31:0] result_word_o
);
  logic in_valid, in_ready, out_valid, out_ready, key_write, start, decrypt;
  logic host_write, packet_write;
  logic [31:0] in_word, out_word, key_in, key_out, length, host_in, host_out, packet_out;
  logic [15:0] key_address, host_address, packet_address;
  logic [ELEMENTS-1:0] busy, selected;
  logic [ELEMENTS*32-1:0] host_words, packet_words;

  cm_queue u_input (
      .clk_i,
      .rst_ni,
      .valid_i(request_valid_i),
      .ready_o(request_ready_o),
      .word_i (request_word_i),
      .valid_o(in_valid),
      .ready_i(in_ready),
      .word_o (in_word)
  );

  cm_queue u_output (
      .clk_i,
      .rst_ni,
      .valid_i(out_valid),
      .ready_o(out_ready),
      .word_i (out_word),
      .valid_o(result_valid_o),
      .ready_i(result_ready_i),
      .word_o (result_word_o)
  );

  cm_ram #(.WORDS(1 << (SESSION_BITS + CONTEXT_BITS))) u_keystore (
      .clk_i,
      .address_i(key_address),
      .lanes_i  ({4{key_write}}),
      .write_i  (key_in),
      .read_o   (key_out)
  );

  cm_controller #(
      .ELEMENTS    (ELEMENTS),
      .SESSION_BITS(SESSION_BITS),
      .CONTEXT_BITS(CONTEXT_BITS),
      .PACKET_BYTES(PACKET_BYTES)
  ) u_controller (
      .clk_i,
      .rst_ni,
      .in_valid_i      (in_valid),
      .in_ready_o      (in_ready),
      .in_word_i       (in_word),
      .out_valid_o     (out_valid),
      .out_ready_i     (out_ready),
      .out_word_o      (out_word),
      .key_address_o   (key_address),
      .key_write_o     (key_write),
      .key_word_o      (key_in),
      .key_word_i      (key_out),
      .busy_i          (busy),
      .selected_o      (selected),
      .start_o         (start),
      .decrypt_o       (decrypt),
      .length_o        (length),
      .host_write_o    (host_write),
      .host_address_o  (host_address),
      .host_word_o     (host_in),
      .host_word_i     (host_out),
      .packet_write_o  (packet_write),
      .packet_address_o(packet_address),
      .packet_word_i   (packet_out)
  );

  always_comb begin
    {host_out, packet_out} = '0;
    for (int e = 0; e < ELEMENTS; e++) begin
      host_out |= {32{selected[e]}} & host_words[32*e+:32];
      packet_out |= {32{selected[e]}} & packet_words[32*e+:32];
    end
  end

  for (genvar e = 0; e < ELEMENTS; e++) begin : g_element
    // A packet is far smaller than an element can address, and `busy` tells of its end.
    /* verilator lint_off UNUSEDSIGNAL */
    logic [29:0] queue_address;
    logic done;
    /* verilator lint_on UNUSEDSIGNAL */
    logic [31:0] request, result;
    logic [15:0] address;
    logic [3:0] result_lanes;

    cm_element #(
        .WIDTH        (WIDTH),
        .COMBINING    (COMBINING),
        .HALF_CROSSBAR(HALF_CROSSBAR),
        .TARGETS      (TARGETS),
        .CODE_WORDS   (CODE_WORDS),
        .DATA_WORDS   (DATA_WORDS)
    ) u_element (
        .clk_i,
        .rst_ni,
        .start_i        (start && selected[e]),
        .decrypt_i      (decrypt),
        .length_i       (length),
        .busy_o         (busy[e]),
        .done_o         (done),
        .host_write_i   (host_write && selected[e]),
        .host_address_i (host_address),
        .host_data_i    (host_in),
        .host_data_o    (host_words[32*e+:32]),
        .queue_address_o(queue_address),
        .request_i      (request),
        .result_lanes_o (result_lanes),
        .result_o       (result)
    );

    assign address = busy[e] ? queue_address[15:0] : packet_address;
    cm_ram #(.WORDS(PACKET_BYTES / 4)) u_request (
        .clk_i,
        .address_i(address),
        .lanes_i  ({4{packet_write && selected[e]}}),
        .write_i  (in_word),
        .read_o   (request)
    );
    cm_ram #(.WORDS(PACKET_BYTES / 4)) u_result (
        .clk_i,
        .address_i(address),
        .lanes_i  (result_lanes),
        .write_i  (result),
        .read_o   (packet_words[32*e+:32])
    );
  end
endmodule
