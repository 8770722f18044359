#!/usr/bin/env bats
# simcc: the files and flags that it takes, and what it refuses to build.
# shellcheck disable=SC2030,SC2031  # each test sets $output for itself

load helpers

setup() { scratch=$BATS_TEST_TMPDIR; }

# refuses SOURCE TEXT…
refuses() {
    local compiler text
    printf '%b\n' "$1" >"$scratch/my.cu"
    for compiler in $(compilers); do
        CXX=$compiler run -1 tools/sim/simcc -c "$scratch/my.cu" -o "$scratch/my.o"
        for text in "${@:2}"; do says "$text"; done
        [[ $output != *'the simulator'* ]] || holds 'lines <= 2' lines=${#lines[@]}
    done
}

# ---- Refusals

@test "what the simulator lacks stops only a run that comes to it, with its line and its name" {
    for compiler in $(compilers); do
        CXX=$compiler run -0 tools/sim/simcc -Wall -Wextra -Werror -Icommon -Xcompiler -fopenmp tests/sim/lacking.cu -lcufft -lcurand -o "$scratch/lacking"
        [[ -z $output ]]
        run -0 "$scratch/lacking" keeps_clear
        [[ $output == 'reached the end' ]]
        stopped=0
        while read -r line scenario reason; do
            echo "$scenario, built by $compiler"
            run -1 "$scratch/lacking" "$scenario"
            [[ ${lines[0]} == "lacking.cu:$line: the simulator cannot run $reason"* ]]
            stopped=$((stopped + 1))
        done < <(grep -nE '// stops \w+:' tests/sim/lacking.cu | sed -E 's|^([0-9]+):.*// stops (\w+):|\1 \2|')
        ((stopped == $(grep -c ^SCENARIO tests/sim/lacking.cu) - 1))
    done
}

@test "no name in a real toolkit's runtime and cuBLAS headers is an error of the compiler's" {
    local nvcc root
    nvcc=$(command -v "${NVCC:-nvcc}") || skip 'needs a CUDA toolkit'
    root=$(tools/gpu/cuda-root "$nvcc")
    header=$(find -L "$root"/include "$root"/targets/*/include -maxdepth 1 -name cuda_runtime.h 2>/dev/null | head -n 1)
    tests/sim/toolkit-names "${header%/*}" >"$scratch/names.cu"
    holds 'names > 1500 && members > 200' names="$(grep -c using "$scratch/names.cu")" members="$(grep -c -- '->' "$scratch/names.cu")"
    for compiler in $(compilers); do CXX=$compiler tools/sim/simcc -c "$scratch/names.cu" -o "$scratch/names.o"; done
}

@test "C and C++ files too are stopped only where they use what the simulator lacks" {
    echo '#include <cufft.h>
          #include <cublas_v2.h>
          int in_c(int uses) { if (uses) { cufftHandle plan; return cufftDestroy(plan); } return 2; }' >"$scratch/part.c"
    echo '#include <nvml.h>
          extern "C" int in_c(int);
          int main(int count, char **) { if (count == 3) nvmlInit();
              return in_c(count == 2); }' >"$scratch/main.cpp"
    for compiler in $(compilers); do
        CXX=$compiler tools/sim/simcc "$scratch"/{main.cpp,part.c} -lnvidia-ml -o "$scratch/my"
        run -2 "$scratch/my"
        run -1 "$scratch/my" two
        says 'part.c:3: the simulator cannot run cuFFT'
        run -1 "$scratch/my" two three
        says 'main.cpp:3: the simulator cannot run NVML (nvmlInit)'
    done
}

@test "a program's own mistake is still an error, also beside what the simulator lacks" {
    local unused='#include <curand.h>\nvoid seed(curandGenerator_t g, int n) { int i = n; }\nvoid never() { int i; cuInit(i); }\n'
    refuses "$unused"'void f() { cudaMemcpyAsnyc(0, 0, 0, cudaMemcpyDefault); }' 'my.cu:4:' cudaMemcpyAsnyc spelled
    refuses "$unused"'void curandCheck(int);\nvoid f() { curandCheck(i); }' 'my.cu:5:' declared
    refuses 'int f() { return half; }\nint g() { return all; }' 'my.cu:1:' 'my.cu:2:' declared
    refuses '#include <cublas_v2.h>\nvoid f() { cublasCreat(0); }' 'my.cu:2:' spelled
    refuses '#include "curand_helper.h"' 'my.cu:1:' curand_helper.h
    refuses '__global__ void k() {}\nvoid f() { k<<<1, 1>>(); }' 'my.cu:2:' 'a launch is written'
    refuses '__global__ void k() {}\nvoid f(cudaStream_t s) { k<<<1, 1, s>>>(); }' 'my.cu:2:'
}

@test "what cannot be left for the run is refused at once, with its line" {
    refuses '#include <cufft.h>\ntemplate <class T> int one(T x) { return x + 1; }\n#line 100\nint f() { cufftHandle plan; return one(plan); }' \
        'my.cu:100:' 'a type that it lacks'
    refuses 'int start(int);\nint status = start(CUFFT_FORWARD);' 'my.cu:2:' 'the simulator cannot run cuFFT'
    refuses '#ifndef __CUDA_ARCH__\nint f(double) { return 1; }\n#endif\nint f(int);' 'my.cu:' '__CUDA_ARCH__ outside a function'
    refuses '#ifdef __CUDA_ARCH__\n__host__ __device__ int f() { return 1; }\n#else\n__host__ __device__ int f() { return 2; }\n#endif' __CUDA_ARCH__
}

@test "names that only resemble unsupported ones are accepted" {
    printf '%s\n' 'int tex2Dims, cuInitial; void f() { asm volatile("" ::: "memory"); }' '#ifdef __CUDA_ARCH__' '#endif' \
        >"$scratch/my.cu"
    run -0 tools/sim/simcc -c "$scratch/my.cu" -o "$scratch/my.o"
    [[ -z $output ]]
}

# ---- Files

@test "a file may have a BOM, CRLF, Chinese comments and spaces in its path, and keeps its line numbers" {
    mkdir "$scratch/我的 作业"
    source="$scratch/我的 作业/第一 题.cu"
    printf '%s\r\n' $'\xef\xbb\xbf#include <stdio.h>' "#define RUN(s) \\" '    mark<<<1, 1, 0, s>>>(flag)' \
        "// 核函数：it's <<<not a launch" '__global__ void mark(int *flag) { *flag = 1; }' 'int main() {' \
        '    int *flag; cudaMallocHost(&flag, 4);' '    RUN(0);' '    printf("结果 %d\n", *flag);' '}' >"$source"
    for compiler in $(compilers); do
        CXX=$compiler tools/sim/simcc "$source" -o "$scratch/my program"
        run -0 "$scratch/my program"
        says '结果 0'
        says 'the host (第一 题.cu:9) reads bytes that kernel mark in the default stream (第一 题.cu:8) writes'
    done
}

@test "a header that -isystem finds is read as CUDA too" {
    mkdir "$scratch/library"
    printf '%s\n' 'inline __host__ __device__ int side(float x) {' '#ifdef __CUDA_ARCH__' 'return (unsigned)x + 2;' '#else' 'return 1;' '#endif' '}' \
        >"$scratch/library/side.h"
    echo '#include <side.h>
          __global__ void ask(int *out, float x) { *out = side(x); }
          int main() { int *p; cudaMallocHost(&p, 4); ask<<<1, 1>>>(p, -5); cudaDeviceSynchronize(); return 10 * *p + side(0); }' >"$scratch/my.cu"
    for compiler in $(compilers); do
        CXX=$compiler tools/sim/simcc -isystem "$scratch/library" "$scratch/my.cu" -o "$scratch/my"
        run -21 "$scratch/my"
    done
}

@test "what nvcc's own headers bring needs no include, wherever the program first names std" {
    mkdir "$scratch/c++"
    echo 'int five() { return std::min(5, std::numeric_limits<int>::max()); }' >"$scratch/c++/five.h"
    printf '%s\n' 'int five() {' '#ifdef __CUDA_ARCH__' 'return std::min(5, 6);' '#endif' 'return 5; }' >"$scratch/five.h"
    printf '%s\n' '#include <five.h>' 'int main() { int sum = five(); for (int i : {1, 2}) sum += i; return sum; }' >"$scratch/my.cu"
    for folder in "$scratch/c++" "$scratch"; do
        tools/sim/simcc -I "$folder" "$scratch/my.cu" -o "$scratch/my"
        run -8 "$scratch/my"
    done
}

@test "shared memory may be declared with alignas, and the dynamic kind by each of two headers" {
    echo 'extern __shared__ int room[]; __device__ void put() { room[0] = 9; }
          extern __shared__ alignas(16) int room[];
          __global__ void take(int *out) { __shared__ alignas(int4) int own; put(); own = room[0]; *out = own; }
          int main() { int *p; cudaMallocHost(&p, 4); take<<<1, 1, 4>>>(p); cudaDeviceSynchronize(); return *p; }' >"$scratch/my.cu"
    tools/sim/simcc -Wall -Werror "$scratch/my.cu" -o "$scratch/my"
    run -9 "$scratch/my"
}

@test "rand and its kin give the C library's own numbers" {
    echo '#include <stdio.h>
          #include <stdlib.h>
          static void show(void) { for (int i = 0; i < 40; i++) printf("%ld ", i % 2 ? random() : rand()); }
          int main(void) { static int state[16]; show(); srand(7); show(); char *old = initstate(3, (char *)state, sizeof state);
              show(); setstate(old); show(); srandom(0); show(); }' >"$scratch/my.c"
    tools/sim/simcc "$scratch/my.c" -o "$scratch/simulated"
    c++ -x c "$scratch/my.c" -o "$scratch/plain"
    diff <("$scratch/simulated") <("$scratch/plain")
}

@test "-D takes a list, as nvcc's does, but for commas that are quoted" {
    echo 'int main() { const int list[] = {LIST}; return A + B + list[1] + sizeof TEXT; }' >"$scratch/my.cu"
    tools/sim/simcc -DA=1,B=10 --define-macro 'LIST=0\,20,TEXT="a,b"' "$scratch/my.cu" -o "$scratch/my"
    run -35 "$scratch/my"
}

@test "with g++, a struct that goes straight into a call is seen beside a class that must not be copied" {
    echo 'struct Owner { int4 *p; Owner() { cudaMallocHost(&p, 16); } ~Owner() { cudaFreeHost(p); } };
          __attribute__((noinline)) int first(int4 four) { return four.x; }
          void never_called(Owner &owner) { Owner copy = owner; }
          int main() { Owner owner; cudaMemsetAsync(owner.p, 0, 16); return first(*owner.p); }' >"$scratch/my.cu"
    for compiler in $(compilers); do
        CXX=$compiler tools/sim/simcc "$scratch/my.cu" -o "$scratch/my"
        run -0 "$scratch/my"
        says 'finding[race]: the host (my.cu:4) reads'
    done
}

@test "a program may have several source files" {
    echo '__device__ int table[2] = {3, 4}; __global__ void pick(int *out) { *out = table[1]; }' >"$scratch/kernel.cu"
    echo 'extern __device__ int table[]; __global__ void pick(int *);
          int main() { int *p; cudaMallocHost(&p, 4); pick<<<1, 1>>>(p); cudaDeviceSynchronize(); return *p; }' \
        >"$scratch/main.cu"
    tools/sim/simcc -arch sm_75 -O2 "$scratch/main.cu" "$scratch/kernel.cu" -o "$scratch/both"
    run -4 "$scratch/both"
}

@test "someone else's Makefile works with NVCC=simcc, whatever flags it gives nvcc" {
    mkdir -p "$scratch/toolkit" "$scratch/my project"
    echo '#error the real header' >"$scratch/toolkit/cuda_runtime.h"
    cd "$scratch/my project"
    printf '#include <cuda_runtime.h>\nint room(void) { size_t n; cudaMemGetInfo(&n, NULL); return n ? BASE : 0; }\n' >plain.c
    printf '#include <cuda_runtime.h>\nextern "C" int room(void);\nint triple(int);\nint main() { return triple(room()); }\n' >main.cpp
    echo '__device__ int times(int x) { return 3 * x; }' >device.cu
    echo '__device__ int times(int); template <class F> __global__ void apply(F f, int *p) { *p = f(*p); }
          int triple(int x) { int *p; cudaMallocHost(&p, 4); *p = x;
              apply<<<1, 1>>>([] __device__(int v) { return times(v); }, p); cudaDeviceSynchronize(); return *p; }' >kernel.cu
    # shellcheck disable=SC2016  # for make
    # shellcheck disable=SC1003  # the Makefile's own line breaks
    printf '%s\n' 'FLAGS = -ccbin g++ -m64 -O3 -G -std=c++14 --use_fast_math --extended-lambda -rdc=true -I../toolkit -Xptxas -v \' \
        '  -gencode arch=compute_80,code=sm_80 -gencode=arch=compute_90,code=compute_90 -Xcompiler -Wall,-DBASE=4,-fPIC --threads 0' \
        'app: ; $(NVCC) $(FLAGS) -dc device.cu kernel.cu && $(NVCC) -dlink device.o kernel.o -o link.o && \' \
        '  $(NVCC) $(FLAGS) -o $@ main.cpp plain.c device.o kernel.o link.o -L/nowhere -lcudart -lcublas' >Makefile
    SIM_BUILD=$(cd "$OLDPWD" && realpath "$SIM_BUILD") make NVCC="$OLDPWD/tools/sim/simcc"
    run -12 ./app
}

@test "a source in UTF-16, or with a Shift-JIS comment that ends in a backslash's byte, keeps its meaning and its lines" {
    printf '%s\n' 'int main() {' '    int status = 1; // 表' '    status = 0;' '    return cudaSetDevice(5), status;' '}' >"$scratch/utf-8"
    for encoding in UTF-16 SHIFT_JIS; do
        iconv -f UTF-8 -t $encoding "$scratch/utf-8" >"$scratch/my.cu"
        tools/sim/simcc "$scratch/my.cu" -o "$scratch/my"
        run -0 "$scratch/my"
        says 'at my.cu:4'
    done
    refuses "#include \"$(mv "$scratch/my.cu" "$scratch/part.h" && echo part.h)\"" 'Save it as UTF-8'
}

@test "simcc says what is wrong with its command line" {
    run -1 tools/sim/simcc
    says 'name a .cu file'
    run -1 tools/sim/simcc my.cu -o
    says '-o needs a value'
    SIM_BUILD=$scratch run -1 tools/sim/simcc my.cu
    says 'make simulator'
}
