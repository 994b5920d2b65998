#!/usr/bin/env bash
# usage: deploy/kafka/acls.sh PRINCIPAL --bootstrap-server HOST:PORT [--command-config FILE]
#
# Allows a principal, such as User:loopseal, what a worker needs and no more. The LOOPSEAL_* variables name
# the audit and its topics, as they do for the worker. KAFKA_ACLS names Kafka's tool, if not kafka-acls.sh.
set -euo pipefail

principal=${1:?usage: $0 PRINCIPAL --bootstrap-server HOST:PORT [--command-config FILE]}
connection=("${@:2}")
events=${LOOPSEAL_TOPIC:-thought-events}
checkpoints=${LOOPSEAL_CHECKPOINTS_TOPIC:-checkpoints}

allow() {
    "${KAFKA_ACLS:-kafka-acls.sh}" "${connection[@]}" --add --allow-principal "$principal" "$@"
}

# A worker reads checkpoints too, to make sure that its ledger extends what was published.
allow --operation Read --topic "$events" --topic "$checkpoints" --group "${LOOPSEAL_AUDIT:-loopseal}"
allow --operation Write --topic "${LOOPSEAL_ADVISORIES_TOPIC:-advisories}" \
    --topic "${LOOPSEAL_SEALS_TOPIC:-seals}" --topic "$checkpoints" \
    --topic "${LOOPSEAL_REJECTED_TOPIC:-$events.rejected}"
# Only for the warning that the topic is compacted.
allow --operation DescribeConfigs --topic "$events"
