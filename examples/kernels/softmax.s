# The softmax of each row of floats, a few rows at a time, in two buffers that take turns.

.equ ROWS, 24
.equ N, 50
.equ TILE, 4
.assert ROWS % TILE == 0

.input  x, float32, [ROWS, N]
.output y, float32, [ROWS, N]
.buffer tiles, float32, [2, TILE, N]
.buffer each, float32, [TILE, 1]      # a value for each row
.reg left, row, turn, other

# Combines each row into one value, and then that value with each of the row's elements.
.macro along_rows how, apply, tile
  vreduce kind=how, dst=each, src=tile
  apply dst=tile, src=tile, src2=each
.endm

  signal from=store, to=load          # both buffers start free
  signal from=store, to=load
  li left, ROWS / TILE
  li other, stride(tiles)
next:
  wait from=store, to=load
  load dst=tiles[0] + turn, src=x + row
  sync from=load, to=vector
  along_rows max, vsub, tiles[0] + turn
  vexp dst=tiles[0] + turn, src=tiles[0] + turn
  along_rows sum, vdiv, tiles[0] + turn
  sync from=vector, to=store
  store dst=y + row, src=tiles[0] + turn
  signal from=store, to=load
  addi row, row, TILE * stride(x)
  sub turn, other, turn
  loop left, next
  halt
