"""The Python behind the scripts. `commands` is a link to the report and the experiments of the package."""
