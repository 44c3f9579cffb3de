/* Every algorithm, built on the primitives of the file that includes this one. */
#pragma once

#include "kernel/algebra.h"
#include "kernel/dual.h"
#include "kernel/elementwise.h"
#include "kernel/forests.h"
#include "kernel/splits.h"
#include "kernel/traversal.h"

const Kernels KERNELS = {
    .name = KERNELS_NAME,
    .multiply = multiply,
    .multiply_sparse = multiply_sparse,
    .dot = dot,
    .sum = sum,
    .sum_magnitudes = sum_magnitudes,
    .add_scaled = add_scaled,
    .exp = exp_in_place,
    .log = log_in_place,
    .adam = adam,
    .distances = distances_to,
    .find_below = find_below,
    .dual_move = dual_move,
    .dual_partner = dual_partner,
    .quantize = quantize,
    .subtract_sums = subtract_sums,
    .partition = partition,
    .scan_histogram = scan_histogram,
    .scan_rows = scan_rows,
    .scan_classes = scan_classes,
    .judge_tests = judge_tests,
    .judge_class_tests = judge_class_tests,
    .bin_column = bin_column,
    .bin_row = bin_row,
    .walk = walk_trees,
    .merge_bits = merge_bits,
#ifdef BYTE_LANES
    .sweep = sweep_trees,
    .sweep_lanes = BYTE_LANES,
    .shuffle_reach = SHUFFLE_REACH,
#endif
};
