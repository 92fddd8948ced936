"""Other engines and other models, for the benchmarks to run beside ours."""
