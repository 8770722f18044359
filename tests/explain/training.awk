# Makes up the trace of a Python training run, from `seed`. It has no lines, and its start-up shares kernels with its
# steps. `shape` and `steps` may ask for so many steps of a deep network, or of one that generates text.
# Its last line says how many steps it has and how long they take, in ms.

# Every awk gives the same numbers from this.
function below(limit) { seed = (seed * 16807 + 11) % 2147483647; return int(seed / 7) % limit }
function roughly(time) { return int(time * (80 + below(40)) / 100) }

function issue(kind, name, time, bytes) {
    now += shape == "text" ? 10000 + below(30000) : 4000 + below(8000)
    calls[count] = sprintf("call %.0f 5000 0 0 0 0 0 %s", now, kind ? "cudaMemcpyAsync" : "cudaLaunchKernel")
    now += 5000
    idle = (idle > now ? idle : now) + 1000
    ops[count] = sprintf("op %d 0 %d -1 -1 %.0f %d %d %d 0 0 0 %s", kind, count, idle, time, bytes, !kind, name)
    idle += time
    count++
}

function kernel(name, time) { issue(0, name, roughly(time), 0) }
function copy(kind, bytes) { issue(kind, kind == 1 ? "upload" : "download", 2000 + bytes / 50, bytes) }

function wait() {
    if (idle < now) idle = now
    calls[count++] = sprintf("call %.0f %.0f 0 0 0 0 0 cudaDeviceSynchronize", now + 100, idle - now + 5000)
    now = idle + 5100
}

# Each stage begins with the same kernel, and almost nothing happens only once in a step.
function deep_step(    stage, i) {
    copy(1, 4000000)
    for (stage = 0; stage < 4; stage++) {
        for (i = 0; i < 2; i++) kernel("shrink" i, 30000)
        for (i = 0; i < 70; i++) kernel("stage" stage "_" i % sorts, 30000)
    }
    kernel("loss", 20000)
}

# Its layers are alike, and its kernels are far quicker than the interpreter.
function text_step(    i) {
    for (i = 0; i < 10 * 12 * layers; i++) kernel("layer" i % 10, 4000)
    kernel("choose", 4000)
    copy(2, 8)
    wait()
}

function step(number,    layer, i) {
    if (shape == "deep") return deep_step()
    if (shape == "text") return text_step()
    copy(1, 200000 + below(200000))
    kernel("fill", 3000)
    kernel("embed", 30000)
    for (layer = 0; layer < layers; layer++)
        for (i = 0; i < sorts; i++) if (below(20)) kernel("layer" i, 20000 + 15000 * i)
    kernel("loss", 20000)
    for (i = below(3); i >= 0; i--) kernel("update", 40000)
    if (number % log_period) return
    kernel("mean", 3000)
    copy(2, 4)
    wait()
}

function move_model(kind,    i) {
    for (i = 0; i < tensors; i++) {
        copy(kind, 2 ^ (10 + below(14)))
        wait()
        if (kind == 1) kernel("fill", 3000)
        now += tensor_time
    }
}

BEGIN {
    for (i = 0; i < 3; i++) below(2)
    now = 1000000; count = 0
    if (!steps) steps = 20 + below(100)
    layers = 1 + below(6); sorts = 1 + below(5); tensors = 30 + below(100)
    log_period = below(2) ? 1 : 10 + below(40); epoch = 15 + below(100)
    tensor_time = steps * (shape ? 20000000 : layers * sorts * 50000 + 150000) / tensors / 4
    move_model(1)
    for (warm = below(3); warm > 0; warm--) { step(0); now += 20000000 }
    now = start = now > idle ? now : idle
    for (number = 1; number <= steps; number++) {
        step(number)
        for (i = 0; number % epoch == 0 && number < steps - 8 && i < 5; i++) kernel("score", 50000)
    }
    wait()
    took = now - start
    move_model(2)
    print "device 0 3 52000 made-up GPU\ntracer 0 0 512 1\nstream 0 0 0"
    if (shape) print "python 0 0"
    for (i = 0; i < count; i++) print calls[i]
    for (i = 0; i < count; i++) if (i in ops) print ops[i]
    printf "truth %d %.3f\n", steps, took / 1e6
}
