.input  x, int8, [256, 15], scale=0.25, zero_point=4
.output y, int8, [256, 15], scale=0.5, zero_point=-100
.block  rescale, abs, src_zero=4, scale=0.5, dst_zero=-100
.buffer tile, int8, [256, 15]

  li r1, rescale
  pload.near p1, r1, 0, bytes=24
  load dst=tile, src=x
  sync from=load, to=vector
  vabs dst=tile, src=tile, params=p1
  sync from=vector, to=store
  store dst=y, src=tile
  halt
