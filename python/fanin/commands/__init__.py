"""The package's commands. They use nothing else of the package, so a checkout runs them without a build."""
