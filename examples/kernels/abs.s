# y = |x| for 16 pixels of 15 channels, from one quantization to another.
# docs/design/timing.md works out its 122 cycles.

.input  x, int8, [16, 15], scale=0.25, zero_point=5
.output y, int8, [16, 15], scale=0.5
.block  rescale, abs, src_zero=5, scale=0.5     # 0.25 / 0.5
.buffer tile, 16 * padded(15)                   # each pixel takes whole lines

  li r1, rescale
  pload.near p1, r1, 0, bytes=24
  load dst=tile, src=x, shape=[16, 15]
  signal from=load, to=vector

  wait from=load, to=vector
  vabs dst=tile, src=tile, shape=[16, 15], params=p1
  signal from=vector, to=store

  wait from=vector, to=store
  store dst=y, src=tile, shape=[16, 15]
  halt
