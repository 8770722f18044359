# Builds what tests/python_lines.bats loads into Python. None of it needs a toolkit.

PYTHON_PROBE := $(SIM)/python
PROBE_SOURCES := tests/python/probe.c $(wildcard tools/gpu/python/*.c) tools/gpu/names.c tools/order/basics.c tools/trace/sites.c

$(PYTHON_PROBE)/libprobe.so: $(PROBE_SOURCES) $(TOOL_HEADERS) $(SIM)/settings
	@mkdir -p $(@D)
	@$(CXX) $(C_FLAGS) -O2 -shared $(addprefix -x c ,$(PROBE_SOURCES)) -Wl,--wrap=dlsym -ldl -pthread -o $@

$(PYTHON_PROBE)/libbetween.so: tests/python/between.c $(SIM)/settings
	@mkdir -p $(@D)
	@$(CXX) $(C_FLAGS) -O0 -g -shared $< -o $@

test-programs: $(PYTHON_PROBE)/libprobe.so $(PYTHON_PROBE)/libbetween.so
strict-programs: $(if $(filter sim,$(BACKEND)),$(PYTHON_PROBE)/libprobe.so $(PYTHON_PROBE)/libbetween.so)
