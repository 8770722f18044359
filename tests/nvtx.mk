# Builds what tests/nvtx.bats runs. It needs the toolkit's NVTX headers, but no GPU.

NVTX_TEST := $(GPU)/nvtx-test
NVTX_TEST_PARTS := $(addprefix $(NVTX_TEST)/,tracer.so library.so marks)

$(NVTX_TEST)/%.o: tests/nvtx/%.c $(TOOL_HEADERS) $(GPU)/settings
	@mkdir -p $(@D)
	@$(CXX) $(C_FLAGS) $(NVTX_FLAGS) -c $< -o $@

$(NVTX_TEST)/tracer.so: $(call objects,$(GPU),$(NVTX_SOURCES) $(TRACE_SOURCES) tools/gpu/names.c)
$(filter %.so,$(NVTX_TEST_PARTS)): $(NVTX_TEST)/%.so: $(NVTX_TEST)/%.o
	@$(CXX) -shared $^ -ldl -pthread -o $@

$(NVTX_TEST)/marks: $(NVTX_TEST)/marks.o
	@$(CXX) $^ -ldl -pthread -o $@

ifneq ($(and $(HAS_NVCC),$(NVTX_INCLUDE)),)
test-programs: $(NVTX_TEST_PARTS)
strict-programs: $(if $(filter gpu,$(BACKEND)),$(NVTX_TEST_PARTS))
endif
