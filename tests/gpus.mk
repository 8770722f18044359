# Builds what tests/gpus.bats and tests/scale.bats run.

$(SIM)/sweeps.o: tests/sim/sweeps.c tests/sim/seeded.h $(TOOL_HEADERS) $(SIM)/settings
	@$(CXX) $(C_FLAGS) -c $< -o $@

$(SIM)/sweeps: $(SIM)/sweeps.o $(SIM_OBJECTS)
	@$(CXX) -no-pie $^ -Wl,--wrap=add_fault -o $@

test-programs: $(SIM)/sweeps
strict-programs: $(if $(filter sim,$(BACKEND)),$(SIM)/sweeps.o)
