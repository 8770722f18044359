# Programs that explain's tests run only on the simulator: they need several GPUs or managed memory, or repeat for long.

ONLY_SIMULATED := $(patsubst %.cu,$(SIM)/explained/%,$(wildcard tests/explain/sim/*.cu))

$(ONLY_SIMULATED): $(SIM)/explained/%: %.cu tests/sim/scenario_table.h $(SIM)/runtime-explain.o $(SIM_COMPILER)
	@mkdir -p $(@D)
	@SIM_RUNTIME=explain $(SIMCC) -Icommon $< -o $@

test-programs: $(ONLY_SIMULATED)
