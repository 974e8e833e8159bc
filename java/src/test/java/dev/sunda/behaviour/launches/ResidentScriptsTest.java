package dev.sunda.behaviour.launches;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.sunda.Resident;
import dev.sunda.Sunda;
import dev.sunda.behaviour.harness.Device;
import dev.sunda.behaviour.harness.OnEveryDevice;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;

/** Random sequences of launches, overlapping scopes, fetches and updates, beside plain loops on copies. */
@Tag("behaviour")
@Tag("every-device")
class ResidentScriptsTest {
    private static final int SCRIPTS = Integer.getInteger("sunda.test.scripts", 30), STEPS = 80, MAX_ITEMS = 40;

    /** One for each way in which a card finds out what was written. No item reads what another writes. */
    private static IntConsumer body(int kind, int[] to, int[] from, int start, int salt) {
        int[][] rows = {to, from};
        return switch (kind) {
            case 0 -> i -> to[start + i] = salt + i;
            case 1 -> i -> to[start + 3 * i] = salt - i;
            case 2 -> i -> to[start + 100 - 2 * i] += from[start + i];
            case 3 -> i -> to[start + i] = from[start + i] ^ from[start + i + 1] + salt;
            case 4 -> i -> {
                if ((from[start + i] + salt) % 3 == 0) to[start + i] = salt;
            };
            case 5 -> i -> rows[i & 1][start + i] += salt;
            default -> i -> {
                try {
                    to[start + i] = salt / (from[start + i] + i & 15);
                } catch (ArithmeticException zero) {
                    from[start + i] += salt;
                }
            };
        };
    }

    private record Open(Resident scope, int array) {}

    private static final class Script {
        private final Random random;
        private final int[][] actual = new int[3][], expected = new int[3][];
        private final List<Open> open = new ArrayList<>();
        private final int length;

        /** The lengths are those of a short row, of an array with few marks, and of one with many. */
        Script(int seed) {
            random = new Random(seed);
            length = new int[] {128, 300, 60_000}[seed % 3];
            for (int array = 0; array < actual.length; array++) {
                expected[array] = random.ints(length).toArray();
                actual[array] = expected[array].clone();
            }
        }

        void step() {
            int choice = random.nextInt(20);
            if (choice < 13) {
                launch(Sunda::forEach);
            } else if (choice == 13) {
                launch(Device.JVM::forEach);
            } else if (choice < 16 || open.isEmpty()) {
                int array = random.nextInt(3);
                open.add(new Open(Sunda.resident(actual[array], actual[random.nextInt(3)]), array));
            } else if (choice == 16) {
                Open closing = open.remove(random.nextInt(open.size()));
                closing.scope.close();
                check(closing.array);
            } else {
                Open some = open.get(random.nextInt(open.size()));
                some.scope.fetch(actual[some.array]);
                check(some.array);
                if (choice == 17) {
                    int index = random.nextInt(128);
                    expected[some.array][index] = actual[some.array][index] = random.nextInt();
                    some.scope.update(actual[some.array]);
                }
            }
        }

        private void launch(Launch launch) {
            int kind = random.nextInt(7), to = random.nextInt(3), from = (to + 1 + random.nextInt(2)) % 3;
            int items = 1 + random.nextInt(MAX_ITEMS), salt = random.nextInt();
            int start = random.nextInt(random.nextBoolean() ? 8 : length - 3 * MAX_ITEMS);
            IntStream.range(0, items).forEach(body(kind, expected[to], expected[from], start, salt));
            launch.run(items, body(kind, actual[to], actual[from], start, salt));
        }

        void check(int array) {
            assertArrayEquals(expected[array], actual[array]);
        }
    }

    private interface Launch {
        void run(int items, IntConsumer body);
    }

    @OnEveryDevice
    void scopesChangeNoResult(Device device) {
        device.select(true, () -> IntStream.range(0, SCRIPTS).forEach(seed -> {
            Script script = new Script(seed);
            try {
                try {
                    IntStream.range(0, STEPS).forEach(step -> script.step());
                } finally {
                    script.open.forEach(each -> each.scope.close());
                }
                IntStream.range(0, 3).forEach(script::check);
            } catch (AssertionError wrong) {
                throw new AssertionError("with seed " + seed, wrong);
            }
        }));
    }
}
