// The pipeline of a processing element, without its memories: fetch, decode and register read,
// execute and memory, write back. A bundle waits in decode for a result that no bypass has yet.
module cm_core #(
    parameter int WIDTH = 4,
    parameter bit COMBINING = 1,
    parameter bit HALF_CROSSBAR = 0,
    parameter int TARGETS = 16,
    parameter int PC_BITS = 8  // the program counter counts instructions
) (
    input  logic                clk_i,
    input  logic                rst_ni,
    // Starts a request at `entry_i`, with `length_i` in r1.
    input  logic                start_i,
    input  logic [ PC_BITS-1:0] entry_i,
    input  logic [        31:0] length_i,
    output logic                done_o,
    output logic [ PC_BITS-1:0] fetch_pc_o,
    input  logic [WIDTH*32-1:0] bundle_i,
    output logic [ WIDTH*8-1:0] sbox_indices_o,
    input  logic [WIDTH*32-1:0] sbox_entries_i,
    output logic [        29:0] address_o,
    output logic [         3:0] data_lanes_o,
    output logic [         3:0] result_lanes_o,
    output logic [        31:0] write_o,
    input  logic [        31:0] data_i,
    input  logic [        31:0] request_i
);
  localparam int Multipliers = WIDTH < 2 ? WIDTH : 2;
  // Results come from the slots, and then from the multipliers.
  localparam int Results = WIDTH + Multipliers;
  localparam int Operands = COMBINING ? 3 : 2;
  localparam int Control = cm_pkg::UnitControlBits;

  function automatic bit bypasses(input int result, input int slot);
    bypasses = !HALF_CROSSBAR ||
        (2 * (result < WIDTH ? result : result - WIDTH) < WIDTH) == (2 * slot < WIDTH);
  endfunction

  logic stall, redirect, finish, advance, hit;
  logic [PC_BITS-1:0] target, next_pc;

  // ---- Fetch

  logic running_q, decode_valid_q, decode_hit_q;
  logic [PC_BITS-1:0] pc_q, decode_pc_q;
  logic [WIDTH*32-1:0] bundle_q;

  assign fetch_pc_o = pc_q;
  always_ff @(posedge clk_i) begin
    if (start_i) pc_q <= entry_i;
    else if (redirect) pc_q <= next_pc;
    else if (running_q && !stall) pc_q <= hit ? target : pc_q + PC_BITS'(WIDTH);
    if (!stall) begin
      bundle_q <= bundle_i;
      decode_pc_q <= pc_q;
      decode_hit_q <= hit;
    end
    running_q <= rst_ni && (start_i || running_q && !finish);
    decode_valid_q <= rst_ni && running_q && !redirect && !finish;
  end

  // ---- Decode

  logic [WIDTH*Operands*5-1:0] sources;
  logic [WIDTH*Operands*32-1:0] read_values, operands;
  logic [WIDTH-1:0] waits, is_memory, is_branch, is_done, memory_q, branch_q;
  // Where each result goes: those of this cycle, and those being written back.
  logic [Results*5-1:0] dests, dests_q;
  logic [Results*32-1:0] results, results_q;
  // The products that are one and two cycles from being a result.
  logic [Multipliers*10-1:0] pending;
  logic [31:0] loaded;
  logic execute_valid_q;

  assign stall = decode_valid_q && |waits;
  assign advance = rst_ni && decode_valid_q && !stall && !redirect && !finish;

  cm_register_file #(
      .READS (WIDTH * Operands),
      .WRITES(Results)
  ) u_registers (
      .clk_i,
      .sources_i (sources),
      .operands_o(read_values),
      .dests_i   (dests_q),
      .values_i  (results_q)
  );

  for (genvar s = 0; s < WIDTH; s++) begin : g_slot
    logic [4:0] dest, dest_q, constant_c;
    logic [31:0] constant_b, result;
    logic [Control-1:0] control, control_q;
    // A slot without a multiplier or a third operand leaves some of these unread.
    /* verilator lint_off UNUSEDSIGNAL */
    logic [14:0] named;
    logic [95:0] constants;
    logic multiply, modular;
    /* verilator lint_on UNUSEDSIGNAL */
    logic [Operands-1:0] unready;

    cm_decoder #(.COMBINING(COMBINING)) u_decoder (
        .instruction_i(bundle_q[32*s+:32]),
        .dest_o       (dest),
        .sources_o    (named),
        .constant_b_o (constant_b),
        .constant_c_o (constant_c),
        .control_o    (control),
        .multiply_o   (multiply),
        .modular_o    (modular),
        .memory_o     (is_memory[s]),
        .branch_o     (is_branch[s]),
        .done_o       (is_done[s])
    );
    assign sources[Operands*5*s+:Operands*5] = named[Operands*5-1:0];
    assign constants = {27'd0, constant_c, constant_b, 32'd0};

    for (genvar o = 0; o < Operands; o++) begin : g_operand
      logic [4:0] source;
      logic [Results-1:0] near, far, bypass_q;
      logic [31:0] value_q;
      logic multiplying;

      assign source = named[5*o+:5];
      always_comb begin
        multiplying = 1'b0;
        for (int p = 0; p < 2 * Multipliers; p++) multiplying |= pending[5*p+:5] == source;
        for (int r = 0; r < Results; r++) begin
          near[r] = source != 5'd0 && dests[5*r+:5] == source && bypasses(r, s);
          far[r]  = dests[5*r+:5] == source && !bypasses(r, s);
        end
      end
      assign unready[o] = source != 5'd0 && (multiplying || |far);

      always_ff @(posedge clk_i) begin
        bypass_q <= near;
        value_q <= |near ? 32'd0 : read_values[32*(Operands*s+o)+:32] | constants[32*o+:32];
      end
      cm_bypass #(.RESULTS(Results)) u_bypass (
          .read_i   (value_q),
          .chosen_i (bypass_q),
          .results_i(results_q),
          .operand_o(operands[32*(Operands*s+o)+:32])
      );
    end

    // A write must not overtake a product on its way to the same register.
    logic overtakes;
    always_comb begin
      overtakes = 1'b0;
      for (int p = 0; p < 2 * Multipliers; p++) overtakes |= pending[5*p+:5] == dest;
    end
    assign waits[s] = |unready || dest != 5'd0 && overtakes;

    // ---- Execute

    always_ff @(posedge clk_i) begin
      control_q <= control;
      dest_q <= advance && !multiply ? dest : 5'd0;
    end

    cm_unit #(.COMBINING(COMBINING)) u_unit (
        .control_i   (control_q),
        .a_i         (operands[32*Operands*s+:32]),
        .b_i         (operands[32*(Operands*s+1)+:32]),
        .c_i         (operands[32*(Operands*s+Operands-1)+:32]),
        .sbox_index_o(sbox_indices_o[8*s+:8]),
        .sbox_entry_i(sbox_entries_i[32*s+:32]),
        .result_o    (result)
    );
    assign dests[5*s+:5] = dest_q;
    assign results[32*s+:32] = memory_q[s] ? loaded : result;

    if (s < Multipliers) begin : g_multiplier
      logic modular_q;
      logic [14:0] stages_q;

      always_ff @(posedge clk_i) begin
        modular_q <= modular;
        stages_q <= rst_ni ? {stages_q[9:0], advance && multiply ? dest : 5'd0} : 15'd0;
      end
      cm_multiplier u_multiplier (
          .clk_i,
          .modular_i(modular_q),
          .a_i      (operands[32*Operands*s+:32]),
          .b_i      (operands[32*(Operands*s+1)+:32]),
          .result_o (results[32*(WIDTH+s)+:32])
      );
      assign pending[10*s+:10] = stages_q[9:0];
      assign dests[5*(WIDTH+s)+:5] = stages_q[14:10];
    end
  end

  // ---- The memory port and the branch unit, which any one slot may use

  logic [20:0] access, access_q;
  logic [PC_BITS+1:0] branch;
  logic [PC_BITS-1:0] execute_pc_q, taken_pc_q, fall_pc_q;
  logic [31:0] base, stored, left, right;
  logic [1:0] condition_q;
  logic done_q, execute_hit_q, taken;

  always_comb begin
    {access, branch, base, stored, left, right} = '0;
    for (int s = 0; s < WIDTH; s++) begin
      access |= {21{is_memory[s]}} & {bundle_q[32*s+26+:5], bundle_q[32*s+:16]};
      branch |= {(PC_BITS + 2) {is_branch[s]}} & {bundle_q[32*s+26+:2], bundle_q[32*s+:PC_BITS]};
      {stored, base} |= {64{memory_q[s]}} & operands[32*Operands*s+:64];
      {right, left} |= {64{branch_q[s]}} & operands[32*Operands*s+:64];
    end
  end

  always_ff @(posedge clk_i) begin
    execute_valid_q <= advance;
    done_q <= |is_done;
    memory_q <= is_memory;
    branch_q <= is_branch;
    access_q <= access;
    condition_q <= branch[PC_BITS+:2];
    execute_pc_q <= decode_pc_q;
    execute_hit_q <= decode_hit_q;
    taken_pc_q <= decode_pc_q + branch[PC_BITS-1:0];
    fall_pc_q <= decode_pc_q + PC_BITS'(WIDTH);
  end

  cm_memory_port u_memory_port (
      .valid_i   (execute_valid_q),
      .opcode_i  (access_q[20:16]),
      .constant_i(access_q[15:0]),
      .base_i    (base),
      .value_i   (stored),
      .address_o,
      .data_lanes_o,
      .result_lanes_o,
      .write_o,
      .data_i,
      .request_i,
      .loaded_o  (loaded)
  );

  // A branch to the next bundle counts as not taken.
  assign taken = |branch_q && taken_pc_q != fall_pc_q &&
      (condition_q[1] ? left < right : left == right) != condition_q[0];
  assign redirect = execute_valid_q && taken != execute_hit_q;
  assign next_pc = execute_hit_q ? fall_pc_q : taken_pc_q;
  assign finish = execute_valid_q && done_q;

  cm_target_buffer #(
      .ENTRIES(TARGETS),
      .PC_BITS(PC_BITS)
  ) u_targets (
      .clk_i,
      .clear_i        (start_i),
      .pc_i           (pc_q),
      .hit_o          (hit),
      .target_o       (target),
      .insert_i       (redirect && !execute_hit_q),
      .insert_pc_i    (execute_pc_q),
      .insert_target_i(taken_pc_q)
  );

  // ---- Write back

  always_ff @(posedge clk_i) begin
    dests_q   <= dests;
    results_q <= results;
    // An idle pipeline has a write port to spare for the request's length.
    if (start_i) begin
      dests_q[4:0] <= 5'd1;
      results_q[31:0] <= length_i;
    end
    done_o <= finish;
  end
endmodule
