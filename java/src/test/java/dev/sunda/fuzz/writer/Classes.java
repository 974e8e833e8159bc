package dev.sunda.fuzz.writer;

import static dev.sunda.behaviour.harness.Primitive.BOOLEAN;
import static dev.sunda.behaviour.harness.Primitive.INT;

import dev.sunda.behaviour.harness.Primitive;
import dev.sunda.fuzz.Dice;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/**
 * The classes of one program: {@code A}, its subclasses {@code B} and {@code C}, and the interface {@code Op}. The
 * method {@code apply} may write its receiver and that one's {@code next}; {@code peek} and {@code fold} only read.
 */
final class Classes {
    private static final String SOURCE = """
            interface Op {
                int apply(int v);
                default int twice(int v) { return apply(apply(v)); }
            }
            static class A implements Op {
                A next;
                %s
                A(int v, A next) { this.next = next; %s }
                int digest() { return %s; }
                int peek(int v) { return %s; }
                int fold(int depth) { return depth == 0 || next == null ? intField : next.fold(depth - 1) * 3 + 1; }
                public int apply(int v) { %s }
            }
            static class B extends A {
                int extra = 5;
                B(int v, A next) { super(v + 1, next); }
                %s
            }
            static final class C extends %s {
                long intField;
                C(int v, A next) { super(v, next); intField = -v; }
                %s
            }
            static final class Failure extends RuntimeException {
                final int code;
                final A culprit;
                Failure(int code, A culprit) { this.code = code; this.culprit = culprit; }
                public String getMessage() { return code + " from " + culprit.digest(); }
            }
            static final int COMMON = %d;
            static A graph(int v) {
                A last = new A(v, null), first = (v & 3) == 0 ? last : new B(v, (v & 4) == 0 ? null : last);
                if ((v & 3) == 1) first = new C(v >> 2, first);
                if ((v & 24) == 8) last.next = first;
                return first;
            }
            static A[] graphs(int[] seeds) {
                return dev.sunda.behaviour.harness.Samples.filled(new A[seeds.length], k -> graph(seeds[k] + k));
            }
            static A[][] pairs(int[] seeds) {
                A[][] pairs = new A[seeds.length][];
                for (int k = 0; k < seeds.length; k++) pairs[k] = graphs(new int[] {seeds[k], k});
                return pairs;
            }
            static {
                // Initialises the classes, so that no item is handed back for that.
                new Failure(0, graph(1));
            }
            """;

    private final Dice dice;
    private final Set<Primitive> fields = EnumSet.of(INT);

    Classes(Dice dice) {
        this.dice = dice;
        for (int k = dice.below(4); k > 0; k--) fields.add(dice.pick(List.of(Primitive.values())));
    }

    boolean hasField(Primitive type) {
        return fields.contains(type);
    }

    static String field(Primitive type) {
        return type + "Field";
    }

    Primitive typeOfAField() {
        return dice.pick(List.copyOf(fields));
    }

    String source() {
        StringBuilder declarations = new StringBuilder(), initialisers = new StringBuilder();
        String digest = "next == null ? 0 : 1";
        for (Primitive type : fields) {
            declarations.append("%s %s; ".formatted(type, field(type)));
            String value = type == BOOLEAN ? "v > 0" : "(" + type + ") v";
            if (type == INT || !dice.oneIn(4)) initialisers.append("%s = %s; ".formatted(field(type), value));
            digest = "mix(%s, %s)".formatted(digest, field(type));
        }
        return SOURCE.formatted(declarations, initialisers, digest, value("intField"), effect("intField"),
                overrides("extra"), dice.pick("A", "B"), overrides("intField"), dice.below(32));
    }

    private String overrides(String field) {
        String methods = "";
        if (!dice.oneIn(4)) methods += "int peek(int v) { return %s; } ".formatted(inheriting("peek", value(field)));
        if (dice.oneIn(3)) methods += "int fold(int depth) { return super.fold(depth) ^ (int) " + field + "; } ";
        if (dice.oneIn(4)) return methods;
        return methods + "public int apply(int v) { v = %s; %s }".formatted(inheriting("apply", "v"), effect(field));
    }

    private String inheriting(String method, String argument) {
        return dice.oneIn(2) ? "super." + method + "(" + argument + ")" : argument;
    }

    private String value(String field) {
        return dice.pick("mix(v, #)", "(int) (v - #)", "v < # ? v : 7", "next == null ? v : mix(next.intField, #)")
                .replace("#", field);
    }

    private String effect(String field) {
        String store = dice.pick("# += v;", "# += v;", "if ((v & 1) == 0) # ^= v;", "",
                "if (next != null) next.intField -= v;", "if ((v & 3) == 0) next = new A(v, next);",
                "for (int k = 0; k < (v & 3); k++) # = # * 3 + k;");
        return store.replace("#", field) + " return " + value(field) + ";";
    }
}
