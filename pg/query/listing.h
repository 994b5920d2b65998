/* pg/query/listing.h: what the scoped listings of pg/query/read.h share. */
#ifndef PG_QUERY_LISTING_H
#define PG_QUERY_LISTING_H

#include "pg/query/read.h"

/* Starts the parameters of a listing: the scope's two, then the cursor and the row limit, each 0 for
 * none, as $3 and $4. */
void listing_params(struct params *p, const struct scope *scope, const struct page *page);
/* Adds the two bounds, each NULL for none. */
void listing_period(struct params *p, struct period period);

/* ERROR_INPUT for a filter that PostgreSQL could not take as text. An absent one is fine. */
MUST_CHECK bool listing_text(const char *name, struct slice text, struct error *err);

/* Streams a statement whose first column is the key that it pages by, and sets page->next and page->count.
 * `each` gets a row that is past the key, and an arena that lasts for the call. */
MUST_CHECK bool listing_run(struct db *db, const char *what, const char *sql, struct params *p,
                            struct page *page,
                            bool (*each)(void *context, struct row *, struct arena *, struct error *),
                            void *context, struct error *err);

#endif
