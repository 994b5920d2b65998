"""The user's librdkafka settings beside loopseal's own, and what the client makes of a broker's faults."""

import pytest

from harness.events import clean_session, record
from harness.librdkafka import librdkafka_version
from harness.monitoring import wait_until_shared, wait_until_unready
from harness.traffic import Traffic


@pytest.mark.parametrize(
    "settings",
    [
        ["message.max.bytes=20000000", "session.timeout.ms=90000", "reconnect.backoff.ms=5000"],
        ["fetch.max.bytes=500000", "max.poll.interval.ms=9000", "reconnect.backoff.max.ms=50"],
    ],
    ids=["above", "below"],
)
def test_a_setting_moves_the_default_that_it_would_clash_with(audit, settings):
    flags = [word for setting in settings for word in ("-X", setting)]
    audit.send(clean_session("s", content="x" * 600_000), *flags)
    audit.run_to_end(*flags)
    assert audit.count("merkle_roots") == 1


def test_two_settings_of_the_user_that_clash_are_refused(audit):
    worker = audit.run_to_end("-X", "session.timeout.ms=90000", "-X", "max.poll.interval.ms=9000", status=2)
    assert "max.poll.interval.ms" in worker.log


def test_workers_share_partitions_under_the_consumer_group_protocol(audit):
    if librdkafka_version() < (2, 12):
        pytest.skip("this librdkafka lacks group.protocol=consumer; see make system-new-librdkafka")
    audit.create_topic(partitions=4)
    traffic = Traffic(audit)
    traffic.send(300)
    workers = [audit.start_worker("-X", "group.protocol=consumer", listen=True) for _ in range(2)]
    wait_until_shared(workers, 4)
    (group,) = audit.kafka.admin.describe_consumer_groups([audit.name]).values()
    assert group.result().type.name == "CONSUMER"
    traffic.send(300)
    workers[0].stop()
    traffic.send(300)
    traffic.assert_audited(workers[1])


def test_a_byte_that_changed_on_the_brokers_disk_is_not_stored(make_audit, spare_kafka):
    audit = make_audit(kafka=spare_kafka)
    for id, content in [("before", "fine"), ("changed", "pay 100"), ("after", "fine")]:
        audit.produce([record("s", id, content=content)])
    (segment,) = (spare_kafka.home / "data" / f"{audit.topic}-0").glob("*.log")

    def write_amount(old, new):
        with segment.open("r+b") as file:
            file.seek(segment.read_bytes().index(old))
            file.write(new)

    write_amount(b"pay 100", b"pay 900")
    worker = audit.start_worker(listen=True)
    wait_until_unready(worker, "partition 0.*CRC32C")
    audit.wait_for_rows("thought_records")
    assert audit.query("SELECT id FROM thought_records") == [{"id": "before"}]
    write_amount(b"pay 900", b"pay 100")
    audit.wait_for_rows("thought_records", 3)
    assert audit.value("SELECT content FROM thought_records WHERE position = 2") == "pay 100"
