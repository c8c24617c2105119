# TensorFlow 2.10 brings no CUDA of its own. XLA also needs ptxas: for that, write just `cuda: 11.2`.
cuda:
  version: 11.2
  components: [cudart]     # before 12, this gives all the libraries
cudnn: 8.1
python: 3.10
pip: [tensorflow==2.10.*, numpy<2]
