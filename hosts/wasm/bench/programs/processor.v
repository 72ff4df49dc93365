// A small accumulator machine with a register file, for Yosys to synthesise.
module processor #(parameter WIDTH = 8) (
    input clock, reset,
    input [7:0] instruction,
    input [WIDTH-1:0] data,
    output reg [WIDTH-1:0] accumulator, counter
);
    reg [WIDTH-1:0] registers [0:7];
    wire [WIDTH-1:0] operand = instruction[3] ? data : registers[instruction[2:0]];

    always @(posedge clock)
        if (reset) begin
            accumulator <= 0;
            counter <= 0;
        end else begin
            counter <= counter + 1;
            case (instruction[7:4])
                0: accumulator <= operand;
                1: accumulator <= accumulator + operand;
                2: accumulator <= accumulator - operand;
                3: accumulator <= accumulator * operand;
                4: accumulator <= accumulator & operand;
                5: accumulator <= accumulator ^ operand;
                6: accumulator <= accumulator << operand[4:0];
                7: accumulator <= accumulator >> operand[4:0];
                8: registers[instruction[2:0]] <= accumulator;
                9: if (accumulator < operand) counter <= data;
                default: counter <= operand;
            endcase
        end
endmodule
