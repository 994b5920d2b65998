"""A Kafka cluster, seen through an independent client."""

import functools
import json
import uuid

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import (
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    NewTopic,
    OffsetSpec,
)

from harness.waiting import PATIENCE, wait_until


class Kafka:
    def __init__(self, brokers):
        self.brokers = brokers

    def config(self, **settings):
        """librdkafka settings, with _ for the dots in their names."""
        common = {"bootstrap.servers": self.brokers, "log_level": 2, "reconnect.backoff.max.ms": 500}
        return common | {name.replace("_", "."): value for name, value in settings.items()}

    @functools.cached_property
    def admin(self):
        return AdminClient(self.config())

    def producer(self, **settings):
        """Partitions keys as `loopseal send` does."""
        usual = {"partitioner": "murmur2_random", "enable_idempotence": True, "message_max_bytes": 20 << 20}
        return Producer(self.config(retry_backoff_ms=10, **usual | settings))

    def topics(self):
        """The partitions of each topic."""
        found = self.admin.list_topics(timeout=PATIENCE).topics
        return {name: sorted(topic.partitions) for name, topic in found.items()}

    def create_topic(self, name, partitions=1, config=None):
        """Leaves a topic that exists as it is. Returns once its partitions have a leader."""
        topic = NewTopic(name, partitions, config={key: str(value) for key, value in (config or {}).items()})
        try:
            self.admin.create_topics([topic])[name].result(PATIENCE)
        except KafkaException as failure:
            if failure.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                raise
        wait_until(lambda: self._is_served(name), f"topic {name}")

    def _is_served(self, topic):
        try:
            return bool(self.end_offsets(topic))
        except KafkaException:
            return False

    def compact_once(self, topic, is_done):
        """Turns compaction on until the messages that are left satisfy `is_done`."""
        self._configure(topic, {"cleanup.policy": "compact", "min.cleanable.dirty.ratio": "0"})
        wait_until(lambda: is_done(self.read(topic)), "compaction")
        self._configure(topic, {"cleanup.policy": "delete"})

    def _configure(self, name, config):
        entries = [ConfigEntry(*pair, incremental_operation=AlterConfigOpType.SET) for pair in config.items()]
        topic = ConfigResource("topic", name, incremental_configs=entries)
        self.admin.incremental_alter_configs([topic])[topic].result(PATIENCE)

    def delete_topics(self, *names):
        """Skips those that do not exist."""
        if present := sorted(self.topics().keys() & set(names)):
            for deletion in self.admin.delete_topics(present).values():
                deletion.result(PATIENCE)
            wait_until(lambda: self.topics().keys().isdisjoint(present), f"the deletion of {present}")

    def end_offsets(self, topic):
        """By partition; empty if there is no such topic."""
        wanted = {
            TopicPartition(topic, number): OffsetSpec.latest() for number in self.topics().get(topic, [])
        }
        answers = self.admin.list_offsets(wanted) if wanted else {}
        return {part.partition: answer.result(PATIENCE).offset for part, answer in answers.items()}

    def produce(self, topic, messages):
        """Sends dictionaries of Producer.produce's arguments, and returns each one's (partition, offset)."""
        producer = self.producer()
        producer.list_topics(topic, PATIENCE)  # Or the first message waits a second for the metadata.
        outcomes = {}
        count = 0
        for count, message in enumerate(messages, 1):

            def note(error, sent, number=count):
                outcomes[number] = error or (sent.partition(), sent.offset())

            while True:
                try:
                    producer.produce(topic, on_delivery=note, **message)
                    break
                except BufferError:
                    producer.poll(0.1)
        producer.flush(PATIENCE)
        places = [outcomes.get(number) for number in range(1, count + 1)]
        if failed := [place for place in places if not isinstance(place, tuple)]:
            raise AssertionError(f"{len(failed)} messages did not reach {topic}: {failed[0]}")
        return places

    def read(self, topic):
        """Every committed message that the topic holds now, by partition and offset."""
        unfinished = set(self.topics().get(topic, []))
        consumer = Consumer(
            self.config(
                group_id=f"reader-{uuid.uuid4()}",
                enable_auto_commit=False,
                enable_partition_eof=True,
                fetch_wait_max_ms=10,
                auto_offset_reset="earliest",
            )
        )
        messages = []

        def drain():
            while unfinished and (message := consumer.poll(0.5)) is not None:
                if not message.error():
                    messages.append(message)
                elif message.error().code() == KafkaError._PARTITION_EOF:
                    unfinished.discard(message.partition())
                else:
                    raise KafkaException(message.error())
            return not unfinished

        try:
            if unfinished:
                consumer.list_topics(topic, PATIENCE)
                consumer.assign([TopicPartition(topic, number, 0) for number in unfinished])
            wait_until(drain, f"the end of {topic}")
        finally:
            consumer.close()
        return sorted(messages, key=lambda message: (message.partition(), message.offset()))

    def read_json(self, topic):
        """The values, parsed, each only where it first appears: delivery is at least once."""
        return [json.loads(value) for value in dict.fromkeys(message.value() for message in self.read(topic))]
