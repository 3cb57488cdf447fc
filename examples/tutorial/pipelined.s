.equ PARTS, 2
.equ PART, 256 * 15 / PARTS
.input  x, int8, [256, 15], scale=0.25, zero_point=4
.output y, int8, [256, 15], scale=0.5, zero_point=-100
.block  rescale, abs, src_zero=4, scale=0.5, dst_zero=-100
.buffer tiles, int8, [PARTS, PART]

  li r1, rescale
  pload.near p1, r1, 0, bytes=24
.rept PARTS, i
  load dst=tiles[i], src=x + i * PART
  sync from=load, to=vector
  vabs dst=tiles[i], src=tiles[i], params=p1
  sync from=vector, to=store
  store dst=y + i * PART, src=tiles[i]
.endr
  halt
