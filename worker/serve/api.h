/* worker/serve/api.h: the routes under /v1/, which openapi.yaml describes.
 *
 * A session is named in the query and not in the path: its id may be ".." or hold "/", which browsers and
 * proxies would rewrite there. */
#ifndef WORKER_SERVE_API_H
#define WORKER_SERVE_API_H

#include "worker/serve/request.h"

struct route {
    const char *path;
    /* Appends to c->body. It fails by refusing the call, or by setting c->error. */
    bool (*answer)(struct request *c);
    const char *parameters[12]; /* Those besides tenant and layer, then NULL. */
    const char *repeatable;     /* The one that may be given several times, or NULL. */
    bool whole_tenant;          /* One layer is too narrow a scope. */
    bool offline;               /* It reads no database. */
};

/* Finds the route, checks the parameters, and sets c->scope by them. False if it refused the call. */
MUST_CHECK bool api_prepare(struct request *c, const char *path);

/* Answers a prepared call from one snapshot, or refuses it. The cause of a refusal that the client must not
 * see is left in c->error. An offline route only asks `db` for the audit's name. */
void api_answer(struct request *c, struct db *db);

/* api_lists.c */
bool api_sessions(struct request *c);
bool api_entries(struct request *c);
bool api_advisories(struct request *c);
bool api_seals(struct request *c);
bool api_rejections(struct request *c);

/* api_session.c */
bool api_session(struct request *c);
bool api_graph(struct request *c);
bool api_reach(struct request *c);
bool api_seal(struct request *c);
bool api_verification(struct request *c);
bool api_proof(struct request *c);

#endif
