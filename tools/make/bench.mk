.PHONY: bench

BENCHMARKS := $(GPU)/bench-pinned $(GPU)/bench-pageable $(GPU)/bench-stencil $(call buildable,$(GPU)/bench-checked)

$(GPU)/bench-pinned: $(call sources_of,lesson12)
$(GPU)/bench-pageable: $(call sources_of,lesson15)
$(GPU)/bench-stencil: $(call sources_of,lesson17)
$(BENCHMARKS): $(GPU)/bench-%: tools/bench/%.cu tools/bench/bench.h $(GPU)/settings
	@$(NVCC_BUILD) $< $(CUBLAS_LINK) -o $@

ifeq ($(BACKEND),gpu)
test-programs strict-programs: $(BENCHMARKS)
endif

bench: $(if $(filter gpu,$(BACKEND)),$(BENCHMARKS) explain-parts,simulator) ## time the pipelines, explain and --races; with no GPU, the simulator
ifeq ($(BACKEND),gpu)
	@echo "Pinned memory (lesson 12)" && $(GPU)/bench-pinned
	@echo && echo "Pageable memory (lesson 15)" && $(GPU)/bench-pageable
	@echo && echo "A stencil and a sum (lesson 17)" && $(GPU)/bench-stencil
	@$(if $(HAS_CUPTI),echo && $(SETTINGS) tools/bench/tracing)
	@$(if $(LACKS_CUBLAS),,$(if $(HAS_SANITIZER),echo && $(SETTINGS) tools/bench/races))
else
	@echo "Timing a pipeline needs a GPU, and here $(WHY_SIMULATED). docs/results.md has a real one's figures."
	@$(UNLOCK) CXX='$(CXX)' SIM_BUILD='$(SIM)' tools/sim/bench/run
endif
