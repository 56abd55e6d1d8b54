"""The package's commands. They import neither numpy nor the library, so a checkout runs them as they are."""
