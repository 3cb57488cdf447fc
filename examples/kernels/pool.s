# A 2 x 2 max pool, one row of results at a time, and then each channel's sum over all results.

.equ H, 8
.equ W, 12
.equ C, 20

.input  x, int8, [H, W, C], scale=0.5, zero_point=6
.output pooled, int8, [H / 2, W / 2, C], scale=0.5, zero_point=6
.output sums, int8, [C], scale=16, zero_point=-5
.block  summing, reduce, src_zero=6, scale=0.03125, dst_zero=-5
.buffer picture, int8, [H, W, C]
.buffer results, int8, [H / 2, W / 2, C]
.buffer totals, int8, [1, 1, C]
.reg base, left, outside, source, result

  li base, summing
  pload.far p1, base
  li left, H / 2
next:
  load dst=picture[0:2] + source, src=x + outside
  sync from=load, to=vector
  vreduce kind=max, dst=results[0] + result, src=picture + source, window=[2, 2],
          src_strides=[2 * stride(picture, 1), 1],
          window_strides=[stride(picture), stride(picture, 1)]
  addi outside, outside, 2 * stride(x)
  addi source, source, 2 * stride(picture)
  addi result, result, stride(results)
  loop left, next

  vreduce kind=sum, dst=totals, src=results, params=p1
  sync from=vector, to=store
  store dst=pooled, src=results
  store dst=sums, src=totals
  halt
