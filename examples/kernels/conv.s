# A 3 x 3 convolution of a small picture with two filters, a blur and an edge detector, each with
# its own bias and scale. Then the largest value of each result.

.input  picture, int8, [6, 6, 3]
.output features, int8, [6, 6, 2]
.output peaks, int8, [2]

.data filters                         # for each filter: window rows, window columns, channels
  .values int8, [1, 1, 1, 1, 1, 1, 1, 1, 1,
                 1, 1, 1, 1, 1, 1, 1, 1, 1,
                 1, 1, 1, 1, 1, 1, 1, 1, 1]
  .values int8, [-1, -1, -1, 0, 0, 0, 1, 1, 1,
                 -1, -1, -1, 0, 0, 0, 1, 1, 1,
                 -1, -1, -1, 0, 0, 0, 1, 1, 1]
.data biases
  .values int32, [0, 2]
.data factors
  .scales [0.037037, 0.5]

.buffer image, 6 * 6 * padded(3)
.buffer weights, 2 * padded(27)       # a filter is one padded row
.buffer bias, 2 * 4
.buffer scales, 2 * 8
.buffer result, 6 * 6 * padded(2)
.buffer largest, 2

.operator convolution
  load dst=weights, src=filters, shape=[2, 27]
  load dst=bias, src=biases, shape=[2], type=int32
  load dst=scales, src=factors, shape=[2], type=int64
  load dst=image, src=picture, shape=[6, 6, 3]
  signal from=load, to=matrix
  wait from=load, to=matrix
  mconv dst=result, src=image, weights=weights, shape=[6, 6, 2], src_shape=[6, 6, 3],
        window=[3, 3], pad=[1, 1], bias=bias, scales=scales
  signal from=matrix, to=store
  signal from=matrix, to=vector
  wait from=matrix, to=store
  store dst=features, src=result, shape=[6, 6, 2]

.operator maximum
  wait from=matrix, to=vector
  vreduce kind=max, dst=largest, src=result, shape=[2], src_strides=[1],
          window=[36], window_strides=[padded(2)]
  signal from=vector, to=store
  wait from=vector, to=store
  store dst=peaks, src=largest, shape=[2]
  halt
