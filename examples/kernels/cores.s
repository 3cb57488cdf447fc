# y = max(|x[0]|, |x[1]|) on two cores. Each takes the magnitudes of one row, and core 1 hands its
# own to core 0 through memory.

.cores 2
.equ N, 1024
.input  x, int8, [2, N]
.output y, int8, [N]
.buffer handed, N, space=memory
.buffer own, N                        # each core has these two in its own scratchpad
.buffer other, N

  coreid r1
  li r2, N
  mul r2, r2, r1
  load dst=own, src=x + r2, shape=[N]
  signal from=load, to=vector
  wait from=load, to=vector
  vabs dst=own, src=own, shape=[N]
  beq r1, r0, gather

  signal from=vector, to=store        # core 1
  wait from=vector, to=store
  store dst=handed, src=own, shape=[N]
  signal.core from=store, to=load, core=0
  halt

gather:                               # core 0
  wait.core from=store, to=load, core=1
  load dst=other, src=handed, shape=[N]
  signal from=load, to=vector
  wait from=load, to=vector
  vmax dst=own, src=own, src2=other, shape=[N]
  signal from=vector, to=store
  wait from=vector, to=store
  store dst=y, src=own, shape=[N]
  halt
