# shellcheck shell=bash
# One KRaft node, for servers.sh. Each function works in $home.
# shellcheck disable=SC2154  # servers.sh sets home, and lib.sh sets repository.

kafka_create() {
    mkdir -p "$home"
    free_port >"$home/port"
    free_port >"$home/controller-port"
    free_port >"$home/secure-port"
    cat >"$home/server.properties" <<END
process.roles=broker,controller
node.id=1
log.dirs=$home/data
controller.listener.names=CONTROLLER
controller.quorum.bootstrap.servers=127.0.0.1:$(<"$home/controller-port")
inter.broker.listener.name=PLAINTEXT
$(kafka_listeners "")
auto.create.topics.enable=false
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
transaction.state.log.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
share.coordinator.state.topic.replication.factor=1
share.coordinator.state.topic.min.isr=1
message.max.bytes=20971520
log.cleaner.backoff.ms=1000
log.cleaner.dedupe.buffer.size=8388608
log.index.size.max.bytes=1048576
log.initial.task.delay.ms=1000
log.segment.delete.delay.ms=1000
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=6000
END
}

# kafka_listeners PROTOCOL: with a protocol, clients get a second listener, named SECURE.
kafka_listeners() {
    local addresses protocols=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
    addresses=PLAINTEXT://127.0.0.1:$(<"$home/port"),CONTROLLER://127.0.0.1:$(<"$home/controller-port")
    if [[ -n $1 ]]; then
        addresses+=,SECURE://127.0.0.1:$(<"$home/secure-port")
        protocols+=,SECURE:$1
    fi
    printf '%s\n' "listeners=$addresses" "advertised.listeners=$addresses" \
        "listener.security.protocol.map=$protocols"
}

kafka_set() {
    local lines
    case $1 in
    secure) lines=$(kafka_listeners "$2") ;;
    *+) lines=$(awk -F = -v name="${1%+}" '$1 == name { last = $0 } END { print last }' "$home/server.properties"),$2 ;;
    *) lines=$1=$2 ;;
    esac
    printf '%s\n' "$lines" >>"$home/server.properties"
}

# The command line is checked too, because a recorded pid may since have gone to another process.
kafka_runs() { [[ -s $home/pid ]] && grep -qsaF "$home/server.properties" "/proc/$(<"$home/pid")/cmdline"; }
kafka_has_ended() { ! kafka_runs && port_is_closed "$(<"$home/port")"; }
kafka_is_ready() { grep -q 'Kafka Server started' "$home/log"; }
kafka_has_settled() { kafka_is_ready || ! kill -0 "$(<"$home/pid")" 2>/dev/null; }

kafka_start() {
    local jars tuning java
    jars=$("$repository/deploy/fetch.sh" kafka)
    read -ra tuning <<<"${KAFKA_JAVA_OPTIONS:--Xmx768m -XX:+UseSerialGC -XX:TieredStopAtLevel=1}"
    java=(java "${tuning[@]}" -XX:-UsePerfData -Djava.net.preferIPv4Stack=true -cp "$jars/*"
        -Dorg.slf4j.simpleLogger.{showDateTime=true,defaultLogLevel=warn,log.kafka.server.KafkaRaftServer=info})
    if [[ ! -e $home/data/meta.properties ]]; then
        "${java[@]}" kafka.tools.StorageTool format --standalone --config "$home/server.properties" \
            --cluster-id "$(head -c 16 /dev/urandom | basenc --base64url | tr -d = | tr -- - _)" \
            >"$home/log" 2>&1 || return 1
    fi
    : >"$home/log"
    setsid "${java[@]}" kafka.Kafka "$home/server.properties" </dev/null >>"$home/log" 2>&1 &
    echo $! >"$home/pid"
    wait_until 240 kafka_has_settled && kafka_is_ready
}

kafka_kill() {
    kill -KILL "$(<"$home/pid")"
    wait_until 30 kafka_has_ended
}

kafka_stop() {
    kill -TERM "$(<"$home/pid")"
    kill -CONT "$(<"$home/pid")"
    wait_until 30 kafka_has_ended || kafka_kill
}

kafka_address() { echo "127.0.0.1:$(<"$home/port")"; }
