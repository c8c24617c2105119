# The wheel on PyPI carries CUDA 10.2, which serves GPUs up to sm_75. For later ones, write
#   pip: [--extra-index-url https://download.pytorch.org/whl/cu113, torch==1.12.1+cu113, numpy<2]
python: 3.10
pip: [torch==1.12.1, numpy<2]
