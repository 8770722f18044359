# The tracer for a real GPU, on a stand-in for CUPTI. That needs the toolkit's headers.

TRACER := $(BUILD)/sim/tracer

$(TRACER)/%.o: tests/tracer/%.c tests/tracer/stand_in.h $(TOOL_HEADERS) $(GPU)/settings
	@mkdir -p $(@D)
	@$(CXX) $(C_FLAGS) $(addprefix -isystem ,$(filter-out /usr/include/,$(CUDA_INCLUDE) $(CUPTI_INCLUDE))) -c $< -o $@

$(TRACER)/%.so: $(TRACER)/%.o
	@$(CXX) -shared -Wl,-z,now,-z,relro,-soname,$(@F) $< -o $@

TRACER_PARTS = $(call objects,$(SIM),$(TRACE_SOURCES)) $(call objects,$(GPU),$(GPU_SOURCE)) $(TRACER)/stand_in.so
$(TRACER)/contexts: $(GPU)/gpu/no_nvtx.o
$(TRACER)/runs: $(call objects,$(SIM),$(ANALYSIS) $(REPORTING)) $(TRACER)/profiler.so
$(TRACER)/contexts $(TRACER)/runs: %: %.o $$(TRACER_PARTS)
	@$(CXX) -no-pie $^ -Wl,-rpath,'$$ORIGIN' -ldl -pthread -o $@

ifneq ($(and $(HAS_NVCC),$(HAS_CUPTI)),)
test-programs: $(TRACER)/contexts $(TRACER)/runs
endif
