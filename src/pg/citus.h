/* Reading a reference table where Citus is installed. Nothing here links to Citus. */
#pragma once

#include "pg/host.h"

/* Is this backend running part of a query for another node? */
bool citus_is_delegate(void);

/* The name under which this backend can read a table of the schema: its own, or its local copy's.
 */
const char *citus_readable_name(Oid schema, const char *table);
