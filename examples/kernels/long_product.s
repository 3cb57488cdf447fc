# A quantized matrix product whose depth is taken in pieces. The sums wait in `partial` between them.

.equ M, 20
.equ K, 96
.equ N, 24
.equ PIECE, 32
.assert K % PIECE == 0

.input  a, int8, [M, K], scale=0.5, zero_point=3
.input  b, int8, [N, K], scale=0.25
.output y, int8, [M, N], scale=128, zero_point=-7
.block  rescale, matrix, src_zero=3, scale=0.0009765625, dst_zero=-7
.buffer left, int8, [2, M, PIECE]
.buffer right, int8, [2, N, PIECE]
.buffer partial, M * N * 4
.buffer result, int8, [M, N]

.macro piece i, first, last
  .if i >= 2
    wait from=matrix, to=load         # for the product that has read these buffers
  .endif
  load dst=left[i % 2], src=a[:, i * PIECE:(i + 1) * PIECE]
  load dst=right[i % 2], src=b[:, i * PIECE:(i + 1) * PIECE]
  sync from=load, to=matrix
  mconv dst=result, src=left[i % 2], weights=right[i % 2], params=p1,
        acc=partial, start=first, finish=last
  signal from=matrix, to=load
.endm

  li r1, rescale
  pload.near p1, r1, 0
  piece 0, true, false
.rept K / PIECE - 2, i
  piece i + 1, false, false
.endr
  piece K / PIECE - 1, false, true
  sync from=matrix, to=store
  store dst=y, src=result
  halt
