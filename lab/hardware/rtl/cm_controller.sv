// Moves requests from the input queue to the elements and the keystore, and results to the output
// queue, a word a cycle and one transfer at a time. docs/papers/cryptomaniac.md gives the formats.
module cm_controller #(
    parameter int ELEMENTS = 4,
    parameter int SESSION_BITS = 4,
    parameter int CONTEXT_BITS = 12,  // a context has up to 2^CONTEXT_BITS words
    parameter int PACKET_BYTES = 4096
) (
    input  logic                   clk_i,
    input  logic                   rst_ni,
    input  logic                   in_valid_i,
    output logic                   in_ready_o,
    input  logic [           31:0] in_word_i,
    output logic                   out_valid_o,
    input  logic                   out_ready_i,
    output logic [           31:0] out_word_o,
    // The keystore.
    output logic [           15:0] key_address_o,
    output logic                   key_write_o,
    output logic [           31:0] key_word_o,
    input  logic [           31:0] key_word_i,
    // The elements. What follows `selected_o` concerns the one that it names.
    input  logic [   ELEMENTS-1:0] busy_i,
    output logic [   ELEMENTS-1:0] selected_o,
    output logic                   start_o,
    output logic                   decrypt_o,
    output logic [           31:0] length_o,
    output logic                   host_write_o,
    output logic [           15:0] host_address_o,
    output logic [           31:0] host_word_o,
    input  logic [           31:0] host_word_i,
    output logic                   packet_write_o,
    output logic [           15:0] packet_address_o,
    input  logic [           31:0] packet_word_i
);
  localparam logic [3:0] Create = 4'd0, Delete = 4'd1, Encrypt = 4'd2, Decrypt = 4'd3;
  localparam logic [3:0] Load = 4'd4, Redirect = 4'd5;
  localparam logic [3:0] Served = 4'd0, NoSession = 4'd1, TooLong = 4'd2, Malformed = 4'd3;

  localparam logic [3:0] Idle = 4'd0, Payload = 4'd1, Segment = 4'd2, Copy = 4'd3, Start = 4'd4;
  localparam logic [3:0] Wipe = 4'd5, ReplyTag = 4'd6, ReplyLength = 4'd7, ReplyData = 4'd8;

  localparam int Sessions = 1 << SESSION_BITS;
  localparam int ContextWords = 1 << CONTEXT_BITS;

  logic [3:0] state_q, status_q, status;
  // The request at the head of the queue, once `headers_q` is 2.
  logic [1:0] headers_q;
  logic [15:0] tag_q, subject_q, length_q;
  logic [3:0] operation_q;
  logic [7:0] element_q;
  // The transfer under way: for the request at the head, or else for an element that has finished.
  logic finishing_q, warm_q;
  logic [15:0] count_q, place_q, reply_tag, reply_length;
  logic [12:0] left_q;
  logic [CONTEXT_BITS:0] cursor_q;
  logic [SESSION_BITS-1:0] session, moving_session;
  logic [Sessions-1:0] created_q;
  // What each element is working on, from dispatch until its result is out.
  logic [ELEMENTS-1:0] taken_q, decrypting_q, finished, holder, choice, named, forget;
  logic [ELEMENTS*16-1:0] tags_q, lengths_q;
  logic [ELEMENTS*SESSION_BITS-1:0] sessions_q;
  logic [7:0] number;
  logic ciphers, to_element, may_begin, begins, in_words_left, wanted, storing;

  assign session = subject_q[SESSION_BITS-1:0];
  assign ciphers = operation_q == Encrypt || operation_q == Decrypt;
  assign to_element = operation_q == Load || operation_q == Redirect;
  assign named = ELEMENTS'(1) << element_q;
  assign finished = taken_q & ~busy_i;

  always_comb begin
    if (operation_q > Redirect || to_element && named == '0) status = Malformed;
    else if (to_element) status = Served;
    else if (32'(subject_q) >= Sessions || operation_q != Create && !created_q[session])
      status = NoSession;
    else if (32'(length_q) > (ciphers ? PACKET_BYTES : 4 * ContextWords)) status = TooLong;
    else status = Served;
  end

  // Requests begin in order, and those of one session run one at a time.
  assign may_begin = status != Served ||
      (to_element ? (named & taken_q) == '0 : (holder & taken_q) == '0 && (!ciphers || |choice));
  assign begins = state_q == Idle && finished == '0 && headers_q == 2'd2 && may_begin;
  assign forget = !begins || status != Served || ciphers ? '0 : to_element ? named : holder;

  cm_scheduler #(
      .ELEMENTS    (ELEMENTS),
      .SESSION_BITS(SESSION_BITS)
  ) u_scheduler (
      .clk_i,
      .rst_ni,
      .free_i    (~taken_q),
      .session_i (session),
      .holder_o  (holder),
      .choice_o  (choice),
      .dispatch_i(begins && ciphers && status == Served),
      .forget_i  (forget)
  );

  always_comb begin
    {number, reply_tag, reply_length, moving_session} = {8'd0, tag_q, 16'd0, session};
    for (int e = 0; e < ELEMENTS; e++) begin
      if (selected_o[e]) number = 8'(e);
      if (selected_o[e] && finishing_q) begin
        reply_tag = tags_q[16*e+:16];
        reply_length = lengths_q[16*e+:16];
        moving_session = sessions_q[SESSION_BITS*e+:SESSION_BITS];
      end
    end
  end

  assign decrypt_o = |(decrypting_q & selected_o);
  assign length_o = {16'd0, length_q};
  assign start_o = state_q == Start;
  assign in_words_left = {count_q, 2'd0} < {2'd0, length_q};
  assign in_ready_o = state_q == Payload ? in_words_left : headers_q != 2'd2;
  assign storing = state_q == Payload && in_words_left && in_valid_i && status_q == Served;
  assign packet_write_o = storing && ciphers;
  assign packet_address_o = count_q;

  // A segment's header says whether it is saved, and in which directions it is loaded.
  assign wanted = (decrypt_o ? key_word_i[29] : key_word_i[30]) && (!finishing_q || key_word_i[31]);
  assign key_address_o = 16'({moving_session, cursor_q[CONTEXT_BITS-1:0]});
  assign key_write_o = storing && operation_q == Create ||
      (state_q == Wipe || state_q == Copy && finishing_q) && !cursor_q[CONTEXT_BITS];
  assign key_word_o = state_q == Wipe ? 32'd0 : state_q == Copy ? host_word_i : in_word_i;
  assign host_write_o = storing && to_element || state_q == Copy && !finishing_q;
  assign host_address_o = place_q;
  assign host_word_o = state_q == Copy ? key_word_i : in_word_i;

  assign out_valid_o = state_q == ReplyTag || state_q == ReplyLength || state_q == ReplyData;
  always_comb begin
    if (state_q == ReplyTag) out_word_o = {status_q, 4'd0, number, reply_tag};
    else if (state_q == ReplyLength) out_word_o = {16'd0, reply_length};
    // The bytes after the end of a result are left from another session's.
    else if (count_q == reply_length >> 2)
      out_word_o = packet_word_i & ~(32'hffff_ffff << {reply_length[1:0], 3'd0});
    else out_word_o = packet_word_i;
  end

  always_ff @(posedge clk_i) begin
    if (headers_q != 2'd2 && in_valid_i) begin
      headers_q <= headers_q + 2'd1;
      if (headers_q == 2'd0) {operation_q, element_q, tag_q} <= {in_word_i[31:28], in_word_i[23:0]};
      else {subject_q, length_q} <= in_word_i;
    end

    case (state_q)
      Idle: begin
        {count_q, cursor_q} <= '0;
        finishing_q <= |finished;
        if (|finished) begin
          selected_o <= finished & ~(finished - 1'b1);
          status_q <= Served;
          state_q <= Segment;
        end else if (begins) begin
          selected_o <= status != Served ? '0 : ciphers ? choice : to_element ? named : '0;
          warm_q <= choice == holder && |(decrypting_q & holder) == (operation_q == Decrypt);
          place_q <= operation_q == Redirect ? {cm_pkg::SpaceHandlers, 14'd0} : subject_q;
          status_q <= status;
          state_q <= Payload;
        end
      end
      Payload: begin
        if (in_words_left) begin
          if (in_valid_i) begin
            count_q <= count_q + 16'd1;
            place_q <= place_q + 16'd1;
            if (operation_q == Create) cursor_q <= cursor_q + 1'b1;
          end
        end else if (status_q != Served || to_element) begin
          state_q <= ReplyTag;
        end else if (ciphers) begin
          decrypting_q <= decrypting_q & ~selected_o | (operation_q == Decrypt ? selected_o : '0);
          state_q <= warm_q ? Start : Segment;
        end else begin
          created_q[session] <= operation_q != Delete;
          state_q <= Wipe;
        end
      end
      // Clears the rest of a context, which also ends its list of segments.
      Wipe: begin
        cursor_q <= cursor_q + 1'b1;
        if (cursor_q[CONTEXT_BITS]) state_q <= ReplyTag;
      end
      Segment: begin
        {left_q, place_q} <= key_word_i[28:0];
        if (cursor_q[CONTEXT_BITS] || key_word_i[28:16] == 13'd0 ||
            32'(cursor_q) + 32'(key_word_i[28:16]) >= ContextWords) begin
          state_q <= finishing_q ? ReplyTag : Start;
        end else if (wanted) begin
          cursor_q <= cursor_q + 1'b1;
          state_q  <= Copy;
        end else begin
          cursor_q <= cursor_q + (CONTEXT_BITS + 1)'(key_word_i[28:16]) + 1'b1;
        end
      end
      Copy: begin
        cursor_q <= cursor_q + 1'b1;
        place_q  <= place_q + 16'd1;
        left_q   <= left_q - 13'd1;
        if (left_q == 13'd1) state_q <= Segment;
      end
      Start: begin
        for (int e = 0; e < ELEMENTS; e++) begin
          if (selected_o[e]) begin
            tags_q[16*e+:16] <= tag_q;
            lengths_q[16*e+:16] <= length_q;
            sessions_q[SESSION_BITS*e+:SESSION_BITS] <= session;
          end
        end
        taken_q   <= taken_q | selected_o;
        headers_q <= 2'd0;
        state_q   <= Idle;
      end
      ReplyTag: if (out_ready_i) state_q <= ReplyLength;
      default: begin
        if (out_ready_i) begin
          if (state_q == ReplyData) count_q <= count_q + 16'd1;
          state_q <= ReplyData;
          if (state_q == ReplyData ? {count_q + 16'd1, 2'd0} >= {2'd0, reply_length} :
              reply_length == 16'd0) begin
            if (finishing_q) taken_q <= taken_q & ~selected_o;
            else headers_q <= 2'd0;
            state_q <= Idle;
          end
        end
      end
    endcase

    if (!rst_ni) begin
      state_q <= Idle;
      headers_q <= 2'd0;
      {created_q, taken_q, decrypting_q, selected_o} <= '0;
    end
  end
endmodule
