// The adder, the rotator and XBOX. The result is zero unless one of them is chosen.
module cm_short (
    input  logic        add_i,
    input  logic        subtract_i,
    input  logic        rotate_i,
    input  logic        right_i,
    input  logic        xbox_i,
    input  logic [31:0] x_i,
    input  logic [31:0] y_i,
    output logic [31:0] result_o
);
  logic [31:0] sum, rotated, permuted;
  logic [4:0] amount;
  logic [5:0] picked;

  assign sum = x_i + (y_i ^ {32{subtract_i}}) + {31'd0, subtract_i};

  // A right rotation by n is a left one by ~n and one more.
  assign amount = y_i[4:0] ^ {5{right_i}};
  always_comb begin
    rotated = right_i ? {x_i[30:0], x_i[31]} : x_i;
    for (int step = 0; step < 5; step++) begin
      if (amount[step]) rotated = rotated << (1 << step) | rotated >> (32 - (1 << step));
    end
  end

  for (genvar j = 0; j < 6; j++) begin : g_pick
    assign picked[j] = x_i[y_i[5*j+:5]];
  end
  assign permuted = {26'd0, picked} << {y_i[31:30], 3'd0};

  assign result_o = {32{add_i}} & sum | {32{rotate_i}} & rotated | {32{xbox_i}} & permuted;
endmodule
