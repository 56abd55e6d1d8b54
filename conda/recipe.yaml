# The conda package of this checkout: rattler-build build --recipe conda/recipe.yaml
context:
  version: 0.2.0

package:
  name: fanin
  version: ${{ version }}

source:
  path: ..

build:
  string: mpi_${{ mpi }}_py${{ python | version_to_buildstring }}h${{ hash }}_0
  skip: not linux
  script:
    - >-
      cmake -S . -B build-conda -G Ninja $CMAKE_ARGS -DBUILD_TESTING=OFF -DCMAKE_UNITY_BUILD=ON
      -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_INSTALL_LIBDIR=lib -DFANIN_PYTHON_DIR="$SP_DIR"
    - cmake --build build-conda --parallel "$CPU_COUNT"
    - cmake --install build-conda
  python:
    entry_points:
      - fanin-report = fanin.commands.report.main:command
      - fanin-experiment = fanin.commands.experiment.main:command

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - ${{ compiler('fortran') }}
    - ${{ stdlib('c') }}
    - cmake
    - ninja
    - pkg-config
  host:
    - ${{ mpi }}
    - hdf5 1.14.* mpi_${{ mpi }}_*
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
    - libthrift
    - snappy
    - brotli
    - libcurl
    - libpnetcdf * mpi_${{ mpi }}_*
    - python
  run:
    - ${{ mpi }}
    # The installed headers include Boost's.
    - ${{ pin_compatible('libboost-devel', upper_bound='x.x') }}
    - ${{ pin_compatible('isa-l') }}
    - ${{ pin_compatible('liblbfgs') }}
    - python
    - numpy >=1.21

tests:
  - script:
      - printf 'k,v\na,1\na,2\n' >in.csv
      # Each format has a module that is loaded on first use.
      - fanin select in.csv -o in.h5
      - fanin select in.h5 -o in.parquet
      - test "$(fanin groupby in.parquet --agg sum:v | tail -n 1)" = 3
      - test "$(OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 fanin -n 2 groupby in.csv --agg sum:v | tail -n 1)" = 3
      - python -c "import fanin; assert fanin.read('in.h5').to_numpy()['v'].sum() == 3"
      - fanin-report --help

about:
  summary: Aggregates, joins and sorts tables on any number of MPI ranks
