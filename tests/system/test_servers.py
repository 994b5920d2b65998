"""deploy/servers.sh, on which the other tests and `make dev-up` rest."""

import psycopg
import pytest

from harness.waiting import wait_until


def test_postgres_keeps_its_port_data_and_settings_through_a_crash(own_postgres):
    server = own_postgres({"application_name": "it's set"})
    url = server.url
    server.query("CREATE TABLE kept AS SELECT 7 AS n")
    server.kill()
    with pytest.raises(psycopg.OperationalError):
        server.query("SELECT 1")
    server.start()
    assert server.url == url
    assert server.query("SELECT n, current_setting('fsync') AS fsync FROM kept") == [{"n": 7, "fsync": "on"}]
    assert server.query("SHOW application_name") == [{"application_name": "it's set"}]


def test_a_server_that_cannot_start_shows_why(own_postgres):
    with pytest.raises(RuntimeError, match="no_such_setting"):
        own_postgres({"no_such_setting": 1})


def test_the_one_broker_serves_transactions(audit):
    audit.create_topic()
    producer = audit.kafka.producer(transactional_id=audit.name)
    producer.init_transactions()
    for value, end in ((b"lost", producer.abort_transaction), (b"kept", producer.commit_transaction)):
        producer.begin_transaction()
        producer.produce(audit.topic, value)
        producer.flush()
        end()
    audit.produce_raw({"value": b"plain"})
    wait_until(lambda: len(audit.kafka.read(audit.topic)) >= 2)
    assert [message.value() for message in audit.kafka.read(audit.topic)] == [b"kept", b"plain"]
