package dev.sunda.fuzz.nests;

import dev.sunda.behaviour.harness.Primitive;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A vector, matrix or cube of a generated nest.
 *
 * @param maker a call of one of {@link Data}'s methods, up to the lengths
 */
record Operand(String name, Primitive type, Layout layout, Getters getters, List<Axis> axes, String maker) {
    enum Layout {
        FLAT,
        NESTED,
        /** Nested, with a {@link Data.Cell} for each element. */
        CELLS
    }

    enum Getters { NONE, FINAL_FIELDS, OTHER_FIELDS, CHECKED }

    /** The same element as {@code subscripts} select, when they are evaluated. */
    record Place(Operand operand, List<String> subscripts) {
        String load() {
            return operand.getters == Getters.NONE
                    ? operand.element(subscripts, "read")
                    : operand.name + "s.get(" + String.join(", ", subscripts) + ")";
        }

        /** @param operator that of a compound assignment, or nothing */
        String store(String operator, String value) {
            String cast = "(" + operand.type + ") ";
            if (operand.getters == Getters.NONE) {
                return "%s %s= %s;".formatted(operand.element(subscripts, "write"), operator,
                        operator.isEmpty() ? cast + value : value);
            }
            return "%ss.set(%s, %s);".formatted(operand.name, String.join(", ", subscripts),
                    cast + (operator.isEmpty() ? value : "(" + load() + " " + operator + " " + value + ")"));
        }
    }

    /** The text between these marks is only in the form of the program that tells {@link Footprint} what it touches. */
    static final String TRACED = "\u00ab", END = "\u00bb";

    static String traced(String text) {
        return TRACED + text.replace(TRACED, "").replace(END, "") + END;
    }

    /** The Java type of its variable. */
    String javaType() {
        return (layout == Layout.CELLS ? "Data.Cell" : type) + "[]".repeat(layout == Layout.FLAT ? 1 : axes.size());
    }

    String declaration() {
        String lengths = axes.stream().map(axis -> axis.name)
                .collect(Collectors.joining(layout == Layout.FLAT ? " * " : ", "));
        String text = "%1$s %2$s = data.%3$s%4$s);\n".formatted(javaType(), name,
                maker.replace("CLASS", javaType() + ".class"), lengths);
        if (getters == Getters.NONE) return text;
        return text + "Of_%1$s %1$ss = new Of_%1$s(%2$s);\n".formatted(name, String.join(", ", fields(false, "")));
    }

    /** The class that has its getter and setter, or nothing. */
    String wrapper() {
        if (getters == Getters.NONE) return "";
        List<String> subscripts = IntStream.range(0, axes.size()).mapToObj(k -> "s" + k).toList();
        List<Axis> own = axes.stream().map(axis -> new Axis(axis.name + "_", null, false)).toList();
        Operand field = new Operand(name + "_", type, layout, Getters.NONE, own, null);
        String check = getters != Getters.CHECKED ? "" : "if (%1$s < 0 || %1$s >= %2$s) throw new %3$s(\"at \" + %1$s);"
                .formatted(subscripts.get(own.size() - 1), own.get(own.size() - 1).name, "IllegalArgumentException");
        String parameters = subscripts.stream().map(it -> "int " + it).collect(Collectors.joining(", "));
        return """
                static class Of_%s {
                %s
                Of_%s(%s) { %s }
                %s get(%s) { %s return %s; }
                void set(%s, %s value) { %s = value; }
                }
                """.formatted(name,
                each(fields(true, "_"), getters == Getters.FINAL_FIELDS ? "final %s;" : "%s;"),
                name, String.join(", ", fields(true, "_")), each(fields(false, "_"), "this.%1$s = %1$s;"),
                type, parameters, check, field.element(subscripts, "read"),
                parameters, type, field.element(subscripts, "write"));
    }

    private List<String> fields(boolean withTypes, String suffix) {
        List<String> fields = new ArrayList<>(List.of((withTypes ? javaType() + " " : "") + name + suffix));
        for (Axis axis : axes) fields.add((withTypes ? "int " : "") + axis.name + suffix);
        return fields;
    }

    private static String each(List<String> fields, String format) {
        return fields.stream().map(format::formatted).collect(Collectors.joining(" "));
    }

    private String element(List<String> subscripts, String access) {
        String array = name, index = subscripts.get(0);
        for (int k = 1; k < subscripts.size(); k++) {
            if (layout == Layout.FLAT) {
                index = Counter.enclosed(index) + " * " + axes.get(k).name + " + " + subscripts.get(k);
            } else {
                array += "[" + index + "]";
                index = subscripts.get(k);
            }
        }
        return layout == Layout.CELLS
                ? traced("Footprint." + access + "(") + array + "[" + index + "]" + traced(")") + ".value"
                : array + "[" + traced("Footprint." + access + "(" + array + ", ") + index + traced(")") + "]";
    }
}
