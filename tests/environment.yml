# What the tests need beyond ../environment.yml.
channels: [conda-forge, nodefaults]
dependencies:
  - gtest
  - gmock
  - zlib
  - pytest
  - h5py
  - pandas
  - xarray
  - netcdf4
  - cftime
  - matplotlib-base
  - pytables
  - astropy-base
  - pyarrow
