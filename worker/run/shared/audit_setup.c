#include "worker/run/shared/audit_setup.h"

#include "worker/os/system.h"

void audit_new_origin(struct buf *out, const struct db *db)
{
    uint8_t random[16];
    system_random(random, sizeof random);
    audit_origin(out, db_audit(db), random);
}

bool audit_setup(struct db *db, const struct policy *policy, int *applied, struct error *err)
{
    SCOPED_BUF(origin);
    audit_new_origin(&origin, db);
    return audit_migrate(db, &(struct audit){*policy, buf_slice(&origin)}, applied, err);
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
