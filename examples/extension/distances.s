# How far each of 8 codes of 384 bits is from a query, up to 200 bits.

.extension hamming

.input  codes, uint8, [8, 48]
.input  query, uint8, [48]
.output distances, int16, [8]
.block  capped, vhamming, limit=200
.buffer strings, 8 * 48
.buffer wanted, 48
.buffer results, 8 * 2

  li r1, capped
  pload.near p1, r1, 0, bytes=4
  load dst=strings, src=codes, shape=[8 * 48]
  load dst=wanted, src=query, shape=[48]
  signal from=load, to=vector

  wait from=load, to=vector
  vhamming dst=results, src=strings, src2=wanted, shape=[8], length=48, params=p1,
           type=uint8, dst_type=int16, src_strides=[48], src2_strides=[0]
  signal from=vector, to=store

  wait from=vector, to=store
  store dst=distances, src=results, shape=[8]
  halt
