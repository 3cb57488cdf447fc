.equ PARTS, 2
.equ PART, 256 * 15 / PARTS

.input  x, int8, [256, 15], scale=0.25, zero_point=4
.output y, int8, [256, 15], scale=0.5, zero_point=-100
.block  rescale, abs, src_zero=4, scale=0.5, dst_zero=-100
.buffer tile, PARTS * PART

  li r1, rescale
  pload.near p1, r1, 0, bytes=24
  li r2, PARTS
next:
  load dst=tile + r3, src=x + r3, shape=[PART]
  signal from=load, to=vector
  wait from=load, to=vector
  vabs dst=tile + r3, src=tile + r3, shape=[PART], params=p1
  signal from=vector, to=store
  wait from=vector, to=store
  store dst=y + r3, src=tile + r3, shape=[PART]
  addi r3, r3, PART
  loop r2, next
  halt
