cuda:
  version: 12.4
  components: [nvcc, cudart]
cudnn: 9.10
compiler: gcc 12
