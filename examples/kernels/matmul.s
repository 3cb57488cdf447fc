# y = x times the transpose of w, in blocks of 32 rows, with int32 results.
# Two pairs of buffers take turns, so that loads, products and stores overlap.

.equ ROWS, 32
.equ DEPTH, 64
.equ UNITS, 16
.equ BLOCKS, 8
.equ IN_BYTES, ROWS * padded(DEPTH)
.equ OUT_BYTES, ROWS * padded(UNITS * 4)

.input  x, int8, [BLOCKS * ROWS, DEPTH]
.input  w, int8, [UNITS, DEPTH]
.output y, int32, [BLOCKS * ROWS, UNITS]
.buffer weights, UNITS * padded(DEPTH)
.buffer inputs, 2 * IN_BYTES
.buffer results, 2 * OUT_BYTES

  load dst=weights, src=w, shape=[UNITS, DEPTH]
  signal from=matrix, to=load         # both input buffers start free
  signal from=matrix, to=load
  signal from=store, to=matrix        # and so do both result buffers
  signal from=store, to=matrix
  li r1, BLOCKS
  li r2, x
  li r3, y
  li r6, IN_BYTES                     # r4 and r5 flip between 0 and these
  li r7, OUT_BYTES

block:
  wait from=matrix, to=load
  load dst=inputs + r4, src=r2, shape=[ROWS, DEPTH]
  signal from=load, to=matrix

  wait from=load, to=matrix
  wait from=store, to=matrix
  mconv dst=results + r5, src=inputs + r4, weights=weights,
        shape=[ROWS, UNITS], src_shape=[ROWS, DEPTH], dst_type=int32
  signal from=matrix, to=load
  signal from=matrix, to=store

  wait from=matrix, to=store
  store dst=r3, src=results + r5, shape=[ROWS, UNITS], type=int32
  signal from=store, to=matrix

  addi r2, r2, ROWS * DEPTH
  addi r3, r3, ROWS * UNITS * 4
  sub r4, r6, r4
  sub r5, r7, r5
  loop r1, block
  halt
