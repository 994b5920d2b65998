-- Makes the four roles of an audit. Run it once, in the audit's database, as a user who may create roles:
--
--   psql -d audits -v audit=loopseal -f roles.sql
--
-- The roles have no password until you give them one, with \password. Their rights come from grants.sql.

\set ON_ERROR_STOP on
\set migrator :audit _migrator
\set worker :audit _worker
\set reader :audit _reader
\set eraser :audit _eraser

BEGIN;
CREATE ROLE :"migrator" LOGIN;
CREATE ROLE :"worker" LOGIN;
CREATE ROLE :"reader" LOGIN;
CREATE ROLE :"eraser" LOGIN;
GRANT CONNECT ON DATABASE :"DBNAME" TO :"migrator", :"worker", :"reader", :"eraser";
-- The migrator creates the schema, and so owns it.
GRANT CREATE ON DATABASE :"DBNAME" TO :"migrator";
COMMIT;
