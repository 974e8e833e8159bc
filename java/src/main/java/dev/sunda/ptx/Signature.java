package dev.sunda.ptx;

import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Parameter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * What a kernel takes and returns, and how a launch's arguments are fitted to that.
 *
 * @param name for messages
 * @param slots the receiver, if there is one, then the parameters
 */
record Signature(String name, MethodType type, boolean hasReceiver, List<Slot> slots) {
    /** The axes of a parameter's annotations, each null without one. */
    record Slot(ThreadDimension warp, ThreadDimension parallelOver) {
        static final Slot PLAIN = new Slot(null, null);
    }

    static Signature of(MethodType type) {
        return new Signature("the kernel", type, false, Collections.nCopies(type.parameterCount(), Slot.PLAIN));
    }

    static Signature of(Method method) {
        String name = method.getDeclaringClass().getName() + "." + method.getName();
        MethodType type = MethodType.methodType(method.getReturnType(), method.getParameterTypes());
        boolean hasReceiver = !Modifier.isStatic(method.getModifiers());
        List<Slot> slots = new ArrayList<>();
        if (hasReceiver) {
            type = type.insertParameterTypes(0, method.getDeclaringClass());
            slots.add(Slot.PLAIN);
        }
        for (Parameter parameter : method.getParameters()) {
            Warp warp = parameter.getAnnotation(Warp.class);
            ParallelOver over = parameter.getAnnotation(ParallelOver.class);
            String found = ", but in " + name + " it is on a parameter of type " + parameter.getType().getTypeName();
            if (warp != null && parameter.getType() != int.class) {
                throw new IllegalArgumentException("@Warp is for an int" + found);
            }
            if (over != null && !parameter.getType().isArray()) {
                throw new IllegalArgumentException("@ParallelOver is for an array" + found);
            }
            slots.add(new Slot(warp == null ? null : warp.dimension(), over == null ? null : over.dimension()));
        }
        return new Signature(name, type, hasReceiver, List.copyOf(slots));
    }

    /** For each of the method's own parameters, the ordinal of its {@link Warp} axis, or -1. */
    int[] warpAxes() {
        return slots.stream()
                .skip(hasReceiver ? 1 : 0)
                .mapToInt(slot -> slot.warp == null ? -1 : slot.warp.ordinal())
                .toArray();
    }

    /** Returns a value for each slot, with primitives boxed as exactly their parameter's type. */
    Object[] bind(Object[] args) {
        int fewest = (int) slots.stream().filter(slot -> slot.warp == null).count();
        Object[] given = fewest == 1 && isOneArgument(args) ? new Object[] {args} : args == null ? new Object[0] : args;
        if (given.length != slots.size() && given.length != fewest) {
            String counts = fewest == slots.size() ? "" + fewest : fewest + " or " + slots.size();
            throw new IllegalArgumentException("wrong number of arguments for " + name + ": it takes " + counts
                    + (hasReceiver ? ", counting the receiver," : "") + " and was given " + given.length);
        }
        Object[] values = new Object[slots.size()];
        for (int slot = 0, next = 0; slot < values.length; slot++) {
            boolean isLeftOut = slots.get(slot).warp != null && given.length == fewest;
            values[slot] = isLeftOut ? Integer.valueOf(0) : convert(slot, given[next++]);
        }
        return values;
    }

    /** Java passes a lone null, or a lone array of references such as an {@code int[][]}, as the whole list. */
    private boolean isOneArgument(Object[] args) {
        return args == null
                || args.getClass() != Object[].class && type.parameterList().stream().anyMatch(t -> t.isInstance(args));
    }

    private Object convert(int slot, Object given) {
        Class<?> wanted = type.parameterType(slot);
        if (!wanted.isPrimitive()) {
            if (given != null && !wanted.isInstance(given)) {
                throw mismatch(slot, given);
            }
            return given;
        }
        // Storing into an array unboxes and widens by the rules of reflection.
        Object cell = Array.newInstance(wanted, 1);
        try {
            Array.set(cell, 0, given);
        } catch (IllegalArgumentException doesNotFit) {
            throw mismatch(slot, given);
        }
        return Array.get(cell, 0);
    }

    private IllegalArgumentException mismatch(int slot, Object given) {
        return new IllegalArgumentException(describe(slot) + " has type " + type.parameterType(slot).getTypeName()
                + ", and was given " + (given == null ? "null" : given.getClass().getTypeName()));
    }

    /** The extents that were asked for, less those that {@link ParallelOver} arrays replace. */
    int[] extents(Object[] values, int dimX, int dimY, int dimZ) {
        int[] extents = {dimX, dimY, dimZ};
        boolean[] isReplaced = new boolean[extents.length];
        for (int slot = 0; slot < values.length; slot++) {
            ThreadDimension axis = slots.get(slot).parallelOver;
            if (axis == null) {
                continue;
            }
            if (values[slot] == null) {
                throw new NullPointerException(describe(slot) + " is null, but its length is the extent of " + axis);
            }
            int length = Array.getLength(values[slot]);
            if (isReplaced[axis.ordinal()] && extents[axis.ordinal()] != length) {
                throw new IllegalArgumentException(describe(slot) + " has length " + length + ", but another array has"
                        + " made the extent of " + axis + " " + extents[axis.ordinal()]);
            }
            isReplaced[axis.ordinal()] = true;
            extents[axis.ordinal()] = length;
        }
        return extents;
    }

    private String describe(int slot) {
        int position = hasReceiver ? slot - 1 : slot;
        return (position < 0 ? "the receiver" : "parameter " + position) + " of " + name;
    }
}
