package dev.sunda.behaviour.data;

import static dev.sunda.behaviour.harness.Hash.mix;
import static dev.sunda.behaviour.harness.Samples.doubles;
import static dev.sunda.behaviour.harness.Samples.filled;
import static dev.sunda.behaviour.harness.Samples.floats;
import static dev.sunda.behaviour.harness.Samples.longs;

import dev.sunda.behaviour.harness.Case;
import dev.sunda.behaviour.harness.CaseSuite;
import dev.sunda.behaviour.harness.Snapshot;
import org.junit.jupiter.api.Tag;

/** Fields of objects that existed before the launch, and statics. */
@Tag("behaviour")
@Tag("every-device")
@Tag("heap")
class FieldsTest extends CaseSuite {
    private static final int N = 203;

    static final class Every {
        boolean z;
        byte b;
        short s;
        char c;
        int i;
        long l;
        float f;
        double d;
    }

    private static Every[] everies(int n) {
        long[] longs = longs(n);
        float[] floats = floats(n);
        double[] doubles = doubles(n);
        return filled(new Every[n], k -> {
            Every e = new Every();
            e.l = longs[k];
            e.z = e.l % 3 == 0;
            e.b = (byte) e.l;
            e.s = (short) e.l;
            e.c = (char) ~e.l;
            e.i = (int) (e.l >> 7);
            e.f = floats[k];
            e.d = doubles[k];
            return e;
        });
    }

    static Case readsEveryType(int n) {
        Every[] all = everies(n);
        int[] out = new int[n];
        return Case.of(n, i -> {
            Every e = all[i];
            out[i] = mix(mix(mix(mix(mix(mix(mix(e.i, e.z), e.b), e.s), e.c), e.l), e.f), e.d);
        }, out, all);
    }

    static Case writesEveryTypeAndReadsItBack(int n) {
        Every[] all = everies(n);
        int[] out = new int[n];
        return Case.of(n, i -> {
            Every e = all[i];
            e.z = !e.z;
            e.b += (byte) 100;
            e.s *= (short) -129;
            e.c--;
            e.i ^= e.b + e.s + e.c;
            e.l = e.l << 9 | e.c;
            e.f = -e.f;
            e.d /= e.f;
            out[i] = mix(mix(e.i, e.d), e.z);
        }, out, all);
    }

    static Case writesOnSomePathsAndInLoops(int n) {
        Every[] all = everies(n);
        return Case.of(n, i -> {
            Every e = all[i];
            if (i % 3 == 0) e.i = i;
            else if (i % 5 == 0) return;
            for (int k = 0; k < i % 6; k++) {
                e.l = e.l * 31 + e.i;
                if (e.l % 4 == 0) break;
                e.b++;
            }
            if (e.z) e.d = e.l;
        }, (Object) all);
    }

    /** Each new value is equal to the old one as a number, or differs from it only in its upper half. */
    static Case smallChangesAreWrittenBack() {
        Every[] all = filled(new Every[N], k -> new Every());
        return Case.of(N, i -> {
            all[i].f = -0f;
            all[i].d = i % 2 == 0 ? -0.0 : 0.0;
            all[i].l += (long) i << 32;
        }, (Object) all);
    }

    static Case readsOneFieldOfNeighboursAndWritesAnother(int n) {
        Every[] all = everies(n);
        return Case.of(n, i -> all[i].d = all[(i + 1) % n].f - all[i / 2].s, (Object) all);
    }

    static Case readsOneArrayAndWritesTheSameFieldInAnother(int n) {
        Every[] from = everies(n), to = everies(n);
        return Case.of(n, i -> to[i].i = from[n - 1 - i].i + from[0].i + to[i].i, from, to);
    }

    static Case storesStandWhenTheItemThenThrows() {
        Every[] all = everies(N);
        return Case.throwing(N, i -> {
            all[i].i++;
            all[i].l /= i - 150;
            all[i].b++;
        }, (Object) all);
    }

    static Case readOfANullElement() {
        Every[] all = everies(N);
        all[77] = all[140] = null;
        int[] out = new int[N];
        return Case.throwing(N, i -> out[i] = all[i].i, out);
    }

    static Case valueIsComputedBeforeTheNullCheckOfAStore() {
        Every[] all = everies(N);
        all[77] = null;
        int[] out = new int[N];
        return Case.throwing(N, i -> all[i].i = ++out[i], out, all);
    }

    static class Grandparent {
        int inherited = 1, hidden = 2;
        private long secret = 3;

        void stir(int v) {
            secret += v * hidden;
        }
    }

    static class Parent extends Grandparent {
        double hidden = 4.5;
    }

    static final class Child extends Parent {
        int hidden = 6;
        private long secret = 7;

        void update(int v) {
            inherited += v;
            hidden += inherited;
            super.hidden *= hidden;
            ((Grandparent) this).hidden -= v;
            secret -= v;
            stir(v);
        }
    }

    static Case inheritedAndHiddenFields() {
        Child[] children = filled(new Child[N], k -> new Child());
        return Case.of(N, i -> children[i].update(i), (Object) children);
    }

    static Case oneFieldThroughTheNamesOfThreeClasses() {
        Grandparent[] all = filled(new Grandparent[N],
                k -> k % 3 == 0 ? new Grandparent() : k % 3 == 1 ? new Parent() : new Child());
        return Case.of(N, i -> {
            all[i].inherited += i;
            if (all[i] instanceof Parent parent) parent.hidden += parent.inherited *= 3;
            if (all[i] instanceof Child child) child.hidden += child.inherited++;
            all[i].hidden = all[i].inherited;
        }, (Object) all);
    }

    record Point(float x, float y) {}

    record Segment(Point from, Point to, int[] weights) {
        float weighted(int k) {
            return (to.x() - from.x()) * weights[k % weights.length] + to.y - from.y;
        }
    }

    static Case nestedRecords(int n) {
        Point[] points = filled(new Point[n + 1], k -> new Point(k * 0.3f, 1f / k));
        Segment[] segments = filled(new Segment[n], k -> new Segment(points[k], points[k + 1], new int[] {k, 3, -k}));
        float[] out = new float[n];
        return Case.of(n, i -> out[i] = segments[i].weighted(i), out);
    }

    static final class Particle {
        final double[] position, velocity;

        Particle(int k, double[] velocity) {
            position = new double[1 + k % 3];
            this.velocity = velocity;
        }
    }

    static Case arraysInsideObjects(int n) {
        double[][] winds = {{1, 2, 3}, {-0.5, 0.25, 9}};
        Particle[] all = filled(new Particle[n], k -> new Particle(k, winds[k % 2]));
        return Case.of(n, i -> {
            Particle p = all[i];
            for (int k = 0; k < p.position.length; k++) p.position[k] += p.velocity[k] * i;
        }, (Object) all);
    }

    static Case gridOfObjects() {
        Every[][] grid = filled(new Every[7][], row -> everies(29));
        return Case.of(N, i -> grid[i / 29][i % 29].i += grid[i % 7][i % 29].c * grid[0].length, (Object) grid);
    }

    static final class Summary {
        int found = -1;
        double[] buffer = new double[N], spare = new double[N];
        int untouched = 9;

        void search(int i) {
            if (i * i == 10_000) found = i;
        }

        void swapAndWrite(int i) {
            if (i != 42) return;
            double[] old = buffer;
            buffer = spare;
            spare = old;
            buffer[i] = 1;
            spare[i] = 2;
        }
    }

    static Case oneItemWritesAFieldOfThis() {
        Summary summary = new Summary();
        return Case.of(N, summary::search, summary);
    }

    static Case anArrayFieldIsReadAgainAfterItIsWritten() {
        Summary summary = new Summary();
        return Case.of(N, summary::swapAndWrite, summary, summary.buffer);
    }

    static final class Statics {
        static boolean z;
        static byte b;
        static char c;
        static int i;
        static long l;
        static float f;
        static double d;
        static Point point;
        static Every[] table;

        static Snapshot reset() {
            z = false;
            i = c = 'c';
            d = f = l = b = -3;
            point = null;
            table = everies(N);
            return Snapshot.of(() -> new Object[] {z, b, c, i, l, f, d, point, table});
        }
    }

    static Case staticsOfEveryTypeAreWritten() {
        Point[] points = filled(new Point[N], k -> new Point(k, k));
        return Case.of(N, i -> {
            switch (i) {
                case 3 -> Statics.z = true;
                case 17 -> Statics.b *= (byte) 50;
                case 18 -> Statics.c -= (char) 100;
                case 64 -> Statics.l <<= 40;
                case 65 -> Statics.f /= 7;
                case 130 -> Statics.d *= Statics.d += 0.5;
                case 202 -> Statics.point = points[i];
                default -> Statics.table[i].i += Statics.i;
            }
        }, Statics.reset(), points);
    }

    static Case manyItemsWriteTheSameValueToAStatic() {
        return Case.of(5000, i -> {
            if (i % 7 == 3) Statics.z = true;
            if (i < 0) Statics.i = 0;
        }, Statics.reset());
    }

    static Case aStaticTakesANewObject() {
        int[] out = new int[N];
        return Case.of(N, i -> {
            if (i != 99) return;
            Statics.point = new Point(i, -i);
            out[i] = (int) Statics.point.y();
        }, Statics.reset(), out);
    }

    static class Counted {
        static int count;
    }

    static final class AlsoCounted extends Counted {}

    static Case oneStaticThroughTwoClasses() {
        Counted.count = 5;
        return Case.of(N, i -> {
            if (i != 8) return;
            AlsoCounted.count += i;
            Counted.count *= 3;
            AlsoCounted.count--;
        }, Snapshot.of(() -> Counted.count));
    }

    final class Inner {
        int own = 2;

        void add(int i) {
            own += offset * i;
        }
    }

    private int offset = 11;

    static Case innerObjectsReachTheirOuterOnes() {
        FieldsTest first = new FieldsTest(), second = new FieldsTest();
        second.offset = -4;
        Inner[] inners = filled(new Inner[N], k -> (k % 3 == 0 ? first : second).new Inner());
        return Case.of(N, i -> inners[i].add(i), (Object) inners);
    }
}
