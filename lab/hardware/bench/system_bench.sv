// Feeds the words of the file `+script=` to a system, and writes its results to the file `+log=`.
// The file starts with the count of requests, a limit on cycles, and how often in 256 cycles the
// host withholds a request word and refuses a result word. All numbers are hexadecimal.
module system_bench #(
    parameter int ELEMENTS = 4,
    parameter int WIDTH = 4,
    parameter bit COMBINING = 1,
    parameter bit HALF_CROSSBAR = 0,
    parameter int TARGETS = 16,
    parameter int CODE_WORDS = 256,
    parameter int DATA_WORDS = 1024
);
  logic clk = 0, rst_n = 0, request_valid = 0, request_ready, result_valid, result_ready = 0;
  logic [31:0] request_word = 0, result_word;

  cm_system #(
      .ELEMENTS     (ELEMENTS),
      .WIDTH        (WIDTH),
      .COMBINING    (COMBINING),
      .HALF_CROSSBAR(HALF_CROSSBAR),
      .TARGETS      (TARGETS),
      .CODE_WORDS   (CODE_WORDS),
      .DATA_WORDS   (DATA_WORDS)
  ) dut (
      .clk_i          (clk),
      .rst_ni         (rst_n),
      .request_valid_i(request_valid),
      .request_ready_o(request_ready),
      .request_word_i (request_word),
      .result_valid_o (result_valid),
      .result_ready_i (result_ready),
      .result_word_o  (result_word)
  );

  task automatic tick();
    #1 clk = 1;
    #1 clk = 0;
  endtask

  initial begin
    string path;
    int script, log, requests, limit, withhold, refuse, word;
    // Where the current result is: at its tag, at its length, or this many words from its end.
    int place = -2;
    int unsigned noise = 1;
    bit waiting = 0;
    if ($value$plusargs("script=%s", path)) script = $fopen(path, "r");
    if ($value$plusargs("log=%s", path)) log = $fopen(path, "w");
    if ($fscanf(script, "%h %h %h %h", requests, limit, withhold, refuse) != 4) $fatal(1, "no header");
    repeat (4) tick();
    rst_n = 1;
    for (int cycle = 0; requests > 0 && cycle < limit; cycle++) begin
      if (!waiting) begin
        waiting = $fscanf(script, "%h", word) == 1;
        request_word = word;
      end
      noise = noise * 1664525 + 1013904223;
      request_valid = waiting && int'(noise[31:24]) >= withhold;
      result_ready = int'(noise[23:16]) >= refuse;
      if (request_valid && request_ready) waiting = 0;
      if (result_valid && result_ready) begin
        $fdisplay(log, "R %0h %0h", cycle, result_word);
        place = place == -2 ? -1 : place == -1 ? (result_word + 3) / 4 : place - 1;
        if (place == 0) begin
          place = -2;
          requests--;
        end
      end
      tick();
    end
    $fclose(log);
    $finish;
  end
endmodule
