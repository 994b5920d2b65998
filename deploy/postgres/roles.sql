-- Makes those of an audit's five roles that are missing. Run it in the audit's database, as a user who may
-- create roles:
--
--   psql -d audits -v audit=loopseal -f roles.sql
--
-- The roles have no password until you give them one, with \password. Their rights come from grants.sql.

\set ON_ERROR_STOP on
\set migrator :audit _migrator

BEGIN;
SELECT format('CREATE ROLE %I LOGIN', name), format('GRANT CONNECT ON DATABASE %I TO %I', current_database(), name)
FROM unnest(ARRAY['migrator', 'worker', 'reader', 'eraser', 'reviewer']) job, concat(:'audit', '_', job) name
WHERE NOT EXISTS (SELECT FROM pg_roles WHERE rolname = name::name) \gexec
-- The migrator creates the schema, and so owns it.
GRANT CREATE ON DATABASE :"DBNAME" TO :"migrator";
COMMIT;
