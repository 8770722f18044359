#!/usr/bin/env bats
# What explain says of runs that repeat, of the part that a program marks, and of programs that use a library.

load helpers
load explained

PROGRAM=tests/explain/sim/steps

setup_file() { SIM_RUNTIME=saver tools/sim/simcc -Icommon $PROGRAM.cu -o "$BATS_FILE_TMPDIR/saver"; }

steps() { explained sim $PROGRAM "$@"; }
of_trace() { "$BUILD/sim/traces/explain" 2>&1; }

# Prints the trace that a Python program would leave: it has no data, and all its sites are alike.
lineless() {
    SAVE_TRACE=$BATS_TEST_TMPDIR/trace "$BATS_FILE_TMPDIR/saver" "$@" >&2
    awk '$1 == "call" { $4 = 0 } $1 != "site"' "$BATS_TEST_TMPDIR/trace"
}

# Likewise, and its kernels fill the GPU, as those of training do. They would be slow to simulate.
filling() { lineless "$@" | awk '$1 == "op" && $2 == 0 { $10 = 1 } 1'; }
blindly() { filling "$@" | of_trace; }

step_count() { sed -nE 's/^ +[0-9]+%  ([0-9]+) steady steps$/\1/p' <<<"$output"; }
steps_length() { sed -nE 's/^The steps took ([0-9.]+) .*/\1/p' <<<"$output"; }

# check_steps HOW NAME COUNT  The steps are the timed loop, and the one finding saves what its repair does.
check_steps() {
    local predicted faulty
    echo "$*"
    run -0 "$@"
    [[ $(findings) == blocking-call ]]
    says "% of the steps' time"
    says '3 of its'
    is_consistent
    holds '(found - count) ^ 2 <= 1' found="$(step_count)" count="$3"
    holds '(took / elapsed - 1) ^ 2 < 0.05 ^ 2' took="$(steps_length)" elapsed="$(elapsed)"
    predicted=$(saving) faulty=$(elapsed)
    run -0 "$@" fixed
    never_finds 'blocking-call|pageable-copy' 'the repair'
    predicted_well "$predicted" "$faulty" "$(elapsed)"
}

@test "the finding is of the steady steps, and start-up and teardown are a line each" {
    check_steps steps training 40
    says "Nothing wrong was found: no race, bad access or failed call, and the steps' time is near its floor"
    [[ $(account) == *'%  start-up. '*'the upload of pageable'*'%  teardown. '*'the download of pageable'* ]]
    never_says 'note['
}

@test "steps are found if they differ, have epochs or a slow warm-up, or have no lines" {
    check_steps steps uneven_training 230
    check_steps steps slow_warm_up 40
    check_steps blindly training 20
    check_steps blindly uneven_training 230
    check_steps blindly slow_warm_up 40
}

# A layer's kernel is missing from one step in twenty, so a count by that kernel can be as much too low.
@test "in 40 made-up training runs, the steps are found" {
    for seed in {1..40}; do
        awk -v seed="$seed" -f tests/explain/training.awk >"$BATS_TEST_TMPDIR/trace"
        read -r _ count took < <(tail -n 1 "$BATS_TEST_TMPDIR/trace")
        output=$(of_trace <"$BATS_TEST_TMPDIR/trace")
        holds '(found / count - 1) ^ 2 <= 0.06 ^ 2 && (found_time / took - 1) ^ 2 < 0.05 ^ 2' seed="$seed" \
            found="$(step_count)" count="$count" found_time="$(steps_length)" took="$took"
    done
}

network() { awk -v shape="$1" -v steps="$2" -v seed="$3" -f tests/explain/training.awk; }

@test "a stage or a layer of a network is not taken for its step, and a few large steps are enough" {
    for shape in deep text; do
        for count in 8 10 15 16 40; do
            for seed in 1 2 3; do
                output=$(network $shape $count $seed | of_trace)
                echo "$shape $seed"
                [[ $(step_count) == "$count" ]]
            done
        done
    done
    output=$(network deep 3 1 | of_trace)
    never_says '3 of its'
}

# The kernels take 4 us of every 30.
@test "a graph saves Python's time between small launches, but not a C program's own code" {
    output=$(network text 20 1 | of_trace)
    first_finding_is launch-bound
    holds 'saving >= 78 && saving <= 87' saving="$(saving)"
    output=$(network text 20 1 | sed /^python/d | of_trace)
    holds 'saving < 25' saving="$(saving)"
}

@test "what tracing added is left out of the start-up and the teardown too" {
    margins() {
        output=$(network deep 20 1 | sed "s/^tracer 0/tracer $1/" | of_trace)
        awk "BEGIN { print $(run_length) - $(steps_length) }"
    }
    # Each of the model's 30 or more tensors takes five calls there.
    holds 'bare - less >= 30 * 5 * 0.002 && bare - less < 2' bare="$(margins 0)" less="$(margins 2000)"
}

@test "the drawing shows three steps, and under the finding the same three, shorter" {
    run -0 steps training 40
    row() { sed -n "/$1/,\$p" <<<"$output" | grep -m 1 '^  stream 1'; }
    [[ $(row '^3 of its 40 steps') =~ ^\ \ stream\ 1(\ +[\>#|\<]{10,}){3}$ ]]
    holds '(columns / 66 + saving / 100 - 1) ^ 2 < 0.05 ^ 2' columns="$(($(row 'With that fix' | wc -L) - 13))" saving="$(saving)"
}

@test "the JSON's start-up, steps and teardown add up to the whole" {
    command -v jq >/dev/null || skip 'reading the JSON needs jq'
    EXPLAIN_JSON=$BATS_TEST_TMPDIR/run.json run -0 steps long_teardown 40
    jq -e '.report | .steps == 40 and .findings[0].name == "blocking-call" and .teardown.notes[0].name == "pageable-copy"
        and (.start_up.length_ms + .length_ms + .teardown.length_ms - .whole_ms | fabs) < 0.001' "$BATS_TEST_TMPDIR/run.json"
}

@test "what is lost outside the steps stays in sight if it is most of the run" {
    run -0 steps long_teardown 40 fixed
    says 'note[pageable-copy]'
    says 'That is in the teardown'
    never_says 'Nothing wrong'
    run -1 tools/explain/explain --sim --strict tests/explain/sim/steps.cu long_teardown 40 fixed
    says 'note[pageable-copy]'
    run -0 steps pins_in_start_up 40
    first_finding_is blocking-call
    says 'inside cudaHostRegister (steps.cu:'
    slow_pinning() {
        lineless training 40 | awk -v CONVFMT=%.0f '$1 == "call" { $2 += late } $1 == "op" && $7 { $7 += late }
            $NF == "cudaMallocHost" { late = 9e8; $3 += late } 1' | of_trace
    }
    run -0 slow_pinning
    says 'of pinning memory, before the first work. The largest part: inside cudaMallocHost'
}

@test "a short run, a pipeline's filling and draining, its stages, and a second loop are no start-up or teardown" {
    for program in 'training 12' 'fill_and_drain 16' 'fill_and_drain 64' 'two_loops 40' 'stage_by_stage 32'; do
        # shellcheck disable=SC2086  # a name and a count
        run -0 steps $program
        never_says 'steady steps'
        is_consistent
    done
    says 'finding[pageable-copy]'
}

@test "a Python program's start-up is a line of the account if the run has steady steps, and is otherwise left out" {
    as_pytorch() { { filling "$@" | awk '$1 == "op" && $2 == 0 && !seen[$NF]++ { $12 = 1 } 1' && echo 'pytorch 0 0'; } | of_trace; }
    run -0 as_pytorch training 40
    [[ $(findings) == blocking-call && $(step_count) == 40 ]]
    says '.item()'
    never_says "Left out: the start-up"
    run -0 as_pytorch training 8
    [[ $(findings) == blocking-call && $(step_count) == 8 ]]
    run -0 as_pytorch training 3
    says "Left out: the start-up"
}

# Makes each call of a trace wait while that many operations have not ended, as a driver does when its queue is full.
with_queue_of() {
    awk -v CONVFMT=%.0f -v depth="$1" '
        NR == FNR { if ($1 == "op") { ends[ops + 0] = $7 + $8; op_of[$4] = ops++ }; next }
        $1 == "tracer" { $4 = 512 }
        $1 == "call" {
            end = $2 + $3
            $2 += late
            room = (calls + 0) in op_of ? ends[op_of[calls + 0] - depth] : 0
            if (room > $2) $3 += room - $2
            if ($NF ~ /Synchronize/) $3 = end - $2
            late = $2 + $3 - end
            calls++
        } 1' "$2" "$2" | of_trace
}

@test "a finding and its saving stay as the run gets longer, however deep the driver's queue is" {
    run -0 steps forgotten_stream 100 fixed
    fixed=$(elapsed)
    run -0 steps forgotten_stream 100
    faulty=$(elapsed)
    for count in 8 15 16 40 130 500 2000; do
        lineless forgotten_stream $count >"$BATS_TEST_TMPDIR/lineless"
        for depth in 48 100 256 500 1024; do
            run -0 with_queue_of $depth "$BATS_TEST_TMPDIR/lineless"
            [[ $(findings) == default-stream ]]
            predicted_well "$(saving)" "$faulty" "$fixed"
        done
    done
    for count in 16 17 33 100 400 1500; do
        run -0 blindly training $count
        [[ $(findings) == blocking-call ]]
        holds 'saving >= 28 && saving <= 36' saving="$(saving)"
    done
}

@test "100,000 operations in steps are explained within 2 s" {
    filling uneven_training 11000 >"$BATS_TEST_TMPDIR/long"
    TIMEFORMAT='cpu: %U'
    output=$({ time of_trace <"$BATS_TEST_TMPDIR/long"; } 2>&1)
    says '3 of its 11000 steps'
    first_finding_is blocking-call
    holds 'cpu < 2' cpu="${output##*cpu: }"
}

@test "only the parts between cudaProfilerStart and cudaProfilerStop are explained, but all errors are told" {
    run -0 steps profiled 20
    [[ $(findings | paste -sd ' ') == 'api-error default-stream' ]]
    holds '(took / elapsed - 2) ^ 2 < 0.05 ^ 2' took="$(run_length)" elapsed="$(elapsed | head -n 1)"
    says 'Left out: 193 operations outside cudaProfilerStart'
    never_says 'Range "unmarked"'
    run -0 steps only_stops 10
    [[ $(findings) == default-stream ]]
    says 'Left out: 96 operations'
    run -0 steps marks_nothing 10
    [[ $(findings) == default-stream ]]
    never_says 'Left out'
    by_driver() { lineless only_stops 10 | sed s/cudaProfiler/cuProfiler/ | of_trace; }
    run -0 by_driver
    says 'Left out: 96 operations'
}

@test "the ranges of CUB and Thrust do not split the report" {
    run -0 steps library_ranges 20
    never_says 'Range "'
    [[ $(findings) == default-stream ]]
}

@test "an idle GPU behind a slow loader is named, unless a fix would hide the loader" {
    run -0 steps starved 40 fixed
    [[ $output =~ The\ loader\ is\ slow:\ for\ 7[5-9]% ]]
    never_says 'Nothing wrong'
    run -0 of_trace < <(gzip -dc tests/traces/slow_loader.trace.gz && echo 'pytorch 0 0')
    says num_workers
    run -0 steps starved 40
    first_finding_is blocking-call
    says 'The loader is slow'
    run -0 steps training 40
    never_says 'The loader'
    run -0 of_trace < <(gzip -dc tests/traces/one_long_pause.trace.gz)
    never_says 'The loader'
}

# renamed TRACE OLD NEW [OLD NEW]  A saved GPU trace, with other names for its kernels.
renamed() { gzip -dc "tests/traces/$1.trace.gz" | sed "/^op /s| $2\$| ${3//&/\\&}|; /^op /s| ${4:-none}\$| $5|" | of_trace; }

@test "the kernels' names choose the library whose words the cure has" {
    while IFS='|' read -r -u 5 trace old new words; do
        run -0 renamed "$trace" "$old" "$new"
        says "$words"
    done 5<<'END'
forgotten_stream_arg|halve|cudapy::__main__::scale[abi:v2]|kernel[blocks, threads, s]
forgotten_stream_arg|halve|cupy_multiply__float32_float32_float32|inside `with s:`
forgotten_stream_arg|halve|cupy_multiply__float32_float32_float32|keep that order with wait_event
forgotten_stream_arg|halve|at::native::fill|with torch.cuda.stream(side)
forgotten_stream_arg|halve|cub::for_each<thrust::plus<int> >|thrust::cuda::par_nosync.on(stream)
forgotten_stream_arg|halve|cub::for_each<thrust::plus<int> >|Give that call the stream
forgotten_stream_arg|halve|sensor_fusion|with none. See lesson 07.
tiny_kernels|work|loop_add_fusion_2|jax.jit
tiny_kernels|work|sensor_fusion|Capture them in a graph
END
}

@test "a library's kernel is named by what it does, and no two kernels get one name" {
    while IFS='|' read -r -u 5 long short; do
        run -0 renamed forgotten_stream_arg halve "$long"
        says "kernel $short in the default stream"
    done 5<<'END'
at::native::vectorized_elementwise_kernel<4, at::native::CUDAFunctor_add<float>, std::array<char*, 3ul> >|vectorized_elementwise_kernel<CUDAFunctor_add>
at::native::elementwise_kernel<128, 2, at::native::gpu_kernel_impl_nocast<at::native::BinaryFunctor<float, float, float, at::native::binary_internal::MulFunctor<float> > >(at::TensorIteratorBase&)::{lambda(int)#1}>|elementwise_kernel<MulFunctor>
at::native::reduce_kernel<512, 1, at::native::ReduceOp<c10::BFloat16, at::native::MeanOps<float, float>, unsigned int, float, 4> >|reduce_kernel<MeanOps>
at::native::(anonymous namespace)::cunn_SoftMaxForward<4, float, at::native::(anonymous namespace)::SoftMaxForwardEpilogue>|cunn_SoftMaxForward<...>
cutlass::Kernel2<cutlass_80_simt_sgemm_256x128_8x4_tn_align1>|Kernel2<cutlass_80_simt_sgemm_256x128_8x4_tn_align1>
cub::CUB_300001_SM_750::detail::for_each::static_kernel<cub::CUB_300001_SM_750::detail::for_each::policy_hub_t::policy_500_t, long, thrust::cuda_cub::__fill::functor<thrust::device_ptr<float>, float> >|static_kernel<__fill>
cub::detail::transform::transform_kernel<cub::detail::transform::policy_hub<true, cuda::std::__4::tuple<thrust::detail::normal_iterator<thrust::device_ptr<float> > > >::policy1000, int, Power, float*>|transform_kernel<Power>
cudapy::__main__::scale[abi:v2][abi:cw51cXTLSUwv1sCUt9Ww0FEw0NRRQPKiLTj0gIGIFp]|scale
END
    sort='cub::CUB_200802_SM_900::DeviceRadixSortOnesweepKernel'
    run -0 renamed forgotten_stream_arg filter "$sort<float>" halve "$sort<int>"
    says 'kernel DeviceRadixSortOnesweepKernel<...> #1 in stream'
    says 'kernel DeviceRadixSortOnesweepKernel<...> #2 in the default stream'
}

@test "kernels that share a site have a line each in the account" {
    run -0 blindly training 40
    [[ $output =~ kernel\ layer,\ 160\ times.*kernel\ scale,\ 40\ times ]]
}
