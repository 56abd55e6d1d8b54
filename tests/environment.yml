# What the tests need beyond ../environment.yml.
channels: [conda-forge, nodefaults]
dependencies:
  - gtest
  - gmock
  - zlib
  - strace
  - time
  - openssl
  - pytest
  - astropy-base
  - cftime
  - h5py
  - matplotlib-base
  - netcdf4
  - pandas
  - pyarrow
  - pytables
  - xarray
  - zstandard
