# All that fanin needs to be built and used. scripts/install makes this environment and installs fanin into it.
name: fanin
channels: [conda-forge, nodefaults]
dependencies:
  - gcc_linux-64 >=14
  - gxx_linux-64 >=14
  - gfortran_linux-64 >=14
  - cmake
  - ninja
  - pkg-config
  - openmpi >=5
  - hdf5 1.14.* mpi_openmpi*
  - libboost-devel
  - cli11
  - fast_float
  - fmt
  - isa-l
  - libdeflate
  - libhwy
  - liblbfgs
  - lz4-c
  - nlohmann_json
  - re2
  - xxhash
  - zstd
  # Parquet
  - libthrift
  - snappy
  - brotli
  # HDFS
  - libcurl
  # Classic netCDF
  - libpnetcdf * mpi_openmpi*
  # Python
  - python
  - numpy
  - mpi4py
  - cloudpickle
  - pip
  - setuptools
  - wheel
