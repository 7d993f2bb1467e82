// Asks the scheduler for an element for each line of the file `+script=`: whether to reset first,
// the mask of free elements and the session, in hexadecimal. The choices go to the file `+log=`.
module scheduler_bench #(
    parameter int ELEMENTS = 4
);
  logic clk = 0, rst_n = 0;
  logic [ELEMENTS-1:0] free = 0, holder, choice;
  logic [15:0] session = 0;

  cm_scheduler #(
      .ELEMENTS    (ELEMENTS),
      .SESSION_BITS(16)
  ) dut (
      .clk_i     (clk),
      .rst_ni    (rst_n),
      .free_i    (free),
      .session_i (session),
      .holder_o  (holder),
      .choice_o  (choice),
      .dispatch_i(1'b1),
      .forget_i  ('0)
  );

  task automatic tick();
    #1 clk = 1;
    #1 clk = 0;
  endtask

  initial begin
    string path;
    int script, log;
    logic fresh;
    logic [ELEMENTS-1:0] next_free;
    logic [15:0] next_session;
    if ($value$plusargs("script=%s", path)) script = $fopen(path, "r");
    if ($value$plusargs("log=%s", path)) log = $fopen(path, "w");
    while ($fscanf(script, "%h %h %h", fresh, next_free, next_session) == 3) begin
      if (fresh) begin
        rst_n = 0;
        tick();
      end
      {rst_n, free, session} = {1'b1, next_free, next_session};
      #1 $fdisplay(log, "C %0h %0h", choice, holder);
      tick();
    end
    $fclose(log);
    $finish;
  end
endmodule
