# SubdivNet (github.com/lzhengning/SubdivNet), on Jittor.
cuda: 12.4
cudnn: 8.9          # Jittor 1.3 asks for libraries that cuDNN 9 no longer has
compiler: gcc 11
python: 3.10
pip: [jittor==1.3.11.0, numpy<2, -r requirements.txt]
