package dev.sunda.fuzz.writer;

import dev.sunda.behaviour.harness.Primitive;
import dev.sunda.fuzz.Draws;
import dev.sunda.fuzz.Inputs;

/**
 * A variable that the lambda captures, initialised from the {@link Inputs} called {@code in}.
 *
 * @param written whether items store to it, each to its own elements; the others are only read
 */
record Capture(String type, String name, String initialiser, boolean written) {
    static final Capture ITEMS = new Capture("int", "n", "in.items()", false);
    static final Capture WIDTH = new Capture("int", "w", "in.width()", false);
    static final Capture SMALL = new Capture("int", "k", "in.small()", false);
    static final Capture VICTIM = new Capture("int", "victim", "in.victim()", false);
    static final Capture GRID = new Capture("int[][]", "grid", "in.grid()", false);
    static final Capture RAGGED = new Capture("int[][]", "ragged", "in.ragged()", false);
    static final Capture HOLES = new Capture("int[][]", "holes", "in.holes()", false);
    static final Capture OWN_GRID = new Capture("int[][]", "ownGrid", "in.grid()", true);
    static final Capture OWN_ROWS = new Capture("int[][]", "ownRows", "in.ragged()", true);
    static final Capture OUT = new Capture("int[]", "out", "in.owned(int[].class, 1)", true);
    static final Capture LEAVER = new Capture("int", "leaver", "in.leaver()", false);
    static final Capture OWN_OBJECTS = new Capture("A[]", "own", "graphs(in.owned(int[].class, 1))", true);
    static final Capture OWN_PAIRS = new Capture("A[][]", "pairs", "pairs(in.owned(int[].class, 1))", true);
    static final Capture SHARED_OBJECTS = new Capture("A[]", "shared", "graphs(in.table(int[].class))", false);
    static final Capture SHARED_OBJECT = new Capture("A", "common", "graph(in.value(int.class) << 5 | COMMON)", false);
    static final Capture KEPT = new Capture("Object[]", "kept", "new Object[2 * in.items()]", true);
    static final Capture LOG = new Capture("int[]", "log", "in.owned(int[].class, 1)", true);
    static final Capture CHANCE = new Capture("double", "chance", "in.chance()", false);
    /** Items write it, but no other run gives the same values, so {@link Draws} judges it. */
    static final Capture DRAWS = new Capture("double[]", "draws", "in.draws()", false);
    static final Capture CELLS = new Capture("dev.sunda.fuzz.Neighbour.Cell[]", "cells", "in.cells()", true);
    static final Capture LENT_ROWS = new Capture("int[][]", "lentRows", "in.lentRows()", true);

    static Capture lent(Primitive type, int share) {
        return new Capture(type + "[]", type + "Lent" + share, "in.lent(" + type + "[].class, " + share + ")", true);
    }

    static Capture protocol(int kind) {
        return new Capture("dev.sunda.fuzz.Protocol", "protocol", "in.protocol(" + kind + ")", false);
    }

    static Capture matrix(String type) {
        return new Capture(type + "[][]", "matrix", "{{in.small(), 1}, {-1, in.small() - 2}}", false);
    }

    static Capture value(Primitive type) {
        return new Capture(type.toString(), type + "Value", "in.value(" + type + ".class)", false);
    }

    static Capture table(Primitive type) {
        return new Capture(type + "[]", type + "s", "in.table(" + type + "[].class)", false);
    }

    static Capture owned(Primitive type, int share) {
        return new Capture(type + "[]", type + "Out" + share, "in.owned(" + type + "[].class, " + share + ")", true);
    }
}
