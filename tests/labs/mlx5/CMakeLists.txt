# The `run` script compiles these itself. They are here for the linters and the warnings.
add_library(mlx5-standin OBJECT adapters.c ask.c kernel.c probe.c)
