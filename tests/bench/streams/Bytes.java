import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.List;
import org.apache.avro.util.Utf8;

/** A reusable buffer that writes canonical JSON and PostgreSQL's binary fields straight from UTF-8. */
final class Bytes {
    private static final int TEXT_OID = 25;
    private static final byte[] HEX = "0123456789abcdef".getBytes(StandardCharsets.US_ASCII);

    byte[] data;
    int length;

    Bytes(int capacity) {
        data = new byte[capacity];
    }

    static byte[] unhex(Utf8 hex) {
        byte[] digits = hex.getBytes();
        byte[] value = new byte[hex.getByteLength() / 2];
        for (int i = 0; i < value.length; i++) {
            value[i] = (byte) (nibble(digits[2 * i]) << 4 | nibble(digits[2 * i + 1]));
        }
        return value;
    }

    private static int nibble(byte digit) {
        return (digit & 15) + 9 * (digit >> 6);
    }

    private void reserve(int more) {
        if (more > data.length - length) {
            data = Arrays.copyOf(data, 2 * (length + more));
        }
    }

    Bytes add(byte[] bytes, int from, int count) {
        reserve(count);
        System.arraycopy(bytes, from, data, length, count);
        length += count;
        return this;
    }

    @SuppressWarnings("deprecation") // This getBytes copies ASCII without allocating.
    Bytes add(String ascii) {
        reserve(ascii.length());
        ascii.getBytes(0, ascii.length(), data, length);
        length += ascii.length();
        return this;
    }

    Bytes quote(Utf8 text) {
        byte[] bytes = text.getBytes();
        int end = text.getByteLength();
        int plain = 0;
        add("\"");
        for (int i = 0; i < end; i++) {
            int c = bytes[i] & 0xff;
            if (c < 0x20 || c == '"' || c == '\\') {
                add(bytes, plain, i - plain).add(escape(c));
                plain = i + 1;
            }
        }
        return add(bytes, plain, end - plain).add("\"");
    }

    private static String escape(int c) {
        return switch (c) {
            case '"' -> "\\\"";
            case '\\' -> "\\\\";
            case '\b' -> "\\b";
            case '\f' -> "\\f";
            case '\n' -> "\\n";
            case '\r' -> "\\r";
            case '\t' -> "\\t";
            default -> String.format("\\u%04x", c);
        };
    }

    Bytes quoteHex(byte[] hash) {
        reserve(2 * hash.length + 2);
        data[length++] = '"';
        for (byte b : hash) {
            data[length++] = HEX[b >> 4 & 15];
            data[length++] = HEX[b & 15];
        }
        data[length++] = '"';
        return this;
    }

    /** Hashes the buffer and empties it. */
    byte[] drainHash(MessageDigest sha) {
        sha.update(data, 0, length);
        length = 0;
        return sha.digest();
    }

    Bytes bigEndian(long value, int width) {
        reserve(width);
        for (int shift = 8 * (width - 1); shift >= 0; shift -= 8) {
            data[length++] = (byte) (value >> shift);
        }
        return this;
    }

    Bytes row(int fields) {
        return bigEndian(fields, 2);
    }

    Bytes integer(long value, int width) {
        return bigEndian(width, 4).bigEndian(value, width);
    }

    Bytes nothing() {
        return bigEndian(-1, 4);
    }

    Bytes bytea(byte[] value) {
        return bigEndian(value.length, 4).add(value, 0, value.length);
    }

    Bytes text(Utf8 value) {
        if (value == null) {
            return nothing();
        }
        return bigEndian(value.getByteLength(), 4).add(value.getBytes(), 0, value.getByteLength());
    }

    Bytes texts(List<Utf8> values) {
        if (values.isEmpty()) {
            return nothing();
        }
        int size = 20;
        for (Utf8 value : values) {
            size += 4 + value.getByteLength();
        }
        bigEndian(size, 4).bigEndian(1, 4).bigEndian(0, 4).bigEndian(TEXT_OID, 4);
        bigEndian(values.size(), 4).bigEndian(1, 4);
        values.forEach(this::text);
        return this;
    }
}
