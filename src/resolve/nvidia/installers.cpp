#include "resolve/nvidia/installers.hpp"

namespace envrun {
namespace {

// The checksums are those that the Spack project publishes in its cuda and cudnn packages.
// clang-format off
constexpr Installer installers[] = {
    {"cuda", "11.3.1", "", "cuda/11.3.1/local_installers/cuda_11.3.1_465.19.01_linux.run", "ad93ea98efced35855c58d3a0fc326377c60917cb3e8c017d3e6d88819bf2934"},
    {"cuda", "11.3.0", "", "cuda/11.3.0/local_installers/cuda_11.3.0_465.19.01_linux.run", "262da7f77db177b153a6b70b5812210f3f72f00eb608ab9cf2a4582328c4bf5c"},
    {"cuda", "11.2.2", "", "cuda/11.2.2/local_installers/cuda_11.2.2_460.32.03_linux.run", "0a2e477224af7f6003b49edfd2bfee07667a8148fe3627cfd2765f6ad72fa19d"},
    {"cuda", "11.2.1", "", "cuda/11.2.1/local_installers/cuda_11.2.1_460.32.03_linux.run", "1da98cb897cc5f58a7445a4a66ca4f6926867706cb3af58a669cdcd8dc3d17c8"},
    {"cuda", "11.2.0", "", "cuda/11.2.0/local_installers/cuda_11.2.0_460.27.04_linux.run", "9c50283241ac325d3085289ed9b9c170531369de41165ce271352d4a898cbdce"},
    {"cuda", "11.1.1", "", "cuda/11.1.1/local_installers/cuda_11.1.1_455.32.00_linux.run", "3eae6727086024925ebbcef3e9a45ad379d8490768fd00f9c2d8b6fd9cd8dd8f"},
    {"cuda", "11.1.0", "", "cuda/11.1.0/local_installers/cuda_11.1.0_455.23.05_linux.run", "858cbab091fde94556a249b9580fadff55a46eafbcb4d4a741d2dcd358ab94a5"},
    {"cuda", "11.0.3", "", "cuda/11.0.3/local_installers/cuda_11.0.3_450.51.06_linux.run", "b079c4e408adf88c3f1ffb8418a97dc4227c37935676b4bf4ca0beec6c328cc0"},
    {"cuda", "11.0.2", "", "cuda/11.0.2/local_installers/cuda_11.0.2_450.51.05_linux.run", "48247ada0e3f106051029ae8f70fbd0c238040f58b0880e55026374a959a69c1"},
    {"cuda", "10.2.89", "", "cuda/10.2/Prod/local_installers/cuda_10.2.89_440.33.01_linux.run", "560d07fdcf4a46717f2242948cd4f92c5f9b6fc7eae10dd996614da913d5ca11"},
    {"cuda", "10.1.243", "", "cuda/10.1/Prod/local_installers/cuda_10.1.243_418.87.00_linux.run", "e7c22dc21278eb1b82f34a60ad7640b41ad3943d929bebda3008b72536855d31"},
    {"cuda", "10.0.130", "", "cuda/10.0/Prod/local_installers/cuda_10.0.130_410.48_linux", "92351f0e4346694d0fcb4ea1539856c9eb82060c25654463bfd8574ec35ee39a"},
    {"cuda", "9.2.88", "", "cuda/9.2/Prod/local_installers/cuda_9.2.88_396.26_linux", "8d02cc2a82f35b456d447df463148ac4cc823891be8820948109ad6186f2667c"},
    {"cuda", "9.1.85", "", "cuda/9.1/Prod/local_installers/cuda_9.1.85_387.26_linux", "8496c72b16fee61889f9281449b5d633d0b358b46579175c275d85c9205fe953"},
    {"cuda", "9.0.176", "", "cuda/9.0/Prod/local_installers/cuda_9.0.176_384.81_linux-run", "96863423feaa50b5c1c5e1b9ec537ef7ba77576a3986652351ae43e66bcd080c"},
    {"cuda", "8.0.61", "", "cuda/8.0/Prod2/local_installers/cuda_8.0.61_375.26_linux-run", "9ceca9c2397f841024e03410bfd6eabfd72b384256fbed1c1e4834b5b0ce9dc4"},
    {"cuda", "8.0.44", "", "cuda/8.0/prod/local_installers/cuda_8.0.44_linux-run", "64dc4ab867261a0d690735c46d7cc9fc60d989da0d69dc04d1714e409cacbdf0"},
    {"cudnn", "8.4.0.27", "11.6", "redist/cudnn/v8.4.0/local_installers/11.6/cudnn-linux-x86_64-8.4.0.27_cuda11.6-archive.tar.xz", "d19bdafd9800c79d29e6f6fffa9f9e2c10d1132d6c2ff10b1593e057e74dd050"},
    {"cudnn", "8.4.0.27", "10.2", "redist/cudnn/v8.4.0/local_installers/10.2/cudnn-linux-x86_64-8.4.0.27_cuda10.2-archive.tar.xz", "14c5e3ca4258271996d1fd959c42d17c582ce4d9aff451f84524469e784fd154"},
    {"cudnn", "8.3.3.40", "11.5", "redist/cudnn/v8.3.3/local_installers/11.5/cudnn-linux-x86_64-8.3.3.40_cuda11.5-archive.tar.xz", "eabe96c75cf03ea4f5379894d914f1f8ae14ceab121989e84b0836d927fb7731"},
    {"cudnn", "8.3.3.40", "10.2", "redist/cudnn/v8.3.3/local_installers/10.2/cudnn-linux-x86_64-8.3.3.40_cuda10.2-archive.tar.xz", "d8554f2b32e6295d5fc8f3ac25e68f94058b018c801dab9c143e36812f8926ab"},
    {"cudnn", "8.3.2.44", "11.5", "redist/cudnn/v8.3.2/local_installers/11.5/cudnn-linux-x86_64-8.3.2.44_cuda11.5-archive.tar.xz", "5500953c08c5e5d1dddcfda234f9efbddcdbe43a53b26dc0a82c723fa170c457"},
    {"cudnn", "8.3.1.22", "11.5", "redist/cudnn/v8.3.1/local_installers/11.5/cudnn-linux-x86_64-8.3.1.22_cuda11.5-archive.tar.xz", "f5ff3c69b6a8a9454289b42eca1dd41c3527f70fcf49428eb80502bcf6b02f6e"},
    {"cudnn", "8.2.4.15", "11.4", "redist/cudnn/v8.2.4/cudnn-11.4-linux-x64-v8.2.4.15.tgz", "0e5d2df890b9967efa6619da421310d97323565a79f05a1a8cb9b7165baad0d7"},
    {"cudnn", "8.2.0.53", "11.3", "redist/cudnn/v8.2.0/cudnn-11.3-linux-x64-v8.2.0.53.tgz", "7a195dc93a7cda2bdd4d9b73958d259c784be422cd941a9a625aab75309f19dc"},
    {"cudnn", "8.2.0.53", "10.2", "redist/cudnn/v8.2.0/cudnn-10.2-linux-x64-v8.2.0.53.tgz", "6ecbc98b3795e940ce0831ffb7cd2c0781830fdd6b1911f950bcaf6d569f807c"},
    {"cudnn", "8.1.1.33", "11.2", "redist/cudnn/v8.1.1/cudnn-11.2-linux-x64-v8.1.1.33.tgz", "98a8784e92862f20018d20c281b30d4a0cd951f93694f6433ccf4ae9c502ba6a"},
    {"cudnn", "8.1.1.33", "10.2", "redist/cudnn/v8.1.1/cudnn-10.2-linux-x64-v8.1.1.33.tgz", "2a4a7b99a6e9bfa690eb19bb41e49553f2a7a491a5b3abfcae900e166c5b6ebd"},
    {"cudnn", "8.1.0.77", "11.2", "redist/cudnn/v8.1.0/cudnn-11.2-linux-x64-v8.1.0.77.tgz", "dbe82faf071d91ba9bcf00480146ad33f462482dfee56caf4479c1b8dabe3ecb"},
    {"cudnn", "8.1.0.77", "10.2", "redist/cudnn/v8.1.0/cudnn-10.2-linux-x64-v8.1.0.77.tgz", "c5bc617d89198b0fbe485156446be15a08aee37f7aff41c797b120912f2b14b4"},
    {"cudnn", "8.0.5.39", "11.1", "redist/cudnn/v8.0.5/cudnn-11.1-linux-x64-v8.0.5.39.tgz", "1d046bfa79399dabcc6f6cb1507918754439442ea0ca9e0fbecdd446f9b00cce"},
    {"cudnn", "8.0.5.39", "11.0", "redist/cudnn/v8.0.5/cudnn-11.0-linux-x64-v8.0.5.39.tgz", "4e16ee7895deb4a8b1c194b812ba49586ef7d26902051401d3717511898a9b73"},
    {"cudnn", "8.0.5.39", "10.2", "redist/cudnn/v8.0.5/cudnn-10.2-linux-x64-v8.0.5.39.tgz", "21f84c05c67bf1ec859e77c38ccd5bf154964fa1c308f449959be4c356e382f3"},
    {"cudnn", "8.0.5.39", "10.1", "redist/cudnn/v8.0.5/cudnn-10.1-linux-x64-v8.0.5.39.tgz", "90908495298896b33aa95063a3471f93c36627d7ac01c17dc36d75c65eea4a00"},
    {"cudnn", "8.0.4.30", "11.1", "redist/cudnn/v8.0.4/cudnn-11.1-linux-x64-v8.0.4.30.tgz", "8f4c662343afce5998ce963500fe3bb167e9a508c1a1a949d821a4b80fa9beab"},
    {"cudnn", "8.0.4.30", "11.0", "redist/cudnn/v8.0.4/cudnn-11.0-linux-x64-v8.0.4.30.tgz", "38a81a28952e314e21577432b0bab68357ef9de7f6c8858f721f78df9ee60c35"},
    {"cudnn", "8.0.4.30", "10.2", "redist/cudnn/v8.0.4/cudnn-10.2-linux-x64-v8.0.4.30.tgz", "c12c69eb16698eacac40aa46b9ce399d4cd86efb6ff0c105142f8a28fcfb980e"},
    {"cudnn", "8.0.4.30", "10.1", "redist/cudnn/v8.0.4/cudnn-10.1-linux-x64-v8.0.4.30.tgz", "eb4b888e61715168f57a0a0a21c281ada6856b728e5112618ed15f8637487715"},
    {"cudnn", "8.0.3.33", "11.0", "redist/cudnn/v8.0.3/cudnn-11.0-linux-x64-v8.0.3.33.tgz", "8924bcc4f833734bdd0009050d110ad0c8419d3796010cf7bc515df654f6065a"},
    {"cudnn", "8.0.3.33", "10.2", "redist/cudnn/v8.0.3/cudnn-10.2-linux-x64-v8.0.3.33.tgz", "b3d487c621e24b5711983b89bb8ad34f0378bdbf8a1a4b86eefaa23b19956dcc"},
    {"cudnn", "8.0.3.33", "10.1", "redist/cudnn/v8.0.3/cudnn-10.1-linux-x64-v8.0.3.33.tgz", "4752ac6aea4e4d2226061610d6843da6338ef75a93518aa9ce50d0f58df5fb07"},
    {"cudnn", "8.0.2.39", "11.0", "redist/cudnn/v8.0.2/cudnn-11.0-linux-x64-v8.0.2.39.tgz", "672f46288b8edd98f8d156a4f1ff518201ca6de0cff67915ceaa37f6d6d86345"},
    {"cudnn", "8.0.2.39", "10.2", "redist/cudnn/v8.0.2/cudnn-10.2-linux-x64-v8.0.2.39.tgz", "c9cbe5c211360f3cfbc0fb104f0e9096b37e53f89392525679f049276b2f701f"},
    {"cudnn", "8.0.2.39", "10.1", "redist/cudnn/v8.0.2/cudnn-10.1-linux-x64-v8.0.2.39.tgz", "82148a68bd6bdaab93af5e05bb1842b8ccb3ab7de7bed41f609a7616c102213d"},
    {"cudnn", "8.0.0.180", "11.0", "redist/cudnn/v8.0.0/cudnn-11.0-linux-x64-v8.0.0.180.tgz", "9e75ea70280a77de815e0bdc85d08b67e081bc99a708b574092142344d2ba07e"},
    {"cudnn", "8.0.0.180", "10.2", "redist/cudnn/v8.0.0/cudnn-10.2-linux-x64-v8.0.0.180.tgz", "0c87c12358ee2b99d57c2a8c7560e3bb93e54bb929f5f8bec4964a72a2bb261d"},
    {"cudnn", "7.6.5.32", "10.2", "redist/cudnn/v7.6.5/cudnn-10.2-linux-x64-v7.6.5.32.tgz", "600267f2caaed2fd58eb214ba669d8ea35f396a7d19b94822e6b36f9f7088c20"},
    {"cudnn", "7.6.5.32", "10.1", "redist/cudnn/v7.6.5/cudnn-10.1-linux-x64-v7.6.5.32.tgz", "7eaec8039a2c30ab0bc758d303588767693def6bf49b22485a2c00bf2e136cb3"},
    {"cudnn", "7.6.5.32", "10.0", "redist/cudnn/v7.6.5/cudnn-10.0-linux-x64-v7.6.5.32.tgz", "28355e395f0b2b93ac2c83b61360b35ba6cd0377e44e78be197b6b61b4b492ba"},
    {"cudnn", "7.6.5.32", "9.2", "redist/cudnn/v7.6.5/cudnn-9.2-linux-x64-v7.6.5.32.tgz", "a2a2c7a8ba7b16d323b651766ee37dcfdbc2b50d920f73f8fde85005424960e4"},
    {"cudnn", "7.6.5.32", "9.0", "redist/cudnn/v7.6.5/cudnn-9.0-linux-x64-v7.6.5.32.tgz", "bd0a4c0090d5b02feec3f195738968690cc2470b9bc6026e6fe8ff245cd261c8"},
    {"cudnn", "7.6.4.38", "10.1", "redist/cudnn/v7.6.4/cudnn-10.1-linux-x64-v7.6.4.38.tgz", "32091d115c0373027418620a09ebec3658a6bc467d011de7cdd0eb07d644b099"},
    {"cudnn", "7.6.4.38", "10.0", "redist/cudnn/v7.6.4/cudnn-10.0-linux-x64-v7.6.4.38.tgz", "417bb5daf51377037eb2f5c87649000ca1b9cec0acb16cfe07cb1d3e9a961dbf"},
    {"cudnn", "7.6.4.38", "9.2", "redist/cudnn/v7.6.4/cudnn-9.2-linux-x64-v7.6.4.38.tgz", "c79156531e641289b6a6952888b9637059ef30defd43c3cf82acf38d67f60a27"},
    {"cudnn", "7.6.4.38", "9.0", "redist/cudnn/v7.6.4/cudnn-9.0-linux-x64-v7.6.4.38.tgz", "8db78c3623c192d4f03f3087b41c32cb0baac95e13408b5d9dabe626cb4aab5d"},
    {"cudnn", "7.6.3.30", "10.1", "redist/cudnn/v7.6.3/cudnn-10.1-linux-x64-v7.6.3.30.tgz", "352557346d8111e2f954c494be1a90207103d316b8777c33e62b3a7f7b708961"},
    {"cudnn", "7.5.1.10", "10.1", "redist/cudnn/v7.5.1/cudnn-10.1-linux-x64-v7.5.1.10.tgz", "2c833f43c9147d9a25a20947a4c5a5f5c33b2443240fd767f63b330c482e68e0"},
    {"cudnn", "7.5.1.10", "10.0", "redist/cudnn/v7.5.1/cudnn-10.0-linux-x64-v7.5.1.10.tgz", "c0a4ec438920aa581dd567117b9c316745b4a451ac739b1e04939a3d8b229985"},
    {"cudnn", "7.5.0.56", "10.1", "redist/cudnn/v7.5.0/cudnn-10.1-linux-x64-v7.5.0.56.tgz", "c31697d6b71afe62838ad2e57da3c3c9419c4e9f5635d14b683ebe63f904fbc8"},
    {"cudnn", "7.5.0.56", "10.0", "redist/cudnn/v7.5.0/cudnn-10.0-linux-x64-v7.5.0.56.tgz", "701097882cb745d4683bb7ff6c33b8a35c7c81be31bac78f05bad130e7e0b781"},
    {"cudnn", "7.3.0.29", "9.0", "redist/cudnn/v7.3.0/cudnn-9.0-linux-x64-v7.3.0.29.tgz", "403f9043ff2c7b2c5967454872275d07bca11fd41dfc7b21995eadcad6dbe49b"},
    {"cudnn", "7.2.1.38", "9.0", "redist/cudnn/v7.2.1/cudnn-9.0-linux-x64-v7.2.1.38.tgz", "cf007437b9ac6250ec63b89c25f248d2597fdd01369c80146567f78e75ce4e37"},
    {"cudnn", "7.1.3", "9.1", "redist/cudnn/v7.1.3/cudnn-9.1-linux-x64-v7.1.tgz", "dd616d3794167ceb923d706bf73e8d6acdda770751492b921ee6827cdf190228"},
    {"cudnn", "6.0", "8.0", "redist/cudnn/v6.0/cudnn-8.0-linux-x64-v6.0.tgz", "9b09110af48c9a4d7b6344eb4b3e344daa84987ed6177d5c44319732f3bb7f9c"},
    {"cudnn", "5.1", "8.0", "redist/cudnn/v5.1/cudnn-8.0-linux-x64-v5.1.tgz", "c10719b36f2dd6e9ddc63e3189affaa1a94d7d027e63b71c3f64d449ab0645ce"},
};
// clang-format on

} // namespace

std::span<const Installer> nvidia_installers() { return installers; }

} // namespace envrun
