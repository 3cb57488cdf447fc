# What the placement of its operands does to an add. Run it with -c ascend-vector: each row of the
# report is one instruction, and docs/validation.md compares them with measurements.
# There, a step covers 256 bytes, which is 8 of the 16 banks, and a section has 0x10000 bytes.

.buffer all, 0x24000

.operator clear
  vfill all, 0, [0x24000]

.operator apart                     # the sources are half a round of the banks apart
  vadd 0x20000, 0, 0x10100, [4096], type=float32
.operator sources_collide
  vadd 0x10000, 0, 0x4000, [4096], type=float32
.operator collide_across_sections   # a bank has one way out, whichever section the line is in
  vadd 0x14100, 0, 0x10000, [4096], type=float32
.operator write_held_back           # it would meet src, but not a step later
  vadd 0x4000, 0, 0x10100, [4096], type=float32
.operator write_collides            # shifted by a line, it meets src either way
  vadd 0x4020, 0, 0x10100, [4096], type=float32
.operator in_place
  vadd 0x10100, 0, 0x10100, [4096], type=float32
.operator broadcast_collides        # one line of src for each step, from every bank in turn
  vadd 0x10100, 0, 0x10100, [64, 8, 8], type=float32, src_strides=[32, 0, 4]
.operator broadcast_apart
  vadd 0x10100, 0, 0x10100, [64, 8, 8], type=float32, src_strides=[256, 0, 4]

.operator half_4096                 # buffers that follow each other collide
  vadd 0x4000, 0, 0x2000, [4096], type=float16
.operator half_16384
  vadd 0x10000, 0, 0x8000, [16384], type=float16
.operator half_16256                # unless they have an odd number of steps
  vadd 0x10000, 0, 0x7f00, [16256], type=float16

.operator end
  halt
