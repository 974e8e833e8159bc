package dev.sunda.fuzz.writer;

import dev.sunda.behaviour.harness.Primitive;
import dev.sunda.fuzz.Inputs;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** What the code of one method can name at the point being written. The index {@code i} is always in scope. */
final class Scope {
    /** A counter is never assigned to, which bounds its loop, and is from 0 to {@link Inputs#SMALL} less one. */
    record Variable(String name, Primitive type, Shape shape, boolean counter) {}

    /** A variable that holds an object or a scratch array. */
    record Local(String name, Kind kind) {}

    /**
     * A generated method. It takes {@code i}, then its depth if it is recursive, then its parameters, its objects, and
     * the captures that it uses.
     */
    record Helper(String name, Primitive result, Shape shape, boolean recursive, List<Variable> parameters,
            List<Local> objects, Set<Capture> captures) {}

    final List<Variable> variables = new ArrayList<>();
    /** Variables of type {@code int[]} that hold a read-only array of one element or more. */
    final List<String> references = new ArrayList<>();
    final List<Local> objects = new ArrayList<>();
    final Set<Capture> captures = new LinkedHashSet<>();
    final List<Helper> helpers;
    /** Null in a program without objects. */
    final Classes classes;
    private int names;

    Scope(List<Helper> helpers, Classes classes) {
        this.classes = classes;
        this.helpers = List.copyOf(helpers);
    }

    String use(Capture capture) {
        captures.add(capture);
        return capture.name();
    }

    /** The captures as further arguments of a call, each after a comma. */
    String captureArguments() {
        return captures.stream().map(capture -> ", " + capture.name()).collect(Collectors.joining());
    }

    String freshName(String prefix) {
        return prefix + names++;
    }

    /** The name's first letter shows the reader which shape was meant. */
    Variable declare(Primitive type, Shape shape) {
        Variable variable = new Variable(freshName(List.of("u", "a", "v").get(shape.ordinal())), type, shape, false);
        variables.add(variable);
        return variable;
    }

    Local declare(Kind kind) {
        Local local = new Local(freshName(kind.prefix), kind);
        objects.add(local);
        return local;
    }
}
