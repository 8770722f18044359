# Builds what the tests run.

CONFORMANCE := $(basename $(notdir $(wildcard tests/conformance/*.cu)))
CASES := $(basename $(notdir $(wildcard tests/cases/*.cu)))
CONFORMANCE_HEADERS := tests/conformance/rules.h common/check.h

$(CONFORMANCE:%=$(SIM)/conformance/%.o): $(SIM)/%.o: tests/%.cu $(CONFORMANCE_HEADERS) $(SIM_COMPILER)
	@mkdir -p $(@D)
	@$(SIMCC) -c $(WARNINGS) -Icommon $< -o $@

$(CASES:%=$(SIM)/cases/%.o): $(SIM)/%.o: tests/%.cu $(SIM_COMPILER)
	@mkdir -p $(@D)
	@$(SIMCC) -c $(WARNINGS) $< -o $@

$(CONFORMANCE:%=$(SIM)/conformance/%) $(CASES:%=$(SIM)/cases/%): %: %.o $(SIM)/runtime-plain.o
	@$(SIMCC) $< -o $@

$(CONFORMANCE:%=$(GPU)/conformance/%): $(GPU)/%: tests/%.cu $(CONFORMANCE_HEADERS) $(GPU)/settings
	@mkdir -p $(@D)
	@$(NVCC_BUILD) $< -o $@

test-programs: $(CONFORMANCE:%=$(SIM)/conformance/%) $(CASES:%=$(SIM)/cases/%)
test-programs strict-programs: $(CONFORMANCE:%=$(BUILD)/$(BACKEND)/conformance/%)
strict-programs: $(if $(filter sim,$(BACKEND)),$(CASES:%=$(SIM)/cases/%.o))

$(SIM)/property.o: tests/sim/property.c tests/sim/seeded.h $(TOOL_HEADERS) $(SIM)/settings
	@$(CXX) $(C_FLAGS) -c $< -o $@

$(SIM)/property: $(SIM)/property.o $(SIM_OBJECTS)
	@$(CXX) -no-pie $^ -Wl,--wrap=add_fault -o $@

$(SIM)/print_uses.o: tests/sim/print_uses.c $(TOOL_HEADERS) $(SIM)/settings
	@$(CXX) $(C_FLAGS) -c $< -o $@

$(SIM)/runtime-uses.o: $(SIM_OBJECTS) $(SIM)/print_uses.o
	$(seal)

test-programs: $(SIM)/property $(SIM)/runtime-uses.o
strict-programs: $(if $(filter sim,$(BACKEND)),$(SIM)/property.o $(SIM)/print_uses.o)

# Programs under explain are built once. Lessons and cases are already compiled, and need only linking.
EXPLAINED := $(wildcard tests/cases/*.cu tests/explain/*.cu tests/advice/*.cu)
EXPLAINED_IN_SIM := $(addprefix $(SIM)/explained/,$(LESSONS) $(EXPLAINED:.cu=))

$(filter-out $(SIM)/explained/lesson% $(SIM)/explained/tests/cases/%,$(EXPLAINED_IN_SIM)): $(SIM)/explained/%: %.cu tests/sim/scenario_table.h $(SIM_COMPILER)
$(filter $(SIM)/explained/tests/cases/%,$(EXPLAINED_IN_SIM)): $(SIM)/explained/tests/%: $(SIM)/%.o
$(LESSONS:%=$(SIM)/explained/%): $(SIM)/explained/%: $(SIM)/%.o

$(EXPLAINED_IN_SIM): $(SIM)/runtime-explain.o
	@mkdir -p $(@D)
	@SIM_RUNTIME=explain $(SIMCC) -Icommon $(filter-out %/runtime-explain.o,$(filter %.cu %.o,$^)) -o $@

EXPLAINED_ON_GPU := $(patsubst %.cu,$(GPU)/explained/%,$(EXPLAINED) $(wildcard tests/explain/gpu/*.cu))
$(GPU)/explained/%: %.cu tests/sim/scenario_table.h $(GPU)/settings
	@mkdir -p $(@D)
	@$(subst -O2,-O1,$(NVCC_BUILD)) -g -Xcompiler -fno-optimize-sibling-calls $< $$(sed -n 's|^// flags:||p' $<) -o $@

test-programs: $(EXPLAINED_IN_SIM) $(if $(filter gpu,$(BACKEND)),$(EXPLAINED_ON_GPU))

# Saving a trace, from either source, and explaining a saved one.
$(SIM)/traces/%.o: tests/traces/%.c tests/traces/file.h $(TOOL_HEADERS) $(SIM)/settings
	@mkdir -p $(@D)
	@$(CXX) $(C_FLAGS) -DIN_SIMULATOR -c $< -o $@

$(SIM)/runtime-saver.o: $(SIM_OBJECTS) $(SIM)/traces/file.o $(SIM)/traces/saver.o
	$(seal)

$(SIM)/traces/explain: $(call objects,$(SIM),$(TRACE_SOURCES) $(ANALYSIS) $(REPORTING)) $(SIM)/traces/file.o $(SIM)/traces/loader.o
	@$(CXX) -no-pie $^ -o $@

$(GPU)/traces/%.o: tests/traces/%.c tests/traces/file.h $(TOOL_HEADERS) $(GPU)/settings
	@mkdir -p $(@D)
	@$(CXX) $(C_FLAGS) -c $< -o $@

$(GPU)/libsaver.so: $(GPU)/traces/file.o $(GPU)/traces/saver.o $$(INJECTED_OBJECTS)
	@$(CXX) -shared $^ $(CUPTI_LINK) -pthread -o $@

$(SIM)/traces/random: tests/traces/random.cu $(SIM)/runtime-saver.o $(SIM_COMPILER)
	@SIM_RUNTIME=saver $(SIMCC) -Icommon $< -o $@

test-programs: $(SIM)/runtime-saver.o $(SIM)/traces/explain $(SIM)/traces/random
test-programs strict-programs: $(if $(filter gpu,$(BACKEND)),$(if $(HAS_CUPTI),$(GPU)/libsaver.so))

$(SOLVED:%=$(GPU)/solution%): $(GPU)/solution%: solutions/solution%.cu $(GPU)/harness/harness%.o $(REHEARSAL)
	$(link_for_gpu)

test-programs: $(JUDGE) $(SIM_HARNESSES) $(if $(filter gpu,$(BACKEND)),$(call testable,$(SOLVED:%=$(GPU)/solution%)))

# tests/layout.bats looks at each of these by itself.
test-programs: $(call objects,$(SIM),$(wildcard tools/sim/translate/*.c))
