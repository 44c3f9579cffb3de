/* The label of one group among many, which may lack classes that others have. */
#pragma once

#include "pg/labels.h"

/* As settle_label(), but the task never depends on how many values a group happens to have. */
void settle_group_label(LabelScan *scan, const Arguments *arguments, Arena *arena, Table *table);

/* Fails for a label whose type leaves the task open, unless it is given. */
void require_task_for_groups(const Arguments *arguments, const char *name, const ValueType *type);
