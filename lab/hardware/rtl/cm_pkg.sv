// Codes shared by the CryptoManiac's modules. The instructions' are those of cryptomaniac.isa.
package cm_pkg;
  localparam logic [3:0] OpNop = 4'd0;
  localparam logic [3:0] OpXor = 4'd1;
  localparam logic [3:0] OpAnd = 4'd2;
  localparam logic [3:0] OpInc = 4'd3;
  localparam logic [3:0] OpSext = 4'd4;
  localparam logic [3:0] OpAdd = 4'd5;
  localparam logic [3:0] OpSub = 4'd6;
  localparam logic [3:0] OpRol = 4'd7;
  localparam logic [3:0] OpRor = 4'd8;
  localparam logic [3:0] OpRoli = 4'd9;
  localparam logic [3:0] OpSbox = 4'd10;
  localparam logic [3:0] OpXbox = 4'd11;
  localparam logic [3:0] OpMul = 4'd12;
  localparam logic [3:0] OpMulmod = 4'd13;

  // The top two bits of a word address on an element's host port.
  localparam logic [1:0] SpaceData = 2'd0;
  localparam logic [1:0] SpaceSbox = 2'd1;
  localparam logic [1:0] SpaceCode = 2'd2;
  localparam logic [1:0] SpaceHandlers = 2'd3;

  // What a functional unit does in one cycle. Each group of flags is one-hot.
  typedef struct packed {
    logic [4:0] early;      // pass, xor, and, inc, sext
    logic       pass;
    logic       add;
    logic       rotate;
    logic       sbox;
    logic       xbox;
    logic       subtract;
    logic       right;
    logic       middle_c;   // the short operation is second, so its operand is the third
    logic [4:0] late;       // as `early`
  } unit_control_t;
  localparam int UnitControlBits = 18;
endpackage
