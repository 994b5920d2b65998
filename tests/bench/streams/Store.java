import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyIn;

/** One stream thread's connection. It commits a batch, with its offsets, while the next one fills. */
final class Store {
    static final int BATCH_ROWS = 10_000;
    private static final int IDLE_MS = 50;
    private static final int SEND_BYTES = 1 << 16;

    /** Where one entry's row lies in its batch. */
    record Row(long session, int start, int end) {}

    static final class Batch {
        final Bytes entries = new Bytes(1 << 20);
        final Bytes seals = new Bytes(1 << 10);
        final Bytes advisories = new Bytes(1 << 10);
        final List<Row> rows = new ArrayList<>();
        final Map<Integer, Long> offsets = new TreeMap<>();
    }

    Batch filling = new Batch();
    private CompletableFuture<Batch> stored = CompletableFuture.completedFuture(new Batch());
    private final ExecutorService writer = Executors.newSingleThreadExecutor();
    private final Bytes out = new Bytes(2 * SEND_BYTES);
    private final Connection connection;
    private int rowsSeen;
    private long seenAt;

    Store(String url) {
        try {
            connection = DriverManager.getConnection(url);
            connection.setAutoCommit(false);
        } catch (SQLException failure) {
            throw new IllegalStateException(failure);
        }
    }

    /** Stores a batch that has stopped growing, so that batches stay full while there is a backlog. */
    void flushIfIdle(long now) {
        if (filling.rows.size() != rowsSeen) {
            rowsSeen = filling.rows.size();
            seenAt = now;
        } else if (now - seenAt >= IDLE_MS) {
            flush();
        }
    }

    void flush() {
        if (!filling.rows.isEmpty()) {
            Batch full = filling;
            filling = stored.join();
            stored = CompletableFuture.supplyAsync(() -> write(full), writer);
        }
    }

    /** Returns the batch, empty. */
    private Batch write(Batch batch) {
        try {
            batch.rows.sort(Comparator.comparingLong(Row::session));
            copy("entry", batch.entries, batch.rows);
            copy("seal", batch.seals, List.of(new Row(0, 0, batch.seals.length)));
            copy("advisory", batch.advisories, List.of(new Row(0, 0, batch.advisories.length)));
            try (PreparedStatement advance = connection.prepareStatement("INSERT INTO source_offset VALUES (?, ?) "
                    + "ON CONFLICT (partition) DO UPDATE "
                    + "SET next_offset = greatest(source_offset.next_offset, excluded.next_offset)")) {
                for (Map.Entry<Integer, Long> offset : batch.offsets.entrySet()) {
                    advance.setInt(1, offset.getKey());
                    advance.setLong(2, offset.getValue());
                    advance.addBatch();
                }
                advance.executeBatch();
            }
            connection.commit();
        } catch (SQLException failure) {
            throw new IllegalStateException(failure);
        }
        batch.rows.clear();
        batch.offsets.clear();
        return batch;
    }

    private void copy(String table, Bytes bytes, List<Row> rows) throws SQLException {
        if (bytes.length == 0) {
            return;
        }
        CopyIn copy =
                connection.unwrap(PGConnection.class).getCopyAPI().copyIn("COPY " + table + " FROM STDIN (FORMAT binary)");
        out.add("PGCOPY\n\377\r\n\0").bigEndian(0, 8);
        for (Row row : rows) {
            out.add(bytes.data, row.start(), row.end() - row.start());
            if (out.length >= SEND_BYTES) {
                send(copy);
            }
        }
        out.row(-1);
        send(copy);
        copy.endCopy();
        bytes.length = 0;
    }

    private void send(CopyIn copy) throws SQLException {
        copy.writeToCopy(out.data, 0, out.length);
        out.length = 0;
    }
}
