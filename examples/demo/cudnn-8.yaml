cuda:
  version: 12.4
  components: [nvcc, cudart]
cudnn: 8.9
compiler: gcc 12
