#include "worker/run/shared/audit_setup.h"

#include "worker/os/system.h"

void audit_new_origin(struct buf *out, const struct db *db)
{
    uint8_t random[16];
    system_random(random, sizeof random);
    buf_printf(out, "loopseal/%s/", db_audit(db));
    for (size_t i = 0; i < sizeof random; i++)
        buf_printf(out, "%02x", random[i]);
}

bool audit_setup_named(struct db *db, const struct policy *policy, const char *origin, int *applied,
                       struct error *err)
{
    SCOPED_ARENA(arena);
    SCOPED_BUF(random);
    audit_new_origin(&random, db);
    struct audit audit = {*policy, origin ? slice_of(origin) : buf_slice(&random)};
    if (!audit_migrate(db, &audit, applied, err) || (origin && !audit_open(db, &arena, &audit, err)))
        return false;
    return !origin || slice_equal(audit.origin, slice_of(origin)) ||
           error_set(
               err, ERROR_FATAL,
               "the audit %s has the origin %.*s, not that of --origin; give that one, or change it with "
               "`loopseal migrate --new-origin --origin`",
               db_schema(db), SLICE_ARG(audit.origin));
}

bool audit_setup(struct db *db, const struct policy *policy, int *applied, struct error *err)
{
    return audit_setup_named(db, policy, NULL, applied, err);
}

bool audit_check_policy(struct db *db, const struct policy *policy, struct error *err)
{
    SCOPED_ARENA(arena);
    SCOPED_BUF(stored);
    SCOPED_BUF(given);
    struct audit audit;
    if (!audit_open(db, &arena, &audit, err))
        return false;
    policy_json(&stored, &audit.policy);
    policy_json(&given, policy);
    return slice_equal(buf_slice(&stored), buf_slice(&given)) ||
           error_set(err, ERROR_FATAL,
                     "the audit %s has another policy, which cannot change; give the flags that "
                     "match it, or name a new audit with -G. Stored: %s. Given: %s",
                     db_schema(db), buf_string(&stored), buf_string(&given));
}
