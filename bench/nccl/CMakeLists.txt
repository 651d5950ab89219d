collsim_benchmark(nccl_formula SOURCES *.cpp LIBRARIES collsim::scenarios)
