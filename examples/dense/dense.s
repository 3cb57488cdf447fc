# A quantized fully connected layer with a bias and a ReLU, in tiles of 64 rows.
# make_dense.py writes its constants, and the model that it equals:
#
#   tilesim check dense.s --against dense.onnx

.equ M, 300                     # rows
.equ K, 100                     # input channels
.equ N, 40                      # output channels
.equ TILE, 64
.equ FULL, M / TILE
.equ REST, M - FULL * TILE      # the rows of the last, shorter tile

.input  x, int8, [M, K], scale=0.05, zero_point=5
.output y, int8, [M, N], scale=0.17, zero_point=-3
# The limits are codes, so a ReLU is a minimum at the output's zero point.
.block  rescale, matrix, src_zero=5, scale=0.0008823529527132693, dst_zero=-3, min=-3
.data w                         # int8 [N, K]
  .incbin "w.bin"
.data bias                      # int32 [N], in units of x's scale times w's
  .incbin "bias.bin"
.buffer w_tile, N * padded(K)
.buffer bias_tile, N * 4
.buffer x_tile, TILE * padded(K)
.buffer y_tile, TILE * padded(N)

  li r1, rescale
  pload.near p1, r1, 0, bytes=28
  load dst=w_tile, src=w, shape=[N, K]
  load dst=bias_tile, src=bias, shape=[N], type=int32
  li r2, FULL
next:
  load dst=x_tile, src=x + r3, shape=[TILE, K]
  signal from=load, to=matrix
  wait from=load, to=matrix
  mconv dst=y_tile, src=x_tile, weights=w_tile, bias=bias_tile, shape=[TILE, N],
        src_shape=[TILE, K], params=p1
  signal from=matrix, to=store
  wait from=matrix, to=store
  store dst=y + r4, src=y_tile, shape=[TILE, N]
  signal from=store, to=load    # both tiles are free again
  wait from=store, to=load
  addi r3, r3, TILE * K
  addi r4, r4, TILE * N
  loop r2, next

  # Shapes are constants, so the last tile has instructions of its own.
  load dst=x_tile, src=x + r3, shape=[REST, K]
  signal from=load, to=matrix
  wait from=load, to=matrix
  mconv dst=y_tile, src=x_tile, weights=w_tile, bias=bias_tile, shape=[REST, N],
        src_shape=[REST, K], params=p1
  signal from=matrix, to=store
  wait from=matrix, to=store
  store dst=y + r4, src=y_tile, shape=[REST, N]
  halt
