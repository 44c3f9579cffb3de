/* Opens and scores any bytes as a model, with a correct header as a forger would write it. */
#include "fuzz/fuzz.h"
#include "kernel/kernel.h"
#include "unit/sample.h"

static void open_and_score(void *context)
{
    const FuzzInput *input = context;
    Simd simd = (Simd)(hash_bytes(input->data, input->size) % (SIMD_PORTABLE + 1));
    Bytes model = {input->arena, NEW_COPY(input->arena, char, input->data, input->size),
                   input->size};

    kernels = kernels_for(kernels_for(simd) ? simd : SIMD_AUTO);
    if (model.length >= HEADER_BYTES)
        predictor_seal(&model);
    insist(scores_soundly(open_model(input->arena, model)), "a prediction is unsound");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return run_target(open_and_score, data, size);
}
