mpi: [openmpi] # Or mpich.
python: ["3.12"]
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"] # The oldest glibc that the package runs with.
