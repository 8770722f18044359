# ./explain. One analysis is built twice: as an object for simulated programs, and as a library for the CUDA driver.
.PHONY: explain-parts

# The checker needs only the stages up to the trials.
ANALYSIS := $(wildcard $(patsubst %,tools/explain/%/*.c,model replay account trials))
REPORTING := $(wildcard tools/explain/report/*.c) tools/explain/explain.c tools/explain/ending.c
$(foreach build,$(SIM) $(GPU),$(addprefix $(build)/explain/,replay/build.o replay/costs.o replay/graph.o replay/replay.o model/heap.o)): C_FLAGS += -O2

$(SIM)/explain/replay/together.o: C_FLAGS += -O2

$(SIM)/runtime-explain.o: $(call parts,$(ANALYSIS)) $(call objects,$(SIM),$(REPORTING) tools/explain/in_simulator.c)

$(SIM)/runtime-answer.o: $(call objects,$(SIM),$(REPORTING))

PYTHON_SOURCES := $(wildcard tools/gpu/python/*.c)
$(GPU)/gpu/python/%.o: C_FLAGS += -O2

NVTX_INCLUDE = $(call in_toolkit,include/nvtx3 targets/*/include/nvtx3)
NVTX_FLAGS = $(addprefix -isystem ,$(filter-out /usr/include/,$(NVTX_INCLUDE)))
NVTX_SOURCES := $(wildcard tools/gpu/nvtx/*.c)
$(GPU)/gpu/nvtx/%.o: C_FLAGS += $(NVTX_FLAGS)

# The tracer for a user's program. Unlike a lesson's, it also reads Python's lines and NVTX's ranges.
INJECTED_OBJECTS = $(filter-out %/no_nvtx.o,$(GPU_OBJECTS)) \
	$(call objects,$(GPU),$(PYTHON_SOURCES) $(if $(NVTX_INCLUDE),$(NVTX_SOURCES),tools/gpu/no_nvtx.c))

$(GPU)/libexplain.so: $(call objects,$(GPU),$(ANALYSIS) $(REPORTING) tools/explain/on_gpu.c) $$(INJECTED_OBJECTS)
	@$(CXX) -shared $^ $(CUPTI_LINK) -ldl -pthread -o $@

$(GPU)/overhead: tools/gpu/overhead.cu $$(GPU_OBJECTS)
	$(link_for_gpu)

# --races has a source and a report of its own, and needs the library that compute-sanitizer is built on.
SANITIZER_LIB ?= $(call in_toolkit,$(addsuffix /libsanitizer-public.so,compute-sanitizer lib/*-linux-gnu))
SANITIZER_INCLUDE = $(call in_toolkit,compute-sanitizer/include/sanitizer.h include/sanitizer.h)
DRIVER_STUB = $(call in_toolkit,$(addsuffix /stubs/libcuda.so,lib64 targets/*/lib lib lib/*-linux-gnu))
IS_12_4_OR_LATER = $(eval IS_12_4_OR_LATER := $(shell awk '$$2 == "CUDA_VERSION" && $$3 >= 12040 { print "yes" }' $(CUDA_INCLUDE)cuda.h))$(IS_12_4_OR_LATER)
HAS_SANITIZER = $(and $(SANITIZER_LIB),$(SANITIZER_INCLUDE),$(DRIVER_STUB),$(CUDA_INCLUDE),$(IS_12_4_OR_LATER))
SANITIZER_LINK = -L$(SANITIZER_LIB) -Wl,-rpath,$(SANITIZER_LIB) -lsanitizer-public -L$(DRIVER_STUB) -lcuda -ldl -pthread
# A patch cannot take all of a program's flags, -rdc for one.
HOST_COMPILER_FLAGS = $(filter -ccbin% --compiler-bindir% %-allow-unsupported-compiler,$(subst -ccbin ,-ccbin=,$(subst bindir ,bindir=,$(NVCCFLAGS))))
RACES_SOURCES := $(TRACE_SOURCES) $(PYTHON_SOURCES) $(wildcard tools/gpu/races/*.c) tools/gpu/names.c $(addprefix tools/explain/,races.c ending.c on_gpu.c report/libraries.c report/kernel_names.c)
# What newer toolkits add are names in an enum, which the preprocessor cannot ask for.
SANITIZER_FEATURES = $(addprefix -DHAS_,$(sort $(shell grep -ohE 'BULK_REDUCTION_SHARED_TO_GLOBAL|FLAG_SCOPE_GPU' $(SANITIZER_INCLUDE)sanitizer_patching.h)))
$(GPU)/gpu/races/%.o: C_FLAGS += $(SANITIZER_FEATURES) $(addprefix -isystem ,$(filter-out /usr/include/,$(SANITIZER_INCLUDE)))
$(GPU)/order/conflicts.o $(patsubst %,$(GPU)/gpu/races/%.o,checker histories tables code): C_FLAGS += -O2

$(GPU)/races.fatbin: tools/gpu/races/patch.cu tools/gpu/races/table.h $(GPU)/settings
	@"$(NVCC)" --fatbin --compile-as-tools-patch -arch=$(ARCH) $(HOST_COMPILER_FLAGS) $(SANITIZER_FEATURES) -I$(SANITIZER_INCLUDE) $< -o $@

$(GPU)/races.fatbin.summary: tools/gpu/races/summary.cu tools/gpu/races/table.h $(GPU)/settings
	@"$(NVCC)" --fatbin -arch=$(ARCH) $(HOST_COMPILER_FLAGS) $< -o $@

$(GPU)/libexplain-races.so: $(call objects,$(GPU),$(RACES_SOURCES)) | $(GPU)/races.fatbin $(GPU)/races.fatbin.summary
	@$(CXX) -shared $^ $(SANITIZER_LINK) -o $@

explain-parts: $(if $(filter gpu,$(BACKEND)),$(if $(HAS_SANITIZER),$(GPU)/libexplain-races.so))
explain-parts: simulator $(SIM)/runtime-explain.o $(if $(filter gpu,$(BACKEND)),$(if $(HAS_CUPTI),$(GPU)/libexplain.so $(GPU)/overhead))
test-programs strict-programs: explain-parts

# Flags on make's command line stay in ./explain. Those in the environment are read when it runs.
FLAGS_FROM_MAKE = $(if $(filter command,$(origin NVCCFLAGS)),$(subst ','\'',$(subst ",\",$(NVCCFLAGS))))

explain: explain-parts FORCE ## build ./explain, which says what holds a program up, and what each fix would save
	$(call launcher,BACKEND="$(BACKEND)" BUILD="$(BUILD)" CXX="$(CXX)" NVCC="$(HAS_NVCC)" ARCH="$(ARCH)" FLAGS_FROM_MAKE="$(FLAGS_FROM_MAKE)",tools/explain/explain)
	@echo "Built ./explain for $(BACKEND_IN_WORDS)."
