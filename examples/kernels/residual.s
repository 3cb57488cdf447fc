# A 3 x 3 depthwise convolution whose input is added to its result, in bands of rows. The first and
# the last band each lack one row of input, which the convolution takes as padding.

.equ H, 12
.equ W, 10
.equ C, 8
.equ BAND, 4
.assert H % BAND == 0, "the bands must divide the picture"

.input  x, int8, [H, W, C], scale=0.5, zero_point=-2
.output y, int8, [H, W, C], scale=1, zero_point=3
.block  filtering, matrix, src_zero=-2, scale=0.0625, dst_zero=1
.block  adding, binary, src_zero=1, src2_zero=-2, src_scale=4, scale=0.5, dst_zero=3
.data   filters, int8, [3, 3, C]
.rept 9 * C, i
  .values int8, [(i * 5) % 11 - 5]
.endr
.buffer taps, int8, [3, 3, C]
.buffer picture, int8, [H, W, C]
.buffer result, int8, [H, W, C]
.reg base, filter=p1, sum=p2

.macro band first
  .equ top, max(first - 1, 0)
  .equ end, first + BAND
  mdepthwise dst=result[first:end], src=picture[top:min(end + 1, H)], weights=taps,
             pad=[top - first + 1, 1], params=filter
  sync from=matrix, to=vector
  vadd dst=result[first:end], src=result[first:end], src2=picture[first:end], params=sum
  sync from=vector, to=store
  store dst=y[first:end], src=result[first:end]
.endm

  li base, filtering
  pload.near filter, base, 0
  pload.near sum, base, adding - filtering
  load dst=taps, src=filters
  load dst=picture, src=x
  sync from=load, to=matrix
.rept H / BAND, i
  band i * BAND
.endr
  halt
