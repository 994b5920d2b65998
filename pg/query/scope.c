#include "pg/query/scope.h"

#include <assert.h>

void scope_params(struct params *p, const struct scope *scope)
{
    assert(p->count == 0);
    /* No tenant has an empty name, so a scope that was never filled in matches nothing. */
    struct slice tenant = scope->tenant.ptr ? scope->tenant : SLICE("");
    params_text(p, scope->all_tenants ? (struct slice){0} : tenant);
    params_text(p, scope->layer);
}

bool scope_whole_tenant(const struct scope *scope, const char *what, struct error *err)
{
    return !scope->layer.ptr ||
           error_set(err, ERROR_INPUT, "%s needs the whole tenant, and this scope is one layer of it", what);
}
