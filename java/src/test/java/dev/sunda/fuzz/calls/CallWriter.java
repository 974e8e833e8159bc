package dev.sunda.fuzz.calls;

import dev.sunda.fuzz.Dice;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Writes a class whose methods call each other, and hand each other records, mutable objects and arrays. Its method
 * {@code static Case make(int n)} launches them. Each call spends fuel, so every item ends.
 */
final class CallWriter {
    private static final String CLASS = """
            import static dev.sunda.behaviour.harness.Hash.mix;
            import dev.sunda.behaviour.harness.Case;
            import java.util.*;
            class %s {
                record Point(int x, double y) {}
                record Segment(Point from, Point to, long tag, Box owner) {}
                static final class Box {
                    int count;
                    Point best;
                    Box next;
                }
                static int hash(Point p) { return p == null ? 1 : mix(p.x(), p.y()); }
                static int hash(Segment s) {
                    return s == null ? 2 : mix(mix(hash(s.from()), hash(s.to())), s.tag() + hash(s.owner()));
                }
                static int hash(Box b) { return b == null ? 3 : mix(mix(b.count, hash(b.best)), b.next == null); }
                static int hash(int[] a) { return a == null ? 4 : mix(mix(a.length, a[0]), a[a.length - 1]); }
                static int hash(int v) { return v; }
                static int hash(double v) { return mix(0, v); }
                static Case make(int n) {
                    int[] out = new int[n];
                    Box[] boxes = new Box[n];
                    Point[] points = new Point[n];
                    Arrays.setAll(boxes, i -> new Box());
                    Arrays.setAll(points, i -> new Point(i, i * 0.5));
                    return Case.of(n, i -> {
            %s        }, out, boxes, points).handingBack(n);
                }
            %s}
            """;
    private static final List<String> OBJECTS = List.of("Point", "Point", "Segment", "Box", "Box", "int[]");
    private static final List<String> RESULTS = List.of("void", "int", "double", "Point", "Segment", "Box", "int[]");

    private record Method(String name, String result, List<String> parameters) {}

    private record Local(String type, String name) {}

    private final Dice dice;
    private final List<Method> methods = new ArrayList<>();
    /** If not, a method calls only earlier ones, and there are enough for the kernel to share them. */
    private final boolean recurs;
    /** Whether items store or leave before their ends, and whether they use objects that are older than they are. */
    private final boolean stores, leaves, usesOldObjects;

    private final List<Local> locals = new ArrayList<>();
    private int current, callsLeft, names;

    CallWriter(long seed) {
        dice = new Dice(seed);
        recurs = !dice.oneIn(4);
        stores = dice.oneIn(2);
        leaves = dice.oneIn(2);
        usesOldObjects = dice.oneIn(2);
        String favourite = dice.pick(RESULTS);
        // With few types, one object is often passed in several ways.
        List<String> types = dice.oneIn(3) ? List.of("Box", "Box", "Segment") : OBJECTS;
        for (int k = recurs ? 1 + dice.below(3) : 4 + dice.below(4); k > 0; k--) {
            List<String> parameters = IntStream.range(0, dice.below(4)).mapToObj(it -> dice.pick(types)).toList();
            methods.add(new Method("m" + methods.size(), dice.oneIn(2) ? favourite : dice.pick(RESULTS), parameters));
        }
    }

    String source(String name) {
        StringBuilder members = new StringBuilder();
        for (current = 0; current < methods.size(); current++) members.append(method(methods.get(current)));
        locals.clear();
        callsLeft = 1;
        String own = declare("Box");
        String lambda = "int h = i, fuel = 2 + i % 4;\nBox " + own + " = new Box();\n"
                + statements(2 + dice.below(3), 1) + call(methods.get(methods.size() - 1)) + hashOfLocals()
                + "out[i] += h + hash(" + own + ");\n";
        return CLASS.formatted(name, lambda.indent(12), members.toString().indent(4));
    }

    private String method(Method method) {
        locals.clear();
        callsLeft = recurs ? dice.below(3) : current == 0 ? 0 : 3;
        StringBuilder parameters = new StringBuilder("int i, int fuel, int h, int[] out, Box[] boxes, Point[] points");
        method.parameters.forEach(type -> parameters.append(", ").append(type).append(' ').append(declare(type)));
        String body = (dice.oneIn(2) ? leaveMark() : "") + statements(2 + dice.below(5), 2) + ending(method);
        return "static %s %s(%s) {\n%s}\n".formatted(method.result, method.name, parameters, body.indent(4));
    }

    private String ending(Method method) {
        boolean isVoid = method.result.equals("void");
        String last = hashOfLocals() + (isVoid ? leaveMark() : "return " + value(method.result) + ";\n");
        List<Method> alike = callees().stream().filter(it -> it.result.equals(method.result)).toList();
        if (alike.isEmpty() || dice.oneIn(3)) return last;
        String tail = invocation(dice.pick(alike));
        return "if (fuel > 0 && %s) {\n    %s\n}\n%s"
                .formatted(condition(), isVoid ? tail + "; return;" : "return " + tail + ";", last);
    }

    /** A void method must show in some way, and any other may. */
    private String leaveMark() {
        return "{ Box mark = " + value("Box") + "; if (mark != null) mark.count += h; }\n";
    }

    private List<Method> callees() {
        return recurs ? methods : methods.subList(Math.max(0, current - 2), current);
    }

    private String declare(String type) {
        locals.add(new Local(type, "v" + names++));
        return locals.get(locals.size() - 1).name;
    }

    /** Those that are left out are dead, which lets their objects move on or die. */
    private String hashOfLocals() {
        StringBuilder text = new StringBuilder();
        locals.stream().filter(it -> dice.oneIn(2)).forEach(it -> text.append("h = mix(h, hash(" + it.name + "));\n"));
        return text.toString();
    }

    private String statements(int count, int depth) {
        StringBuilder text = new StringBuilder();
        for (int k = 0; k < count; k++) text.append(statement(depth));
        return text.toString();
    }

    private String block(int depth) {
        int outer = locals.size();
        String text = statements(1 + dice.below(3), depth - 1) + hashOfLocals();
        locals.subList(outer, locals.size()).clear();
        return "{\n" + text.indent(4) + "}\n";
    }

    private String statement(int depth) {
        String type = dice.pick(OBJECTS), other = "t" + names++;
        if (callsLeft > 0 && !callees().isEmpty() && dice.oneIn(recurs ? 3 : 2)) {
            callsLeft--;
            return call(dice.pick(callees()));
        }
        return switch (dice.below(depth > 0 ? 14 : 10)) {
            case 0, 1 -> {
                String value = value(type);
                yield type + " " + declare(type) + " = " + value + ";\n";
            }
            case 2 -> locals.isEmpty() ? "h++;\n" : assignment(dice.pick(locals));
            case 3 -> "{ Box %s = %s; if (%1$s != null) %1$s.%s; }\n".formatted(other, value("Box"),
                    dice.pick("count += h", "count ^= fuel", "best = " + value("Point"), "next = " + value("Box")));
            case 4 -> "{ int[] %s = %s; if (%1$s != null) %1$s[(h & 0xff) %% %1$s.length] += h; }\n"
                    .formatted(other, value("int[]"));
            case 5 -> "h = mix(h, (%1$s) %2$s == (%1$s) %3$s);\n".formatted(type, value(type), value(type));
            case 6 -> "h = mix(h, hash((%s) %s));\n".formatted(type, value(type));
            case 7 -> !stores ? "h *= 31;\n"
                    : usesOldObjects && dice.oneIn(2) ? "points[i] = " + value("Point") + ";\n" : "out[i] += h;\n";
            case 8 -> leaves ? "try { h += 9 / (h % 61); } catch (ArithmeticException e) { h--; }\n" : "h ^= 5;\n";
            case 9 -> """
                    { List<Point> %s = new ArrayList<>();
                      for (int k = h & 15; k >= 0; k--) %1$s.add(%s);
                      h = mix(h, hash(%1$s.get(%1$s.size() / 2))); }
                    """.formatted(other, value("Point"));
            case 10 -> "if (" + condition() + ") " + block(depth);
            case 11 -> "if ((h & 0x1ff) == 7) " + block(depth);
            default -> "for (int %s = h & 3; %1$s > 1; %1$s--) ".formatted(other) + block(depth);
        };
    }

    private String assignment(Local local) {
        return local.name + " = " + value(local.type) + ";\n";
    }

    private String call(Method callee) {
        String invocation = invocation(callee);
        if (callee.result.equals("void")) return "if (fuel > 0) " + invocation + ";\n";
        String choice = "fuel > 0 ? " + invocation + " : " + value(callee.result);
        return callee.result + " " + declare(callee.result) + " = " + choice + ";\n";
    }

    private String invocation(Method callee) {
        StringBuilder text = new StringBuilder(callee.name);
        text.append("(i, fuel - 1, mix(h, " + names++ + "), out, boxes, points");
        for (int k = 0; k < callee.parameters.size(); k++) {
            boolean isPassedOn = k < locals.size() && locals.get(k).type.equals(callee.parameters.get(k));
            text.append(", ");
            text.append(isPassedOn && !dice.oneIn(3) ? locals.get(k).name : value(callee.parameters.get(k)));
        }
        return text + ")";
    }

    private String condition() {
        return dice.pick("(h & 4) == 0", "(h & 24) != 0", "(i & 1) == 0", "fuel != 2");
    }

    private String value(String type) {
        List<Local> alike = locals.stream().filter(local -> local.type.equals(type)).toList();
        if (!alike.isEmpty() && !dice.oneIn(3)) return dice.pick(alike).name;
        if (dice.oneIn(6)) {
            return "(" + condition() + " ? " + value(type) + " : " + (isObject(type) ? "null" : "1") + ")";
        }
        String box = locals.stream().filter(it -> it.type.equals("Box")).map(Local::name).findAny().orElse(null);
        String segment =
                locals.stream().filter(it -> it.type.equals("Segment")).map(Local::name).findAny().orElse(null);
        return switch (type) {
            case "int" -> "h";
            case "double" -> "h * 0.25";
            case "int[]" -> dice.pick("new int[] {h, fuel}", "new int[1 + (h & 31)]", "new int[40]");
            case "Segment" -> "new Segment(%s, %s, h * 77L, %s)"
                    .formatted(value("Point"), value("Point"), value("Box"));
            case "Box" -> box != null && dice.oneIn(3) ? field(box, "next")
                    : segment != null && dice.oneIn(3) ? field(segment, "owner()")
                    : usesOldObjects && stores && dice.oneIn(3) ? "boxes[i]" : "new Box()";
            default -> box != null && dice.oneIn(4) ? field(box, "best")
                    : segment != null && dice.oneIn(3) ? field(segment, dice.pick("from()", "to()"))
                    : usesOldObjects && dice.oneIn(4) ? "points[i]" : "new Point(h, fuel)";
        };
    }

    private static boolean isObject(String type) {
        return OBJECTS.contains(type);
    }

    private static String field(String holder, String name) {
        return "(" + holder + " == null ? null : " + holder + "." + name + ")";
    }
}
