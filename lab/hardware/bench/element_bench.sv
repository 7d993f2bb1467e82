// Drives one element from the file `+script=`, and writes what it does to the file `+log=`.
// A command is three hexadecimal numbers: what to do, and two arguments.
module element_bench #(
    parameter int WIDTH = 4,
    parameter bit COMBINING = 1,
    parameter bit HALF_CROSSBAR = 0,
    parameter int TARGETS = 16,
    parameter int CODE_WORDS = 256,
    parameter int DATA_WORDS = 1024
);
  localparam int Write = 0, Request = 1, Run = 2, Dump = 3;
  localparam int Results = WIDTH + (WIDTH < 2 ? WIDTH : 2);

  logic clk = 0, rst_n = 0, start = 0, host_write = 0, busy, done;
  logic [31:0] length = 0, host_data = 0, data, request = 0, result;
  logic [15:0] host_address = 0;
  logic [29:0] queue_address;
  logic [3:0] result_lanes;
  logic [31:0] payload[int];
  int script, log;

  cm_element #(
      .WIDTH        (WIDTH),
      .COMBINING    (COMBINING),
      .HALF_CROSSBAR(HALF_CROSSBAR),
      .TARGETS      (TARGETS),
      .CODE_WORDS   (CODE_WORDS),
      .DATA_WORDS   (DATA_WORDS)
  ) dut (
      .clk_i          (clk),
      .rst_ni         (rst_n),
      .start_i        (start),
      .decrypt_i      (1'b0),
      .length_i       (length),
      .busy_o         (busy),
      .done_o         (done),
      .host_write_i   (host_write),
      .host_address_i (host_address),
      .host_data_i    (host_data),
      .host_data_o    (data),
      .queue_address_o(queue_address),
      .request_i      (request),
      .result_lanes_o (result_lanes),
      .result_o       (result)
  );

  task automatic tick();
    #1 request = payload.exists(int'(queue_address)) != 0 ? payload[int'(queue_address)] : 0;
    #1 clk = 1;
    #1 clk = 0;
  endtask

  // Cycles count from the first fetch. The last products are written after the request ends.
  task automatic run(input int limit);
    int quiet = 0;
    start = 1;
    tick();
    start = 0;
    for (int cycle = 0; quiet < 3 && cycle < limit; cycle++) begin
      if (dut.u_core.execute_valid_q) $fdisplay(log, "B %0h %0h", cycle, dut.u_core.execute_pc_q);
      for (int r = 0; r < Results; r++) begin
        if (cycle > 0 && dut.u_core.dests_q[5*r+:5] != 0) begin
          $fdisplay(log, "W %0h %0h %0h", cycle, dut.u_core.dests_q[5*r+:5],
                    dut.u_core.results_q[32*r+:32]);
        end
      end
      if (result_lanes != 0) $fdisplay(log, "S %0h %0h %0h", queue_address, result_lanes, result);
      if (done) $fdisplay(log, "E %0h", cycle + 1);
      if (!busy) quiet++;
      tick();
    end
  endtask

  initial begin
    string path;
    int command, first, second;
    if ($value$plusargs("script=%s", path)) script = $fopen(path, "r");
    if ($value$plusargs("log=%s", path)) log = $fopen(path, "w");
    repeat (4) tick();
    rst_n = 1;
    while ($fscanf(script, "%h %h %h", command, first, second) == 3) begin
      case (command)
        Write: begin
          {host_write, host_address, host_data} = {1'b1, first[15:0], second};
          tick();
          host_write = 0;
        end
        Request: payload[first] = second;
        Run: begin
          length = first;
          run(second);
        end
        Dump: begin
          for (int word = 0; word < first; word++) begin
            host_address = word[15:0];
            tick();
            $fdisplay(log, "D %0h", data);
          end
        end
        default: $fatal(1, "unknown command");
      endcase
    end
    $fclose(log);
    $finish;
  end
endmodule
