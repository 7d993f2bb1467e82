// The request scheduler. A request goes to a free element: the one that served its session last
// and has served no other since, or else the one that was given work least recently.
module cm_scheduler #(
    parameter int ELEMENTS = 4,
    parameter int SESSION_BITS = 4
) (
    input  logic                    clk_i,
    input  logic                    rst_ni,
    input  logic [    ELEMENTS-1:0] free_i,
    input  logic [SESSION_BITS-1:0] session_i,
    output logic [    ELEMENTS-1:0] holder_o,    // the element with this session's context, if any
    output logic [    ELEMENTS-1:0] choice_o,    // one-hot, or zero if none is free
    input  logic                    dispatch_i,  // gives the request to `choice_o`
    input  logic [    ELEMENTS-1:0] forget_i     // elements whose context is no longer good
);
  logic [ELEMENTS-1:0] holds_q, oldest;
  logic [ELEMENTS*SESSION_BITS-1:0] sessions_q;
  // Bit `f` of row `e` says that `f` was given work longer ago than `e`.
  logic [ELEMENTS*ELEMENTS-1:0] older_q;

  for (genvar e = 0; e < ELEMENTS; e++) begin : g_element
    assign holder_o[e] = holds_q[e] && sessions_q[SESSION_BITS*e+:SESSION_BITS] == session_i;
    assign oldest[e] = free_i[e] && (older_q[ELEMENTS*e+:ELEMENTS] & free_i) == '0;

    always_ff @(posedge clk_i) begin
      if (!rst_ni) begin
        holds_q[e] <= 1'b0;
        older_q[ELEMENTS*e+:ELEMENTS] <= (ELEMENTS'(1) << e) - 1'b1;
      end else if (dispatch_i && choice_o[e]) begin
        holds_q[e] <= 1'b1;
        sessions_q[SESSION_BITS*e+:SESSION_BITS] <= session_i;
        older_q[ELEMENTS*e+:ELEMENTS] <= ~choice_o;
      end else if (dispatch_i && |choice_o) begin
        holds_q[e] <= holds_q[e] && !holder_o[e];
        older_q[ELEMENTS*e+:ELEMENTS] <= older_q[ELEMENTS*e+:ELEMENTS] & ~choice_o;
      end else if (forget_i[e]) begin
        holds_q[e] <= 1'b0;
      end
    end
  end

  assign choice_o = |(holder_o & free_i) ? holder_o : oldest;
endmodule
