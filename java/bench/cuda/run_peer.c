// Times a kernel through the CUDA driver, which it loads at run time, and prints `key=value` lines.
//
//     run_peer DRIVER                                             describes card 0
//     run_peer DRIVER PTX_FILE ENTRY ITEMS SECONDS ARGUMENT...    times ENTRY(ITEMS, ARGUMENT...)
//
// An argument is `value BITS`, `input FILE`, `output FILE`, or `rows FILE COUNT` for a table of pointers to the file's
// COUNT equal parts. An output file gives the array's size, and is overwritten with the result.

#include "host.h"

#include <link.h>

enum { MAX_PARAMETERS = 16 };

static const unsigned BLOCK_SIZES[] = {64, 128, 256, 512};
static const size_t BLOCK_SIZE_COUNT = sizeof BLOCK_SIZES / sizeof *BLOCK_SIZES;

typedef struct {
    const char* path;
    void* host;
    size_t bytes;
    CUdeviceptr device;
    int is_output;
} Array;

typedef struct {
    CUfunction kernel;
    unsigned items;
    // Each takes 8 bytes, with a narrower value in the low ones.
    unsigned long long values[MAX_PARAMETERS];
    void* parameters[MAX_PARAMETERS];
    int parameter_count;
    Array arrays[MAX_PARAMETERS];
    int array_count;
    CUevent started, ended;
} Job;

typedef struct {
    double copy_in, kernel, copy_out;
} Microseconds;

static void describe(CUdevice card) {
    char name[256];
    int major, minor, version;
    struct link_map* library;
    CALL(cuDeviceGetName, name, sizeof name, card);
    CALL(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, card);
    CALL(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, card);
    CALL(cuDriverGetVersion, &version);
    if (dlinfo(driver, RTLD_DI_LINKMAP, &library) != 0) errx(1, "%s", dlerror());
    printf("name=%s\ncapability=%d.%d\n", name, major, minor);
    printf("cuda=%d.%d\nlibrary=%s\n", version / 1000, version % 1000 / 10, library->l_name);
}

static void add_parameter(Job* job, unsigned long long value) {
    if (job->parameter_count == MAX_PARAMETERS) errx(2, "a kernel may have %d parameters", MAX_PARAMETERS);
    job->values[job->parameter_count] = value;
    job->parameters[job->parameter_count] = &job->values[job->parameter_count];
    job->parameter_count++;
}

static const Array* add_array(Job* job, const char* path, int is_output) {
    Array* array = &job->arrays[job->array_count++];
    *array = (Array){.path = path, .is_output = is_output};
    array->host = read_file(path, &array->bytes);
    CALL(cuMemAlloc, &array->device, array->bytes);
    CALL(cuMemcpyHtoD, array->device, array->host, array->bytes);
    return array;
}

static CUdeviceptr table_of_rows(const Array* array, int count) {
    if (count < 1) errx(2, "%s must have at least one row", array->path);
    CUdeviceptr rows[count], table;
    for (int row = 0; row < count; row++) rows[row] = array->device + row * (array->bytes / count);
    CALL(cuMemAlloc, &table, sizeof rows);
    CALL(cuMemcpyHtoD, table, rows, sizeof rows);
    return table;
}

static void add_arguments(Job* job, char** words) {
    for (; words[0]; words += 2) {
        const char *kind = words[0], *operand = words[1];
        if (!operand) errx(2, "%s lacks its operand", kind);
        if (strcmp(kind, "value") == 0) {
            add_parameter(job, strtoull(operand, NULL, 10));
        } else if (strcmp(kind, "input") == 0 || strcmp(kind, "output") == 0) {
            add_parameter(job, add_array(job, operand, strcmp(kind, "output") == 0)->device);
        } else if (strcmp(kind, "rows") == 0 && words[2]) {
            add_parameter(job, table_of_rows(add_array(job, operand, 0), atoi(words[2])));
            words++;
        } else {
            errx(2, "cannot read the argument %s", kind);
        }
    }
}

// Copies go from and to pageable memory, as a Java array is.
static void copy(const Job* job, int is_output) {
    for (const Array* array = job->arrays; array < job->arrays + job->array_count; array++) {
        if (array->is_output != is_output) continue;
        if (is_output) CALL(cuMemcpyDtoH, array->host, array->device, array->bytes);
        else CALL(cuMemcpyHtoD, array->device, array->host, array->bytes);
    }
}

static void launch(Job* job, unsigned block) {
    CALL(cuLaunchKernel, job->kernel, (job->items + block - 1) / block, 1, 1, block, 1, 1, 0, 0, job->parameters, 0);
}

static Microseconds time_parts(Job* job, unsigned block) {
    double start = now();
    copy(job, 0);
    // A copy from pageable memory may return before its last piece has arrived.
    CALL(cuStreamSynchronize, 0);
    double copied = now();
    float milliseconds;
    CALL(cuEventRecord, job->started, 0);
    launch(job, block);
    CALL(cuEventRecord, job->ended, 0);
    CALL(cuEventSynchronize, job->ended);
    CALL(cuEventElapsedTime, &milliseconds, job->started, job->ended);
    double computed = now();
    copy(job, 1);
    return (Microseconds){copied - start, milliseconds * 1e3, now() - computed};
}

static Microseconds median_parts(Job* job, unsigned block, double deadline) {
    static double copy_in[MAX_RUNS], kernel[MAX_RUNS], copy_out[MAX_RUNS];
    int runs = 0;
    do {
        Microseconds run = time_parts(job, block);
        copy_in[runs] = run.copy_in;
        kernel[runs] = run.kernel;
        copy_out[runs] = run.copy_out;
    } while (++runs < MAX_RUNS && now() < deadline);
    return (Microseconds){median(copy_in, runs), median(kernel, runs), median(copy_out, runs)};
}

// Without the events and waits that tell the parts apart.
static double median_whole(Job* job, unsigned block, double deadline) {
    static double whole[MAX_RUNS];
    int runs = 0;
    do {
        double start = now();
        copy(job, 0);
        launch(job, block);
        copy(job, 1);
        whole[runs] = now() - start;
    } while (++runs < MAX_RUNS && now() < deadline);
    return median(whole, runs);
}

// The time goes in equal shares to warming up, to each block size, and to whole launches with the best of those.
static void time_job(Job* job, double seconds) {
    double share = seconds * 1e6 / (BLOCK_SIZE_COUNT + 2);
    median_whole(job, BLOCK_SIZES[0], now() + share);
    Microseconds best = {0};
    unsigned best_block = 0;
    for (size_t size = 0; size < BLOCK_SIZE_COUNT; size++) {
        Microseconds parts = median_parts(job, BLOCK_SIZES[size], now() + share);
        if (best_block == 0 || parts.kernel < best.kernel) {
            best = parts;
            best_block = BLOCK_SIZES[size];
        }
    }
    printf("peer.block=%u\npeer.kernel=%.2f\n", best_block, best.kernel);
    printf("peer.copies=%.2f\n", best.copy_in + best.copy_out);
    printf("peer.whole=%.2f\n", median_whole(job, best_block, now() + share));
}

int main(int count, char** words) {
    if (count != 2 && count < 6) errx(2, "usage: run_peer DRIVER [PTX_FILE ENTRY ITEMS SECONDS ARGUMENT...]");
    CUdevice card = open_card(words[1]);
    if (count == 2) {
        describe(card);
        return 0;
    }

    CUmodule module;
    size_t text_bytes;
    Job job = {.items = atoi(words[4])};
    use_card(card);
    CALL(cuModuleLoadData, &module, read_file(words[2], &text_bytes));
    CALL(cuModuleGetFunction, &job.kernel, module, words[3]);
    CALL(cuEventCreate, &job.started, CU_EVENT_DEFAULT);
    CALL(cuEventCreate, &job.ended, CU_EVENT_DEFAULT);
    add_parameter(&job, job.items);
    add_arguments(&job, words + 6);
    time_job(&job, atof(words[5]));
    for (const Array* array = job.arrays; array < job.arrays + job.array_count; array++) {
        if (array->is_output) write_file(array->path, array->host, array->bytes);
    }
    // The driver frees what a process leaves behind.
    return 0;
}
