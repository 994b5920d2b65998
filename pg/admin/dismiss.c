#include "pg/admin/dismiss.h"

bool dismissal_record(struct db *db, const struct dismissal *d, struct error *err)
{
    struct params p = {0};
    params_hash(&p, &d->decision_hash);
    params_bool(&p, d->undo);
    params_text(&p, d->reason);
    params_text(&p, d->operator_name);
    return db_exec(db, "record the dismissal",
                   "INSERT INTO dismissal (decision_hash, undo, reason, operator) VALUES ($1, $2, $3, $4)",
                   &p, err);
}
