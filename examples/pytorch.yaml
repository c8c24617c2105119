# Current PyTorch brings CUDA and cuDNN as wheels, which then are the pins.
# To compile extensions, add `cuda` with the release that `envrun info` shows.
python: 3.10
pip: [torch, numpy]
