// Yosys's carry unit as a Sklansky prefix tree, in place of its default.
(* techmap_celltype = "$lcu" *)
module _80_prefix_adder #(
    parameter integer WIDTH = 2
) (
    input  wire [WIDTH-1:0] P,
    input  wire [WIDTH-1:0] G,
    input  wire             CI,
    output wire [WIDTH-1:0] CO
);
  wire [1023:0] _TECHMAP_DO_ = "proc; opt -fast";
  reg [WIDTH-1:0] propagates, generates;
  integer span, place;

  always @* begin
    propagates = P;
    generates = G;
    generates[0] = G[0] | P[0] & CI;
    for (span = 1; span < WIDTH; span = span * 2) begin
      for (place = 0; place < WIDTH; place = place + 1) begin
        if (place / span % 2 == 1) begin
          generates[place]  = generates[place] | propagates[place] & generates[place/span*span-1];
          propagates[place] = propagates[place] & propagates[place/span*span-1];
        end
      end
    end
  end
  assign CO = generates;
endmodule
