import java.security.MessageDigest;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;
import org.apache.avro.util.Utf8;

/** One open session: its citation graph, and the leaves of its two trees. */
final class Session {
    private static final class Node {
        final Utf8 name;
        final List<Node> cites = new ArrayList<>(2);
        boolean cited;

        Node(Utf8 name) {
            this.name = name;
        }
    }

    final long number;
    final List<byte[]> hashes = new ArrayList<>();
    final List<byte[]> leaves = new ArrayList<>();
    private final Map<Utf8, Node> nodes = new HashMap<>();

    Session(long number) {
        this.number = number;
    }

    /** Adds a record's edges, and reports the cycles that they close. */
    void link(Utf8 id, Utf8 claim, List<Utf8> refs, Consumer<List<Utf8>> onCycle) {
        Utf8 kept = new Utf8(id);
        Node node = claim == null ? new Node(kept) : nodes.computeIfAbsent(new Utf8("claim:" + claim), Node::new);
        nodes.put(kept, node);
        for (Utf8 ref : refs) {
            Node to = nodes.get(ref);
            if (to != null && to != node && !node.cites.contains(to)) {
                if (node.cited) {
                    search(to, node, onCycle);
                }
                node.cites.add(to);
                to.cited = true;
            }
        }
    }

    private static void search(Node start, Node goal, Consumer<List<Utf8>> onPath) {
        Map<Node, Node> cameFrom = new HashMap<>();
        cameFrom.put(start, start);
        ArrayDeque<Node> queue = new ArrayDeque<>(List.of(start));
        while (!queue.isEmpty() && !cameFrom.containsKey(goal)) {
            Node node = queue.remove();
            for (Node onward : node.cites) {
                if (cameFrom.putIfAbsent(onward, node) == null) {
                    queue.add(onward);
                }
            }
        }
        if (cameFrom.containsKey(goal)) {
            List<Utf8> path = new ArrayList<>();
            for (Node node = goal; node != start; node = cameFrom.get(node)) {
                path.add(node.name);
            }
            path.add(start.name);
            Collections.reverse(path);
            onPath.accept(path);
        }
    }

    byte[] root(MessageDigest sha) {
        hashes.sort(Arrays::compareUnsigned);
        return foldTree(hashes, (a, b) -> {
            boolean inOrder = Arrays.compareUnsigned(a, b) < 0;
            sha.update(inOrder ? a : b);
            return sha.digest(inOrder ? b : a);
        });
    }

    byte[] logRoot(MessageDigest sha) {
        return foldTree(leaves, (a, b) -> {
            sha.update((byte) 1);
            sha.update(a);
            return sha.digest(b);
        });
    }

    /** Both trees pair neighbours and move an odd node up. Overwrites the list. */
    private static byte[] foldTree(List<byte[]> level, BinaryOperator<byte[]> parent) {
        for (int count = level.size(); count > 1; count = (count + 1) / 2) {
            for (int i = 0; i < count; i += 2) {
                level.set(i / 2, i + 1 < count ? parent.apply(level.get(i), level.get(i + 1)) : level.get(i));
            }
        }
        return level.get(0);
    }
}
