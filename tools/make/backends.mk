# Chooses the back end, and builds programs for either. Everything goes under $(BUILD)/sim or $(BUILD)/gpu.

HAS_NVCC := $(shell command -v "$(NVCC)")
HAS_GPU := $(shell nvidia-smi -L 2>/dev/null | grep -m1 -o '^GPU')
BACKEND_ASKED := $(BACKEND)
ifeq ($(BACKEND),)
override BACKEND := $(if $(and $(HAS_NVCC),$(HAS_GPU)),gpu,sim)
endif

ifeq ($(BACKEND),gpu)
BACKEND_IN_WORDS := the GPU
else ifeq ($(BACKEND),sim)
BACKEND_IN_WORDS := the simulator
else
$(error BACKEND is "$(BACKEND)". It must be gpu or sim)
endif

ifeq ($(HAS_GPU)$(HAS_NVCC),)
WHY_SIMULATED := this machine has no NVIDIA GPU and no nvcc
else ifeq ($(HAS_GPU),)
WHY_SIMULATED := there is nvcc, but no GPU (on a cluster, this may be the login node)
else ifeq ($(HAS_NVCC),)
WHY_SIMULATED := there is a GPU, but nvcc from the CUDA toolkit is not on the PATH
else
WHY_SIMULATED := you asked for the simulator
endif

# `make lint` adds -Werror.
WARNINGS ?= -Wall -Wextra
C_FLAGS = -x c -std=c11 -D_GNU_SOURCE -O1 -fPIC -fvisibility=hidden -Itools $(WARNINGS) -Wmissing-prototypes -Wstrict-prototypes
SIM := $(BUILD)/sim
GPU := $(BUILD)/gpu

TOOL_HEADERS := $(wildcard $(addprefix tools/,order/*.h gpu/*.h gpu/*/*.h explain/*.h explain/*/*.h trace/*.h trace/*.def sim/*/*.h sim/*/*.def sim/*/*/*.h))
TRACE_SOURCES := $(filter-out %/timeline.c,$(wildcard tools/order/*.c tools/trace/*.c))
objects = $(patsubst tools/%.c,$(1)/%.o,$(2))

# A file that changes only when its text does, so that a new setting rebuilds what depends on it.
define remember
@tools/made claim $(@D)
@echo '$(1)' | cmp -s - $@ || echo '$(1)' >$@
endef

# $(call launcher,SETTINGS,SCRIPT) writes a command beside the Makefile that works from any folder.
define launcher
@printf '%s\n' '#!/bin/sh' 'export $(1)' 'exec "$$(dirname "$$(readlink -f "$$0")")/$(2)" "$$@"' | tools/made program $@
endef

OBJCOPY ?= objcopy

# A runtime is a source of the trace and one of its readers, in one object. Their own names are hidden from programs.
define seal
@$(LD) -r $^ -o $@
@$(OBJCOPY) --localize-hidden $@
endef

$(SIM)/trace/timeline.o $(GPU)/trace/timeline.o: C_FLAGS += -fvisibility=default

# ---- The simulator

SIM_SOURCES := $(TRACE_SOURCES) $(wildcard $(addprefix tools/sim/,machine/*.c schedule/*.c runtime/*.c))

# A student waits for the first build, and the compiler takes longer to start than to read most of these files. So each
# folder is compiled as one file, but for the few that need flags of their own. $(call parts,SOURCES) gives the objects.
MUCH_OPTIMISED := $(addprefix tools/,order/conflicts.c sim/machine/blocks.c sim/runtime/hooks.c explain/model/heap.c)
APART := $(MUCH_OPTIMISED) $(addprefix tools/,order/basics.c trace/calls.c trace/timeline.c sim/translate/tokens.c)
parts = $(patsubst tools/%,$(SIM)/%together.o,$(sort $(dir $(filter-out $(APART),$(1))))) $(call objects,$(SIM),$(filter $(APART),$(1)))
SIM_PARTS := $(call parts,$(SIM_SOURCES))

# Tests that stand between two files, or look at who calls whom, need an object for each.
SIM_OBJECTS := $(call objects,$(SIM),$(SIM_SOURCES))
SIM_COMPILER := tools/sim/simcc $(wildcard tools/sim/*.sed tools/sim/*.s tools/sim/*.bash) $(wildcard tools/sim/runtime/library*.c) $(SIM)/translate $(wildcard tools/sim/include/*.* tools/sim/include/*/*.h tools/trace/*.def)
SIMCC = CXX='$(CXX)' SIM_BUILD='$(SIM)' tools/sim/simcc

.PHONY: simulator
simulator: $(SIM_COMPILER) $(SIM)/runtime-plain.o

simcc: simulator FORCE ## build ./simcc, which compiles your own program for the simulator
	$(call launcher,BUILD="$(BUILD)" CXX="$(CXX)" SIM_BUILD=,tools/sim/simcc)
	@echo "Built ./simcc. Use it like nvcc: ./simcc my.cu -o my"

$(SIM)/settings: FORCE
	$(call remember,$(CXX) $(WARNINGS))

$(SIM)/why: FORCE
	$(call remember,$(WHY_SIMULATED))

define compile_for_simulator
@$(if $(wildcard $(@D)),,mkdir -p $(@D))
@$(CXX) $(C_FLAGS) -pipe -fno-PIC -ftls-model=local-exec -DWHY_SIMULATED='"$(WHY_SIMULATED)"' -c $(1) -o $@
endef

$(SIM)/%.o: tools/%.c $(TOOL_HEADERS) $(SIM)/settings
	$(call compile_for_simulator,$<)

$(SIM)/%/together.o: $$(filter-out $(APART),$$(wildcard tools/$$*/*.c)) tools/make/backends.mk $(TOOL_HEADERS) $(SIM)/settings
	$(call compile_for_simulator,$(addprefix -include ,$(filter %.c,$^)) /dev/null)

$(addprefix $(SIM)/sim/runtime/,recorder.o together.o): $(SIM)/why

# Only what runs often is optimised.
$(SIM)/sim/runtime/%.o: C_FLAGS += -O0
$(addprefix $(SIM)/,trace/together.o sim/translate/together.o): C_FLAGS += -O0
$(call objects,$(SIM),$(MUCH_OPTIMISED)): C_FLAGS += -O2

# This waits, or make would start a lesson's own slow compile last, with the other cores idle.
$(filter $(SIM)/sim/runtime/%,$(SIM_PARTS)): | $(SIM)/translate

# The simulator's own blocks of memory are none of the program's, so they go round runtime/malloc.c.
$(SIM)/order/basics.o: C_FLAGS += -Dmalloc=__libc_malloc -Dcalloc=__libc_calloc

# A harness tells a real GPU by this macro, which simcc defines as nvcc does.
$(SIM)/harness/%.o: SIMCC += -U__NVCC__

# Exercise 13's camera and screen are given code. Their copying would take longer than the stages that must overlap.
$(SIM)/harness/harness13.o: SIMCC += -Dmemcpy=__sim_untimed_copy

$(SIM)/translate: $(call parts,$(wildcard tools/sim/translate/*.c) tools/order/basics.c)
	@$(CXX) -no-pie $^ -o $@

$(SIM)/runtime-lesson.o: $(SIM)/trace/timeline.o
$(addprefix $(SIM)/runtime-,plain.o lesson.o explain.o judge.o): $(SIM_PARTS)
	$(seal)

$(LESSONS:%=$(SIM)/%.o): $(SIM)/%.o: $$(call sources_of,$$*) $(SIM_COMPILER)
	@$(SIMCC) -c $(WARNINGS) -Icommon $< -o $@

$(LESSONS:%=$(SIM)/%): %: %.o $(SIM)/runtime-lesson.o
	@SIM_RUNTIME=lesson $(SIMCC) $< -o $@

# ---- A real GPU

# CUPTI is in one of three places, by the way the toolkit was installed. Without it, lessons run but do not draw.
CUDA_ROOT = $(eval CUDA_ROOT := $(shell tools/gpu/cuda-root "$(NVCC)"))$(CUDA_ROOT)
in_toolkit = $(dir $(firstword $(wildcard $(addprefix $(CUDA_ROOT)/,$(1)))))
CUDA_INCLUDE = $(call in_toolkit,include/cuda.h targets/*/include/cuda.h)
CUPTI_INCLUDE = $(call in_toolkit,extras/CUPTI/include/cupti.h include/cupti.h targets/*/include/cupti.h)
CUPTI_LIB ?= $(call in_toolkit,$(addsuffix /libcupti.so,extras/CUPTI/lib64 lib64 targets/*/lib lib lib/*-linux-gnu))
HAS_CUPTI = $(and $(CUPTI_INCLUDE),$(CUPTI_LIB))
CUPTI_LINK = $(if $(HAS_CUPTI),-L$(CUPTI_LIB) -lcupti -Xlinker -rpath -Xlinker $(CUPTI_LIB))
GPU_SOURCE = $(if $(HAS_CUPTI),$(wildcard tools/gpu/cupti*.c) tools/gpu/names.c tools/gpu/modules.c,tools/gpu/no_cupti.c)
NVCC_BUILD = "$(NVCC)" -O2 -lineinfo -arch=$(ARCH) $(addprefix -Xcompiler ,$(WARNINGS)) $(NVCCFLAGS) -Icommon
# Dropping unused functions lets a harness do without the judge's questions, which only the simulator answers.
link_for_gpu = @$(NVCC_BUILD) -Xlinker --gc-sections $< $(filter %.o,$^) $(CUPTI_LINK) $(CUBLAS_LINK) -o $@

# One lesson, its exercise and a few other programs use cuBLAS, which a toolkit may lack. `buildable` then drops their files from a list.
CUBLAS_USERS := %lesson16 %exercise16 %exercise16.o %solution16 %solution16.o %harness16.o %bench-checked %races/gpu/libraries
CUBLAS_LIB ?= $(call in_toolkit,$(addsuffix /libcublas.so,lib64 targets/*/lib lib lib/*-linux-gnu))
CUBLAS_INCLUDE = $(call in_toolkit,include/cublas_v2.h targets/*/include/cublas_v2.h)
CUBLAS_LINK = $(if $(filter $(CUBLAS_USERS),$@),-L$(CUBLAS_LIB) -lcublas -Xlinker -rpath -Xlinker $(CUBLAS_LIB))
LACKS_CUBLAS = $(and $(filter gpu,$(BACKEND)),$(HAS_NVCC),$(if $(and $(CUBLAS_LIB),$(CUBLAS_INCLUDE)),,yes))
buildable = $(filter-out $(if $(LACKS_CUBLAS),$(CUBLAS_USERS)),$(1))
NEEDS_CUBLAS := "Lesson 16 needs cuBLAS, which this CUDA toolkit lacks. Install it (the package is libcublas-dev)," \
	"or use the simulator: make BACKEND=sim lesson16"

$(GPU)/settings: FORCE
	@test -n "$(HAS_NVCC)" || { echo "Cannot build for a GPU: $(NVCC) was not found. Install the CUDA toolkit, name its" \
		"compiler with NVCC=/usr/local/cuda/bin/nvcc, or use BACKEND=sim." >&2; exit 1; }
	$(call remember,$(HAS_NVCC) $(ARCH) $(HAS_GPU) $(NVCCFLAGS) $(CXX) $(WARNINGS) $(HAS_CUPTI))

$(GPU)/%.o: tools/%.c $(TOOL_HEADERS) $(GPU)/settings
	@mkdir -p $(@D)
	@$(CXX) $(C_FLAGS) $(addprefix -isystem ,$(filter-out /usr/include/,$(CUDA_INCLUDE) $(CUPTI_INCLUDE))) -c $< -o $@

GPU_OBJECTS = $(call objects,$(GPU),$(TRACE_SOURCES) $(GPU_SOURCE) tools/gpu/no_nvtx.c)
$(GPU)/runtime-lesson.o: $(GPU)/trace/timeline.o
$(addprefix $(GPU)/runtime-,lesson.o judge.o): $$(GPU_OBJECTS)
	$(seal)

$(call buildable,$(LESSONS:%=$(GPU)/%)): $(GPU)/%: $$(call sources_of,$$*) $(GPU)/runtime-lesson.o
	$(link_for_gpu)

ifneq ($(LACKS_CUBLAS),)
$(GPU)/lesson16: FORCE
	@echo $(NEEDS_CUBLAS) >&2; exit 1
endif
