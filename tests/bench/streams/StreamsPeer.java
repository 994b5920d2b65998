import java.io.File;
import java.io.IOException;
import java.util.Properties;
import org.apache.avro.Schema;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;

/**
 * The worker that one would write with Kafka Streams. usage: StreamsPeer BROKERS TOPIC JDBC_URL GROUP AVSC
 *
 * <p>It checks each digest, searches for cycles, computes both roots and stores all by binary COPY, with a thread
 * and a connection for each core. Sessions are plain objects, with no state store or changelog to pay for, so it
 * cannot resume. It reads only what the benchmark sends.
 */
public final class StreamsPeer {
    private StreamsPeer() {}

    public static void main(String[] args) throws IOException {
        Schema schema = new Schema.Parser().parse(new File(args[4]));
        ThreadLocal<Store> stores = ThreadLocal.withInitial(() -> new Store(args[2]));
        Topology topology = new Topology()
                .addSource("events", new ByteArrayDeserializer(), new ByteArrayDeserializer(), args[1])
                .addProcessor("audit", () -> new Auditor(schema, stores), "events");

        Properties settings = new Properties();
        settings.put(StreamsConfig.BOOTSTRAP_SERVERS_CONFIG, args[0]);
        settings.put(StreamsConfig.APPLICATION_ID_CONFIG, args[3]);
        settings.put(StreamsConfig.NUM_STREAM_THREADS_CONFIG, Runtime.getRuntime().availableProcessors());
        settings.put(StreamsConfig.BUFFERED_RECORDS_PER_PARTITION_CONFIG, Store.BATCH_ROWS);
        settings.put(StreamsConfig.consumerPrefix("max.poll.records"), 2000);
        settings.put(StreamsConfig.consumerPrefix("receive.buffer.bytes"), 1 << 20);

        KafkaStreams streams = new KafkaStreams(topology, settings);
        streams.setUncaughtExceptionHandler(failure -> {
            failure.printStackTrace();
            System.exit(2);
            return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
        });
        streams.start();
    }
}
