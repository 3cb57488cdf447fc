// Loads the images of `tilesim run --vectors`, from the folder in which it is run, and prints the
// bytes of memory that the program has to produce. The sizes are in the first line of
// instructions.jsonl.
module images;
  parameter CODE_WORDS = 1;
  parameter MEMORY_BYTES = 1;

  reg [31:0] code[0:CODE_WORDS-1];
  reg [7:0] given[0:MEMORY_BYTES-1];
  reg [7:0] given_mask[0:MEMORY_BYTES-1];
  reg [7:0] wanted[0:MEMORY_BYTES-1];
  reg [7:0] wanted_mask[0:MEMORY_BYTES-1];
  integer at;

  initial begin
    $readmemh("program.hex", code);
    $readmemh("memory_before.hex", given);
    $readmemh("memory_before_mask.hex", given_mask);
    $readmemh("memory_after.hex", wanted);
    $readmemh("memory_after_mask.hex", wanted_mask);

    $display("first word %h, last word %h", code[0], code[CODE_WORDS-1]);
    for (at = 0; at < MEMORY_BYTES; at = at + 1) begin
      if (wanted_mask[at] !== 0 && (given_mask[at] !== 8'hff || given[at] !== wanted[at]))
        $display("%h: %h", at, wanted[at]);
    end
  end
endmodule
