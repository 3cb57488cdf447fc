.input  x, int8, [256, 15], scale=0.25, zero_point=4
.output y, int8, [256, 15], scale=0.5, zero_point=-100
.block  rescale, abs, src_zero=4, scale=0.5, dst_zero=-100
.buffer tile, 256 * padded(15)

  li r1, rescale
  pload.near p1, r1, 0, bytes=24
  load dst=tile, src=x, shape=[256, 15]
  signal from=load, to=vector

  wait from=load, to=vector
  vabs dst=tile, src=tile, shape=[256, 15], params=p1
  signal from=vector, to=store

  wait from=vector, to=store
  store dst=y, src=tile, shape=[256, 15]
  halt
