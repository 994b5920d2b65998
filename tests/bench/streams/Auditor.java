import java.io.IOException;
import java.io.UncheckedIOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DatumReader;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.util.Utf8;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.TaskId;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.processor.api.RecordMetadata;

/** Audits one partition. */
final class Auditor extends ContextualProcessor<byte[], byte[], Void, Void> {
    private static final int SINGLE_OBJECT_HEADER = 10;
    private static final int ENTRY_COLUMNS = 14;
    private static final Utf8 FINALIZE = new Utf8("finalize");
    /** A partition can move from one thread to another as they join the group, and its sessions go with it. */
    private static final Map<TaskId, Map<Utf8, Session>> SESSIONS = new ConcurrentHashMap<>();

    private final DatumReader<GenericRecord> reader;
    private final ThreadLocal<Store> stores;
    private final MessageDigest sha;
    private final Bytes json = new Bytes(4096);
    private Store store;
    private Map<Utf8, Session> sessions;
    private BinaryDecoder decoder;
    private GenericRecord event;

    @SuppressWarnings("unchecked")
    Auditor(Schema schema, ThreadLocal<Store> stores) {
        this.reader = new GenericData().setFastReaderEnabled(true).createDatumReader(schema);
        this.stores = stores;
        try {
            this.sha = MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException failure) {
            throw new IllegalStateException(failure);
        }
    }

    @Override
    public void init(ProcessorContext<Void, Void> context) {
        super.init(context);
        store = stores.get();
        sessions = SESSIONS.computeIfAbsent(context.taskId(), task -> new HashMap<>());
        context.schedule(Duration.ofMillis(50), PunctuationType.WALL_CLOCK_TIME, store::flushIfIdle);
    }

    @Override
    public void process(Record<byte[], byte[]> message) {
        decode(message.value());
        RecordMetadata place = context().recordMetadata().orElseThrow();
        Utf8 name = text("session_id");
        Session session = sessions.get(name);
        if (session == null) {
            session = new Session((long) place.partition() << 40 | place.offset());
            sessions.put(new Utf8(name), session);
        }

        Store.Batch batch = store.filling;
        int start = batch.entries.length;
        batch.entries.row(ENTRY_COLUMNS).integer(session.number, 8).integer(place.offset(), 8);
        batch.entries.integer(session.leaves.size() + 1, 4);
        if (FINALIZE.equals(text("event"))) {
            seal(sessions.remove(name), name, batch);
        } else {
            addRecord(session, name, batch);
        }
        batch.rows.add(new Store.Row(session.number, start, batch.entries.length));
        batch.offsets.put(place.partition(), place.offset() + 1);
        if (batch.rows.size() >= Store.BATCH_ROWS) {
            store.flush();
        }
    }

    private void decode(byte[] value) {
        decoder = DecoderFactory.get()
                .binaryDecoder(value, SINGLE_OBJECT_HEADER, value.length - SINGLE_OBJECT_HEADER, decoder);
        try {
            event = reader.read(event, decoder);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private Utf8 text(String field) {
        return (Utf8) event.get(field);
    }

    @SuppressWarnings("unchecked")
    private void addRecord(Session session, Utf8 name, Store.Batch batch) {
        Utf8 id = text("id");
        Utf8 type = text("type");
        Utf8 task = text("task_id");
        Utf8 agent = text("agent_id");
        Utf8 time = text("timestamp");
        Utf8 claim = text("claim");
        Utf8 content = text("content");
        Utf8 previousHex = text("prev_hash");
        Utf8 hashHex = text("hash");
        List<Utf8> refs = event.get("refs") == null ? List.of() : (List<Utf8>) event.get("refs");
        byte[] previous = previousHex == null ? new byte[32] : Bytes.unhex(previousHex);

        json.add("{\"content\":").quote(content).add(",\"id\":").quote(id);
        json.add(",\"prev_hash\":").quoteHex(previous).add(",\"task_id\":").quote(task);
        byte[] digest = json.add(",\"timestamp\":").quote(time).add(",\"type\":").quote(type).add("}").drainHash(sha);
        byte[] hash = hashHex == null ? digest : Bytes.unhex(hashHex);

        json.add("\0{\"agent_id\":").quote(agent);
        if (claim != null) {
            json.add(",\"claim\":").quote(claim);
        }
        json.add(",\"digest\":").quoteHex(digest).add(",\"event\":\"record\",\"hash\":").quoteHex(hash);
        json.add(",\"id\":").quote(id).add(",\"layer\":\"default\",\"prev_hash\":").quoteHex(previous);
        for (int i = 0; i < refs.size(); i++) {
            json.add(i == 0 ? ",\"refs\":[" : ",").quote(refs.get(i)).add(i + 1 == refs.size() ? "]" : "");
        }
        json.add(",\"session_id\":").quote(name).add(",\"task_id\":").quote(task).add(",\"tenant\":\"default\"");
        byte[] leaf = json.add(",\"timestamp\":").quote(time).add(",\"type\":").quote(type).add("}").drainHash(sha);

        session.hashes.add(hash);
        session.leaves.add(leaf);
        session.link(id, claim, refs, cycle -> batch.advisories.row(2).text(name).texts(cycle));
        if (!Arrays.equals(hash, digest)) {
            batch.advisories.row(2).text(name).texts(List.of(id));
        }
        batch.entries.text(id).text(type).text(task).text(agent).text(time).text(claim).text(content);
        batch.entries.texts(refs).bytea(leaf).bytea(hash).bytea(previous);
    }

    private void seal(Session session, Utf8 name, Store.Batch batch) {
        json.add("\0{\"event\":\"finalize\",\"expected_records\":" + event.get("expected_records"));
        byte[] leaf = json.add(",\"session_id\":").quote(name).add(",\"tenant\":\"default\"}").drainHash(sha);
        session.leaves.add(leaf);
        for (int i = 0; i < 8; i++) {
            batch.entries.nothing();
        }
        batch.entries.bytea(leaf).nothing().nothing();
        batch.seals.row(4).integer(session.number, 8).text(name).bytea(session.root(sha)).bytea(session.logRoot(sha));
    }
}
