# The programs that tests/races.bats runs under --races: on a GPU, and on a stand-in for one (see races/stand_in.h).
# The stand-in needs the toolkit's headers.

RACE_FIXTURES := races/scenes races/random sim/races
STAND_IN := $(BUILD)/sim/stand-in
WRAPPED = $(shell sed -n 's/^LISTEN.[^,]*, \([A-Za-z_]*\).*/--wrap=\1/p' tests/races/from_simulator.c)

$(patsubst %,$(GPU)/stand-in/%.o,driver scripted bulk two_gpus player recorder): $(GPU)/stand-in/%.o: tests/races/%.c $(wildcard tests/races/*.h) $(TOOL_HEADERS) $(GPU)/settings
	@mkdir -p $(@D)
	@$(CXX) $(C_FLAGS) $(SANITIZER_FEATURES) $(addprefix -isystem ,$(filter-out /usr/include/,$(CUDA_INCLUDE) $(SANITIZER_INCLUDE) $(CUPTI_INCLUDE))) -c $< -o $@

$(patsubst %,$(GPU)/stand-in/%.o,patch summary): $(GPU)/stand-in/%.o: tools/gpu/races/%.cu tools/gpu/races/table.h tests/races/on_the_cpu.h $(GPU)/settings
	@mkdir -p $(@D)
	@$(CXX) -x c++ -O2 $(WARNINGS) -Wno-unknown-pragmas $(SANITIZER_FEATURES) -include tests/races/on_the_cpu.h -I$(CUDA_INCLUDE) -I$(SANITIZER_INCLUDE) -c $< -o $@

# It has a trace of its own, which the simulator must not see.
$(GPU)/stand-in/races.o: $(call objects,$(GPU),$(RACES_SOURCES))
	@mkdir -p $(@D)
	@$(LD) -r --wrap=mprotect --wrap=site_here --wrap=passes_through --wrap=come_from_one_function $^ -o $@
	@objcopy --localize-hidden $@

$(SIM)/from_simulator.o: tests/races/from_simulator.c tests/races/stand_in.h $(TOOL_HEADERS) $(SIM)/settings
	@$(CXX) $(C_FLAGS) -fno-PIC -ftls-model=local-exec -c $< -o $@

$(RACE_FIXTURES:%=$(STAND_IN)/%.o): $(STAND_IN)/%.o: tests/%.cu tests/sim/scenario.h $(SIM_COMPILER)
	@mkdir -p $(@D)
	@$(SIMCC) -c $(WARNINGS) -Icommon $< -o $@

ON_STAND_IN := $(addprefix $(STAND_IN)/,$(RACE_FIXTURES) $(CASES:%=cases/%) $(LESSONS))
$(RACE_FIXTURES:%=$(STAND_IN)/%): %: %.o
$(CASES:%=$(STAND_IN)/cases/%): $(STAND_IN)/%: $(SIM)/%.o
$(LESSONS:%=$(STAND_IN)/%): $(STAND_IN)/%: $(SIM)/%.o $(SIM)/trace/timeline.o
# The program's own objects must come first, as in simcc.
STAND_IN_PARTS := $(SIM_OBJECTS) $(SIM)/from_simulator.o $(addprefix $(GPU)/stand-in/,driver.o patch.o summary.o races.o)
$(ON_STAND_IN): $(STAND_IN_PARTS)
	@mkdir -p $(@D)
	@$(CXX) -no-pie $(filter-out $(STAND_IN_PARTS),$^) $(STAND_IN_PARTS) $(addprefix -Xlinker ,$(WRAPPED)) \
		$(if $(filter lesson%,$(@F)),-Xlinker --defsym=__sim_sizes_work_by_time=main) -lm -ldl -pthread -o $@

$(addprefix $(STAND_IN)/,scripted bulk two_gpus player): $(STAND_IN)/%: $(addprefix $(GPU)/stand-in/,%.o driver.o patch.o summary.o races.o) $(GPU)/order/basics.o
	@mkdir -p $(@D)
	@$(CXX) $^ -ldl -pthread -o $@

# The same kernels for the GPU whose code --races can read, as usual and with their functions kept apart.
BULK_MODULES := $(patsubst %,$(STAND_IN)/bulk-%.cubin,plain apart)
$(STAND_IN)/bulk-apart.cubin: MODULE_FLAGS := -rdc=true -DAPART
$(BULK_MODULES): tests/races/gpu/bulk_kernels.h $(GPU)/settings
	@mkdir -p $(@D)
	@"$(NVCC)" -x cu --cubin -arch=sm_90 $(HOST_COMPILER_FLAGS) $(MODULE_FLAGS) $< -o $@
$(STAND_IN)/bulk: | $(BULK_MODULES)

$(GPU)/librecorder.so: $(GPU)/stand-in/recorder.o $(call objects,$(GPU),$(RACES_SOURCES))
	@$(CXX) -shared $^ -Wl,--wrap=sanitizerSubscribe,--wrap=let_go,--wrap=add_tensors $(SANITIZER_LINK) -o $@

$(STAND_IN)/random-alone: $(STAND_IN)/races/random.o $(SIM)/runtime-plain.o
	@$(SIMCC) $< -o $@

$(patsubst %,$(GPU)/explained/tests/%,$(RACE_FIXTURES) races/gpu/libraries races/gpu/bulk): tests/sim/scenario.h
$(GPU)/explained/tests/races/gpu/bulk: tests/races/gpu/bulk_kernels.h

ifneq ($(and $(HAS_NVCC),$(HAS_SANITIZER)),)
ON_GPU := $(GPU)/librecorder.so $(call buildable,$(patsubst %,$(GPU)/explained/tests/%,$(RACE_FIXTURES) races/gpu/libraries races/gpu/bulk))
test-programs: $(addprefix $(STAND_IN)/,scripted bulk two_gpus player random-alone) $(if $(filter gpu,$(BACKEND)),$(ON_GPU),$(ON_STAND_IN))
strict-programs: $(if $(filter gpu,$(BACKEND)),$(filter-out %/sim/races,$(ON_GPU)))
endif
