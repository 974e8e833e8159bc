package dev.sunda.behaviour.data;

import static dev.sunda.behaviour.harness.Hash.mix;
import static dev.sunda.behaviour.harness.Samples.filled;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;

/** The JDK's collections, through their own bytecode. */
@Tag("behaviour")
@Tag("every-device")
@Tag("heap")
class CollectionsTest extends CaseSuite {
    private static final int N = 203;

    record Point(int x, int y) {}

    private static <T> List<T> listOf(int size, IntFunction<T> element) {
        return IntStream.range(0, size).mapToObj(element).collect(Collectors.toCollection(ArrayList::new));
    }

    static Case getSizeAndSet(int n) {
        List<Point> points = listOf(n, k -> new Point(k, -k * k));
        List<Integer> sums = listOf(n, k -> k);
        return Case.of(n, i -> sums.set(i, points.get(points.size() - 1 - i).y() + sums.get(i)), sums);
    }

    static Case getPastTheSizeButWithinTheCapacity() {
        List<Integer> values = new ArrayList<>(2 * N);
        values.addAll(listOf(150, k -> k * 7));
        int[] out = new int[N];
        return Case.throwing(N, i -> out[i] = values.get(i), out);
    }

    static Case iteratesOverOneSharedList() {
        List<Point> points = listOf(20, k -> new Point(k * 11, k));
        int[] out = new int[N];
        return Case.of(N, i -> {
            for (Point point : points) {
                if (point.x() > i) break;
                out[i] = mix(out[i], point.y());
            }
            points.forEach(point -> out[i] += point.x());
        }, out);
    }

    static Case listsOfManyClasses() {
        List<List<Integer>> lists = List.of(List.of(), List.of(1), List.of(2, 3), List.of(4, 500, 6), listOf(4, k -> k),
                Arrays.asList(7, 8), new LinkedList<>(List.of(9, 1000)), Collections.unmodifiableList(List.of(3)),
                listOf(9, k -> k).subList(2, 5));
        int[] out = new int[N];
        return Case.of(N, i -> {
            List<Integer> list = lists.get(i % lists.size());
            for (int value : list) out[i] = mix(out[i], value);
            if (!list.isEmpty()) out[i] += list.get(i % list.size());
        }, out);
    }

    static Case searchesAList() {
        List<String> words = new ArrayList<>(Arrays.asList("a", null, "bb", "\u03b2", "bb"));
        String[] wanted = {"bb", null, "\u03b2", "absent"};
        int[] out = new int[N];
        return Case.of(N, i -> out[i] = mix(mix(words.indexOf(wanted[i % 4]), words.lastIndexOf(wanted[i % 3])),
                words.contains(wanted[i / 4 % 4])), out);
    }

    static Case aTemporaryListGrows() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            List<Integer> divisors = new ArrayList<>();
            for (int k = 1; k <= i; k++) {
                if (i % k == 0) divisors.add(k);
            }
            for (int divisor : divisors) out[i] = mix(out[i], divisor);
        }, out).needingRoom();
    }

    static Case changesAListOfItsOwn() {
        List<List<Integer>> lists = listOf(N, k -> listOf(k % 12, at -> at * k));
        return Case.of(N, i -> {
            List<Integer> list = lists.get(i);
            list.add(-i);
            list.add(0, 1000);
            for (Iterator<Integer> values = list.iterator(); values.hasNext(); ) {
                if (values.next() % 3 == 0) values.remove();
            }
        }, lists).needingRoom();
    }

    static Case newListsEscape() {
        List<?>[] out = new List<?>[N];
        return Case.of(N, i -> {
            List<Point> grown = new ArrayList<>();
            for (int k = 0; k < i % 3; k++) grown.add(new Point(i, k));
            out[i] = i % 4 == 0 ? List.of(i, -i) : i % 4 == 1 ? List.of("a", i, grown) : grown;
        }, (Object) out).needingRoom();
    }

    static Case aChangeWhileIteratingIsNoticed() {
        int[] out = new int[N];
        List<List<Integer>> lists = listOf(N, k -> listOf(3, at -> k));
        return Case.throwing(N, i -> {
            for (int value : lists.get(i)) {
                out[i]++;
                if (value == 160) lists.get(i).clear();
            }
        }, out);
    }

    private static <K> Map<K, Integer> fill(Map<K, Integer> map, int size, IntFunction<K> key) {
        for (int k = 0; k < size; k++) map.put(key.apply(k), k * k);
        return map;
    }

    static Case lookupsByBox() {
        Map<Integer, Integer> map = fill(new HashMap<>(), 100, k -> k * 3 - 20);
        int[] out = new int[N];
        return Case.of(N, i -> {
            Integer found = map.get(i);
            out[i] = mix(mix(found == null ? -1 : found, map.getOrDefault(i - 20, i)), map.containsKey(2 * i));
        }, out);
    }

    static Case lookupsByStringWithCollisionsAndNull() {
        String[] words = {"AaAa", "BBBB", "AaBB", null, "\u03b1", "", "BBAa", "absent"};
        Map<String, Integer> map = fill(new HashMap<>(), 6, k -> words[k]);
        String[] wanted = filled(new String[N], k -> k % 8 == 3 ? null : new String(words[k % 8].toCharArray()));
        int[] out = new int[N];
        return Case.of(N, i -> out[i] = map.getOrDefault(wanted[i], -1), out);
    }

    static Case lookupsByANewRecord() {
        Map<Point, Integer> map = fill(new LinkedHashMap<>(), 90, k -> new Point(k % 9, k / 9 * 2));
        int[] out = new int[N];
        return Case.of(N, i -> out[i] = map.getOrDefault(new Point(i % 11, i / 11), -1), out);
    }

    /** The hashes differ, but all fall into one bin, which becomes a tree. */
    static Case lookupsInABinThatIsATree() {
        Map<Integer, Integer> map = fill(new HashMap<>(), 40, k -> k << 8);
        int[] out = new int[N];
        return Case.of(N, i -> out[i] = map.getOrDefault(i % 60 << 8, -1), out);
    }

    static Case aLogCallForAKeyThatIsNeverMissing() {
        Map<Integer, Point> map = listOf(N, k -> new Point(k, -k)).stream().collect(Collectors.toMap(Point::x, p -> p));
        int[] out = new int[N];
        return Case.of(N, i -> {
            Point found = map.get(i);
            if (found == null) System.out.println("no such key");
            else out[i] = found.y();
        }, out);
    }

    static Case lookupsInAConcurrentMap() {
        Map<Integer, Integer> map = fill(new ConcurrentHashMap<>(), 60, k -> k * 3);
        int[] out = new int[N];
        return Case.of(N, i -> out[i] = map.getOrDefault(i, -1), out);
    }

    static Case aSequentialStream() {
        int[] out = new int[N];
        return Case.of(N, i -> out[i] = IntStream.range(0, i % 5).map(v -> v * i).sum(), out).needingRoom();
    }

    static Case lookupsByEnum() {
        Thread.State[] states = Thread.State.values();
        Map<Thread.State, Integer> map = fill(new HashMap<>(), 4, k -> states[k]);
        int[] out = new int[N];
        return Case.of(N, i -> out[i] = map.getOrDefault(states[i % 6], -1), out);
    }

    static Case aMapOfItsOwnGrows() {
        List<Map<Integer, Integer>> maps = listOf(N, k -> fill(new HashMap<>(), k % 13, at -> at * 5));
        return Case.of(N, i -> {
            for (int k = 0; k < i % 4; k++) maps.get(i).put(k * i % 17, i);
        }, maps).needingRoom();
    }

    static Case iteratesOverAMap() {
        Map<Integer, Integer> map = fill(new HashMap<>(), 12, k -> k * 37);
        int[] out = new int[N];
        return Case.of(N, i -> {
            for (Map.Entry<Integer, Integer> entry : map.entrySet()) {
                if (entry.getKey() < i) out[i] = mix(out[i], entry.getValue());
            }
        }, out);
    }

    static Case otherSetsAndMaps() {
        Set<Integer> hashed = new HashSet<>(listOf(50, k -> k * k)), fixed = Set.of(1, 20, 150, 33);
        TreeMap<Integer, Integer> sorted = new TreeMap<>(fill(new HashMap<>(), 30, k -> k * 7));
        Thread.State[] states = Thread.State.values();
        Map<Thread.State, Integer> byState = fill(new EnumMap<>(Thread.State.class), 4, k -> states[k]);
        BitSet bits = BitSet.valueOf(new long[] {0x8000_0000_0001_0400L, 0, 6});
        int[] out = new int[N];
        return Case.of(N, i -> {
            int h = mix(mix(sorted.floorKey(i), hashed.contains(i)), fixed.contains(i));
            out[i] = mix(mix(mix(h, byState.getOrDefault(states[i % 6], -1)), bits.get(i)), bits.nextSetBit(i));
        }, out);
    }

    static Case aTemporaryDeque() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            ArrayDeque<Integer> pending = new ArrayDeque<>();
            pending.add(i % 40);
            while (!pending.isEmpty()) {
                int v = pending.poll();
                out[i] = mix(out[i], v);
                if (v > 3) pending.add(v / 2);
                if (v > 9) pending.push(v / 3);
            }
        }, out).needingRoom();
    }
}
