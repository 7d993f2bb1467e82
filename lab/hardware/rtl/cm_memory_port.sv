// The one port to the data memory and the two queues: address, byte lanes and byte order.
module cm_memory_port (
    input  logic        valid_i,
    input  logic [ 4:0] opcode_i,   // space, store, size
    input  logic [15:0] constant_i,
    input  logic [31:0] base_i,
    input  logic [31:0] value_i,
    output logic [29:0] address_o,  // in words
    output logic [ 3:0] data_lanes_o,
    output logic [ 3:0] result_lanes_o,
    output logic [31:0] write_o,
    input  logic [31:0] data_i,
    input  logic [31:0] request_i,
    output logic [31:0] loaded_o
);
  logic queue, big_endian, store, table_load, bytes, halves;
  logic [31:0] sum, word;
  logic [15:0] half;
  logic [3:0] lanes;

  assign queue = opcode_i[4:3] != 2'd0;
  assign big_endian = opcode_i[4];
  assign store = valid_i && opcode_i[2];
  assign bytes = opcode_i[1:0] == 2'd0;
  assign halves = opcode_i[1:0] == 2'd1;
  assign table_load = opcode_i[1:0] == 2'd3;

  assign sum = base_i + {{16{constant_i[15]}}, constant_i};
  assign address_o = table_load ? {17'd0, constant_i[14:10], base_i[{constant_i[1:0], 3'd0}+:8]} :
      sum[31:2];

  assign lanes = bytes ? 4'b0001 << sum[1:0] : !halves ? 4'b1111 : sum[1] ? 4'b1100 : 4'b0011;
  assign data_lanes_o = store && !queue ? lanes : 4'd0;
  assign result_lanes_o = store && queue ? lanes : 4'd0;
  assign write_o = bytes ? {4{value_i[7:0]}} :
      halves ? {2{big_endian ? {value_i[7:0], value_i[15:8]} : value_i[15:0]}} :
      big_endian ? {value_i[7:0], value_i[15:8], value_i[23:16], value_i[31:24]} : value_i;

  assign word = queue ? request_i : data_i;
  assign half = sum[1] ? word[31:16] : word[15:0];
  assign loaded_o = bytes ? {24'd0, sum[0] ? half[15:8] : half[7:0]} :
      halves ? {16'd0, big_endian ? {half[7:0], half[15:8]} : half} :
      big_endian ? {word[7:0], word[15:8], word[23:16], word[31:24]} : word;
endmodule
